"""Features in text or xlsx. The one table reader finds the layout, and Arrow reads the bulk."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from uhdsra.errors import InputError, truncated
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

NO_VALUE = MISSING - {"-9"} | {"inf", "-inf", "+inf", "infinity", "-infinity", "none"}
"""Unlike a phenotype, an annotation can be -9."""
SPAN_BYTES, _HEAD_ROWS = 32 << 20, 500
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


class TypedTable:
    """See `table.Columns`. A column is numeric if most of its first cells are."""

    def __init__(self, path: Path, headings: Sequence[str]) -> None:
        self.head = _read_head(path, headings)
        columns = (self.head.column(i)[:_HEAD_ROWS] for i in range(len(self.head.names)))
        given = ([cell for cell in cells if cell.lower() not in NO_VALUE] for cells in columns)
        # Mostly numbers means a typing error, to be named and not passed over.
        self.numeric = [2 * sum(map(_is_figure, cells)) >= len(cells) for cells in given]

    def stretches(self, numbers: list[int], texts: list[int]) -> list[Any]:
        """See `table.Columns`."""
        head, path = self.head, self.head.path
        if is_workbook(path):
            return [partial(iter, [_Layout(head, "", ".", numbers, texts).from_cells(head)])]
        decimal = "," if any("," in row[i] for row in head.rows for i in numbers) else "."
        bare = replace(head, rows=[], row_numbers=head.row_numbers[:1])
        layout = _Layout(bare, separator_of(path), decimal, numbers, texts)
        layout.from_cells(head)  # refuses at once what is ambiguous or mistyped
        return [partial(layout.tables, span) for span in spans(path, SPAN_BYTES)]
