"""Genomic BLUP, with variance components by REML."""

import time
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from uhdsra.compute.checkpoint import Checkpoint, Record
from uhdsra.genotypes.view import Genotypes
from uhdsra.models import ridge
from uhdsra.models.additive import additive_scores, weights_record
from uhdsra.models.per_variant import Derived
from uhdsra.models.regressor import Regressor, inner_folds


def _out_of_fold(spectrum: ridge.Spectrum, dual: ridge.Dual) -> NDArray[Any]:
    """The fits without each inner fold, in closed form, to be compared fairly with the trees'."""
    count, residuals = len(spectrum.targets), dual.coefficients * dual.ridge
    scaled = spectrum.vectors * np.sqrt(spectrum.values / (spectrum.values + dual.ridge))
    fits = spectrum.targets.copy()
    for _, rows in inner_folds(count):
        # A very large fold is left out in parts, which keeps this matrix small.
        for part in np.array_split(rows, -(-len(rows) // ridge.MOST_DENSE)):
            slack = np.eye(len(part)) - scaled[part] @ scaled[part].T - 1 / count
            fits[part] -= np.linalg.solve(slack, residuals[part])
    return fits


def _by_reml(spectrum: ridge.Spectrum) -> ridge.Dual:
    """The restricted likelihood is a sum over eigenvalues, with the scale profiled out."""
    y, real = spectrum.targets[:, 0], spectrum.values > 1e-7 * spectrum.values.max()
    values, squares = spectrum.values[real], np.square(y @ spectrum.vectors)[real]
    rest, null = max(y @ y - squares.sum(), 0), len(y) - 1 - len(values)

    def deviance(log_ratio: float) -> float:
        ratio = np.exp(log_ratio) * spectrum.scale
        spread = (squares / (values + ratio)).sum() + rest / ratio
        return float(
            (len(y) - 1) * np.log(spread) + np.log(values + ratio).sum() + null * np.log(ratio)
        )

    ratio = float(np.exp(minimize_scalar(deviance, bounds=(-7, 9), method="bounded").x))
    dual = spectrum.solve(ratio * spectrum.scale)
    return dual._replace(left_out=_out_of_fold(spectrum, dual), heritability=1 / (1 + ratio))


def _solve(X: Genotypes, y: NDArray[Any], **how: Any) -> ridge.Dual:
    coding = ridge.Coding(np.zeros(len(y), int), standardised=False)
    return ridge.fit_dual(X, coding, np.ones(len(y)), (y - y.mean())[:, None], _by_reml, **how)


class GBLUP(Regressor):
    """VanRaden's first relationship matrix, summed over blocks of SNPs on the workers.

    Above 3,000 of both samples and SNPs, REML uses a random 3,000, and conjugate gradients all.
    `alpha_` is the residual over the marker variance.
    """

    def _fit(self, X: Genotypes, y: NDArray[Any], checkpoint: Checkpoint) -> None:
        def solve() -> Record:
            start, rows = time.perf_counter(), np.arange(len(y))
            if not ridge.is_dense(X.shape):
                rows = np.sort(
                    np.random.default_rng(0).choice(rows, ridge.MOST_DENSE, replace=False)
                )
            estimate = _solve(X[rows], y[rows])
            dual = estimate if len(rows) == len(y) else _solve(X, y, ridge=estimate.ridge)
            details = {
                "alpha": dual.ridge,
                "heritability": estimate.heritability,
                "seconds": time.perf_counter() - start,
            }
            return {
                "dual": dual.coefficients,
                "rows": rows,
                "left_out": np.asarray(estimate.left_out)[:, 0],
                "details": details,
            }

        solved = checkpoint.remember("gblup", solve)
        self.details_, self.alpha_ = solved["details"], solved["details"]["alpha"]
        self.left_out_ = np.full(len(y), np.nan)
        self.left_out_[solved["rows"]] = solved["left_out"]
        coding = ridge.Coding(np.zeros(len(y), int), standardised=False)
        self.weights_ = Derived(
            partial(ridge.primal_weights, coding, solved["dual"], np.zeros(1)), X
        )

    def _breeding_values(self, X: Genotypes) -> NDArray[np.float64]:
        return additive_scores(X, self.weights_)[:, 0]

    def export(self) -> Record:
        """The marker effects."""
        return weights_record(self.weights_)
