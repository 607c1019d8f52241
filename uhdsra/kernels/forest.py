"""Scoring many rows with small trees, without a branch.

Every test of a tree is made for every row, and one that sends the row right strikes out the
leaves to its left. The first leaf that remains is the row's, as in the QuickScorer algorithm.
"""

import numpy as np
from numpy.typing import NDArray

from uhdsra.kernels.jit import kernel
from uhdsra.kernels.simd import popcount

MOST_LEAVES = 32
_BLOCK = 512


@kernel
def forest_sums(
    values: NDArray[np.float32],
    features: NDArray[np.int32],
    limits: NDArray[np.float32],
    missing_left: NDArray[np.bool_],
    remaining: NDArray[np.uint32],
    leaves: NDArray[np.float32],
) -> NDArray[np.float32]:
    """From features x rows. The tests are trees x nodes, padded with feature -1.

    A row goes left if it is at most the limit. `remaining` has a bit for each leaf that is still
    possible if it goes right.
    """
    sums, alive = np.zeros(values.shape[1], np.float32), np.empty(_BLOCK, np.uint32)
    for start in range(0, values.shape[1], _BLOCK):
        block, total = values[:, start : start + _BLOCK].copy(), sums[start : start + _BLOCK]
        for tree in range(len(leaves)):
            alive[:] = 0xFFFFFFFF
            for node in range(features.shape[1]):
                if features[tree, node] < 0:
                    break
                column, limit = block[features[tree, node]], limits[tree, node]
                right, every = remaining[tree, node], np.uint32(0xFFFFFFFF)
                if missing_left[tree, node]:
                    for i in range(len(total)):
                        alive[i] &= right if column[i] > limit else every
                else:
                    for i in range(len(total)):
                        alive[i] &= every if column[i] <= limit else right
            leaf = leaves[tree]
            for i in range(len(total)):
                bits = np.uint64(alive[i])
                total[i] += leaf[np.uint64(popcount(~bits & (bits - np.uint64(1))))]
    return sums
