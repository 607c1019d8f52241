"""LightGBM on genotypes, for the selector and the model alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.genotypes.view import Genotypes


def repeatable(seed: int) -> dict[str, Any]:
    """Settings with which LightGBM is quiet, and gives the same trees every time."""
    return {
        "seed": seed % 2**31,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "enable_bundle": False,
        "feature_pre_filter": False,
        "verbosity": -1,
    }


def tree_settings(shape: tuple[int, int], seed: int) -> dict[str, Any]:
    """Small trees, each on some SNPs and samples, so that neighbours in LD share the credit."""
    return repeatable(seed) | {
        "objective": "regression",
        "learning_rate": 0.05,
        "num_leaves": 6,
        "min_data_in_leaf": min(20, max(2, shape[0] // 20)),
        "feature_fraction": min(0.3, max(0.05, 300 / shape[1])) if shape[1] > 30 else 1.0,
        "bagging_fraction": 0.7,
        "bagging_freq": 1,
    }


def tree_data(X: Genotypes, y: NDArray[Any], settings: dict[str, Any]) -> Any:
    """Missing calls stay missing: each split learns where to send them."""
    import lightgbm

    return lightgbm.Dataset(np.asarray(X), y, params=settings).construct()
