"""Scoring the candidates for calls, and the rules that they are compared with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from uhdsra.callsets.batch import PASSED
from uhdsra.callsets.view import Values
from uhdsra.compute.checkpoint import Record
from uhdsra.evaluation import tallies
from uhdsra.evaluation.loop import Candidate
from uhdsra.evaluation.tallies import Tally
from uhdsra.tables.reader import key

_HARD_FILTERS = {
    "qd": (2, np.inf),
    "qual": (30, np.inf),
    "sor": (-np.inf, 3),
    "fs": (-np.inf, 60),
    "mq": (40, np.inf),
    "mqranksum": (-12.5, np.inf),
    "readposranksum": (-8, np.inf),
}
"""The ranges in which GATK's guide to hard filtering lets a SNP pass. A missing value passes."""


def _within(ranges: Any, values: Values) -> Any:
    low, high = np.transpose(ranges)[..., None]
    return np.where(((values < low) | (values > high)).any(axis=0), -1.0, 1.0)


def rules(names: Sequence[str]) -> dict[str, tuple[list[int], Callable[[Values], Any]]]:
    """The filters in common use that those columns allow, each with the columns that it reads."""
    found: dict[str, Any] = {}
    keys = [key(name) for name in names]
    if PASSED in names:
        found[PASSED] = [names.index(PASSED)], partial(_within, [(1, 1)])
    if {"qd", "fs", "mq"} <= set(keys):
        ranges = {keys.index(name): ends for name, ends in _HARD_FILTERS.items() if name in keys}
        found["GATK's hard filtering"] = list(ranges), partial(_within, list(ranges.values()))
    return found


def scores_of(matrices: dict[str, Any]) -> Record:
    """Rates, intervals and counts, from the confusion matrix of each kind of held-out calls."""
    return {name: tallies.rates(matrix) for name, matrix in matrices.items()} | {
        "intervals": {name: tallies.intervals(matrix) for name, matrix in matrices.items()},
        "confusion": matrices,
    }


@dataclass
class CallOutcome:
    """A candidate's held-out scores: those of the folds, then of any test set."""

    candidate: Candidate
    scored: list[Record]
    n_folds: int
    sensitivity: float | None

    @cached_property
    def pooled(self) -> Tally:
        """The folds together."""
        return np.sum([record["outputs"] for record in self.scored[: self.n_folds]], axis=0)

    @cached_property
    def level(self) -> int:
        """The threshold, which the test set has no part in."""
        return tallies.best_level(self.pooled, self.sensitivity)

    @cached_property
    def by_fold(self) -> Any:
        """Each fold's confusion matrix, at the threshold that the other folds give."""
        matrices = []
        for record in self.scored[: self.n_folds]:
            others = self.pooled - record["outputs"] * (self.n_folds > 1)
            level = tallies.best_level(others, self.sensitivity)
            matrices.append(tallies.confusion_at(record["outputs"], level))
        return np.array(matrices)

    @property
    def merit(self) -> float:
        """The folds' G-mean; at a given sensitivity, their specificity."""
        if self.sensitivity is None:
            return tallies.rates(self.by_fold.sum(axis=0))["g_mean"]
        return tallies.rates(tallies.confusion_at(self.pooled, self.level))["specificity"]

    def summary(self, held_out: str) -> Record:
        """Its entry in the run's summary, with the folds' scores under `held_out`."""
        sets, matrices = {held_out: self.pooled}, {held_out: self.by_fold.sum(axis=0)}
        for record in self.scored[self.n_folds :]:
            sets["test"] = record["outputs"]
            matrices["test"] = tallies.confusion_at(record["outputs"], self.level)
        entry: Record = {"test": {}} | scores_of(matrices)
        for name, counts in sets.items():
            entry[name] |= tallies.areas(counts)
        return entry | {
            "method": self.candidate.choice.method,
            "model": self.candidate.model,
            "baseline": self.candidate.baseline,
            "n_selected": self.scored[0]["n_selected"],
            "threshold": tallies.LEVELS[self.level],
            "fold_g_mean": tallies.rates(self.by_fold)["g_mean"],
        }
