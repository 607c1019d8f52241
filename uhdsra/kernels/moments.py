"""Counts, means and squared deviations, which merge exactly however the rows were cut."""

import numpy as np
from numpy.typing import NDArray

from uhdsra.kernels.jit import float_kernel, kernel

Moments = NDArray[np.float64]
"""Cells x features x (count, mean, sum of squared deviations)."""


@float_kernel
def run_moments(
    values: NDArray[np.float32], starts: NDArray[np.int64], sizes: NDArray[np.int64]
) -> Moments:
    """Of runs along features x rows. NaN is left out."""
    out = np.zeros((len(starts), len(values), 3))
    for j in range(len(values)):
        for k in range(len(starts)):
            run, count, total, squares = values[j, starts[k] : starts[k] + sizes[k]], 0, 0.0, 0.0
            for i in range(len(run)):
                count += run[i] == run[i]
                total += run[i] if run[i] == run[i] else 0.0
            mean = total / max(count, 1)
            for i in range(len(run)):
                squares += (run[i] - mean) ** 2 if run[i] == run[i] else 0.0
            out[k, j] = float(count), mean, squares
    return out


@kernel
def merge_moments(into: Moments, cells: NDArray[np.int64], more: Moments) -> None:
    """Add each of `more` to its cell of `into`, by Chan's formula."""
    for k in range(len(cells)):
        for j in range(more.shape[1]):
            ours, (count, mean, squares) = into[cells[k], j], more[k, j]
            if count:
                gap, share = mean - ours[1], count / (ours[0] + count)
                ours[2] += squares + gap * gap * ours[0] * share
                ours[1] += gap * share
                ours[0] += count
