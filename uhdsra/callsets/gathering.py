"""Reading labelled calls once, into chunks that every split then shares."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from uhdsra.callsets.batch import CONTIG, LABEL, POSITION, Batch, Part
from uhdsra.callsets.labels import distinct_labels, false_and_true, label_key
from uhdsra.callsets.view import BUNDLE, Calls, in_bundles
from uhdsra.compute.checkpoint import Checkpoint, Record
from uhdsra.compute.dispatch import run_resumable
from uhdsra.errors import InputError
from uhdsra.files import written_whole
from uhdsra.genotypes.variants import contig_key

SLOTS, _PRIME = 64, 61
"""Where chromosomes are too few to hold out, splits deal out these parts of each."""
_NEIGHBOURHOOD = 1000
"""Calls in one stretch of this many bases share reads, and so share a slot."""
MAX_CONTIGS = 100_000


@dataclass(frozen=True)
class LabelledCalls:
    """`y` is 1 for a bundle of true calls."""

    X: Calls
    y: NDArray[np.int64]
    labels: list[str]
    """The input's own words for false and true."""
    varies: NDArray[np.bool_]
    """Whether each column has two values, or a value and gaps."""
    present: NDArray[np.bool_]
    """Whether it has any value."""
    skipped: dict[str, int]


def _codes(texts: Any, count: int) -> tuple[list[str], NDArray[np.int64]]:
    encoded = (
        (pa.nulls(count, pa.string()) if texts is None else texts).fill_null("").dictionary_encode()
    )
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy().astype(np.int64)


def _slots(batch: Batch) -> NDArray[np.int64]:
    """By neighbourhood; or by site, or else by row, where that leaves too few slots to split."""
    places = batch.about.get(POSITION)
    if isinstance(places, pa.Array):
        plain = pc.all(pc.ascii_is_decimal(places), skip_nulls=False).as_py()
        places = places.cast(pa.float64()).to_numpy() if plain else None
    if places is not None:
        sites = np.minimum(places, 2**62).astype(np.int64)
        for slots in (sites // _NEIGHBOURHOOD % SLOTS, sites % _PRIME):
            if 2 * np.count_nonzero(np.bincount(slots)) > SLOTS:
                return slots
    return np.arange(batch.values.shape[1]) % SLOTS


def _write_chunk(path: Path, batch: Batch) -> Record | None:
    count = batch.values.shape[1]
    (names, contigs), (words, labels) = (_codes(batch.about.get(n), count) for n in (CONTIG, LABEL))
    distinct_labels(words)
    rows = np.flatnonzero(np.array([label_key(word) is not None for word in words], bool)[labels])
    if batch.records is None:
        batch.skipped["without a label"] = count - len(rows)
    if not len(rows):
        return None
    keys = (contigs * SLOTS + _slots(batch)) * len(words) + labels
    values, keys, bundles = in_bundles(batch.values, keys, rows)
    bundles["contig"], bundles["slot"] = np.divmod(keys // len(words), SLOTS)
    with written_whole(path) as aside:
        np.save(aside, values)
    return {
        "name": path.name,
        "bundles": bundles.tolist(),
        "labels": (keys % len(words)).tolist(),
        "words": words,
        "contigs": names,
        "range": [np.fmin.reduce(values, axis=1).tolist(), np.fmax.reduce(values, axis=1).tolist()],
        "gaps": np.isnan(values.max(axis=1)).tolist(),
    }


def _write_part(folder: Path, numbered: tuple[int, Part]) -> Record:
    chunks, skipped = [], Counter[str]()
    for number, batch in enumerate(numbered[1]()):
        chunks.append(_write_chunk(folder / f"{numbered[0]}-{number}.npy", batch))
        skipped += batch.skipped
    return {"chunks": list(filter(None, chunks)), "skipped": dict(skipped)}


def gather(parts: list[Part], positive: str | None, saved: Checkpoint) -> LabelledCalls:
    """Write the labelled calls into the checkpoint's folder. Finished parts are not read again."""
    assert saved.folder is not None
    chunks, skipped, contigs, bundles = list[Record](), Counter[str](), dict[str, int](), []
    write = partial(_write_part, saved.folder)
    for part in run_resumable(write, list(enumerate(parts)), "read", saved / "read"):
        skipped += Counter(part["skipped"])
        for chunk in part["chunks"]:
            runs = np.array(list(map(tuple, chunk.pop("bundles"))), BUNDLE)
            codes = [contigs.setdefault(contig_key(n), len(contigs)) for n in chunk["contigs"]]
            runs["chunk"], runs["contig"] = len(chunks), np.take(codes, runs["contig"])
            bundles.append(runs)
            chunks.append(chunk)
        if len(contigs) > MAX_CONTIGS:
            raise InputError(f"The calls are on over {MAX_CONTIGS:,} contigs, which is the limit.")
    labels = false_and_true((word for chunk in chunks for word in chunk["words"]), positive)
    true = label_key(labels[1])
    meanings = ([int(label_key(word) == true) for word in chunk["words"]] for chunk in chunks)
    y = np.concatenate([np.take(m, c["labels"]) for m, c in zip(meanings, chunks, strict=True)])
    ranges = np.array([chunk["range"] for chunk in chunks])
    low, high = np.fmin.reduce(ranges[:, 0]), np.fmax.reduce(ranges[:, 1])
    present, gaps = ~np.isnan(low), np.any([chunk["gaps"] for chunk in chunks], axis=0)
    files: Any = {i: saved.folder / chunk["name"] for i, chunk in enumerate(chunks)}
    X = Calls(files, np.concatenate(bundles), np.arange(len(low)))
    varies = present & ((low < high) | gaps)
    return LabelledCalls(X, y, labels, varies, present, dict(skipped))
