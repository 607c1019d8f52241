"""The start that `select`, `classify` and `panel` share: labelled genotypes in a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from uhdsra.compute.checkpoint import Checkpoint
from uhdsra.evaluation.class_job import ClassJob
from uhdsra.files import existing_file
from uhdsra.genotypes.readers.inputs import Inputs, open_inputs
from uhdsra.genotypes.store import Store
from uhdsra.options import trains
from uhdsra.tables.labels import ClassLabels, read_labels
from uhdsra.workflows.genotype_input import Narrow, training_genotypes
from uhdsra.workflows.running import RunInProgress, running


@dataclass
class ClassRun:
    """The job's rows are the labelled samples."""

    run: RunInProgress
    store: Store
    labels: ClassLabels
    job: ClassJob
    saved: Checkpoint

    @property
    def samples(self) -> list[str]:
        """The names of the job's rows."""
        return [self.store.samples[row] for row in self.labels.rows]


@contextmanager
def class_run(
    command: str,
    genotypes: Inputs,
    options: Any,
    *,
    narrow: Narrow | None = None,
    identity: Any = None,
) -> Iterator[ClassRun]:
    """Check the inputs, start the run and convert. `identity` is any other input of it."""
    source = open_inputs(genotypes)
    groups = getattr(options, "groups", None)
    labels = read_labels(existing_file(options.labels), source.samples, options.column, groups)
    quick = source.is_small and not (command == "classify" and trains("cnn", options.model))
    with running(command, options, source.files[:1], quick=quick) as run:
        inputs = labels.names, labels.classes, labels.groups, identity
        store, X, saved, rates = training_genotypes(
            run, source, options, labels.rows, inputs, labels.heading, narrow
        )
        run.summary["classes"] = dict(
            zip(labels.names, np.bincount(labels.classes).tolist(), strict=True)
        )
        yield ClassRun(
            run, store, labels, ClassJob(X, labels.classes, labels.names, rates, options), saved
        )
