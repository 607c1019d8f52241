"""The labelled calls of a run: from tables, or from VCFs and a truth set."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from uhdsra.callsets.batch import PASSED, Part
from uhdsra.callsets.features import chosen_features
from uhdsra.callsets.gathering import LabelledCalls, gather
from uhdsra.callsets.inputs import open_calls
from uhdsra.callsets.labels import distinct_labels, false_and_true
from uhdsra.callsets.table import FeatureTable
from uhdsra.callsets.truth import (
    OTHER_REF,
    Labelled,
    read_regions,
    read_truth,
    shared_truth,
    truth_roles,
)
from uhdsra.compute.checkpoint import Checkpoint, Record
from uhdsra.errors import InputError, some
from uhdsra.files import existing_file
from uhdsra.genotypes.readers.inputs import Inputs
from uhdsra.genotypes.readers.vcf import sample_names
from uhdsra.options import CallsOptions
from uhdsra.tables.labels import LABEL_HEADINGS
from uhdsra.tables.reader import key


class CallInput:
    """Opening it checks the files and the options, and reads only their first lines."""

    def __init__(self, inputs: Inputs, options: CallsOptions) -> None:
        self.options = options
        files: list[Any] = open_calls(
            inputs, [options.column] if options.column else LABEL_HEADINGS
        )
        self.inputs: list[Path] = [file.path for file in files]
        self.others = [existing_file(path) for path in (options.truth, options.regions) if path]
        self._truth: Callable[[], Record] | None = None
        if isinstance(files[0], FeatureTable):
            self._check_labels(files)
        else:
            self._check_truth(files[0])
        self.features = chosen_features(files[0], options.features, options.exclude_features)
        self.columns = self.features + [PASSED] * bool(self._truth)
        self._parts: list[Part] = []
        for file in files:
            if absent := [name for name in self.features if file.find(name) is None]:
                raise InputError(
                    f"{file.path} lacks {some(absent)}, which {files[0].path} has; leave those out "
                    "with --exclude-features."
                )
            self._parts += file.parts([file.find(name) or name for name in self.columns])

    def _check_labels(self, tables: list[FeatureTable]) -> None:
        head, column = tables[0].head, self.options.column
        if self.options.truth:
            raise InputError(f"--truth is for a VCF, and {head.path} is not named as one.")
        obvious = [name for name in head.names if key(name) in LABEL_HEADINGS]
        if column is None and len(obvious) != 1:
            names = some(head.names, 12)
            raise InputError(f"{head.path} has the columns {names}; name the labels with --column.")
        column = column or obvious[0]
        first = [label for each in tables for label in each.use(column, self.options.groups)]
        if len(distinct_labels(first)) == 2:
            false_and_true(first, self.options.positive)

    def _check_truth(self, vcf: Any) -> None:
        if not self.options.truth:
            raise InputError(f"{vcf.path} is a VCF; give the true variants with --truth.")
        truth, *bed = self.others
        roles = truth_roles(truth, self.options.truth_sample, sample_names(vcf.header))
        self._truth = partial(read_truth, truth, roles, read_regions(bed[0]) if bed else None)

    def read(self, saved: Checkpoint) -> LabelledCalls:
        """Every call that has a label, with `columns`."""
        parts = self._parts
        if self._truth:
            assert saved.folder is not None
            truth = shared_truth(self._truth(), saved.folder)
            parts = [Labelled(part, truth) for part in parts]
        calls = gather(parts, self.options.positive, saved)
        if 10 * calls.skipped.get(OTHER_REF, 0) > calls.X.counts(calls.y)[1]:
            raise InputError(
                f"{calls.skipped[OTHER_REF]:,} calls have another REF than {self.others[0]} at the "
                "same position; give a truth set on the same genome build."
            )
        return calls
