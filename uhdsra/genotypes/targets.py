"""The `y` of selectors and models."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from uhdsra.errors import InputError


def class_numbers(y: Any, n_samples: int) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The distinct labels, and each sample's place among them."""
    labels = column_or_1d(np.asarray(y), warn=True)
    check_classification_targets(labels)
    names, classes = np.unique(labels, return_inverse=True)
    if len(classes) != n_samples:
        raise InputError(f"X has {n_samples:,} samples, but y has {len(classes):,}.")
    if len(names) < 2:
        raise InputError("y has 1 class; at least 2 are needed.")
    return names, classes


def trait_values(y: Any, n_samples: int) -> NDArray[np.float64]:
    """A quantitative trait."""
    values = column_or_1d(np.asarray(y, float), warn=True)
    if len(values) != n_samples:
        raise InputError(f"X has {n_samples:,} samples, but y has {len(values):,}.")
    if not (np.isfinite(values).all() and np.ptp(values) > 0):
        raise InputError("y must be finite numbers that are not all equal.")
    return values


def two_classes(y: Any, n_samples: int) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """As `class_numbers`, for false and true."""
    names, classes = class_numbers(y, n_samples)
    if len(names) > 2:
        raise InputError(
            f"Only binary classification is supported, and y has {len(names)} classes."
        )
    return names, classes
