"""Calls: accuracy on real data, and the speed of scoring, fitting and filtering beside peers."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, UHDSRA, candidates, command, fastest, show, timed, work_folder
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC, LinearSVC

import uhdsra
from uhdsra.evaluation.call_scores import rules
from uhdsra.simulation.calls import PLANTED

VCFS = {
    "strelka_admix_chr21": (
        "strelka_admix_snvs.vcf.gz",
        "PG_admix_truth_snvs.vcf.gz",
        "FP_admix.bed.gz",
    ),
    "na12878_chr21_gatk": (
        "performance.vcf.gz",
        "PG_performance.vcf.gz",
        "performance.confident.bed.gz",
    ),
}


def garfield(work: Path) -> None:
    folder, rows = SHARED / "garfield_illumina", []
    train, test = folder / "ILM_SNP_Training.balance.txt", folder / "ILM_SNP_Test.txt"
    table = pd.read_csv(test, sep="\t")
    true, verdicts = table.pop("Class") == "T", {}
    jobs = {"Default": {}, "The study's: best 5, SVM": {"method": "snr", "model": "svm"}}
    for name, options in (jobs | {"SVM on all 10": {"method": "none", "model": "svm"}}).items():
        run = uhdsra.calls(train, work / "garfield", overwrite=True, **options)
        verdicts[name] = uhdsra.predict(run, test).prediction == "T"
    for name, (columns, score) in rules(list(table)).items():
        verdicts[name] = score(table.to_numpy().T[columns]) > 0
    for name, kept in verdicts.items():
        rates = kept[true].mean(), 1 - kept[~true].mean()
        rows.append([name, *rates, np.prod(rates) ** 0.5])
    show("garfield_illumina's test table", ["Filter", "Sensitivity", "Specificity", "G-mean"], rows)


def vcfs(work: Path) -> None:
    rows = []
    for name, files in VCFS.items():
        calls, truth, regions = (SHARED / name / file for file in files)
        found = uhdsra.calls(
            calls, work / name, truth=truth, regions=regions, overwrite=True
        ).summary
        rows.append([name, found["calls"]["true"], found["calls"]["false"]])
        for each in (next(c for c in found["candidates"] if c["saved"]), found["rules"][0]):
            low, high = each["intervals"]["cv"]["g_mean"]
            rows[-1].append(f"{each['cv']['g_mean']:.3f} ({low:.3f} to {high:.3f})")
    show("Cross-validated G-mean", ["Data", "True", "False", "Model", "Caller's FILTER"], rows)

    lines, rows = gzip.decompress(calls.read_bytes()).splitlines(keepends=True), []
    head, body = (
        b"".join(x for x in lines if x.startswith(b"#") == kind) for kind in (True, False)
    )
    for copies in (1, 100):
        (work / "many.vcf").write_bytes(head + body * copies)
        command("bgzip", "-f", "-@2", work / "many.vcf")
        source, out = work / "many.vcf.gz", work / "filtered.vcf.gz"
        ours = fastest(
            lambda: command(*UHDSRA, "predict", work / name, source, "-o", out, "--overwrite")
        )
        rule = ("-e", "QD<2 || FS>60 || INFO/MQ<40", "-s", "hard", "-Oz1", "--threads", 2)
        theirs = fastest(
            lambda: command("bcftools", "filter", *rule, source, "-o", work / "p.vcf.gz")
        )
        rows.append(
            [
                body.count(b"\n") * copies,
                ours.wall,
                ours.memory / 2**30,
                theirs.wall,
                theirs.wall / ours.wall,
            ]
        )
    show("VCF to VCF", ["Records", "predict, s", "GiB", "bcftools filter, s", "Ratio"], rows)


def svms(work: Path) -> None:
    table, rows = pd.read_csv(candidates(work, 2_000_000), sep="\t", engine="pyarrow"), []
    y, settings = table["class"].to_numpy(int), {"C": 1, "gamma": 2}
    for features in (list(PLANTED), list(table)[3:]):
        X = table[features].to_numpy(np.float32)
        ours = uhdsra.CallSVM(undersample=False, **settings).fit(X[:10_000], y[:10_000])
        theirs = make_pipeline(MinMaxScaler(clip=True), SVC(**settings)).fit(X[:10_000], y[:10_000])
        new = X[-200_000:]
        agree = np.mean(ours.predict(new) == theirs.predict(new))
        mine, other = (fastest(lambda: timed(lambda: m.predict(new)), 2) for m in (ours, theirs))
        rows.append(
            [
                len(features),
                ours.details()["n_vectors"],
                mine.cpu,
                other.cpu,
                other.cpu / mine.cpu,
                f"{agree:.3%}",
            ]
        )
    show(
        "Scoring 200,000 calls",
        ["Features", "Vectors", "CPU s", "SVC.predict", "Ratio", "Agree"],
        rows,
    )

    X, rows = table[list(PLANTED)].to_numpy(np.float32), []
    landmarks = Nystroem(gamma=settings["gamma"], n_components=256, random_state=0)
    models = {
        "CallSVM": uhdsra.CallSVM(undersample=False, **settings),
        "Nystroem + LinearSVC": make_pipeline(MinMaxScaler(), landmarks, LinearSVC()),
    }
    for name, model in models.items():
        cost = timed(lambda: model.fit(X[:500_000], y[:500_000]))
        rows.append(
            [name, cost.cpu, roc_auc_score(y[-200_000:], model.decision_function(X[-200_000:]))]
        )
    show("Fitting 500,000 calls x 5", ["Model", "CPU s", "Held-out AUC"], rows)


def main(work: Path) -> None:
    with uhdsra.connect():
        garfield(work)
        vcfs(work)
    svms(work)


if __name__ == "__main__":
    main(work_folder(__doc__))
