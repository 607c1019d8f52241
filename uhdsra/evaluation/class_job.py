"""Breeds as a job for the fold loop."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Record
from uhdsra.evaluation.calibration import ABSENT_SCORE
from uhdsra.evaluation.splits import Rows
from uhdsra.genotypes.qc import quality_control
from uhdsra.genotypes.view import Genotypes
from uhdsra.models.registry import CLASSIFIERS
from uhdsra.options import Variants
from uhdsra.selection.registry import SELECTORS


def configured(kind: Any, options: Any, **values: Any) -> Any:
    """An estimator that takes each parameter from `values`, or from the option of the same name."""
    given = vars(options) | values
    return kind(
        **{name: given[name] for name in inspect.signature(kind).parameters if name in given}
    )


@dataclass
class ClassJob:
    """`y` numbers the classes in `names`."""

    X: Genotypes
    y: NDArray[Any]
    names: list[str]
    call_rates: NDArray[np.float64]
    options: Variants

    def prepare(self, rows: Rows) -> Record:
        """See `Job`."""
        return quality_control(self.X, rows, self.y[rows], self.call_rates[rows], self.options)

    def selector(self, method: str, size: int | None, prepared: Record) -> Any:
        """See `Job`."""
        return configured(SELECTORS[method], self.options, size=size)

    def model(self, name: str) -> Any:
        """See `Job`."""
        return configured(CLASSIFIERS[name], self.options)

    def outputs(self, model: Any, X: Any, y: NDArray[Any]) -> NDArray[Any]:
        """Samples x all classes of scores."""
        return self.widened(model.classes_, model.class_scores(X), ABSENT_SCORE)

    def widened(self, known: NDArray[Any], values: NDArray[Any], fill: float) -> NDArray[Any]:
        """Values whose last axis is the classes that a fold knows, for all classes."""
        out = np.full((*values.shape[:-1], len(self.names)), fill)
        out[..., known] = values
        return out
