"""Boosted trees in which the two classes weigh the same."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.callsets.view import Calls
from uhdsra.compute.checkpoint import Checkpoint, Record
from uhdsra.genotypes.boosting import repeatable
from uhdsra.kernels.forest import MOST_LEAVES
from uhdsra.models.calls.base import MOST_VALUES, CallClassifier
from uhdsra.models.calls.scoring import TESTS
from uhdsra.options import Seeded

MOST_CALLS = 1 << 18
"""Of each class. Beyond it, an even sample stands for the class."""
_ALWAYS_USED, _MOST_PER_RARE = 30_000, 4
"""With equal class weights, still more of the larger class hardly lowers the error."""


def forest_arrays(booster: Any) -> Record:
    """A LightGBM model as `kernels.forest` reads it."""
    trees = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    kinds = (np.int32, np.float32, np.bool_, np.uint32, np.float32)
    arrays = [np.full((len(trees), MOST_LEAVES), -1).astype(kind) for kind in kinds]
    features, limits, missing_left, remaining, leaves = arrays

    def walk(tree: int, node: Record, first: int) -> int:
        """Number the leaves from the left, and each test as the last leaf to its left."""
        if "leaf_value" in node:
            leaves[tree, first] = node["leaf_value"]
            return first + 1
        middle, limit = (
            walk(tree, node["left_child"], first),
            np.clip(node["threshold"], -3e38, 3e38),
        )
        at = tree, middle - 1
        features[at], limits[at] = node["split_feature"], limit
        if limits[at] > limit:
            limits[at] = np.nextafter(limits[at], -np.inf, dtype=np.float32)
        # Where training had no gaps, LightGBM reads one as 0.
        missing_left[at] = node["default_left"] if node["missing_type"] == "NaN" else limit >= 0
        remaining[at] ^= (1 << middle) - (1 << first)
        return walk(tree, node["right_child"], middle)

    for number, tree in enumerate(trees):
        walk(number, tree, 0)
    return dict(zip(TESTS, arrays, strict=True))


class CallTrees(CallClassifier):
    """LightGBM with class weights. Each test learns where to send a missing value.

    The trees' number and size grow with the rarer class, and are not tuned: a threshold found on
    folds holds for the final model only if all of them score on one scale.
    """

    def __init__(self, *, seed: int = Seeded.seed) -> None:
        self.seed = seed

    def _learn(self, X: Calls, y: NDArray[Any], checkpoint: Checkpoint) -> Record:
        import lightgbm

        enough = max(_ALWAYS_USED, _MOST_PER_RARE * X.counts(y).min())
        values, y = X.sample(y, min(enough, MOST_CALLS, MOST_VALUES // 2 // X.shape[1]))
        start, counts = time.perf_counter(), np.bincount(y)
        evidence = np.sqrt(counts.min())
        trees = int(np.clip(4 * evidence, 30, 150))
        settings = repeatable(self.seed) | {
            "objective": "binary",
            "learning_rate": float(np.clip(0.2 * evidence / trees, 0.05, 0.15)),
            "num_leaves": int(np.clip(evidence / 4, 4, MOST_LEAVES - 1)),
            "min_data_in_leaf": int(np.clip(len(y) // 10, 1, 20)),
            "feature_fraction": 0.7,
            "lambda_l2": 1.0,
        }
        # The rarer class keeps weight 1, so that the penalty stays strong when it is small.
        data = lightgbm.Dataset(values, y, weight=(counts.min() / counts)[y], params=settings)
        arrays = forest_arrays(lightgbm.train(settings, data, trees))
        details = {"trees": len(arrays["leaves"]), "n_trained": len(y)}
        return arrays | {"details": details | {"seconds": time.perf_counter() - start}}
