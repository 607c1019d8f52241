"""`predict` for a trait."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Record
from uhdsra.errors import InputError, some
from uhdsra.evaluation.fixed_effects import fixed_part
from uhdsra.files import existing_file
from uhdsra.genotypes.qc import sample_call_rates
from uhdsra.genotypes.readers.inputs import Inputs, open_inputs
from uhdsra.models.breeding_values import breeding_values
from uhdsra.options import PredictOptions
from uhdsra.runs.saved_model import SavedModel
from uhdsra.tables.phenotypes import is_given, read_covariates
from uhdsra.tables.samples import read_sample_table
from uhdsra.tables.writer import tsv
from uhdsra.workflows.predict_genotypes import FEWEST_CALLED, matched_genotypes

log = logging.getLogger(__name__)


def _covariate_effects(
    effects: Record, options: PredictOptions, samples: list[str]
) -> NDArray[Any]:
    """NaN for a sample whose covariates are not all known."""
    if options.covariates is None:
        if effects:
            log.info(
                "Predictions are at the average of %s; --covariates adds each sample's own.",
                some(effects),
            )
        return np.zeros(len(samples))
    if not effects:
        raise InputError("The model has no covariates; leave out --covariates.")
    sheet = read_sample_table(existing_file(options.covariates), samples, list(effects))
    columns = read_covariates(sheet, {name: "levels" in effect for name, effect in effects.items()})
    owners = np.array([sample for sample in sheet.samples if sample >= 0])
    known = np.all([is_given(column) for column in columns.values()], axis=0)
    for name, effect in effects.items():
        if "levels" in effect and (new := set(columns[name][known]) - set(effect["levels"])):
            log.warning(
                "%s has levels that training lacked, which get the average effect: %s.",
                name,
                some(sorted(new)),
            )
    parts, counts = (
        fixed_part(effects, columns, len(owners))[known],
        np.bincount(owners[known], minlength=len(samples)),
    )
    if not counts.all():
        log.warning(
            "%s samples lack covariates, so they get only a breeding value.", np.sum(counts == 0)
        )
    return np.bincount(owners[known], parts, len(samples)) / np.where(counts, counts, np.nan)


def pieces(
    model: SavedModel, inputs: Inputs, options: PredictOptions, scratch: Path
) -> Iterator[tuple[pa.Table, bytes]]:
    """A row per sample, in the input's order. Rank 1 has the highest breeding value."""
    source = open_inputs(inputs)
    fixed = _covariate_effects(model.header["effects"], options, source.samples)
    found = matched_genotypes(model, source, options, scratch, least=0.8)
    values = breeding_values(model.part("regressor"), found.X)
    failed = sample_call_rates(found.X) < FEWEST_CALLED * found.overlap
    if failed.any():
        log.warning("%s samples have too few calls, and get no value.", failed.sum())
    values[failed] = np.nan
    ranks = np.searchsorted(np.sort(-values), -values) + 1
    columns = {
        "sample": source.samples,
        "prediction": pa.array(model.header["mean"] + values + fixed, from_pandas=True),
        "breeding_value": pa.array(values, from_pandas=True),
        "rank": pa.array(ranks, mask=failed),
        # GBLUP's would need the training animals' genotypes, which a model does not keep.
        "reliability": pa.nulls(len(values), pa.float64()),
    }
    table = pa.table(
        columns,
        metadata={"variants": json.dumps(found.counts), "matched_by_id": json.dumps(found.by_id)},
    )
    yield table, tsv(table)
