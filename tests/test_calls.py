"""`calls`, and `predict` with its models."""

import gzip
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from support import cli, program, shared

import uhdsra
from uhdsra import InputError
from uhdsra.callsets import vcf
from uhdsra.compute.checkpoint import read_record, write_record
from uhdsra.report import figures
from uhdsra.simulation.calls import PLANTED

QUICK = {"model": "boosting", "folds": 3}


@pytest.fixture(scope="module")
def table(tmp_path_factory, client):
    return uhdsra.simulate("calls", tmp_path_factory.mktemp("calls"), rows=14_000) / "calls.tsv"


@pytest.fixture(scope="module")
def run(table):
    return uhdsra.calls(table, table.parent / "run", folds=3)


def rates(truth, predicted):
    return (truth == predicted).groupby(truth).mean()


def test_the_study_on_simulated_calls(run):
    summary = run.summary
    assert summary["calls"]["false"] / summary["calls"]["true"] == pytest.approx(13, rel=0.1)
    assert len(summary["features"]) == 24 and set(list(summary["snr"])[:5]) == set(PLANTED)
    assert summary["held_out_by"] == "whole chromosomes" and summary["test"]["g_mean"] > 0.88
    assert summary["test"]["precision"] < 0.6  # scored at 13:1, not at 1:1
    everything, five, undersampled = summary["study"]
    assert [each["n_selected"] for each in summary["study"]] == [24, 5, 5]
    assert undersampled["sensitivity"] > max(everything["sensitivity"], five["sensitivity"]) + 0.1
    assert "approximated" in (run.path / "report.html").read_text()
    for name in ("snr", "call_scatter", "call_scores", "call_curves"):
        assert all(axes.has_data() for axes in getattr(figures, name)(run).axes)


def test_garfield(tmp_path, client):
    folder = shared("garfield_illumina")
    run = uhdsra.calls(folder / "ILM_SNP_Training.balance.txt", tmp_path, column="Class")
    test = pd.read_csv(folder / "ILM_SNP_Test.txt", sep="\t")
    found = uhdsra.predict(run, folder / "ILM_SNP_Test.txt")
    assert rates(test.Class, found.prediction).prod() ** 0.5 >= 0.81

    known = pd.read_csv(folder / "ILM_SNP_Training.balance.txt", sep="\t")
    failed = known.eval("QD<2|QUAL<30|SOR>3|FS>60|MQ<40|MQRankSum<-12.5|ReadPosRankSum<-8")
    [hard] = run.summary["rules"]
    assert (np.add(*hard["confusion"].values()) == pd.crosstab(known.Class, ~failed)).all(axis=None)


def test_the_test_calls_change_nothing_but_the_test_scores(table, tmp_path, monkeypatch):
    from uhdsra.evaluation.call_job import CallJob

    design, tested = CallJob.design, set()

    def spy(job):
        found = design(job)
        tested.update(job.X.bundles["contig"][found[0].test.held_out])
        assert not tested & set(job.X.bundles["contig"][found[0].test.train])
        return found

    monkeypatch.setattr(CallJob, "design", spy)
    options = {"method": "snr", "folds": 2}
    before = uhdsra.calls(table, tmp_path / "before", **options).summary
    frame = pd.read_csv(table, sep="\t", dtype={"class": str})
    rows = frame.chrom.isin([f"chr{code + 1}" for code in tested])
    frame.loc[rows, "gc_content"] = 1e3 * (frame["class"][rows] == "true")
    frame.loc[rows, list(PLANTED)] *= -50
    frame.to_csv(tmp_path / "x.tsv", sep="\t", index=False)
    after = uhdsra.calls(tmp_path / "x.tsv", tmp_path / "after", **options).summary
    for one, other in zip(before["candidates"], after["candidates"], strict=True):
        assert one["cv"] == other["cv"] and one["threshold"] == other["threshold"]
        assert other["test"]["g_mean"] < 0.6


def test_shuffled_labels_score_at_chance_and_coordinates_are_no_features(table, tmp_path):
    frame = pd.read_csv(table, sep="\t").assign(
        chrom="1", label=lambda f: np.where(f.index < 3000, "snp", "error")
    )
    frame.assign(VQSLOD=frame.index, pos=frame.index * 300).drop(columns="class").to_csv(
        tmp_path / "x.csv"
    )
    with pytest.raises(InputError, match="--positive"):
        uhdsra.calls(tmp_path / "x.csv", tmp_path / "run", **QUICK)
    assert not (tmp_path / "run").exists()
    run = uhdsra.calls(tmp_path / "x.csv", tmp_path / "run", positive="SNP", **QUICK)
    assert run.summary["cv"]["auc"] == pytest.approx(0.5, abs=0.03)
    assert set(uhdsra.predict(run, table).prediction) == {"snp", "error"}


def test_the_calls_of_one_short_target_can_be_split(table, tmp_path):
    pd.read_csv(table, sep="\t")[:600].assign(pos=range(1, 601)).to_csv(tmp_path / "x.csv")
    summary = uhdsra.calls(tmp_path / "x.csv", tmp_path / "run", **QUICK).summary
    assert summary["held_out_by"] == "scattered calls" and summary["cv"]["auc"] > 0.9


def test_a_sensitivity_that_is_asked_for_holds_on_new_calls(table, tmp_path):
    run = uhdsra.calls(table, tmp_path / "run", sensitivity=0.98, size=3, test_size=0, **QUICK)
    assert run.selected.feature.isin(PLANTED).sum() == 3 and run.summary["test"] == {}
    new = (
        uhdsra.simulate("calls", tmp_path / "new", rows=30_000, seed=5, parquet=True)
        / "calls.parquet"
    )
    found = rates(pd.read_parquet(new)["class"], uhdsra.predict(run, new).prediction)
    assert found["true"] == pytest.approx(0.98, abs=0.015) and found["false"] > 0.6


def test_predictions_follow_the_rows_whatever_the_columns_order(run, table, tmp_path):
    found = uhdsra.predict(run, table, tmp_path / "out.tsv")
    frame = pd.read_csv(table, sep="\t")
    assert pd.read_csv(tmp_path / "out.tsv", sep="\t").score.equals(found.score)
    assert ((found.score >= run.summary["threshold"]) == (found.prediction == "true")).all()
    frame.iloc[::-7, :2:-1].rename(columns=str.upper).to_csv(tmp_path / "x.csv", index=False)
    assert uhdsra.predict(run, tmp_path / "x.csv").score.tolist() == found.score[::-7].tolist()

    frame.drop(columns="allele_balance").to_csv(tmp_path / "x.csv", index=False)
    with pytest.raises(InputError, match="lacks the numeric features 'allele_balance'"):
        uhdsra.predict(run, tmp_path / "x.csv", tmp_path / "out.tsv", overwrite=True)
    assert len(pd.read_csv(tmp_path / "out.tsv")) == len(frame)
    assert len(uhdsra.predict(run, tmp_path / "x.csv", min_overlap=0.7)) == len(frame)
    with pytest.raises(InputError, match="is an input"):
        uhdsra.predict(run, table, table, overwrite=True)


def test_a_model_whose_arrays_do_not_fit_is_refused(run, table, tmp_path):
    model = shutil.copytree(run.path / "model", tmp_path / "model")
    record = read_record(model / "scorer.npz")
    name = "features" if "leaves" in record else "weights"
    write_record(model / "scorer.npz", record | {name: record[name][:-1]})
    with pytest.raises(InputError, match="damaged"):
        uhdsra.predict(model, table)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"column": "depth"}, "there must be two"),
        ({"size": 25}, "Only 24 features vary"),
        ({"features": "depth,colour"}, "no numeric feature 'colour'"),
        ({"folds": 100}, "too few for --folds 100"),
        ({"truth": "x.vcf"}, "--truth-covers-all"),
    ],
)
def test_refusals(options, cause, table, tmp_path):
    with pytest.raises(InputError, match=cause):
        uhdsra.calls(table, tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("folder", "files", "least"),
    [
        (
            "strelka_admix_chr21",
            "strelka_admix_snvs.vcf.gz PG_admix_truth_snvs.vcf.gz FP_admix.bed.gz",
            0.99,
        ),
        (
            "na12878_chr21_gatk",
            "performance.vcf.gz PG_performance.vcf.gz performance.confident.bed.gz",
            0.75,
        ),
    ],
)
def test_from_vcf_to_vcf(folder, files, least, tmp_path, client, monkeypatch):
    calls, truth, regions = (shared(folder) / name for name in files.split())
    run = uhdsra.calls(calls, tmp_path / "run", truth=truth, regions=regions, model="boosting")
    assert run.summary["cv"]["g_mean"] > max(least, run.summary["rules"][0]["cv"]["g_mean"])
    assert {"allele_balance", "minor_allele_fraction", "error_probability"} <= set(
        run.summary["features"]
    )
    assert not {"VQSR", "VQSLOD"} & set(run.summary["features"])
    assert "the caller&#39;s FILTER" in (run.path / "report.html").read_text()

    done = cli("predict", run.path, calls, "-o", out := tmp_path / "out.vcf.gz")
    assert done.returncode == 0, done.stderr
    program("bcftools", "index", out)
    passed = program("bcftools", "view", "-H", "-f", "PASS", "-i", "UHDSRA_SCORE[*] > -99", out)
    before, after = (
        [
            line.split("\t")
            for line in gzip.decompress(path.read_bytes()).decode().splitlines()
            if line[0] != "#"
        ]
        for path in (calls, out)
    )
    for old, new in zip(before, after, strict=True):
        assert [*new[:6], re.sub(";UHDSRA_.*", "", new[7]), *new[8:]] == old[:6] + old[7:]
    monkeypatch.setattr(vcf, "SPAN_BYTES", 1 << 22)
    found = uhdsra.predict(run, calls, tmp_path / "in-parts.vcf")
    assert (tmp_path / "in-parts.vcf").read_bytes() == gzip.decompress(out.read_bytes())
    assert len(passed.splitlines()) == pytest.approx((found.prediction == "true").sum(), rel=0.01)
    with pytest.raises(InputError, match="already scored"):
        uhdsra.predict(run, out)
