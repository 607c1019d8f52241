"""An SVM for millions of calls: Nystroem's approximation, with the squared hinge loss.

The model is a sum of kernels around a few landmark calls, so it is scored as an exact SVM is.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.metrics.pairwise import rbf_kernel

from uhdsra.callsets.view import Values
from uhdsra.errors import ConvergenceError
from uhdsra.kernels.rbf import hinge_loss
from uhdsra.models.calls.scoring import kernel_units

LANDMARKS = 256
_SAMPLE, _MOST_STEPS, _TOLERANCE = 8192, 500, 1e-4
_SMALLEST_EIGENVALUE = 1e-7
"""As a share of the largest. Below it, float32 kernels are rounding noise."""


def fit_on_landmarks(
    points: Values, y: NDArray[Any], C: float, gamma: float, seed: int
) -> tuple[Values, NDArray[np.float64], float]:
    """The landmarks, their weights and the bias, from features x calls, which are overwritten.

    L-BFGS starts from the solution for a sample, in units in which that sample's Hessian is the
    identity, and so needs only a few passes over all calls.
    """
    rng, signs = np.random.default_rng(seed), (2 * y - 1).astype(np.float32)
    by_class = (np.flatnonzero(y == k) for k in (0, 1))
    picks = [rows[rng.integers(len(rows), size=LANDMARKS // 2)] for rows in by_class]
    vectors = np.unique(points[:, np.concatenate(picks)].T, axis=0)
    values, directions = np.linalg.eigh(rbf_kernel(vectors.astype(float), gamma=gamma))
    kept = values > _SMALLEST_EIGENVALUE * values[-1]
    # In this basis, whose last direction is the bias, the penalty is a plain sum of squares.
    basis = np.zeros((len(vectors) + 1, kept.sum() + 1))
    basis[:-1, :-1], basis[-1, -1] = directions[:, kept] / np.sqrt(values[kept]), 1
    penalised = np.append(np.ones(kept.sum()), 1e-6)

    sample = slice(None, None, -(-len(y) // _SAMPLE))
    similarities = rbf_kernel(points[:, sample].T.astype(float), vectors, gamma=gamma)
    design = similarities @ basis[:-1] + basis[-1]
    points *= (units := kernel_units(gamma))

    def improved(start: Any, rows: slice) -> Any:
        these, their_signs = np.ascontiguousarray(points[:, rows]), signs[rows].copy()
        active = design[signs[sample] * (design @ start) < 1]
        hessian = 2 * C * len(their_signs) / len(design) * active.T @ active + np.diag(penalised)
        turn = np.linalg.inv(np.linalg.cholesky(hessian)).T

        def objective(step: Any) -> tuple[float, Any]:
            at = start + turn @ step
            loss, slope = hinge_loss(these, their_signs, vectors * units, basis @ at)
            return C * loss + penalised @ at**2 / 2, (C * slope @ basis + penalised * at) @ turn

        limits = {"ftol": _TOLERANCE, "maxiter": _MOST_STEPS, "maxcor": 30}
        found = minimize(
            objective, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=limits
        )
        if found.nit >= _MOST_STEPS:
            raise ConvergenceError("The SVM did not converge; use --model boosting.")
        return start + turn @ found.x

    weights = basis @ improved(improved(np.zeros(len(penalised)), sample), slice(None))
    return vectors, weights[:-1], weights[-1]
