"""Scores of calls, kept as counts by class and score.

Scores are rounded to three decimals, here and in predictions, so a tally loses nothing, takes the
same room for any number of calls, and adds up over chunks and folds.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.callsets.view import Calls, Values
from uhdsra.compute.dispatch import run_light_tasks

Tally = NDArray[np.int64]
"""(false, true) x `LEVELS`."""

_STEPS, _LIMIT = 1000, 20
LEVELS = np.arange(-_LIMIT * _STEPS, _LIMIT * _STEPS + 1) / _STEPS
ZERO = len(LEVELS) // 2


def levels(scores: NDArray[Any]) -> NDArray[np.intp]:
    """The place of each score in `LEVELS`."""
    return np.rint(np.clip(scores, -_LIMIT, _LIMIT) * _STEPS).astype(np.intp) + ZERO


def tally(y: NDArray[Any], scores: NDArray[Any]) -> Tally:
    """Count calls."""
    return np.bincount(y * len(LEVELS) + levels(scores), minlength=2 * len(LEVELS)).reshape(2, -1)


def _tally(score: Callable[[Values], Any], piece: tuple[Calls, NDArray[Any]]) -> Any:
    X, y = piece
    values, start = X.read(), time.perf_counter()
    scores, seconds = score(values), time.perf_counter() - start
    counts = tally(np.repeat(y, X.bundles["size"]), scores).ravel()
    return np.flatnonzero(counts), counts[counts > 0], seconds


def tallied(score: Callable[[Values], Any], X: Calls, y: NDArray[Any]) -> tuple[Tally, float]:
    """Score every call of X, a chunk at a time. Also gives the seconds spent on scoring."""
    total, spent = tally(y[:0], np.empty(0)), 0.0
    for cells, counts, seconds in run_light_tasks(partial(_tally, score), X.pieces(y), "score"):
        total.ravel()[cells] += counts
        spent += seconds
    return total, spent


def _kept(counts: Tally) -> Any:
    """The false and the true calls at or above each level."""
    return np.cumsum(counts[:, ::-1], axis=1)[:, ::-1]


def confusion_at(counts: Tally, level: int) -> NDArray[np.int64]:
    """False and true down; rejected and kept across."""
    return np.stack([counts[:, :level].sum(axis=1), counts[:, level:].sum(axis=1)], axis=1)


def best_level(counts: Tally, sensitivity: float | None) -> int:
    """The highest level that keeps `sensitivity`, or else the one with the best G-mean.

    That optimum is broad and its exact top is luck, so this is the middle of the levels that come
    within half a standard error of it.
    """
    sizes = counts.sum(axis=1)
    false, true = _kept(counts) / sizes[:, None]
    if sensitivity is not None:
        return int(np.flatnonzero(true >= sensitivity - 1e-12)[-1])
    g_mean = np.sqrt(true * (1 - false))
    top = g_mean.argmax()
    rates = np.array([1 - false[top], true[top]])
    error = np.sqrt(np.sum(rates[::-1] * (1 - rates) / sizes)) / 2
    near = np.flatnonzero(g_mean >= g_mean[top] - error / 2)
    return int(near[len(near) // 2])


def rates(matrix: NDArray[Any]) -> dict[str, Any]:
    """From one or many of `confusion_at`. Precision and F are at the calls' own prevalence."""
    (rejected, let_in), (lost, kept) = np.moveaxis(matrix, (-2, -1), (0, 1))
    sensitivity, specificity = kept / (kept + lost), rejected / (rejected + let_in)
    return {
        "g_mean": np.sqrt(sensitivity * specificity),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "precision": kept / np.maximum(kept + let_in, 1e-9),
        "f1": 2 * kept / (2 * kept + let_in + lost),
    }


def intervals(matrix: NDArray[Any]) -> dict[str, list[float]]:
    """95%, from Jeffreys' prior on the four counts, widened to hold the estimate."""
    draws, point = (
        rates(np.random.default_rng(0).gamma(matrix + 0.5, size=(4000, 2, 2))),
        rates(matrix),
    )
    ends = {name: np.quantile(values, [0.025, 0.975]) for name, values in draws.items()}
    return {n: [min(low, point[n]), max(high, point[n])] for n, (low, high) in ends.items()}


def curves(counts: Tally) -> NDArray[np.float64]:
    """The false positive rate, sensitivity and precision at each score, from the highest."""
    false, true = np.cumsum(counts[:, counts.any(axis=0)][:, ::-1], axis=1)
    return np.stack([false / false[-1], true / true[-1], true / (true + false)])


def areas(counts: Tally) -> dict[str, float]:
    """Under the ROC curve, and under that of precision against recall."""
    false, true, precision = curves(counts)
    return {
        "auc": float(np.trapezoid(np.append(0, true), np.append(0, false))),
        "average_precision": float(np.diff(true, prepend=0) @ precision),
    }
