"""The scores of a fitted model, from its plain arrays. This needs no learning library."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.callsets.view import Values
from uhdsra.compute.checkpoint import Record
from uhdsra.kernels.forest import MOST_LEAVES, forest_sums
from uhdsra.kernels.rbf import kernel_sums

TESTS = ("features", "limits", "missing_left", "remaining", "leaves")
"""The arrays of a forest, as `forest_sums` takes them."""


def fit_scaling(values: Values) -> Record:
    """What `scaled` needs, from the features x calls of training."""
    low, high = (np.nan_to_num(ufunc.reduce(values, axis=1)) for ufunc in (np.fmin, np.fmax))
    span = high.astype(float) - low
    factor = np.divide(1, span, np.zeros_like(span), where=span > 1e-30).astype(np.float32)
    means = [np.nansum(row, dtype=float) / max(np.sum(~np.isnan(row)), 1) for row in values]
    return {"low": low, "factor": factor, "fill": ((means - low) * factor).astype(np.float32)}


def scaled(values: Values, scaling: Record) -> Values:
    """Features x calls between 0 and 1, with the training mean where they are missing."""
    out = np.subtract(values, scaling["low"][:, None], order="C")
    out *= scaling["factor"][:, None]
    np.clip(out, 0, 1, out=out)
    np.copyto(out, scaling["fill"][:, None], where=np.isnan(out))
    return out


def kernel_units(gamma: float) -> np.float32:
    """What `kernels.rbf` needs its points and vectors multiplied by."""
    return np.float32(np.sqrt(gamma * np.log2(np.e)))


def call_scores(model: Record, values: Values) -> NDArray[np.float64]:
    """From features x calls. The higher, the likelier true: an SVM's margin, or log-odds."""
    if "leaves" in model:
        tests: Any = (model[name] for name in TESTS)
        return forest_sums(np.ascontiguousarray(values), *tests).astype(float)
    points, units = scaled(values, model), kernel_units(model["gamma"])
    points *= units
    return kernel_sums(points, model["vectors"] * units, model["weights"]) + model["bias"]


def check_arrays(model: Record, n_features: int) -> None:
    """Raise ValueError unless the kernels, which check no index, can use a model that was read."""
    if "leaves" in model:
        shapes = {model[name].shape for name in TESTS}
        sound = len(shapes) == 1 and model["leaves"].shape[1] == MOST_LEAVES
        sound = sound and model["features"].max() < n_features and (model["remaining"] >> 31).all()
    else:
        sound = model["vectors"].shape == (len(model["weights"]), n_features)
    if not sound:
        raise ValueError("its arrays do not fit together")
