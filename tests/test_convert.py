import gzip
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import convert, drifted, names, program, read_back, sites, write_bed, write_vcf

import uhdsra
from uhdsra import InputError
from uhdsra.genotypes import conversion
from uhdsra.genotypes.readers import lines, vcf
from uhdsra.genotypes.readers.inputs import open_inputs

X = drifted(37, 400, 2, missing=0.1)[0]
HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\n"


def records(tmp_path, *rows):
    (tmp_path / "x.vcf").write_text(HEADER + "".join(row.replace(" ", "\t") + "\n" for row in rows))
    return tmp_path / "x.vcf"


@given(
    st.integers(1, 70), st.integers(1, 90), st.integers(1, 100), st.integers(1, 3000), st.booleans()
)
def test_round_trip_with_any_chunking(n_samples, n_snps, chunk, span, as_vcf):
    calls = drifted(n_samples, n_snps, 1, missing=0.2, seed=chunk)[0]
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(conversion, "chunk_length", lambda n, _: min(n, max(chunk, n // 8)))
        patch.setattr(vcf, "SPAN_BYTES", 40 + span)
        patch.setattr(lines, "BATCH_BYTES", span)
        source = (
            write_vcf(Path(folder, "x.vcf"), calls)
            if as_vcf
            else write_bed(Path(folder, "x.bed"), calls)
        )
        dosages, variants = read_back(convert(source, Path(folder)))
    assert (dosages == calls).all() and variants.equals(sites(n_snps))


def test_every_format_gives_the_same_store(tmp_path, monkeypatch):
    plain = write_vcf(tmp_path / "x.vcf", X)
    (tmp_path / "plain.vcf.gz").write_bytes(gzip.compress(plain.read_bytes()))
    (tmp_path / "WINDOWS.VCF").write_bytes(
        b"\xef\xbb\xbf" + plain.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip()
    )
    for kind, name in (("z", "x.vcf.gz"), ("b", "x.bcf")):
        program("bcftools", "view", plain, "-O", kind, "-o", tmp_path / name)
    program("bcftools", "index", tmp_path / "x.vcf.gz")
    program("plink2", "--vcf", plain, "--make-pgen", "--out", tmp_path / "p")
    program(
        sys.executable,
        "-m",
        "bio2zarr",
        "vcf2zarr",
        "convert",
        tmp_path / "x.vcf.gz",
        tmp_path / "x.vcz",
        "-l",
        150,
    )
    (tmp_path / "x.vcf.gz.csi").write_text("stale")
    expected = convert(write_bed(tmp_path / "x.bed", X), tmp_path).header["fingerprint"]
    monkeypatch.setattr(vcf, "SPAN_BYTES", 9000)
    for name in (
        "x.vcf",
        "plain.vcf.gz",
        "WINDOWS.VCF",
        "x.vcf.gz",
        "x.bcf",
        "x.vcz",
        "x",
        "p.pgen",
    ):
        assert convert(tmp_path / name, tmp_path).header["fingerprint"] == expected, name
    (tmp_path / "x.vcz" / "call_genotype" / "1.0.0").unlink()
    with pytest.raises(InputError, match="2 of the 3 chunks"):
        convert(tmp_path / "x.vcz", tmp_path)


def test_bgzf_is_cut_between_blocks(tmp_path, monkeypatch):
    calls = drifted(300, 900, 2, missing=0.1)[0]
    program("bgzip", write_vcf(tmp_path / "x.vcf", calls))
    monkeypatch.setattr(vcf, "SPAN_BYTES", 100_000)
    assert len(open_inputs(tmp_path / "x.vcf.gz").parts) > 10
    assert (read_back(convert(tmp_path / "x.vcf.gz", tmp_path))[0] == calls).all()


def test_sgkit_opens_the_store_and_agrees(tmp_path):
    import sgkit

    calls = drifted(600, 500, 2, missing=0.1)[0]
    store = uhdsra.convert(write_bed(tmp_path / "x.bed", calls), tmp_path / "store")
    dataset = sgkit.load_dataset(str(store.path))
    theirs, ours = (
        sgkit.variant_stats(dataset).compute(scheduler="synchronous"),
        uhdsra.variant_stats(store),
    )
    assert (theirs.variant_n_called.values == ours.n_called).all()
    assert (theirs.variant_n_het.values == ours.n_het).all()
    assert np.allclose(theirs.variant_allele_frequency[:, 1], ours.alt_frequency)
    assert (theirs.call_genotype_mask.values.any(axis=2) == (calls.T < 0)).all()
    assert theirs.sample_id.values.tolist() == names(600) and theirs.contig_id.values.tolist() == [
        "1"
    ]
    assert theirs.variant_position.values.tolist() == sites(500).pos.tolist()


def test_cattle_contigs_above_22_are_autosomes(tmp_path):
    variants = sites(7).assign(chrom=list(map(str, range(23, 30))))
    store = convert(write_bed(tmp_path / "x.bed", X[:, :7], variants), tmp_path)
    dosages, found = read_back(store)
    assert (dosages == X[:, :7]).all() and found.equals(variants)


def test_a_file_per_chromosome_with_samples_in_another_order(tmp_path):
    contigs, order = ["chr2", "chr10", "scaffold_29"], np.arange(37)[::-1]
    files = [write_vcf(tmp_path / f"{name}.vcf", X, sites(400, name)) for name in contigs]
    write_vcf(files[1], X[order], sites(400, "chr10"), names(37)[::-1])
    store = convert(files[::-1], tmp_path)
    assert store.contigs == contigs and (read_back(store)[0] == np.tile(X, 3)).all()
    write_vcf(files[1], X[:-1], sites(400, "chr10"))
    with pytest.raises(InputError, match=r"different samples \('s36'"):
        convert(files, tmp_path)


def test_unusual_calls_and_skipped_records(tmp_path):
    path = records(
        tmp_path,
        "X 9 . a g . PASS . GT:DP ./1:3 1:4",
        "X 5 . A . . . . GT 0 0|0",
        "27 5 twice A B . . . GT . 1/0",
        "27 5 twice 1 4 . . . GT 1|1 0/1",
        "1 1 . A G,T . . . GT 0/2 0/0",
        "1 2 . AT A . . . GT 0/1 0/0",
        "1 3 . A * . . . GT 0/1 0/0",
        "1 4 . A G . . . GT 0/1/1 0/0",
        "1 5 . A G . . . DS 0.1 1.9",
        "1 6 . A G . q10 . GT 0/1 0/0",
    )
    store = convert(path, tmp_path)
    dosages, variants = read_back(store)
    assert dosages.T.tolist() == [[-1, 2], [0, 0], [-1, 1], [2, 1]]
    assert (variants.ref + variants.alt).tolist() == ["AG", "A.", "AB", "14"]
    assert store.header["skipped"] == {
        "multiallelic": 1,
        "not a SNP": 2,
        "polyploid": 1,
        "no GT": 1,
        "failed FILTER": 1,
    }
    assert convert(path, tmp_path, keep_filtered=True).chunks.n_variants == 5


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 1 . A G . . . GT 0/1", "header's 2 samples"),
        ("1 1 . A G . . . GT 0/1 0/1 0/1", "header's 2 samples"),
        ("1 1 . A G . . . GT 0/2 0/1", "names an allele it lacks"),
        ("1 1 . A G . . . GT 0/ 0/1", "malformed"),
        ("1 x . A G . . . GT 0/1 0/1", "no whole number"),
        ("1 1 . A", "too few"),
        ("1 1 . AA G . . . GT 0/1 0/1", "no biallelic SNPs.*1 not a SNP"),
    ],
)
def test_bad_records_are_refused_and_leave_nothing(row, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        convert(records(tmp_path, row), tmp_path)
    assert not (tmp_path / "store").exists()


@given(
    st.lists(
        st.tuples(st.integers(0, 199), st.sampled_from(list(b"\t\n\r /|.:012#,\0\xff"))), max_size=4
    ),
    st.integers(0, 200),
)
def test_damaged_text_is_read_or_refused(changes, length):
    text = bytearray((b"1\t7\trs\tA\tG\t.\t.\t.\tGT\t0/1\t1|1\n" * 9)[:200])
    for at, byte in changes:
        text[at] = byte
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "x.vcf").write_bytes(HEADER.encode() + text[:length])
        try:
            found = [
                snps
                for part in open_inputs(Path(folder, "x.vcf")).parts
                for snps in part.snps(False)
            ]
        except InputError as error:
            assert "x.vcf" in str(error)
        else:
            assert all(len(snps.variants) == len(snps.packed) <= 8 for snps in found)


@pytest.mark.parametrize("name", ["x.vcf", "plain.vcf.gz", "x.vcf.gz", "x.bcf"])
@pytest.mark.parametrize("lost", [2, 28, 1001])
def test_a_truncated_file_never_passes_as_a_shorter_one(name, lost, tmp_path):
    plain, path = write_vcf(tmp_path / "x.vcf", X), tmp_path / name
    if name.startswith("plain"):
        path.write_bytes(gzip.compress(plain.read_bytes()))
    elif path != plain:
        program("bcftools", "view", plain, "-O", "b" if name.endswith("bcf") else "z", "-o", path)
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(InputError, match=r"truncated|cut"):
        convert(path, tmp_path)


def test_plink_sets_that_disagree_or_repeat_names(tmp_path):
    bed = write_bed(tmp_path / "x.bed", X[:3], samples=["1", "1", "2"], families=["a", "b", "b"])
    assert convert(bed, tmp_path).samples == ["a_1", "b_1", "2"]
    bed.write_bytes(bed.read_bytes()[:-1])
    with pytest.raises(InputError, match=r"has 402 bytes.*need 403"):
        convert(bed, tmp_path)


def test_damaged_and_newer_stores_are_refused_by_name(breeds, tmp_path):
    store = Path(shutil.copytree(breeds / "store", tmp_path / "store"))
    chunk = store / "call_dosage_packed" / "0.0"
    data = bytearray(chunk.read_bytes())
    data[5000] ^= 1
    for damage in (
        lambda: chunk.write_bytes(data),
        lambda: chunk.write_bytes(data[:4000]),
        chunk.unlink,
    ):
        damage()
        with pytest.raises(InputError, match=r"call_dosage_packed/0\.0 is damaged"):
            read_back(store)
    with pytest.raises(InputError, match="0 of its 1 chunks"):
        uhdsra.info(store)
    header = json.loads((store / ".zattrs").read_text())
    header["uhdsra"]["format_version"] = 99
    (store / ".zattrs").write_text(json.dumps(header))
    with pytest.raises(InputError, match="format version 99"):
        uhdsra.info(store)


def test_the_simulator_has_ld_and_repeats_itself(breeds, tmp_path):
    uhdsra.simulate(
        "breeds", tmp_path, samples=240, snps=6000, classes=4, fst=0.06, missing=0.01, workers=1
    )
    assert (tmp_path / "breeds.bed").read_bytes() == (breeds / "breeds.bed").read_bytes()
    r2 = (
        pd.DataFrame(np.asarray(uhdsra.open_genotypes(breeds / "store")[:, :600])).corr().to_numpy()
        ** 2
    )
    assert np.diag(r2, 1).mean() > 5 * np.diag(r2, 400).mean()
