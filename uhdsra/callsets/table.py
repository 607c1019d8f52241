"""Feature tables. The one table reader finds the layout, and Arrow reads the bulk."""

import itertools
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from uhdsra.callsets.batch import CONTIG, LABEL, Batch, Part
from uhdsra.errors import InputError, some, truncated
from uhdsra.genotypes.readers.lines import Span, spans
from uhdsra.tables.numbers import is_number, read_numbers
from uhdsra.tables.reader import (
    MISSING,
    Row,
    Table,
    filled,
    is_workbook,
    key,
    read_rows,
    read_table,
    separator_of,
    text_rows,
)
from uhdsra.tables.sites import site_columns

log = logging.getLogger(__name__)

NO_VALUE = MISSING - {"-9"} | {"inf", "-inf", "+inf", "infinity", "-infinity", "none"}
"""Unlike a phenotype, an annotation can be -9."""
SPAN_BYTES, _BATCH_ROWS, _HEAD_ROWS = 32 << 20, 1 << 17, 500
_SPELLINGS = [spelling for word in NO_VALUE for spelling in (word, word.upper(), word.title())]


def _is_figure(cell: str) -> bool:
    """A number, even if written in a way that is then refused."""
    return is_number(re.sub(r"(?<=\d)[\s.,'](?=\d{3})|%$", "", cell))


def _is_footer(row: Row) -> bool:
    """A row of totals, or a remark: several words alone in the first cell."""
    return key(row[0]) in ("total", "sum") or (filled(row) == 1 and len(row[0].split()) > 1)


def _has_numbers(row: Row) -> bool:
    return filled(row) > 1 and any(map(is_number, row))


def _read_head(path: Path, headings: Sequence[str]) -> Table:
    """The first rows of text, or all of a workbook. A title may hold numbers too."""
    keys = {key(name) for name in headings if not is_number(name)}

    def is_header(row: Row) -> bool:
        return any(key(cell) in keys for cell in row)

    top = list(itertools.islice(read_rows(path), _HEAD_ROWS // 10))
    titles = next((top[:at] for at, row in enumerate(top) if is_header(row)), [])
    return read_table(
        path,
        is_header=is_header,
        is_data=lambda row: _has_numbers(row) and not is_header(row) and row not in titles,
        most_rows=None if is_workbook(path) else _HEAD_ROWS,
    )


@dataclass(frozen=True)
class _Layout:
    """The columns to read, by place."""

    head: Table
    separator: str
    decimal: str
    numbers: list[int]
    texts: list[int]

    def from_cells(self, table: Table) -> pa.Table:
        rows = [at for at, row in enumerate(table.rows) if not _is_footer(row)]
        columns: dict[str, Any] = {
            str(i): pa.array([table.rows[at][i] for at in rows], pa.string()) for i in self.texts
        }
        points = (cell for at in rows for i in self.numbers if "." in (cell := table.rows[at][i]))
        if self.decimal == "," and (odd := next(filter(is_number, points), None)):
            raise InputError(
                f"{table.path} has {odd!r} beside numbers with a comma; use one decimal mark, and "
                "none for thousands."
            )
        return pa.table(
            columns | {str(i): read_numbers(table, i, rows, NO_VALUE) for i in self.numbers}
        )

    def _from_regular(self, text: bytearray) -> pa.Table | None:
        """None for text with any irregular row or cell, which takes the table reader."""
        types = {str(i): pa.string() for i in self.texts}
        types |= {str(i): pa.float32() for i in self.numbers}
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(text),
                pyarrow.csv.ReadOptions(
                    column_names=list(map(str, range(len(self.head.names)))),
                    use_threads=False,
                    block_size=len(text) + 1,
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=_SPELLINGS,
                    decimal_point=self.decimal,
                ),
            )
        except pa.ArrowInvalid:
            return None
        maybe_blank = all(table[str(i)].null_count for i in self.numbers)
        blank = maybe_blank and re.search(rb"(?m)^[ \t,;|\"]+\r?$", text)
        footer = re.search(rb"(?im)^\"?(total|sum)\b", text[-50_000:])
        return None if blank or footer or text.startswith(b"#") or b"\n#" in text else table

    def tables(self, span: Span) -> Iterator[pa.Table]:
        first = self.head.row_numbers[0] if span.start == 0 else None
        for text in span.texts(skip=self.head.row_numbers[0] - 1):
            if (table := self._from_regular(text)) is None:
                rows = [
                    (first + i if first else f"that starts {' '.join(row)[:40]!r}", row)
                    for i, row in enumerate(text_rows(span.path, text, self.separator))
                ]
                cut = rows and text[-1] not in b"\r\n" and len(rows[-1][1]) < len(self.head.names)
                if cut and any(map(is_number, rows[-1][1])):
                    raise truncated(span.path, "its last line stops short")
                table = self.from_cells(self.head.holding(rows, _has_numbers))
            first = None
            yield table


def _parquet_tables(path: Path, group: int, places: list[int]) -> Iterator[pa.Table]:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(path)
        names = [file.schema_arrow.names[i] for i in places]
        for batch in file.iter_batches(_BATCH_ROWS, [group], names, use_threads=False):
            yield pa.table(batch.select(names).columns, names=list(map(str, places)))
    except (pa.ArrowException, OSError) as error:
        raise truncated(path, str(error)) from error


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


class FeatureTable:
    """Delimited text, xlsx or Parquet, with a row per call. See `CallFile`.

    `headings` are names that the header may have. A column is numeric if its first rows are.
    """

    def __init__(self, path: Path, headings: Sequence[str]) -> None:
        self.path, self._row_groups = path, None
        if path.suffix.lower() in (".parquet", ".pq"):
            self.head, self._numeric = self._open_parquet()
        else:
            self.head = _read_head(path, headings)
            columns = (self.head.column(i)[:_HEAD_ROWS] for i in range(len(self.head.names)))
            given = ([cell for cell in cells if cell.lower() not in NO_VALUE] for cells in columns)
            # Mostly numbers means a typing error, to be named and not passed over.
            self._numeric = [2 * sum(map(_is_figure, cells)) >= len(cells) for cells in given]
        if not self.head.rows:
            raise InputError(f"{path} has no rows of numbers; give a table with a row per call.")
        self.texts = site_columns(self.head.names)

    def _open_parquet(self) -> tuple[Table, list[bool]]:
        from pyarrow.parquet import ParquetFile

        try:
            file = ParquetFile(self.path)
            top = next(file.iter_batches(_HEAD_ROWS), None)
        except (pa.ArrowException, OSError) as error:
            raise truncated(self.path, str(error)) from error
        self._row_groups = file.num_row_groups
        cells = zip(*(column.to_pylist() for column in top or ()), strict=True)
        rows = [["" if cell is None else str(cell) for cell in row] for row in cells]
        kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        numeric = [any(kind(type_) for kind in kinds) for type_ in file.schema_arrow.types]
        return Table(self.path, file.schema_arrow.names, rows, [], True), numeric

    def use(self, label: str, groups: str | None) -> list[str]:
        """Take labels, and groups in place of contigs, from those columns; give the first ones."""
        self.texts[LABEL] = self.head.find(label, "--column")
        if groups is not None:
            self.texts[CONTIG] = self.head.find(groups, "--groups")
        words = (i for i, numeric in enumerate(self._numeric) if not numeric)
        if unused := [self.head.names[i] for i in words if i not in self.texts.values()]:
            log.info("Columns of text are not features: %s.", some(unused))
        return self.head.column(self.texts[LABEL])

    @property
    def features(self) -> list[str]:
        """See `CallFile`. A first column without a heading holds row names."""
        roles = {self.texts.get(name) for name in (LABEL, CONTIG)}
        roles |= {0} if self.head.has_header and self.head.names[0] == "1" else set()
        return [n for i, n in enumerate(self.head.names) if self._numeric[i] and i not in roles]

    def find(self, name: str) -> str | None:
        """See `CallFile`."""
        names = self.features
        return name if name in names else next((n for n in names if key(n) == key(name)), None)

    def parts(self, features: Sequence[str | None]) -> list[Part]:
        """See `CallFile`."""
        numbers = [None if n is None else self.head.find(n, "A feature") for n in features]
        wanted = [i for i in numbers if i is not None]
        places = list(dict.fromkeys([*wanted, *self.texts.values()]))
        sources: list[Any]
        if self._row_groups is not None:
            sources = [
                partial(_parquet_tables, self.path, g, places) for g in range(self._row_groups)
            ]
        elif is_workbook(self.path):
            whole = _Layout(self.head, "", ".", wanted, places[len(wanted) :]).from_cells(self.head)
            sources = [partial(iter, [whole])]
        else:
            commas = any("," in row[i] for row in self.head.rows for i in wanted)
            layout = _Layout(
                replace(self.head, rows=[], row_numbers=self.head.row_numbers[:1]),
                separator_of(self.path),
                "," if commas else ".",
                wanted,
                places[len(wanted) :],
            )
            layout.from_cells(self.head)  # refuses at once what is ambiguous or mistyped
            sources = [partial(layout.tables, span) for span in spans(self.path, SPAN_BYTES)]
        return [partial(_batches, tables, numbers, self.texts) for tables in sources]
