"""Any source to a store, in two rounds of tasks.

A part's number of SNPs is unknown until it is read. So the first round parses each part into packed
pieces on disk, and the second cuts those into the regular chunks of Zarr.
"""

import logging
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from uhdsra.compute.checkpoint import Record
from uhdsra.compute.dispatch import run_resumable, run_task
from uhdsra.compute.workspace import workspace
from uhdsra.errors import InputError, counted
from uhdsra.files import digest, file_stamps, remove, written_whole
from uhdsra.genotypes.readers.base import Part, Source
from uhdsra.genotypes.store import FORMAT_VERSION, HEADER, Chunks, Store
from uhdsra.genotypes.store_writer import chunk_length, write_chunk, write_metadata
from uhdsra.version import __version__

log = logging.getLogger(__name__)

Slice = tuple[Path, int, int]


def source_identity(source: Source, keep_filtered: bool) -> str:
    """Changes whenever converting again could give another store."""
    return digest([file_stamps(source.files), keep_filtered, FORMAT_VERSION])


def convert_source(source: Source, path: Path, *, keep_filtered: bool, overwrite: bool) -> Store:
    """Write the store, continuing an interrupted conversion of the same files."""
    identity = source_identity(source, keep_filtered)
    with workspace(path, "store", HEADER, overwrite=overwrite) as space:
        saved = space.resume(digest([identity, __version__]))
        assert saved.folder is not None
        parse = partial(_parse_part, saved.folder, keep_filtered)
        try:
            parsed = list(
                run_resumable(parse, list(enumerate(source.parts)), "read", saved / "read")
            )
            skipped = sum((Counter(part["skipped"]) for part in parsed), Counter[str]())
            pieces = [
                (saved.folder / name, size) for part in parsed for name, size in part["pieces"]
            ]
            if not pieces:
                raise InputError(
                    f"{source.files[0]} has no biallelic SNPs with genotypes (records skipped: "
                    f"{counted(skipped)})."
                )
        except InputError:
            remove(saved.folder)  # nothing here could be continued
            raise

        n_variants, n_samples = sum(size for _, size in pieces), len(source.samples)
        chunks = Chunks(
            saved.folder / "store", n_variants, n_samples, chunk_length(n_variants, n_samples)
        )
        chunks.path.mkdir(exist_ok=True)
        contigs = list(dict.fromkeys(name for part in parsed for name in part["contigs"]))
        write = partial(_write_slices, chunks, pa.array(contigs, pa.string()))
        plan = list(enumerate(_slices_by_chunk(pieces, chunks.length)))
        written = [
            done["fingerprint"] for done in run_resumable(write, plan, "store", saved / "written")
        ]
        header = {
            "format_version": FORMAT_VERSION,
            "version": __version__,
            "n_variants": n_variants,
            "n_samples": n_samples,
            "chunk_length": chunks.length,
            "skipped": dict(skipped),
            "inputs": [file.name for file in source.files[:100]],
            "inputs_fingerprint": identity,
            "fingerprint": digest([written, contigs, source.samples]),
        }
        names: Any = {
            "contig_id": contigs,
            "sample_id": source.samples,
            "sample_family_id": source.families or [""] * n_samples,
        }
        run_task(partial(write_metadata, chunks, names, header), "store")
        # Publishing moves the chunks away, so from here they no longer count as written.
        (saved / "written").clear()
        space.publish(chunks.path, last=HEADER)
    log.info(
        "Converted %s samples x %s SNPs. Records skipped: %s.",
        f"{n_samples:,}",
        f"{n_variants:,}",
        counted(skipped),
    )
    return Store(path)


def _parse_part(folder: Path, keep_filtered: bool, numbered: tuple[int, Part]) -> Record:
    number, part = numbered
    pieces, contigs, skipped = [], [], Counter[str]()
    for batch, snps in enumerate(part.snps(keep_filtered)):
        skipped += snps.skipped
        if len(snps.variants):
            calls = pa.FixedSizeListArray.from_arrays(snps.packed.ravel(), snps.packed.shape[1])
            table, name = snps.variants.append_column("calls", calls), f"{number}-{batch}.arrow"
            with (
                written_whole(folder / name) as aside,
                pa.ipc.new_file(aside, table.schema) as file,
            ):
                file.write(table)
            pieces.append((name, len(table)))
            contigs += table["chrom"].unique().to_pylist()
    return {"pieces": pieces, "contigs": list(dict.fromkeys(contigs)), "skipped": dict(skipped)}


def _slices_by_chunk(pieces: list[tuple[Path, int]], length: int) -> list[list[Slice]]:
    """For each chunk, the (file, first row, rows) that fill it."""
    plan: list[list[Slice]] = []
    room = 0
    for path, size in pieces:
        at = 0
        while at < size:
            if not room:
                plan.append([])
                room = length
            count = min(room, size - at)
            plan[-1].append((path, at, count))
            at, room = at + count, room - count
    return plan


def _write_slices(chunks: Chunks, contigs: pa.Array, numbered: tuple[int, list[Slice]]) -> Record:
    number, slices = numbered
    table = pa.concat_tables(
        pa.ipc.open_file(pa.memory_map(str(path))).read_all().slice(at, count)
        for path, at, count in slices
    )
    words = np.concatenate([piece.flatten().to_numpy() for piece in table["calls"].chunks])
    return {
        "fingerprint": write_chunk(chunks, number, table, words.reshape(len(table), -1), contigs)
    }
