"""True and false calls as a job for the fold loop."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.callsets.view import Calls
from uhdsra.compute.checkpoint import Record
from uhdsra.errors import InputError
from uhdsra.evaluation.splits import Design, Rows, design_splits
from uhdsra.evaluation.tallies import Tally, tallied
from uhdsra.models.calls.scoring import call_scores
from uhdsra.models.calls.svm import CallSVM
from uhdsra.models.calls.trees import CallTrees
from uhdsra.options import CallsOptions
from uhdsra.selection.snr import SNRSelector

UNBALANCED = "svm-unbalanced"
_UNEVEN = 0.2
"""The share of a class, above the one asked for, that holding out chromosomes may take."""


@dataclass
class CallJob:
    """The rows are bundles of calls, and `usable` marks the columns that are features."""

    X: Calls
    y: NDArray[Any]
    usable: NDArray[np.bool_]
    options: CallsOptions

    def prepare(self, rows: Rows) -> Record:
        """Scaling and imputation are part of each model."""
        return {"rows": rows, "passed": self.usable}

    def selector(self, method: str, size: int | None, prepared: Record) -> Any:
        """See `Job`."""

        return SNRSelector(size=size)

    def model(self, name: str) -> Any:
        """See `Job`."""

        if name == "boosting":
            return CallTrees(seed=self.options.seed)
        return CallSVM(undersample=name != UNBALANCED, seed=self.options.seed)

    def outputs(self, model: Any, X: Calls, y: NDArray[Any]) -> Tally:
        """The labels only sort the scores into a tally."""
        counts, model.details_["scoring_seconds"] = tallied(
            partial(call_scores, model.export()), X, y
        )
        return counts

    def _design(self, groups: NDArray[Any], largest_share: float) -> Design | None:
        options, sizes = self.options, self.X.bundles["size"]
        try:
            design = design_splits(
                self.y, groups, options.folds, options.test_size, options.seed, sizes
            )
        except InputError:
            return None
        for split in design.splits[:-1]:
            held, trained = (
                self.X[rows, :].counts(self.y[rows]) for rows in (split.held_out, split.train)
            )
            if (
                held.min() < 1
                or trained.min() < 2
                or (held / (held + trained)).max() > largest_share
            ):
                return None
        return design

    def design(self) -> tuple[Design, str]:
        """The splits, and what they hold out: chromosomes if every split then has both classes."""
        options, bundles = self.options, self.X.bundles
        asked = max(options.test_size, 1 / (options.folds or 5))
        whole = self._design(bundles["contig"], 1 if options.groups else asked + _UNEVEN)
        if whole:
            return whole, "whole groups" if options.groups else "whole chromosomes"
        if not options.groups and (parts := self._design(bundles["slot"], 1)):
            return parts, "scattered calls"
        false, true = self.X.counts(self.y)
        raise InputError(
            f"{true:,} true and {false:,} false calls, in {len(set(bundles['contig'])):,} "
            f"chromosomes or groups, are too few for --folds {options.folds} and --test-size "
            f"{options.test_size}: every split needs both kinds. Lower those, or add calls."
        )
