"""PLINK's text set: a ped with a row per sample, and its map. The rarer allele becomes ALT."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from uhdsra.errors import InputError
from uhdsra.genotypes.readers.base import Batch, Part, Source, unique_names
from uhdsra.genotypes.readers.grid import Alleles, Grid, turned
from uhdsra.genotypes.readers.lines import Fields, Span
from uhdsra.genotypes.readers.plink import companion
from uhdsra.genotypes.variants import variant_table
from uhdsra.kernels.cells import allele_dosages
from uhdsra.kernels.packing import pack

_LEADING = 6


def _read_map(path: Path) -> tuple[pa.Array, pa.Array, pa.Array]:
    """Contigs, positions and ids. The column of centimorgans is optional."""
    fields = Fields(path, bytearray().join(Span(path, False).texts()), 4, any_space=True)
    if not len(fields):
        raise InputError(f"{path} lists no variants.")
    last = 3 if fields.widths(3)[0] else 2
    for line in np.flatnonzero((fields.widths(last) == 0) | (fields.widths(last + 1) > 0))[:1]:
        raise fields.fault(line, "does not have the columns contig, id, cM and position")
    return fields.strings(0), fields.positions(last), fields.strings(1)


def open_ped(path: Path) -> Source:
    """One part: a variant is whole only once every row is read."""
    sites, span = companion(path, ".map"), Span(path, compressed=False)
    count = len(_read_map(sites)[0])
    with span.open() as stream:
        rows = (line.split() for line in stream if line.strip() and not line.startswith(b"#"))
        width = len(next(rows, ()))
    if width - _LEADING not in (2 * count, count):
        raise InputError(
            f"{path} has {width:,} columns, but the {count:,} variants of {sites.name} need "
            f"{_LEADING + 2 * count:,}; the two files do not belong together."
        )
    grid = Grid(path, " ", np.arange(width) >= _LEADING)
    families, individuals = map(list, zip(*grid.leading_cells(span, 2), strict=True))
    samples = unique_names(families, individuals)
    return Source(
        [path, sites], samples, [Part(partial(_batches, grid, sites, len(samples)))], families
    )


def _batches(grid: Grid, sites: Path, n_samples: int) -> Iterator[Batch]:
    variants, alleles, by_sample = _read_map(sites), Alleles(("0", "N", "")), []
    known, lead = np.zeros((len(variants[0]), 3), np.uint16), np.zeros(len(variants[0]), np.int64)
    for cells in grid.read(Span(grid.path, compressed=False)):
        if cells.calls.shape[1] > len(known):
            calls = np.array(list(map(alleles.number, cells.words)), np.uint16)[cells.calls]
            pairs = calls[:, ::2], calls[:, 1::2]
        else:  # both alleles in one word
            for word in (word for word in cells.words if len(word) != 2 and word != "0"):
                raise InputError(f"{grid.path} has the call {word!r}, which is not two alleles.")
            first, second = (
                np.array([alleles.number(word[at]) for word in cells.words], np.uint16)
                for at in (0, -1)
            )
            pairs = first[cells.calls], second[cells.calls]
        dosages = allele_dosages(*pairs, known, False)
        lead += (dosages == 2).sum(axis=0) - (dosages == 0).sum(axis=0)
        by_sample.append(pack(dosages))
    known[lead > 0, :2] = known[lead > 0, 1::-1]
    table = variant_table(*variants, *alleles.ref_and_alt(known))
    yield from turned(by_sample, n_samples, table, lead > 0)
