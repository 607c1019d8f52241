"""The genotypes of a run: converted if need be, and limited to the SNPs that the user allows."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Checkpoint
from uhdsra.errors import InputError
from uhdsra.files import absolute, existing_file, remove
from uhdsra.genotypes.conversion import convert_source, source_identity
from uhdsra.genotypes.qc import sample_call_rates
from uhdsra.genotypes.readers.base import Source
from uhdsra.genotypes.store import Store, is_store
from uhdsra.genotypes.subsets import headed, listed, on_contigs
from uhdsra.genotypes.view import Genotypes
from uhdsra.options import Variants
from uhdsra.runs.run import STORE
from uhdsra.tables.snp_list import read_snp_list
from uhdsra.workflows.running import RunInProgress

log = logging.getLogger(__name__)

Narrow = Callable[[Genotypes, NDArray[np.bool_]], NDArray[np.bool_]]
"""Given all genotypes and the mask of allowed SNPs, returns the mask to use."""


def _store_for(run: RunInProgress, source: Source, options: Variants) -> Store:
    inside, unfinished = run.space.folder / STORE, run.space.work / STORE
    identity = source_identity(source, options.keep_filtered)

    def holds_source(path: Path) -> bool:
        return is_store(path) and Store(path).header["inputs_fingerprint"] == identity

    if is_store(source.files[0]) and len(source.files) == 2:
        path = source.files[0]
    elif options.store is not None and absolute(options.store) != inside:
        path = absolute(options.store)
    elif holds_source(inside):
        path = inside
    else:
        path = run.adopted[STORE] = unfinished
        if is_store(path) and not holds_source(path):
            remove(path)
    if path != source.files[0] and not holds_source(path):
        with run.watch("convert"):
            convert_source(
                source, path, keep_filtered=options.keep_filtered, overwrite=run.options.overwrite
            )
    store = Store(path)
    store.check_files()
    return store


def _run_genotypes(
    run: RunInProgress, source: Source, options: Variants, target: str, narrow: Narrow | None
) -> tuple[Store, Genotypes]:
    """The store, and its allowed SNPs."""
    names = None if options.variants is None else read_snp_list(existing_file(options.variants))
    store = _store_for(run, source, options)
    # An earlier result's entries are replaced, but never one that this run reads.
    for path in (store.path, *source.files):
        if path.is_relative_to(run.space.folder) and not path.is_relative_to(run.space.work):
            run.kept += {path.relative_to(run.space.folder).parts[0]} - set(run.kept)
    X = Genotypes.of_store(store)
    allowed = np.ones(X.shape[1], bool) if names is None else listed(X, names)
    if names is not None:
        log.info("%s SNPs match the %s names in %s.", allowed.sum(), len(names), options.variants)
    if (own := headed(X, target)).any():
        log.info("The genotypes' column %r is what is to be predicted, not a SNP.", target)
        allowed &= ~own
    if options.exclude_contigs:
        allowed &= ~on_contigs(X, store.contigs, options.exclude_contigs)
    X = X[:, narrow(X, allowed) if narrow else allowed]
    if not X.shape[1]:
        raise InputError(
            "The options that limit the SNPs leave none; check the ids and the contig names."
        )
    run.summary["data"] = {
        "inputs": store.header["inputs"],
        "n_samples": len(X),
        "n_variants": store.chunks.n_variants,
        "n_allowed": X.shape[1],
        "skipped": store.header["skipped"],
        "store_fingerprint": store.header["fingerprint"],
    }
    return store, X


def training_genotypes(
    run: RunInProgress,
    source: Source,
    options: Variants,
    rows: NDArray[Any],
    inputs: Any,
    target: str,
    narrow: Narrow | None = None,
) -> tuple[Store, Genotypes, Checkpoint, NDArray[np.float64]]:
    """The store, its `rows` and allowed SNPs, the work saved for these inputs, and call rates.

    `target` is the heading of the classes or the trait.
    """
    store, X = _run_genotypes(run, source, options, target, narrow)
    saved = run.resume(store.header["fingerprint"], X.variants, rows, inputs)
    with run.watch("qc"):
        rates = saved.remember("call-rates", lambda: {"rates": sample_call_rates(X[rows])})["rates"]
    return store, X[rows], saved, rates
