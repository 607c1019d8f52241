"""Labelled calls as a lazy matrix, whose rows are bundles of calls.

A bundle is a run of one chunk's calls that share a contig, a slot and a label. Splits deal out
bundles, so no step holds a number for each of tens of millions of calls.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.files import reading_own

BUNDLE = np.dtype([(name, np.int64) for name in ("chunk", "start", "size", "contig", "slot")])
Values = NDArray[np.float32]


@dataclass(frozen=True)
class Calls:
    """Indexed as `[bundles, columns]`. Its `y` has a label for each bundle."""

    chunks: dict[int, Path | Values]
    """Each is features x calls: an .npy file, or in memory."""
    bundles: NDArray[Any]
    """Of type `BUNDLE`, in the order of the chunks."""
    columns: NDArray[np.intp]

    @property
    def shape(self) -> tuple[int, int]:
        """Bundles and features."""
        return len(self.bundles), len(self.columns)

    def __getitem__(self, index: tuple[Any, Any]) -> "Calls":
        return replace(self, bundles=self.bundles[index[0]], columns=self.columns[index[1]])

    def counts(self, y: NDArray[Any]) -> NDArray[np.int64]:
        """The false and the true calls."""
        return np.bincount(y, self.bundles["size"], 2).astype(np.int64)

    def pieces(self, y: NDArray[Any]) -> list[tuple["Calls", NDArray[Any]]]:
        """Each chunk's bundles, and their part of `y`."""
        numbers, firsts = np.unique(self.bundles["chunk"], return_index=True)
        parts = (np.split(each, firsts[1:]) for each in (self.bundles, y))
        return [
            (Calls({number: self.chunks[number]}, bundles, self.columns), labels)
            for number, bundles, labels in zip(numbers.tolist(), *parts, strict=False)
        ]

    def chunk(self, number: int) -> Values:
        """All of a chunk, with every column, read only as it is touched."""
        chunk = self.chunks[number]
        if not isinstance(chunk, Path):
            return chunk
        with reading_own(chunk):
            return np.asarray(np.load(chunk, mmap_mode="r"))

    def read(self) -> Values:
        """Features x calls, bundle after bundle."""
        return self._take(np.arange(self.bundles["size"].sum()))

    def _take(self, calls: NDArray[np.int64]) -> Values:
        """Some calls, by their increasing places in `read`."""
        sizes, out = self.bundles["size"], np.empty((len(self.columns), len(calls)), np.float32)
        ends = np.cumsum(sizes)
        edges = np.append(0, np.searchsorted(calls, ends))
        rows = calls + np.repeat(self.bundles["start"] - (ends - sizes), np.diff(edges))
        numbers, firsts = np.unique(self.bundles["chunk"], return_index=True)
        cuts = edges[[*firsts, -1]]
        for number, start, stop in zip(numbers.tolist(), cuts, cuts[1:], strict=False):
            chunk = self.chunk(number)
            for j, column in enumerate(self.columns):
                chunk[column].take(rows[start:stop], out=out[j, start:stop], mode="clip")
        return out

    def sample(self, y: NDArray[Any], wanted: Any) -> tuple[Values, NDArray[np.int8]]:
        """Calls x features and labels: up to `wanted` false and true calls, evenly spread."""
        counts = self.counts(y)
        wanted = np.minimum(wanted, counts).astype(np.int64)
        parts = [
            self[y == k, :]._take(np.arange(wanted[k]) * counts[k] // max(wanted[k], 1))
            for k in (0, 1)
        ]
        return np.concatenate(parts, axis=1).T, np.repeat(np.arange(2, dtype=np.int8), wanted)


def in_bundles(
    values: Values, keys: NDArray[np.int64], rows: NDArray[np.intp] | None = None
) -> tuple[Values, NDArray[np.int64], NDArray[Any]]:
    """Features x calls (or those of `rows`) sorted by key; the distinct keys; and their bundles."""
    rows = np.arange(len(keys)) if rows is None else rows
    order = rows[
        np.argsort(keys[rows].astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    ]
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    bundles = np.zeros(len(starts), BUNDLE)
    bundles["start"], bundles["size"] = starts, np.diff(starts, append=len(order))
    return values.take(order, axis=1), keys[order[starts]], bundles


def as_calls(X: Any, y: NDArray[Any], contigs: Any = None) -> tuple[Calls, NDArray[Any]]:
    """`Calls` as they are; or else an array of calls x features, with labels 0 and 1."""
    if isinstance(X, Calls):
        return X, y
    codes = 0 if contigs is None else np.unique(contigs, return_inverse=True)[1]
    values, keys, bundles = in_bundles(np.asarray(X, np.float32).T, 2 * codes + y)
    bundles["contig"] = keys // 2
    return Calls({0: values}, bundles, np.arange(len(values))), keys % 2
