"""`predict` for calls: a table to a table, or a VCF to a VCF, a part at a time."""

import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from uhdsra.callsets import filtered_vcf
from uhdsra.callsets.batch import Batch, Part
from uhdsra.callsets.inputs import open_calls
from uhdsra.callsets.vcf import CallVcf
from uhdsra.compute.checkpoint import Record
from uhdsra.compute.dispatch import run_tasks
from uhdsra.errors import InputError, some
from uhdsra.evaluation.tallies import LEVELS, levels
from uhdsra.files import reading_own
from uhdsra.genotypes.readers.inputs import Inputs
from uhdsra.genotypes.readers.lines import BGZF_END
from uhdsra.models.calls.scoring import call_scores, check_arrays
from uhdsra.options import PredictOptions
from uhdsra.runs.saved_model import SavedModel
from uhdsra.tables.writer import tsv_header, tsv_rows

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Scorer:
    arrays: Record
    header: Record
    options: PredictOptions

    @property
    def compressed(self) -> bool:
        return str(self.options.output).lower().endswith((".gz", ".bgz"))

    def packed(self, text: bytes) -> bytes:
        return filtered_vcf.bgzf_blocks(text) if self.compressed else text

    def __call__(self, batch: Batch) -> tuple[pa.Table, bytes, Any]:
        """The predictions, their text, and which features had any value."""
        scores = LEVELS[levels(call_scores(self.arrays, batch.values))]
        true = scores >= self.header["threshold"]
        verdicts = pa.array(self.header["labels"]).take(true.view(np.int8))
        table = pa.table({"prediction": verdicts, "score": scores} | batch.about)
        if self.options.output is None:
            text = b""
        elif batch.records is None:
            text = tsv_rows(table)
        else:
            text = filtered_vcf.record_text(batch.records, scores, true, self.options.add_filter)
        return table, self.packed(text), ~np.isnan(np.fmax.reduce(batch.values, 1, initial=np.nan))

    def whole(self, part: Part) -> list[tuple[pa.Table, bytes, Any]]:
        return list(map(self, part()))


def _parts(file: Any, features: list[str], least: float | None) -> list[Part]:
    found = [file.find(name) for name in features]
    absent = [name for name, own in zip(features, found, strict=True) if own is None]
    if len(features) - len(absent) < max(1, (1 if least is None else least) * len(features) - 1e-9):
        raise InputError(
            f"{file.path} lacks the numeric features {some(absent, 12)}, of the model's "
            f"{len(features)}. Train without them (--exclude-features), or lower --min-overlap to "
            "take them as missing."
        )
    return file.parts(found)


def _scored(scorer: _Scorer, parts: list[Part]) -> Iterator[tuple[pa.Table, bytes, Any]]:
    if len(parts) == 1:  # perhaps plain gzip, which cannot be cut and may not fit one task's result
        return map(scorer, parts[0]())
    return itertools.chain.from_iterable(run_tasks(scorer.whole, parts, "score"))


def pieces(
    model: SavedModel, inputs: Inputs, options: PredictOptions, scratch: Path
) -> Iterator[tuple[pa.Table, bytes]]:
    """A row per call, in the input's order."""
    if str(options.output).lower().endswith((".bcf", ".parquet", ".xlsx")):
        raise InputError(f"{options.output} would hold text; end its name in .vcf, .tsv or .gz.")
    scorer, features = (
        _Scorer(model.part("scorer"), model.header, options),
        model.header["features"],
    )
    with reading_own(model.folder):
        check_arrays(scorer.arrays, len(features))
    file, *others = open_calls(inputs, features)
    if others:
        raise InputError("Calls are scored a file at a time; give one, and an output for it.")
    parts, header = _parts(file, features, options.min_overlap), b""
    if isinstance(file, CallVcf):
        header = filtered_vcf.header_text(file, model.header["threshold"])
    seen, count = np.zeros(len(features), bool), 0
    for number, (table, text, present) in enumerate(_scored(scorer, parts)):
        above = b"" if number else scorer.packed(header or tsv_header(table.column_names))
        seen, count = seen | present, count + len(table)
        yield table, above + text
    yield table[:0], BGZF_END * scorer.compressed
    if count and (never := list(itertools.compress(features, ~seen))):
        log.warning("No call has a value for %s, which the model uses.", some(never, 12))
