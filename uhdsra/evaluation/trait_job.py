"""Traits as a job for the fold loop."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Record
from uhdsra.errors import InputError
from uhdsra.evaluation.class_job import configured
from uhdsra.evaluation.fixed_effects import fit_fixed_effects, fixed_part
from uhdsra.evaluation.splits import Rows
from uhdsra.genotypes.qc import quality_control
from uhdsra.genotypes.view import Genotypes
from uhdsra.models.registry import REGRESSORS
from uhdsra.options import Variants
from uhdsra.selection.md_sra import MDSRA
from uhdsra.selection.registry import SELECTORS
from uhdsra.tables.phenotypes import Records


@dataclass
class TraitJob:
    """`y` is each sample's mean record; a fold's own `y` is net of covariates."""

    X: Genotypes
    y: NDArray[Any]
    records: Records
    call_rates: NDArray[np.float64]
    options: Variants

    def prepare(self, rows: Rows) -> Record:
        """Quality control, and the fixed `effects` of the training records."""
        records, training = self.records, np.isin(self.records.owner, rows)
        covariates = {name: column[training] for name, column in records.covariates.items()}
        effects = fit_fixed_effects(records.values[training], covariates)
        y = records.per_sample(
            records.values - fixed_part(effects, records.covariates, len(training))
        )
        if y[rows].std() <= 1e-6 * records.values.std():
            raise InputError("The covariates explain all of the trait in a split; leave one out.")
        passed = quality_control(
            self.X, rows, np.zeros_like(rows), self.call_rates[rows], self.options
        )
        return passed | {"y": y, "effects": effects}

    def _configured(self, kind: Any, **values: Any) -> Any:
        screen = configured(MDSRA, self.options, size=None, quantitative=True)
        return configured(kind, self.options, screen=screen, quantitative=True, **values)

    def selector(self, method: str, size: Any, prepared: Record) -> Any:
        """See `Job`."""
        return self._configured(SELECTORS[method], size=size)

    def model(self, name: str) -> Any:
        """See `Job`."""
        return self._configured(REGRESSORS[name])

    def outputs(self, model: Any, X: Any, y: NDArray[Any]) -> NDArray[Any]:
        """Predictions, net of covariates."""
        return model.predict(X)
