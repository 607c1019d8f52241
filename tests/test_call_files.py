"""Reading calls from tables and VCFs, labelling them, and writing VCFs."""

import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import program, shared

from uhdsra import InputError
from uhdsra.callsets import filtered_vcf, typed_table
from uhdsra.callsets.features import chosen_features
from uhdsra.callsets.inputs import open_calls
from uhdsra.callsets.labels import false_and_true
from uhdsra.callsets.truth import Labelled, read_regions, read_truth, truth_roles
from uhdsra.genotypes.readers import lines

FIELDS = """INFO DP 1 Integer,INFO AF A Float,INFO VQSLOD 1 Float,INFO END 1 Integer,\
INFO DB 0 Flag,FORMAT GT 1 String,FORMAT AD R Integer,FORMAT PL G Integer"""
HEADER = '##fileformat=VCFv4.2\n##contig=<ID=chr1>\n##FILTER=<ID=Low,Description="x">\n' + "".join(
    '##{}=<ID={},Number={},Type={},Description="Type=Float, say">\n'.format(*field.split())
    for field in FIELDS.split(",")
)
TABLE = pd.DataFrame(
    {
        "Chrom": ["1", "1", "2", "X"] * 50,
        "Pos": np.arange(200) * 700,
        "Class": ["T", "F"] * 100,
        "QD": np.arange(200) / 8 - 9,
        "MQ": [60, 59.5, np.nan, 7] * 50,
        "Note": "some text",
        "VQSLOD": 1.5,
    }
)


def vcf(path, *rows, samples="a"):
    columns = "#CHROM POS ID REF ALT QUAL FILTER INFO" + f" FORMAT {samples}" * bool(samples)
    path.write_text(HEADER + "".join(row.replace(" ", "\t") + "\n" for row in (columns, *rows)))
    return path


def read(path, features=None, wrap=lambda part: part):
    [file] = open_calls(path, ["class"])
    features = features or chosen_features(file, (), ())
    frames = [
        pa.table(batch.about | dict(zip(features, batch.values, strict=True))).to_pandas()
        for part in file.parts(features)
        for batch in wrap(part)()
    ]
    return pd.concat(frames, ignore_index=True)


def labelled(calls, truth, regions, sample=None):
    record = read_truth(truth, truth_roles(truth, sample, ["a"]), regions and read_regions(regions))
    return read(calls, ["QUAL"], lambda part: Labelled(part, lambda: record))


@pytest.mark.parametrize("size", [97, 1 << 20])
def test_tables_as_people_save_them(size, tmp_path, monkeypatch):
    monkeypatch.setattr(typed_table, "SPAN_BYTES", 5 * size)
    monkeypatch.setattr(lines, "BATCH_BYTES", size)
    text = TABLE.to_csv(sep="\t", index=False, na_rep="NA")
    header, _, body = text.partition("\n")
    saved = {
        "x.tsv": text,
        "excel.csv": "\ufeffCalls of run 7;;;;;;\r\n;;;;;;\r\n"
        + TABLE.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n;;;;;;\r\n"),
        "spaces.txt": "Calls of run 7\n" + text.replace("some text", "text").replace("\t", "   "),
        "typed.csv": text.replace("\t", " , ").replace("NA", "n/a"),
        "r.txt": header
        + "\n"
        + "".join(f'"{i}"\t{row}\n' for i, row in enumerate(body.splitlines())),
        "pandas.csv": TABLE.to_csv(),
        "numbered.csv": TABLE.assign(No=range(1, 201)).to_csv(index=False),
        "footer.tsv": text + "Total\t1\t\t2\t3\t\t4\n",
        "remark.tsv": text + "\nMade by the pipeline\n",
        "joined.tsv": TABLE[:90].to_csv(sep="\t", index=False)
        + "# more\n"
        + TABLE[90:].to_csv(sep="\t", index=False),
    }
    for name, content in saved.items():
        (tmp_path / name).write_bytes(content.encode())
    (tmp_path / "x.tsv.gz").write_bytes(gzip.compress(text.encode()))
    TABLE.to_excel(tmp_path / "x.xlsx", index=False, startrow=1)
    TABLE.to_parquet(tmp_path / "x.parquet", row_group_size=70)
    for name in (*saved, "x.tsv.gz", "x.xlsx", "x.parquet"):
        found = read(tmp_path / name)
        assert list(found) == ["chrom", "pos", "QD", "MQ"], name
        assert np.array_equal(found[["QD", "MQ"]], TABLE[["QD", "MQ"]], equal_nan=True), name
        assert found.chrom.tolist() == TABLE.Chrom.tolist(), name


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("T;1;2\n" * 600 + "F;1;2x\n", "row 602, column 'b': '2x'"),
        ("T;1,234;2\nF;5;2\n", "decimal or a thousands mark"),
        ("T;1;2\nT;1;2\nF;1;2;3;4\n", "row 4: 5 cells"),
        ("T;1;2\nT;1;2\nF;1", "stops short"),
        ("T;0,5;1.200\nF;5;2\n", "use one decimal mark"),
        ("T;1;1 200\nF;5;2 300\n", "'1 200' is not a plain number"),
    ],
)
def test_bad_tables_name_the_cause(rows, cause, tmp_path):
    (tmp_path / "x.csv").write_text("class;a;b\n" + rows)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "x.csv")


def test_which_label_is_true():
    assert false_and_true(["TRUE", "NA", "false", "True"], None) == ["false", "TRUE"]
    assert false_and_true(["1.0", "0.0"], None) == ["0.0", "1.0"]
    assert false_and_true(["1", "0"], "0") == ["1", "0"]
    for labels, cause in ((["1", "2"], "--positive"), ("abc", "must be two"), ("T", "both")):
        with pytest.raises(InputError, match=cause):
            false_and_true(labels, None)


def test_each_allele_gets_its_own_values(tmp_path):
    path = vcf(
        tmp_path / "x.vcf",
        "chr1 5 . A C,AT,G 20 Low DP=30;AF=0.1,0.2,3e-1;DB;VQSLOD=2 "
        "GT:AD:PL 1/3:4,6,1,12:0,1,2,3,4,5,6,7,8,9",
        "chr1 9 . tac tGc . . . GT:AD:PL 0/1",
        "chr1 12 . AC GT,<NON_REF> 1 . DP=-9 GT 0/1",
    )
    found = read(path)
    expected = {
        "pos": [5, 5, 10],
        "QUAL": [20, 20, np.nan],
        "DP": [30, 30, np.nan],
        "AF": [0.1, 0.3, np.nan],
        "FORMAT/AD[ref]": [4, 4, np.nan],
        "FORMAT/AD[alt]": [6, 12, np.nan],
        "FORMAT/PL[ref]": [0, 0, np.nan],
        "FORMAT/PL[het]": [1, 6, np.nan],
        "FORMAT/PL[hom]": [2, 9, np.nan],
        "error_probability": [0.01, 0.01, np.nan],
        "allele_balance": [0.6, 0.75, np.nan],
        "minor_allele_fraction": [0.4, 0.25, np.nan],
    }
    assert (found.pop("ref") + found.pop("alt")).tolist() == ["AC", "AG", "AG"]
    pd.testing.assert_frame_equal(
        found.drop(columns="chrom"), pd.DataFrame(expected), check_dtype=False, rtol=1e-5
    )


def test_a_cohort_is_judged_by_its_carriers_and_a_normal_apart(tmp_path):
    row = "chr1 5 . A C 20 . . GT:AD 0/0:9,0 0/0:30,1 0/1:4,6 1|1:0,10"
    found = read(vcf(tmp_path / "x.vcf", row, samples="NORMAL a b c"))
    assert found[["FORMAT/AD[ref]", "FORMAT/AD[alt]", "NORMAL/AD[ref]"]].to_numpy().tolist() == [
        [2, 8, 9]
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("chr1 5 . A C 20 . DP=3x GT 0/1", "DP that is not a number"),
        ("chr1 5 . A C 20 . DP=3", "cut or damaged"),
    ],
)
def test_bad_records(row, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read(vcf(tmp_path / "x.vcf", row))


def test_annotations_are_those_that_bcftools_reads():
    path = shared("na12878_chr21_gatk/performance.vcf.gz")
    names = {
        "QUAL": "%QUAL",
        "SB": "%SB",
        "MQRankSum": "%MQRankSum",
        "FORMAT/AD[alt]": "[%AD{1}]",
        "FORMAT/GQ": "[%GQ]",
    }
    wanted = "N_ALT=1 && strlen(REF)=1 && strlen(ALT)=1"
    text = program(
        "bcftools", "query", "-i", wanted, "-f", " ".join(["%POS", *names.values()]) + "\n", path
    )
    theirs = pd.DataFrame([line.split() for line in text.splitlines()], columns=["pos", *names])
    theirs = theirs.replace(".", "nan").astype(float).set_index("pos")
    ours = read(path, list(names)).drop_duplicates("pos", keep=False).set_index("pos")
    both = theirs.index.intersection(ours.index)
    assert len(both) > 42_000
    assert np.allclose(ours.loc[both, list(names)], theirs.loc[both], rtol=1e-5, equal_nan=True)


def test_matching_with_the_truth(tmp_path):
    truth = vcf(
        tmp_path / "truth.vcf",
        "1 10 . A C,G . PASS . GT 0/2 1/1",
        "1 20 . A C . Low . GT 0/1 0/1",
        "1 30 . A C . PASS . GT 0/0 0/1",
        "1 40 . AAT CGT . . . GT 1|1 0/0",
        "1 50 . T C . . . GT 1|1 0/0",
        "1 900 . A C . . . GT 0/1 0/0",
        samples="a mother",
    )
    sites = [
        (5, "C"),
        (6, "C"),
        (10, "C,G"),
        (20, "C"),
        (30, "C"),
        (41, "G"),
        (50, "C"),
        (100, "C"),
        (101, "C"),
        (900, "C"),
    ]
    calls = vcf(
        tmp_path / "x.vcf",
        *(f"chr1 {at} . A {alt} 9 . . GT 0/1" for at, alt in sites),
        "chr2 10 . A G 9 . . GT 0/1",
    )
    (tmp_path / "x.bed").write_text("track name=sure\nchr1\t5\t100\nchr1\t7\t8\n")

    def verdicts(*arguments):
        return "".join(labelled(calls, truth, *arguments).label.fillna("?").str[0])

    assert verdicts(tmp_path / "x.bed") == "?fftfft?f?t?"
    assert verdicts(None) == "ffftfft?fftf"
    assert verdicts(None, "mother") == "fftfftffffff"


def test_labels_of_real_calls_are_the_published_ones():
    folder = shared("strelka_admix_chr21")
    files = ("strelka_admix_snvs.vcf.gz", "PG_admix_truth_snvs.vcf.gz", "FP_admix.bed.gz")
    ours = labelled(*(folder / name for name in files))
    both = pd.read_csv(folder / "labels.tsv", sep="\t", dtype={"class": str}).merge(
        ours, how="left"
    )
    assert len(both) == 30_203 and (both["class"] == both.label).all()


@pytest.mark.parametrize(
    ("add", "filters"),
    [
        (False, "PASS uhdsra_false uhdsra_false Low . PASS"),
        (True, "Low uhdsra_false Low;uhdsra_false Low . PASS"),
    ],
)
def test_a_record_fails_only_if_every_allele_is_a_false_snp(add, filters, tmp_path):
    rows = [
        "A C,G 9 Low .",
        "A C,* 9 PASS DP=1",
        "A C 9 Low DB",
        "A AT,C 9 Low DP=2",
        "A AT 9 . .",
        "A C 9 . .",
    ]
    [file] = open_calls(
        vcf(
            tmp_path / "x.vcf", *(f"chr1 {i + 1} . {row}" for i, row in enumerate(rows)), samples=""
        ),
        [],
    )
    [[batch]] = (part() for part in file.parts(["QUAL"]))
    scores = np.array([-1, 2.5, -3, -4, -5, 6])
    text = filtered_vcf.record_text(batch.records, scores, scores > 0, add)
    (tmp_path / "out.vcf").write_bytes(filtered_vcf.header_text(file, 0) + text)
    query = "%FILTER %UHDSRA_SCORE %UHDSRA_OLD_FILTER %DP\n"
    found = (
        np.array(program("bcftools", "query", "-f", query, tmp_path / "out.vcf").split())
        .reshape(6, 4)
        .T
    )
    assert " ".join(found[0]) == filters and " ".join(found[1]) == "-1,2.5 -3,. -4 .,-5 . 6"
    assert (
        "".join(found[2]) == ("......" if add else "Low.Low...") and "".join(found[3]) == ".1.2.."
    )
