"""Scoring candidate classifiers on the same splits, and choosing one without the test set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Record
from uhdsra.evaluation.calibration import fit_temperature
from uhdsra.evaluation.class_metrics import class_metrics, macro_f1
from uhdsra.evaluation.loop import NONE, Candidate, Fold, Loop, standard_error

CLEARLY_WORSE = 0.01
"""A selection is kept unless all SNPs beat it by more F1 than this."""


@dataclass
class Outcome:
    """A candidate's held-out scores."""

    candidate: Candidate
    y: NDArray[Any]
    folds: Sequence[Fold]
    by_fold: list[Record]
    test_fold: Fold | None
    on_test: Record | None

    @cached_property
    def rows(self) -> NDArray[np.int64]:
        """The rows that the folds held out, fold after fold."""
        return np.concatenate([fold.split.held_out for fold in self.folds])

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        """The out-of-fold scores of `rows`."""
        return np.concatenate([record["outputs"] for record in self.by_fold])

    @cached_property
    def temperature(self) -> float:
        """Fitted to the out-of-fold scores."""
        return fit_temperature(self.y[self.rows], self.scores)

    @cached_property
    def cv(self) -> dict[str, float]:
        """Metrics of the folds' predictions together."""
        return class_metrics(self.y[self.rows], self.scores / self.temperature)

    @cached_property
    def fold_f1(self) -> list[float]:
        """The F1 of each fold."""
        pairs = zip(self.folds, self.by_fold, strict=True)
        return [macro_f1(self.y[fold.split.held_out], record["outputs"]) for fold, record in pairs]

    @cached_property
    def test(self) -> dict[str, float]:
        """Metrics on the test set, if there is one."""
        if self.test_fold is None or self.on_test is None:
            return {}
        classes = self.y[self.test_fold.split.held_out]
        return class_metrics(classes, self.on_test["outputs"] / self.temperature)

    def summary(self, folded: bool) -> Record:
        """Its entry in the run's summary. Without folds, the inner split stands under `inner`."""
        choice = self.candidate.choice
        return {
            "method": choice.method,
            "model": self.candidate.model,
            "baseline": self.candidate.baseline,
            "sized_like": choice.sized_like and choice.sized_like.method,
            "n_selected": round(np.mean([record["n_selected"] for record in self.by_fold])),
            "cv" if folded else "inner": self.cv,
            "fold_f1": self.fold_f1,
            "test": self.test,
        }


def compare(
    loop: Loop, candidates: Sequence[Candidate], folds: Sequence[Fold], test: Fold | None
) -> list[Outcome]:
    """Score every candidate on the folds, and on the test set."""
    outcomes = []
    for candidate in candidates:
        scored = loop.score(candidate, [*folds, test] if test else folds)
        on_test = scored.pop() if test else None
        outcomes.append(Outcome(candidate, loop.job.y, folds, scored, test, on_test))
    return outcomes


def choose(outcomes: Sequence[Outcome]) -> Outcome:
    """The best out-of-fold F1; of equals, the earlier candidate, which is the cheaper model."""

    def merit(outcome: Outcome) -> float:
        return outcome.cv["f1"] - CLEARLY_WORSE * (outcome.candidate.choice.method == NONE)

    return max((outcome for outcome in outcomes if not outcome.candidate.baseline), key=merit)


def against_chance(outcomes: Sequence[Outcome]) -> list[Record]:
    """For each method, its lead in F1 over as many random SNPs, with the same models and folds.

    The lead counts if it exceeds both `CLEARLY_WORSE` and two standard errors of the folds.
    """
    verdicts = []
    randoms = [
        each
        for each in outcomes
        if each.candidate.choice.sized_like and each.candidate.choice.method == "random"
    ]
    for choice in dict.fromkeys(each.candidate.choice.sized_like for each in randoms):
        rivals = [each for each in randoms if each.candidate.choice.sized_like == choice]
        models = {each.candidate.model for each in rivals}
        own = [
            each
            for each in outcomes
            if each.candidate.choice == choice and each.candidate.model in models
        ]
        ours, theirs = (max(side, key=lambda each: each.cv["f1"]) for side in (own, rivals))
        leads = np.subtract(ours.fold_f1, theirs.fold_f1)
        error = np.nan_to_num(standard_error(leads))
        verdicts.append(
            {
                "method": ours.candidate.choice.method,
                "f1": ours.cv["f1"],
                "random_f1": theirs.cv["f1"],
                "better": bool(ours.cv["f1"] - theirs.cv["f1"] > max(2 * error, CLEARLY_WORSE)),
            }
        )
    return verdicts
