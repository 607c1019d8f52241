"""ped/map, HapMap and 0/1/2 tables."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import convert, drifted, names, program, read_back, sites, write_bed, write_labels

import uhdsra
from uhdsra import InputError
from uhdsra.genotypes.readers import grid, lines, matrix
from uhdsra.tables.labels import read_labels

X, Y = drifted(41, 70, 2, fst=0.3, missing=0.03)
HAPMAP = [
    "rs#",
    "alleles",
    "chrom",
    "pos",
    "strand",
    "assembly#",
    "center",
    "protLSID",
    "assayLSID",
    "panelLSID",
    "QCcode",
]


def hapmap(calls, words=("AA", "GA", "GG", "NN")):
    about = [
        [site.id, "A/G", site.chrom, site.pos, "+", *["NA"] * 6]
        for site in sites(calls.shape[1]).itertuples()
    ]
    genotypes = pd.DataFrame(np.array(words)[calls.T], columns=names(len(calls)))
    return pd.DataFrame(about, columns=HAPMAP).join(genotypes)


def counts(calls):
    frame = pd.DataFrame(
        np.where(calls < 0, np.nan, calls), names(len(calls)), sites(calls.shape[1]).id
    )
    return frame.rename_axis(index="taxa", columns="marker")


def write_ped(path, calls, words=("A A", "A G", "G G", "0 0")):
    rows = (
        f"f {name} 0 0 0 -9 {' '.join(row)}\n"
        for name, row in zip(names(len(calls)), np.array(words)[calls], strict=True)
    )
    path.write_text("".join(rows))
    sites(calls.shape[1]).assign(cm=0)[["chrom", "id", "cm", "pos"]].to_csv(
        path.with_suffix(".map"), sep="\t", header=False, index=False
    )
    return path


def counts_of_g(store):
    dosages, variants = read_back(store)
    return np.where((variants.ref == "G").to_numpy() & (dosages >= 0), 2 - dosages, dosages)


@given(
    st.integers(1, 70),
    st.integers(1, 90),
    st.integers(1, 2000),
    st.sampled_from(["ped", "hapmap", "rows", "columns"]),
)
def test_round_trip_with_any_chunking(n_samples, n_snps, size, kind):
    calls = drifted(n_samples, n_snps, 1, missing=0.2, seed=size)[0]
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(matrix, "SPAN_BYTES", 600 + size)
        patch.setattr(lines, "BATCH_BYTES", size)
        patch.setattr(grid, "_BATCH_CALLS", size)
        path = Path(folder, "x.csv")
        if kind == "ped":
            path = write_ped(path.with_suffix(".ped"), calls)
        elif kind == "hapmap":
            hapmap(calls).to_csv(path, index=False)
        else:
            (counts(calls) if kind == "rows" else counts(calls).T).to_csv(path)
        store = convert(path, Path(folder))
        assert (counts_of_g(store) == calls).all() and store.samples == names(n_samples)
        assert read_back(store)[1].id.equals(sites(n_snps).id)


@pytest.mark.parametrize(
    ("export", "name"),
    [
        ("ped", "x.ped"),
        ("compound-genotypes", "x"),
        ("A", "x.raw"),
        ("A include-alt", "x.raw"),
        ("A-transpose", "x.traw"),
    ],
)
def test_what_plink_exports(export, name, tmp_path):
    bed = write_bed(tmp_path / "source.bed", X)
    program(
        "plink2",
        "--bfile",
        bed.with_suffix(""),
        "--export",
        *export.split(),
        "--out",
        tmp_path / "x",
    )
    dosages, variants = read_back(convert(tmp_path / name, tmp_path))
    swapped = ((variants.alt == "A") | (variants.ref == "G")).to_numpy()
    assert (np.where(swapped & (X >= 0), 2 - X, X) == dosages).all()
    assert variants.id.equals(sites(70).id)


def test_a_ped_counts_the_rarer_allele_and_skips_what_is_no_snp(tmp_path):
    (tmp_path / "x.map").write_text("".join(f"29 m{j} {j + 1}\n" for j in range(4)))
    (tmp_path / "x.ped").write_text(
        "f a 0 0 1 2 C C A A AT AT 1 0\r\n\r\n"
        "g a 0 0 1 2\tT T\tA C\tA A\t1 1\r\nf b 0 0 1 2 t t G G A A 1 1"
    )
    store = convert(tmp_path / "x.map", tmp_path)
    dosages, variants = read_back(store)
    assert dosages.T.tolist() == [[2, 0, 0], [-1, 0, 0]] and store.samples == ["f_a", "g_a", "b"]
    assert variants[["ref", "alt"]].to_numpy().tolist() == [["T", "C"], ["1", "."]]
    assert store.header["skipped"] == {"multiallelic": 1, "not a SNP": 1}
    assert read_labels(tmp_path / "x.ped", store.samples).classes.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "table",
    [hapmap(X), hapmap(X, tuple("ARGN")), counts(X).reset_index()],
    ids=["hapmap", "iupac", "counts"],
)
def test_as_people_save_them(table, tmp_path):
    text = table.to_csv(sep="\t", index=False, na_rep="NA")
    saved = {
        "x.hmp.txt": text,
        "mac.txt": text.replace("\n", "\r"),
        "spaces.txt": text.replace("\t", "  "),
        "excel.csv": "\ufeffSample export 2024;;\r\n;;\r\n"
        + text.replace("\t", ";").replace("\n", ";\r\n\r\n").replace(".0", ",0"),
        "r.csv": table.to_csv(index=False, quoting=1),
    }
    for name, content in saved.items():
        (tmp_path / name).write_bytes(content.encode())
    (tmp_path / "x.txt.gz").write_bytes(gzip.compress(text.encode()))
    table.to_excel(tmp_path / "x.xlsx", index=False, startrow=2)
    for name in (*saved, "x.txt.gz", "x.xlsx"):
        store = convert(tmp_path / name, tmp_path)
        assert (read_back(store)[0] == X).all() and store.samples == names(41), name


def test_a_column_of_classes_is_never_a_snp(tmp_path):
    counts(X).assign(Class=Y).to_csv(tmp_path / "x.csv")
    assert (read_back(convert(tmp_path / "x.csv", tmp_path))[0] == X).all()
    counts(X).assign(Polled=Y).to_csv(table := tmp_path / "y.csv")
    run = uhdsra.select(table, table, tmp_path / "run", column="polled", method="fst", size=3)
    assert run.summary["data"]["n_allowed"] == 70 and "Polled" not in set(run.selected.id)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",m1,m2\na,0,1\n", "Head its first column"),
        ("a\r ", "Head its first column"),
        ("id,m1,m2\na,0,1\n", "could be samples or SNPs"),
        ("sample,m1,m2\na,0,-1\n", "'-1'"),
        ("snp,a,b\nm1,0,1.37\n", "'1.37'"),
        ("sample,m1,m2\na,0,1\nb,0", "cut or damaged"),
        ("sample,m1,m2\na,0,1\n#b,0,1\n", "starts with #"),
        ("sample,m1,m2\na,0,1\na,0,1\n", "repeats the samples"),
        ("rs# alleles chrom pos a b\nm1 A/G 1 5 AA AGG\n", "'AGG'"),
    ],
)
def test_refusals(text, cause, tmp_path):
    (tmp_path / "x.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        convert(tmp_path / "x.txt", tmp_path)


def test_counts_of_an_unnamed_allele_never_meet_a_model_of_named_ones(tmp_path):
    counts(X).to_csv(tmp_path / "x.csv")
    hapmap(X).to_csv(tmp_path / "x.hmp", sep="\t", index=False)
    labels = write_labels(tmp_path / "y.tsv", Y)
    run = uhdsra.panel(
        tmp_path / "x.csv", labels, tmp_path / "run", size=20, model="frequency", folds=2
    )
    assert (uhdsra.predict(run, tmp_path / "x.csv").nearest == Y.astype(str)).all()
    with pytest.raises(InputError, match="0/1/2 counts"):
        uhdsra.predict(run, tmp_path / "x.hmp")
