"""The study's model: min-max scaling, undersampling, and an RBF SVM from a grid search."""

import time
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from uhdsra.callsets.view import Calls, Values
from uhdsra.compute.checkpoint import Checkpoint, Record
from uhdsra.models.calls.base import MOST_VALUES, CallClassifier
from uhdsra.models.calls.landmarks import fit_on_landmarks
from uhdsra.models.calls.scoring import fit_scaling, scaled
from uhdsra.options import Seeded

MOST_EXACT = 10_000
"""Calls. An exact fit takes seconds at this size, and grows faster than its square."""
_SEARCHED, _SEARCH_FOLDS = 800, 10
_COSTS, _WIDTHS = (1.0, 10.0), (0.1, 0.3, 1.0)
"""The grid: C, and gamma times the summed variance of the scaled features."""


def _undersampled(X: Values, y: NDArray[Any], seed: int, most: int) -> tuple[Any, Any]:
    """As many of each class as the rarer has, and at most `most`."""
    from imblearn.under_sampling import RandomUnderSampler

    count = min(int(np.bincount(y).min()), most)
    sampler = RandomUnderSampler(sampling_strategy={0: count, 1: count}, random_state=seed)
    sampler.fit_resample(np.empty((len(y), 1), np.int8), y)
    return X.T.take(sampler.sample_indices_, axis=1).T, y[sampler.sample_indices_]


class CallSVM(CallClassifier):
    """An RBF SVM on features scaled to [0, 1], with the larger class undersampled to 1:1.

    dask-ml's 10-fold grid search, on up to 800 calls, chooses whichever of `C` and `gamma` is not
    given. Above `most_exact` calls the kernel is approximated, and `details()` gives its landmarks.
    """

    def __init__(
        self,
        *,
        undersample: bool = True,
        C: float | None = None,
        gamma: float | None = None,
        most_exact: int = MOST_EXACT,
        seed: int = Seeded.seed,
    ) -> None:
        self.undersample = undersample
        self.C = C
        self.gamma = gamma
        self.most_exact = most_exact
        self.seed = seed

    def _search(self, X: Values, y: NDArray[Any]) -> Record:
        from dask_ml.model_selection import GridSearchCV

        step = -(-np.bincount(y) // (20 * _SEARCHED))
        rows = np.concatenate([np.flatnonzero(y == k)[:: step[k]] for k in (0, 1)])
        X, y = _undersampled(X[rows], y[rows], self.seed, _SEARCHED // 2)
        spread = max(float(X.var(axis=0).sum()), 1e-12)
        grid = {
            "C": _COSTS if self.C is None else [self.C],
            "gamma": [width / spread for width in _WIDTHS] if self.gamma is None else [self.gamma],
        }
        if len(y) < 4 or (self.C and self.gamma):
            return {name: values[-1] for name, values in grid.items()}
        folds = StratifiedKFold(
            min(_SEARCH_FOLDS, len(y) // 2), shuffle=True, random_state=self.seed
        )
        # Splits already run side by side as tasks, and a task must not wait on others.
        search = GridSearchCV(
            SVC(), grid, scoring="roc_auc", cv=folds, refit=False, scheduler="sync"
        )
        results = search.fit(X.astype(float), y).cv_results_
        return results["params"][np.argmax(results["mean_test_score"])]

    def _learn(self, X: Calls, y: NDArray[Any], checkpoint: Checkpoint) -> Record:
        counts, most = X.counts(y), MOST_VALUES // X.shape[1]
        in_proportion = np.ceil(counts * min(1, most / counts.sum()))
        values, y = X.sample(y, most // 2 if self.undersample else in_proportion)
        scaling = fit_scaling(values.T)
        values = scaled(values.T, scaling).T
        chosen = checkpoint.remember("svm-search", partial(self._search, values, y))
        start = time.perf_counter()
        if self.undersample:
            values, y = _undersampled(values, y, self.seed, most)
        details = chosen | {"n_trained": len(y)}
        if len(y) <= self.most_exact:
            svm = SVC(**chosen).fit(values, y)
            fit = (
                svm.support_vectors_.astype(np.float32),
                svm.dual_coef_[0].copy(),
                svm.intercept_[0],
            )
        else:
            fit = fit_on_landmarks(values.T, y, seed=self.seed, **chosen)
            details["landmarks"] = len(fit[0])
        details |= {"n_vectors": len(fit[0]), "seconds": time.perf_counter() - start}
        arrays = dict(zip(("vectors", "weights", "bias"), fit, strict=True))
        return scaling | arrays | {"gamma": chosen["gamma"], "details": details}
