"""Scoring predictions of a trait, and choosing among the approaches without the test set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Record
from uhdsra.evaluation.loop import Candidate, Fold, standard_error

_CLEAR_LEAD = 0.01


def _correlation(a: NDArray[Any], b: NDArray[Any]) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) > 0 and np.ptp(b) > 0 else 0.0


def trait_metrics(
    observed: NDArray[Any], predicted: NDArray[Any], truth: NDArray[Any] | None
) -> dict[str, float]:
    """`slope` is that of observed on predicted: 1 if the predictions have the right spread."""
    r = _correlation(observed, predicted)
    metrics = {
        "r": r,
        "mse": float(np.square(predicted - observed).mean()),
        "bias": float((predicted - observed).mean()),
        "slope": float(r and r * observed.std() / predicted.std()),
    }
    return metrics if truth is None else metrics | {"r_true": _correlation(truth, predicted)}


@dataclass
class TraitOutcome:
    """A candidate's held-out predictions: those of the folds, then of any test set."""

    candidate: Candidate
    folds: Sequence[Fold]
    scored: list[Record]
    n_folds: int
    truth: NDArray[Any] | None

    @cached_property
    def metrics(self) -> list[dict[str, float]]:
        """For each of `folds`."""
        found = []
        for fold, record in zip(self.folds, self.scored, strict=True):
            rows = fold.split.held_out
            truth = None if self.truth is None else self.truth[rows]
            found.append(
                trait_metrics(fold.y[rows], record["outputs"], truth)
                | {"seconds": record["details"]["seconds"]}
            )
        return found

    def by_fold(self, name: str) -> NDArray[np.float64]:
        """One metric in each fold."""
        return np.array([each[name] for each in self.metrics[: self.n_folds]])

    def summary(self, folded: bool) -> Record:
        """Its entry in the run's summary: means over folds, and their standard errors."""
        choice = self.candidate.choice
        return {
            "method": choice.method,
            "size": choice.size,
            "model": self.candidate.model,
            "baseline": self.candidate.baseline,
            "n_selected": round(
                np.mean([record["n_selected"] for record in self.scored[: self.n_folds]])
            ),
            "cv" if folded else "inner": {
                name: self.by_fold(name).mean() for name in self.metrics[0]
            },
            "standard_error": {
                name: standard_error(self.by_fold(name)) for name in self.metrics[0]
            },
            "test": self.metrics[-1] if len(self.folds) > self.n_folds else {},
        }


def choose_approach(outcomes: Sequence[TraitOutcome]) -> TraitOutcome:
    """The highest accuracy against the phenotypes; but the blend, unless it is clearly behind.

    Among many close candidates the best of five folds is mostly luck, and the blend has already
    weighed its parts within each training fold.
    """
    eligible = [each for each in outcomes if not each.candidate.baseline]
    best = max(eligible, key=lambda each: each.by_fold("r").mean())
    for blend in (each for each in eligible if each.candidate.model == "blend"):
        lead = best.by_fold("r") - blend.by_fold("r")
        if lead.mean() <= _CLEAR_LEAD:
            return blend
    return best
