"""The arrays behind the figures of a report on calls."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Record
from uhdsra.evaluation.call_job import CallJob
from uhdsra.evaluation.call_scores import CallOutcome
from uhdsra.evaluation.tallies import curves
from uhdsra.models.calls.scoring import fit_scaling, scaled

_SHOWN_OF_A_CLASS, _CURVE_POINTS = 1500, 600


def _plane(values: NDArray[Any]) -> NDArray[Any]:
    """The first two principal components of features x calls, once min-max scaled."""
    points = scaled(values, fit_scaling(values))
    points -= points.mean(axis=1, keepdims=True)
    axes = np.linalg.svd(points, full_matrices=False)[0][:, :2]
    return np.pad(axes.T @ points, ((0, 2 - axes.shape[1]), (0, 0)))


def _thinned(curve: NDArray[Any]) -> NDArray[Any]:
    """Points evenly spaced along the curves."""
    along = np.cumsum(np.abs(np.diff(curve, prepend=0)).sum(axis=0))
    return curve[:, np.unique(np.searchsorted(along, np.linspace(0, along[-1], _CURVE_POINTS)))]


def collect(job: CallJob, selected: NDArray[np.intp], outcomes: Sequence[CallOutcome]) -> Record:
    """The scatter is of some of all calls; the curves come from the folds' held-out calls."""
    values, y = job.X.sample(job.y, _SHOWN_OF_A_CLASS)
    planes = [_plane(values.T[columns]) for columns in (job.usable, selected)]
    record = {"planes": np.array(planes), "plane_classes": y, "n_by_snr": len(selected)}
    return record | {f"curves {i}": _thinned(curves(o.pooled)) for i, o in enumerate(outcomes)}
