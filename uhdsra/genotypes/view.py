"""A lazy samples x variants matrix of dosages: the `X` of every selector and model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from uhdsra.compute.dispatch import run_light_tasks
from uhdsra.errors import InputError
from uhdsra.genotypes.store import Chunks, Store, read_chunk
from uhdsra.genotypes.variants import SCHEMA, site_keys
from uhdsra.kernels.packing import Packed, n_words, pack, take_samples, unpack

Result = TypeVar("Result")
Indices = NDArray[np.integer[Any]]

BLOCK_CALLS = 1 << 26
"""Genotypes that one task reads: 16 MB, packed."""


class PackedRows(Protocol):
    """Somewhere that packed rows can be read from."""

    @property
    def n_samples(self) -> int:
        """Samples in a row."""

    def read(self, variants: Indices) -> Packed:
        """A fresh copy of the rows of variants in increasing order."""


@dataclass(frozen=True)
class InMemory:
    """Packed rows in an array."""

    rows: Packed
    n_samples: int

    def read(self, variants: Indices) -> Packed:
        """See `PackedRows`."""
        return self.rows[variants]


@dataclass(frozen=True)
class InFile:
    """Packed rows in a scratch file."""

    path: Path
    n_samples: int

    def read(self, variants: Indices) -> Packed:
        """See `PackedRows`."""
        rows = np.memmap(self.path, np.uint64, "r").reshape(-1, n_words(self.n_samples))
        return np.asarray(rows[variants])


def _pick(indices: Indices, key: Any) -> Indices:
    """`indices[key]`; `take` is several times faster for large masks and lists."""
    if isinstance(key, slice) or key is Ellipsis:
        return indices[key]
    key = np.atleast_1d(key)
    if key.dtype != bool:
        return indices.take(key)
    if len(key) != len(indices):
        raise IndexError(f"a mask of {len(key)} cannot index {len(indices)} entries")
    return indices if key.all() else indices.take(np.flatnonzero(key))


@dataclass(frozen=True, eq=False)
class Genotypes:
    """Chosen samples and variants of a store or an array. Indexing reads nothing.

    `X[rows]` and `X[:, columns]` take slices, masks and indices, so scikit-learn's splitters and
    pipelines accept it. `np.asarray(X)` gives dosages, with NaN for missing calls.
    """

    source: PackedRows
    samples: Indices
    variants: Indices

    ndim = 2

    @classmethod
    def of_store(cls, store: Store) -> "Genotypes":
        """All of a store."""
        chunks = store.chunks
        return cls(
            chunks, np.arange(chunks.n_samples), np.arange(chunks.n_variants, dtype=np.int32)
        )

    @classmethod
    def of_packed(cls, packed: Packed, n_samples: int) -> "Genotypes":
        """All of an array of packed rows."""
        return cls(InMemory(packed, n_samples), np.arange(n_samples), np.arange(len(packed)))

    @property
    def shape(self) -> tuple[int, int]:
        """Samples and variants."""
        return len(self.samples), len(self.variants)

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        return f"<Genotypes: {self.shape[0]:,} samples x {self.shape[1]:,} SNPs>"

    def __getitem__(self, key: Any) -> "Genotypes":
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        return Genotypes(self.source, _pick(self.samples, rows), _pick(self.variants, columns))

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self.source, InMemory):  # a task carries its own block, not the whole array
            return Genotypes.of_packed, (self.packed(), len(self))
        return Genotypes, (self.source, self.samples.astype(np.int32), self.variants)

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        dosages = self.dosages()
        return np.where(dosages < 0, np.float32("nan"), dosages).astype(dtype or np.float32)

    def packed(self) -> Packed:
        """Read the genotypes, a packed row per variant."""
        if np.all(self.variants[1:] > self.variants[:-1]):
            rows = self.source.read(self.variants)
        else:
            wanted, order = np.unique(self.variants, return_inverse=True)
            rows = self.source.read(wanted)[order]
        if np.array_equal(self.samples, np.arange(self.source.n_samples)):
            return rows
        return take_samples(rows, self.samples)

    def dosages(self) -> NDArray[np.int8]:
        """Read the genotypes as samples x variants, with -1 for missing calls."""
        return unpack(self.packed(), len(self)).T

    def block_slices(self, calls: int = BLOCK_CALLS) -> list[slice]:
        """Even runs of columns, each a task's worth."""
        longest = max(1, min(1 << 16, calls // self.source.n_samples))
        count = max(1, -(-self.shape[1] // longest))
        return [
            slice(self.shape[1] * i // count, self.shape[1] * (i + 1) // count)
            for i in range(count)
        ]

    def map_blocks(self, function: Callable[["Genotypes"], Result], stage: str) -> Iterator[Result]:
        """`function` of each block of columns, in order, as tasks."""
        return run_light_tasks(function, [self[:, part] for part in self.block_slices()], stage)

    def _by_chunk(self) -> Iterator[tuple[Chunks, int, Indices]]:
        if not isinstance(self.source, Chunks):
            raise InputError("These genotypes have no positions; open them from a store.")
        numbers = self.variants // self.source.length
        for run in np.split(self.variants, np.flatnonzero(np.diff(numbers)) + 1):
            if len(run):
                yield self.source, int(run[0]) // self.source.length, run % self.source.length

    def variant_table(self) -> pa.Table:
        """`chrom`, `pos`, `id`, `ref` and `alt` of the columns."""
        parts = [chunks.variants(number, rows) for chunks, number, rows in self._by_chunk()]
        return pa.concat_tables(parts) if parts else SCHEMA.empty_table()

    def sites(self) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Each column's contig number and position; 0 is no position, as is any on contig "0"."""
        contigs, positions = (
            np.concatenate([chunks.column(name, n)[rows] for chunks, n, rows in self._by_chunk()])
            for name in ("variant_contig", "variant_position")
        )
        assert isinstance(self.source, Chunks)
        positions[(read_chunk(self.source.path, "contig_id") == "0")[contigs]] = 0
        return contigs, positions

    def genome_order(self) -> Indices:
        """The order of the columns along the genome; as they are, if they have no positions."""
        if not isinstance(self.source, Chunks):
            return np.arange(self.shape[1])
        return np.argsort(site_keys(*self.sites()), kind="stable")


def as_dosages(matrix: Any) -> Genotypes | None:
    """A NumPy matrix as genotypes, if it holds only 0, 1, 2 and NaN, or -1 as int8, for missing."""
    values = np.asarray(matrix)
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        return None
    with np.errstate(invalid="ignore"):
        dosages = (
            np.nan_to_num(values, nan=3).astype(np.int8) if values.dtype.kind == "f" else values
        )
    called = (values >= 0) & (values <= 2) & (dosages == values)
    missing = values == -1 if values.dtype == np.int8 else values != values
    return Genotypes.of_packed(pack(dosages.T), len(values)) if (called | missing).all() else None


def as_genotypes(matrix: Any) -> Genotypes:
    """`matrix` as genotypes, or an error."""
    found = matrix if isinstance(matrix, Genotypes) else as_dosages(matrix)
    if found is None:
        raise InputError(
            "X must be samples x SNPs of 0, 1 and 2, with NaN (or -1 in int8) for missing calls."
        )
    return found


def is_lazy(matrix: Any) -> bool:
    """Whether it is `Genotypes`, `Calls` or a Dask array, which must not be read whole."""
    return isinstance(matrix, Genotypes) or any(
        hasattr(matrix, sign) for sign in ("bundles", "__dask_graph__")
    )
