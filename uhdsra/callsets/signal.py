"""Signal-to-noise ratios, as a reduction over chunks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.callsets.view import Calls
from uhdsra.compute.dispatch import run_light_tasks
from uhdsra.kernels.moments import Moments, merge_moments, run_moments

FEWEST_VALUES = 10
"""Of each class, for a chromosome to count. Scaffolds with a few calls would only add noise."""
_PERFECT = 1e6
"""The ratio of a feature that differs between the classes and not within them."""


def _moments(piece: tuple[Calls, NDArray[Any]]) -> tuple[NDArray[np.int64], Moments]:
    X, y = piece
    cells, inverse = np.unique(2 * X.bundles["contig"] + y, return_inverse=True)
    out = np.zeros((len(cells), X.shape[1], 3))
    runs = run_moments(X.chunk(X.bundles["chunk"][0]), X.bundles["start"], X.bundles["size"])
    merge_moments(out, inverse, runs.take(X.columns, axis=1))
    return cells, out


def _ratios(moments: Moments, fewest: int) -> Any:
    """Chromosomes x features, masked where a class has too few values."""
    count, mean, squares = moments.reshape(-1, 2, *moments.shape[1:]).transpose(3, 1, 0, 2)
    gap, noise = np.abs(mean[0] - mean[1]), np.sqrt(squares / np.maximum(count - 1, 1)).sum(axis=0)
    ratios = np.divide(gap, np.maximum(noise, gap / _PERFECT), np.zeros_like(gap), where=gap > 0)
    return np.ma.array(ratios, mask=count.min(axis=0) < fewest)


def signal_to_noise(X: Calls, y: NDArray[Any]) -> NDArray[np.float64]:
    """For each feature, the mean over chromosomes; or over all calls, if no chromosome counts."""
    moments = np.zeros((2 * X.bundles["contig"].max() + 2, X.shape[1], 3))
    for cells, more in run_light_tasks(_moments, X.pieces(y), "snr"):
        merge_moments(moments, cells, more)
    pooled = np.zeros_like(moments[:2])
    merge_moments(pooled, np.arange(len(moments)) % 2, moments)
    return _ratios(moments, FEWEST_VALUES).mean(axis=0).filled(_ratios(pooled, 2)[0].filled(0))
