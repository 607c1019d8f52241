"""Panels beside other ways to pick SNPs: the same frequency classifier, the same repeated folds."""

import itertools
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import REAL_SETS, SHARED, breeds, show, stored, work_folder
from peers import lasso
from sklearn.metrics import f1_score
from sklearn.model_selection import RepeatedStratifiedKFold

import uhdsra
from uhdsra.genotypes.qc import filter_variants
from uhdsra.genotypes.summaries import class_counts
from uhdsra.options import Variants

SIZES = (12, 24, 48, 96, 192)


def labelled(store: Path, labels: Path) -> tuple[uhdsra.Genotypes, np.ndarray]:
    classes = pd.read_csv(labels, sep="\t", dtype=str).set_index("sample")["class"]
    return uhdsra.open_genotypes(store), np.unique(
        classes[uhdsra.Store(store).samples], return_inverse=True
    )[1]


def real_store(work: Path, name: str) -> Path:
    if not (work / name / ".zattrs").exists():
        uhdsra.convert(SHARED / name / REAL_SETS[name], work / name)
    return work / name


def filled(X: uhdsra.Genotypes) -> np.ndarray:
    values = np.asarray(X)
    return np.nan_to_num(values - np.nanmean(values, axis=0))


def thinned(X: uhdsra.Genotypes, order: np.ndarray) -> np.ndarray:
    """Down the ranking, skipping SNPs with r2 above 0.2 to one that was taken."""
    values = filled(X[:, order[:10_000]])
    values /= np.linalg.norm(values, axis=0) + 1e-9
    free, taken = np.ones(values.shape[1], bool), []
    while free.any() and len(taken) < max(SIZES):
        taken.append(free.argmax())
        free &= (values[:, taken[-1]] @ values) ** 2 < 0.2
        free[taken[-1]] = False
    return order[taken]


def pairwise(X: uhdsra.Genotypes, y: np.ndarray) -> np.ndarray:
    """The best SNP of each class pair in turn, by Hudson's estimator."""
    counts = class_counts(y, X)
    p, n, lists = counts.frequency(), np.maximum(2 * counts.called - 1, 1), []
    for a, b in itertools.combinations(range(len(p)), 2):
        between = (p[a] - p[b]) ** 2 - p[a] * (1 - p[a]) / n[a] - p[b] * (1 - p[b]) / n[b]
        lists.append(np.argsort(-between / (p[a] * (1 - p[b]) + p[b] * (1 - p[a])))[: max(SIZES)])
    return pd.unique(np.array(lists).T.ravel())


def one_set(X: uhdsra.Genotypes, y: np.ndarray) -> list[float]:
    scores, seconds = [], []
    for train, test in RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0).split(y, y):
        passed = X[:, filter_variants(X[train], y[train], Variants())["passed"]]
        known, start = (passed[train], y[train]), time.perf_counter()
        ours = uhdsra.PanelSelector(size=max(SIZES)).fit(*known).order_
        middle, path = time.perf_counter(), lasso(filled(known[0]), known[1], SIZES)
        seconds.append([middle - start, time.perf_counter() - middle])
        fst = np.argsort(-uhdsra.FstSelector().fit(*known).scores_, kind="stable")
        orders = [
            (ours, 1),
            (fst, 2),
            (fst, 1),
            (thinned(passed[train], fst), 1),
            (pairwise(*known), 1),
        ]
        panels = [[order[: k * times] for k in SIZES] for order, times in orders] + [
            list(path.values())
        ]

        def f1(columns: np.ndarray) -> float:
            model = uhdsra.FrequencyClassifier().fit(passed[train, columns], y[train])
            return f1_score(y[test], model.predict(passed[test, columns]), average="macro")

        scores.append([np.mean([f1(columns) for columns in sizes]) for sizes in panels])
    return [*np.mean(scores, axis=0), *np.median(seconds, axis=0)]


def main(work: Path) -> None:
    sets = {
        name: (real_store(work, name), SHARED / name / "labels.tsv")
        for name in ("hapmap3", "cattle_optisel", "kg_eur_130k", "sheep_6breeds")
    }
    folder = work / "drift-only"
    if not (folder / "simulation.json").exists():
        uhdsra.simulate("breeds", folder, samples=600, snps=50_000, planted=0, fst=0.02, seed=5)
    sets["simulated, drift only"] = stored(folder), folder / "labels.tsv"
    folder = breeds(work, 600, 50_000, 8)
    sets["simulated, 8 breeds"] = stored(folder), folder / "labels.tsv"
    with warnings.catch_warnings(action="ignore"):
        rows = [[name, *one_set(*labelled(*paths))] for name, paths in sets.items()]
    header = [
        "Data",
        "Panel of k",
        "Top 2k FST",
        "Top k FST",
        "LD-thinned",
        "Pairwise",
        "Lasso",
        "Panel, s",
        "adelie, s",
    ]
    show(f"Mean F1 over k = {SIZES}", header, rows)


if __name__ == "__main__":
    main(work_folder(__doc__))
