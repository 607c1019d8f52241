"""`predict` for a classifier."""

import json
import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from uhdsra.compute.devices import placement
from uhdsra.compute.dispatch import run_task
from uhdsra.errors import InputError
from uhdsra.evaluation import assignment
from uhdsra.genotypes.readers.inputs import Inputs, open_inputs
from uhdsra.genotypes.view import Genotypes
from uhdsra.models.additive import COUNT_RULES, additive_scores
from uhdsra.models.composition import composition, scores_from_reference
from uhdsra.models.network import tasks
from uhdsra.models.per_variant import Stored, map_with
from uhdsra.options import PredictOptions
from uhdsra.runs.saved_model import SavedModel
from uhdsra.tables.writer import tsv
from uhdsra.workflows.predict_genotypes import FEWEST_CALLED, matched_genotypes

log = logging.getLogger(__name__)


def _scores(model: SavedModel, name: str, X: Genotypes, reference: Stored, device: str) -> Any:
    if name != assignment.SAVED:
        return sum(
            map_with(partial(scores_from_reference, COUNT_RULES[name]), X, [reference], "score")
        )
    record = model.part("classifier")
    if model.header["model"] == "cnn":
        return run_task(
            partial(tasks.score, record, X), "cnn score", resources=placement(device, "keras")
        )
    return additive_scores(X, Stored([record["slopes"], record["offsets"]]))


def _expected_f1(model: SavedModel, overlap: float, name: Path) -> float:
    """Refuses an overlap at which more than half of the model's lead over chance is gone."""
    assurance, chance = model.header["assurance"], 1 / len(model.header["classes"])
    expected, full = (assignment.expected_f1(assurance, share) for share in (overlap, 1.0))
    if overlap < 0.5 and expected - chance < (full - chance) / 2:
        raise InputError(
            f"{name} has {overlap:.1%} of the model's SNPs, with which F1 would be about "
            f"{expected:.2f} instead of {full:.2f}; train on the SNPs that it has, with --variants."
        )
    if overlap < 0.99:
        log.info(
            "At this overlap expect an F1 of about %.2f; with all SNPs it is %.2f.", expected, full
        )
    return expected


def pieces(
    model: SavedModel, inputs: Inputs, options: PredictOptions, scratch: Path
) -> Iterator[tuple[pa.Table, bytes]]:
    """A row per sample, in the input's order."""
    source, assurance, names = (
        open_inputs(inputs),
        model.header["assurance"],
        model.header["classes"],
    )
    found = matched_genotypes(model, source, options, scratch, least=0.1)
    expected = _expected_f1(model, found.overlap, source.files[0])
    counts = model.part("reference")
    reference = Stored([counts[name] for name in ("called", "alt", "het")])
    composed = composition(found.X, reference, len(names))
    overlap = composed.called / found.X.shape[1]
    used = np.unique(assignment.model_at(assurance, overlap)).tolist()
    scores = {name: _scores(model, name, found.X, reference, options.device) for name in used}
    chances = assignment.calibrated(assurance, overlap, scores)
    fewest = FEWEST_CALLED * found.counts["matched"]
    status = assignment.statuses(assurance, composed, chances, fewest, options.min_probability)

    nearest, blank = np.array(names)[chances.argmax(axis=1)], composed.called == 0
    columns = {
        "sample": source.samples,
        "nearest": pa.array(nearest, mask=blank),
        "status": status,
        "prediction": pa.array(nearest, mask=status != assignment.OK),
    }
    for prefix, values in (("p", chances), ("share", composed.shares)):
        columns |= {
            f"{prefix}_{name}": pa.array(values[:, k].round(6), mask=blank)
            for k, name in enumerate(names)
        }
    columns["n_called"] = composed.called.astype(int)
    notes = {"variants": found.counts, "matched_by_id": found.by_id, "expected_f1": expected}
    table = pa.table(columns, metadata={key: json.dumps(value) for key, value in notes.items()})
    yield table, tsv(table)
