"""What a user would otherwise write, with the usual libraries: `peers.py JOB DATA [TABLE]`."""

import os
import sys
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd


def splits(y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Five folds, a test set and all rows, as in a default run."""
    part = np.random.default_rng(0).permutation(len(y)) % 25
    for held_out in (*(part // 4 == k for k in range(5)), part >= 20, part < 0):
        yield ~held_out & (part < 20 if held_out.any() else True), held_out


def dosages(bed: str, table: str, column: str) -> tuple[np.ndarray, np.ndarray]:
    from bed_reader import open_bed

    with open_bed(bed) as file:
        X, samples = file.read(), file.iid
    means = np.nanmean(X, axis=0)
    X -= means
    y = pd.read_csv(table, sep="\t", dtype={"sample": str}).set_index("sample")[column][samples]
    return np.nan_to_num(X, copy=False), y.to_numpy()


def select(bed: str, labels: str) -> None:
    """The reduced models alone, with scikit-learn's quickest settings, on every core."""
    from joblib import Parallel, delayed
    from sklearn.linear_model import LogisticRegression

    (X, y), rng = dosages(bed, labels, "class"), np.random.default_rng(0)
    y = np.unique(y, return_inverse=True)[1]
    sets = (np.array_split(rng.permutation(X.shape[1]), X.shape[1] // 250) for _ in range(5))
    Parallel(-1)(delayed(LogisticRegression(C=0.01).fit)(X[:, s], y) for each in sets for s in each)


def _ridge(model: type, X: np.ndarray, y: np.ndarray) -> None:
    for train, held_out in splits(y):
        fitted = model(alphas=X.shape[1] * np.logspace(-3, 2, 16)).fit(X[train], y[train])
        if held_out.any():
            fitted.score(X[held_out], y[held_out])


def classify(bed: str, labels: str) -> None:
    from sklearn.linear_model import RidgeClassifierCV

    X, y = dosages(bed, labels, "class")
    _ridge(RidgeClassifierCV, X, y.astype(str))


def trait(bed: str, phenotypes: str, column: str) -> None:
    """Ridge regression, which is GBLUP with the ridge from leave-one-out error."""
    from sklearn.linear_model import RidgeCV

    _ridge(RidgeCV, *dosages(bed, phenotypes, column))


def lasso(X: np.ndarray, y: np.ndarray, sizes: Sequence[int]) -> dict[int, np.ndarray]:
    """adelie's multinomial group lasso: the first point of its path with k SNPs, cut to k."""
    cores = os.sched_getaffinity(0)
    import adelie

    os.sched_setaffinity(0, cores)  # its OpenMP binds this thread to one core as it loads

    values, n_classes = np.asfortranarray(X, float), y.max() + 1
    glm = adelie.glm.multinomial(np.eye(n_classes)[y])
    path = adelie.grpnet(
        values,
        glm,
        lmda_path_size=40,
        min_ratio=0.02,
        progress_bar=False,
        early_exit=False,
        n_threads=2,
        exit_cond=lambda state: state.active_set_size > 1.3 * max(sizes),
    )
    norms = np.linalg.norm(path.betas.toarray().reshape(-1, X.shape[1], n_classes), axis=2)
    used = (norms > 0).sum(axis=1)
    return {
        k: np.argsort(-norms[min(np.searchsorted(np.maximum.accumulate(used), k), len(used) - 1)])[
            :k
        ]
        for k in sizes
    }


def panel(bed: str, labels: str) -> None:
    """adelie's group lasso, until 96 SNPs are in, for two splits."""

    X, y = dosages(bed, labels, "class")
    y = np.unique(y, return_inverse=True)[1]
    for train, _ in list(splits(y))[-2:]:
        lasso(X[train], y[train], [96])


def calls(table: str) -> None:
    """LightGBM at its defaults."""
    import lightgbm

    frame = pd.read_csv(table, sep="\t", engine="pyarrow")
    y = frame.pop("Class" if "Class" in frame else "class").to_numpy(str)
    X = frame.drop(columns=["chrom", "pos"], errors="ignore").to_numpy(np.float32)
    for train, held_out in splits(y):
        model = lightgbm.LGBMClassifier(class_weight="balanced", verbosity=-1).fit(
            X[train], y[train]
        )
        if held_out.any():
            model.predict_proba(X[held_out])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
