"""Feature tables: what their columns are for."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uhdsra.callsets.batch import CONTIG, LABEL, Batch, Part
from uhdsra.callsets.parquet_table import ParquetTable
from uhdsra.callsets.typed_table import TypedTable
from uhdsra.errors import InputError, some
from uhdsra.tables.reader import (
    Table,
    key,
)
from uhdsra.tables.sites import site_columns

log = logging.getLogger(__name__)


class Columns(Protocol):
    """A file format of tables."""

    head: Table
    """The first rows, as text."""
    numeric: list[bool]

    def stretches(self, numbers: list[int], texts: list[int]) -> list[Any]:
        """Calls that each yield Arrow tables of those columns, named by their places."""


def _batches(tables: Any, numbers: list[int | None], texts: dict[str, int]) -> Iterator[Batch]:
    for table in tables():
        values = np.full((len(numbers), len(table)), np.nan, np.float32)
        for row, i in zip(values, numbers, strict=True):
            if i is not None:
                row[:] = table[str(i)].cast(pa.float32(), safe=False).to_numpy()
                row[np.isinf(row)] = np.nan
        about = {
            name: pc.utf8_trim_whitespace(table[str(i)].cast(pa.string())).combine_chunks()
            for name, i in texts.items()
        }
        yield Batch(values, about)


def _numbers_rows(cells: list[str]) -> bool:
    """Whether a column counts up by one, which in a sorted table would give the labels away."""
    first = int(cells[0]) if cells[0].isdecimal() else 0
    return len(cells) >= 20 and cells == [str(first + i) for i in range(len(cells))]


class FeatureTable:
    """Delimited text, xlsx or Parquet, with a row per call. See `CallFile`.

    `headings` are names that the header may have.
    """

    def __init__(self, path: Path, headings: Sequence[str]) -> None:
        is_parquet = path.suffix.lower() in (".parquet", ".pq")
        self._columns: Columns = ParquetTable(path) if is_parquet else TypedTable(path, headings)
        self.path, self.head = path, self._columns.head
        if not self.head.rows:
            raise InputError(f"{path} has no rows of numbers; give a table with a row per call.")
        self.texts = site_columns(self.head.names)
        self._measured = [
            i
            for i, numeric in enumerate(self._columns.numeric)
            if numeric and not _numbers_rows(self.head.column(i))
        ]

    def use(self, label: str, groups: str | None) -> list[str]:
        """Take labels, and groups in place of contigs, from those columns; give the first ones."""
        self.texts[LABEL] = self.head.find(label, "--column")
        if groups is not None:
            self.texts[CONTIG] = self.head.find(groups, "--groups")
        words = (i for i, numeric in enumerate(self._columns.numeric) if not numeric)
        if unused := [self.head.names[i] for i in words if i not in self.texts.values()]:
            log.info("Columns of text are not features: %s.", some(unused))
        return self.head.column(self.texts[LABEL])

    @property
    def features(self) -> list[str]:
        """See `CallFile`. A first column without a heading holds row names."""
        roles = {self.texts.get(name) for name in (LABEL, CONTIG)}
        roles |= {0} if self.head.has_header and self.head.names[0] == "1" else set()
        return [self.head.names[i] for i in self._measured if i not in roles]

    def find(self, name: str) -> str | None:
        """See `CallFile`."""
        names = self.features
        return name if name in names else next((n for n in names if key(n) == key(name)), None)

    def parts(self, features: Sequence[str | None]) -> list[Part]:
        """See `CallFile`."""
        numbers = [None if n is None else self.head.find(n, "A feature") for n in features]
        wanted = [i for i in numbers if i is not None]
        others = sorted(set(self.texts.values()) - set(wanted))
        stretches = self._columns.stretches(wanted, others)
        return [partial(_batches, tables, numbers, self.texts) for tables in stretches]
