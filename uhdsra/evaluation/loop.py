"""The one fold loop. Every step of a candidate sees a split's training rows alone.

The driver orchestrates and the steps run tasks. A stage is finished for all splits before the next
starts, and each result is saved, so a rerun skips it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Checkpoint, Record
from uhdsra.compute.dispatch import side_by_side
from uhdsra.compute.progress import Stopwatch
from uhdsra.evaluation.splits import Rows, Split

Result = TypeVar("Result")
NONE = "none"


@dataclass(frozen=True)
class Choice:
    """A way to choose features."""

    method: str
    size: int | float | None = None
    """A number of features or, as a float, a share of them."""
    sized_like: "Choice | None" = None
    """For a baseline: the choice whose number of features it takes, split by split."""

    @property
    def name(self) -> str:
        """Unique within a run."""
        if self.sized_like:
            return f"{self.method}-like-{self.sized_like.name}"
        size = f"{100 * self.size:g}pct" if isinstance(self.size, float) else self.size
        return self.method if size is None else f"{self.method}-{size}"


@dataclass(frozen=True)
class Candidate:
    """A choice of features and a model."""

    choice: Choice
    model: str
    baseline: bool = False
    """Shown for comparison, and never saved."""

    @property
    def name(self) -> str:
        """Unique within a run."""
        return f"{self.choice.name}+{self.model}"


class Job(Protocol):
    """What differs between the commands. X is lazy, and indexed like an array."""

    X: Any
    y: NDArray[Any]

    def prepare(self, rows: Rows) -> Record:
        """Quality control: the training `rows` to keep, and a mask of the columns that `passed`.

        It may give its own `y`, such as a trait net of covariates that were fitted on those rows.
        """

    def selector(self, method: str, size: Any, prepared: Record) -> Any:
        """An unfitted selector, for the rows and columns that `prepare` kept."""

    def model(self, name: str) -> Any:
        """An unfitted model."""

    def outputs(self, model: Any, X: Any, y: NDArray[Any]) -> NDArray[Any]:
        """What a fitted model says of each row or, where they are too many, a summary by `y`."""


class Fold:
    """One split, with whatever has been learned from its training rows."""

    def __init__(self, job: Job, split: Split, saved: Checkpoint) -> None:
        self.job, self.split, self.saved = job, split, saved / split.name
        self._columns: dict[Choice, NDArray[np.intp]] = {}

    @cached_property
    def prepared(self) -> Record:
        """The result of quality control."""
        return self.saved.remember("qc", partial(self.job.prepare, self.split.train))

    @property
    def y(self) -> NDArray[Any]:
        """The target of every row."""
        return self.prepared.get("y", self.job.y)

    def _training(self, columns: NDArray[Any]) -> tuple[Any, NDArray[Any]]:
        rows = self.prepared["rows"]
        return self.job.X[rows, columns], self.y[rows]

    def selection(self, choice: Choice) -> Record:
        """`support` over what passed QC, and `details`; without held-out rows also `scores`."""
        if choice.method == NONE:
            return {
                "support": np.ones(np.count_nonzero(self.prepared["passed"]), bool),
                "details": {},
            }
        return self.saved.remember(choice.name, partial(self._select, choice))

    def _select(self, choice: Choice) -> Record:
        size = len(self.columns(choice.sized_like)) if choice.sized_like else choice.size
        selector = self.job.selector(choice.method, size, self.prepared)
        selector.fit(*self._training(self.prepared["passed"]), checkpoint=self.saved / "selecting")
        record = {"support": selector.support_, "details": selector.details()}
        return record if len(self.split.held_out) else record | {"scores": selector.scores_}

    def columns(self, choice: Choice) -> NDArray[np.intp]:
        """The chosen columns of the job's X."""
        if (columns := self._columns.get(choice)) is None:
            columns = np.flatnonzero(self.prepared["passed"]).compress(
                self.selection(choice)["support"]
            )
            if len(columns) < 1 << 19:
                self._columns[choice] = columns
        return columns

    def training(self, choice: Choice) -> tuple[Any, NDArray[Any]]:
        """X and y to fit a model on."""
        return self._training(self.columns(choice))

    def held_out(self, choice: Choice) -> tuple[Any, NDArray[Any]]:
        """X and y to score it on."""
        rows = self.split.held_out
        return self.job.X[rows, self.columns(choice)], self.y[rows]

    def fitted(self, candidate: Candidate) -> Any:
        """The candidate's model."""
        monitor = self.held_out(candidate.choice) if len(self.split.held_out) else None
        # One folder for all models on a choice, so that a blend finds its parts already fitted.
        model, saved = self.job.model(candidate.model), self.saved / f"on-{candidate.choice.name}"
        return model.fit(*self.training(candidate.choice), checkpoint=saved, monitor=monitor)

    def scored(self, candidate: Candidate) -> Record:
        """`outputs` for the held-out rows, `n_selected`, and the model's `details`."""

        def score() -> Record:
            model, (X, y) = self.fitted(candidate), self.held_out(candidate.choice)
            outputs = self.job.outputs(model, X, y)
            return {"outputs": outputs, "n_selected": X.shape[1], "details": model.details()}

        return self.saved.remember(candidate.name, score)


class Loop:
    """Runs stages over folds, side by side where memory allows."""

    def __init__(
        self, job: Job, splits: Sequence[Split], saved: Checkpoint, watch: Stopwatch
    ) -> None:
        self.job, self.watch = job, watch
        self.folds = [Fold(job, split, saved) for split in splits]

    def each(
        self,
        stage: str,
        function: Callable[[Fold], Result],
        folds: Sequence[Fold],
        wide: bool = False,
    ) -> list[Result]:
        """One timed stage. A `wide` one holds numbers for every column while it runs."""
        at_once = min(len(folds), max(1, 8_000_000 // self.job.X.shape[1]) if wide else 8)
        with self.watch(stage):
            return side_by_side(function, folds, at_once)

    def select(
        self, choices: Sequence[Choice], folds: Sequence[Fold], keep_work: bool = False
    ) -> None:
        """Quality control, then each choice. `keep_work` saves their work for more sizes."""
        self.each("qc", lambda fold: fold.prepared, folds, wide=True)
        for choice in choices:
            if choice.method != NONE:
                stage = "baselines" if choice.sized_like else choice.method
                self.each(stage, partial(_ensure_selected, choice), folds, wide=True)
        for fold in () if keep_work else folds:
            (fold.saved / "selecting").clear()

    def score(self, candidate: Candidate, folds: Sequence[Fold]) -> list[Record]:
        """Fit on each fold's training rows, and score its held-out rows."""
        stage = "baselines" if candidate.baseline else candidate.model
        return self.each(stage, lambda fold: fold.scored(candidate), folds)


def standard_error(values: Any) -> float:
    """Of the mean over folds; NaN for a single one."""
    return float(np.std(values, ddof=1) / len(values) ** 0.5) if len(values) > 1 else np.nan


def _ensure_selected(choice: Choice, fold: Fold) -> None:
    fold.selection(choice)
