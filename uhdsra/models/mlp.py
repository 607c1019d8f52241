"""The network of two-step genomic prediction."""

import time
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from sklearn.model_selection import KFold

from uhdsra.compute.checkpoint import Checkpoint, Record
from uhdsra.compute.dispatch import current_client, run_task
from uhdsra.genotypes.dense import centred_dosages, dense_columns
from uhdsra.genotypes.view import Genotypes
from uhdsra.models.logistic_units import LogisticUnits
from uhdsra.models.regressor import INNER_FOLDS, Regressor
from uhdsra.options import Seeded

DECAYS, UNITS = (0.4, 0.2, 0.1, 0.05, 0.02), (1, 3, 10, 30)
"""Simplest first."""
_AS_GOOD = 0.01
"""The simplest setting within this share of the least error wins. SNPs that were selected on these
samples flatter the inner folds, and the more so the freer the network is."""
_MOST_COMPONENTS = 2000


def _components(X: Genotypes) -> tuple[NDArray[np.float32], NDArray[Any], float]:
    """Principal components, which weight decay treats as it does the SNPs; sizes; seconds."""
    start, (values, _) = time.perf_counter(), centred_dosages(X)
    wide = len(values) > len(X)
    # NumPy would work in float64, which takes twice as long.
    products = values.T @ values if wide else values @ values.T
    sizes, vectors = eigh(products.T, overwrite_a=True, driver="evd")
    kept = np.flatnonzero(sizes > 1e-5 * sizes[-1])[-_MOST_COMPONENTS:]
    scores = vectors[:, kept] * np.sqrt(sizes[kept]) if wide else values.T @ vectors[:, kept]
    return scores, sizes[kept], time.perf_counter() - start


def _train(
    X: Genotypes, scores: Any, sizes: Any, y: NDArray[Any], network: LogisticUnits
) -> Record:
    start = time.perf_counter()
    network.fit(scores, y / y.std())
    values, means = centred_dosages(X)
    return {
        "means": means,
        "hidden": values @ (scores @ (network.hidden_ / sizes[:, None])).astype(np.float32),
        "hidden_bias": network.hidden_bias_,
        "out": network.out_ * y.std(),
        "out_bias": network.out_bias_ * y.std(),
        "seconds": time.perf_counter() - start,
    }


class MLP(Regressor):
    """One layer of 1 to 30 logistic units and a linear output.

    dask-ml's grid search chooses the weight decay, then the size, within the training samples. The
    training time in `details()` is that of the chosen network, without the search.
    """

    def __init__(self, *, screen: Any = None, seed: int = Seeded.seed) -> None:
        self.screen = screen
        self.seed = seed

    def _tuned(self, scores: Any, y: NDArray[Any]) -> LogisticUnits:
        from dask_ml.model_selection import GridSearchCV

        network, folds = (
            LogisticUnits(seed=self.seed),
            KFold(INNER_FOLDS, shuffle=True, random_state=self.seed),
        )
        for name, grid in (("decay", DECAYS), ("units", UNITS)):
            options = {
                "scoring": "neg_mean_squared_error",
                "refit": False,
                "scheduler": current_client() or "threads",
            }
            search = GridSearchCV(network, {name: grid}, cv=folds, **options).fit(
                scores, y / y.std()
            )
            errors = -search.cv_results_["mean_test_score"]
            network.set_params(
                **{name: grid[int(np.argmax(errors <= errors.min() * (1 + _AS_GOOD)))]}
            )
        return network

    def _fit(self, X: Genotypes, y: NDArray[Any], checkpoint: Checkpoint) -> None:
        columns = dense_columns(X, y, self.screen, checkpoint)

        def train() -> Record:
            scores, sizes, seconds = run_task(partial(_components, X[:, columns]), "mlp")
            network = self._tuned(scores, y)
            record = run_task(partial(_train, X[:, columns], scores, sizes, y, network), "mlp")
            seconds += record.pop("seconds")
            return record | {
                "details": {"units": network.units, "decay": network.decay, "seconds": seconds}
            }

        self.network_: Record = checkpoint.remember("mlp", train) | {"columns": columns}
        self.details_ = self.network_.pop("details")

    def export(self) -> Record:
        """The weights, on centred dosages."""
        return self.network_
