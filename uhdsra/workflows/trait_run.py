"""The start that `trait` and `select` share: phenotyped genotypes in a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import Any

from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Checkpoint
from uhdsra.evaluation.trait_job import TraitJob
from uhdsra.files import existing_file
from uhdsra.genotypes.readers.inputs import Inputs, open_inputs
from uhdsra.genotypes.store import Store
from uhdsra.options import trains
from uhdsra.tables.phenotypes import read_folds, read_phenotypes
from uhdsra.workflows.genotype_input import training_genotypes
from uhdsra.workflows.running import RunInProgress, running


@dataclass
class TraitRun:
    """The job's rows are the phenotyped samples."""

    run: RunInProgress
    store: Store
    job: TraitJob
    saved: Checkpoint
    given_folds: NDArray[Any] | None


@contextmanager
def trait_run(command: str, genotypes: Inputs, options: Any) -> Iterator[TraitRun]:
    """Check the inputs, start the run and convert."""
    source, given = open_inputs(genotypes), vars(options)
    kinds: dict[str, Any] = dict.fromkeys(options.covariates) | dict.fromkeys(options.factors, True)
    table, extra = (
        existing_file(options.phenotypes),
        (given.get("groups"), given.get("true_values")),
    )
    records = read_phenotypes(table, source.samples, options.column, kinds, *extra)
    folds = (
        read_folds(existing_file(options.fold_file), source.samples, records.rows)
        if given.get("fold_file")
        else None
    )
    quick = source.is_small and not (command == "trait" and trains("mlp", options.model))
    with running(command, options, source.files[:1], quick=quick) as run:
        store, X, saved, rates = training_genotypes(
            run, source, options, records.rows, (astuple(records), folds), records.name
        )
        run.summary["trait"] = {
            "name": records.name,
            "n_samples": len(X),
            "n_records": len(records.values),
        }
        yield TraitRun(
            run,
            store,
            TraitJob(X, records.per_sample(records.values), records, rates, options),
            saved,
            folds,
        )
