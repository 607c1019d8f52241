"""Features in Parquet, a row group at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from uhdsra.errors import truncated
from uhdsra.tables.reader import Table

_BATCH_ROWS, _HEAD_ROWS = 1 << 17, 500


@contextmanager
def _opened(path: Path) -> Iterator[ParquetFile]:
    try:
        with ParquetFile(path) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise truncated(path, str(error)) from error


def _tables(path: Path, group: int, places: list[int]) -> Iterator[pa.Table]:
    with _opened(path) as file:
        names = [file.schema_arrow.names[i] for i in places]
        for batch in file.iter_batches(_BATCH_ROWS, [group], names, use_threads=False):
            yield pa.table(batch.select(names).columns, names=list(map(str, places)))


class ParquetTable:
    """See `table.Columns`."""

    def __init__(self, path: Path) -> None:
        with _opened(path) as file:
            top, schema = next(file.iter_batches(_HEAD_ROWS), None), file.schema_arrow
            self._groups = range(file.num_row_groups)
        cells = zip(*(column.to_pylist() for column in top or ()), strict=True)
        rows = [["" if cell is None else str(cell) for cell in row] for row in cells]
        self.head = Table(path, schema.names, rows, [], True)
        kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        self.numeric = [any(kind(each) for kind in kinds) for each in schema.types]

    def stretches(self, numbers: list[int], texts: list[int]) -> list[Any]:
        """See `table.Columns`."""
        return [partial(_tables, self.head.path, group, numbers + texts) for group in self._groups]
