"""The one reader of label, phenotype and feature tables, as people really save them."""

import csv
import gzip
import io
import itertools
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from uhdsra.errors import InputError, some, truncated

MAX_COLUMNS = 20_000
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", ".", "-9", "?"})
"""Cells that mean no value, in lower case."""

Row = list[str]
_SEPARATORS = ("\t", ";", ",", "|", " ")
_HEAD_LINES = 200


def key(name: str) -> str:
    """The form in which column names are compared."""
    return " ".join(name.lstrip("#").casefold().replace("_", " ").split())


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        yield [cell.strip() for cell in row]


def split_row(line: str, separator: str) -> Row:
    """The trimmed cells of one line."""
    return next(_split([" ".join(line.splitlines())], separator)) or [""]


def filled(row: Row) -> int:
    """The number of cells with something in them."""
    return sum(map(bool, row))


def _separator(lines: list[str]) -> str:
    """The first separator that splits most lines, and about as evenly as any other does."""
    lines = [line for line in lines if line.strip(" \t;,|\r\n")]
    shares = {}
    for separator in _SEPARATORS:
        widths = Counter(len(row) for row in _split(lines, separator) if len(row) > 1)
        shares[separator] = widths.total() if separator == "\t" else max(widths.values(), default=0)
    explicit = max(_SEPARATORS[:-1], key=lambda separator: shares[separator])
    return explicit if 2 * shares[explicit] >= len(lines) else " "


def _sheet_rows(path: Path) -> Iterator[Row]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except Exception as error:  # openpyxl has no error class of its own for this
        raise InputError(f"{path} is not a readable xlsx workbook ({error}).") from error
    try:
        used = [
            sheet for sheet in book if any(map(any, sheet.iter_rows(max_row=50, values_only=True)))
        ]
        if len(used) > 1:
            raise InputError(
                f"{path} has the sheets {some(sheet.title for sheet in used)}; save the one to "
                "read as a file of its own."
            )
        for values in itertools.chain.from_iterable(sheet.values for sheet in used):
            yield ["" if value is None else str(value).strip() for value in values]
    finally:
        book.close()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8 or as xlsx.") from error
    except csv.Error as error:
        raise InputError(
            f"{path} cannot be read as a table ({error}); check its quotes."
        ) from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise truncated(path, str(error)) from error


def _lines(path: Path) -> Iterator[str]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        if path.suffix.lower() == ".ped":  # its first columns are a fam
            yield from (" ".join(line.split(maxsplit=6)[:6]) for line in file)
        else:
            yield from file


def is_workbook(path: Path) -> bool:
    """Whether a table is xlsx, and not text."""
    return path.suffix.lower() == ".xlsx"


def separator_of(path: Path) -> str:
    """What divides the cells of a text table. A space stands for any run of spaces and tabs."""
    with _reading(path):
        return _separator(list(itertools.islice(_lines(path), _HEAD_LINES)))


def read_rows(path: Path) -> Iterator[Row]:
    """Every row as trimmed text, empty rows included, so that rows can be numbered."""
    with _reading(path):
        yield from (
            _sheet_rows(path) if is_workbook(path) else _split(_lines(path), separator_of(path))
        )


def text_rows(path: Path, text: bytes | bytearray, separator: str) -> list[Row]:
    """As `read_rows`, for a stretch of the file."""
    with _reading(path):
        return list(_split(io.StringIO(text.decode(), newline=""), separator))


@dataclass(frozen=True)
class Table:
    """Cells as text. Without a header, columns are named by their numbers from 1."""

    path: Path
    names: Row
    rows: list[Row]
    row_numbers: list[Any]
    has_header: bool

    @property
    def is_fam(self) -> bool:
        """Whether it has the six columns of PLINK's fam."""
        return self.path.suffix.lower() in (".fam", ".ped")

    def find(self, name: str, option: str) -> int:
        """The column of that name or number."""
        found = [i for i, known in enumerate(self.names) if known == name] or [
            i for i, known in enumerate(self.names) if key(known) == key(name)
        ]
        if not found and name.isdigit() and 0 < int(name) <= len(self.names):
            return int(name) - 1
        if len(found) != 1:
            raise InputError(
                f"{option} is {name!r}, but {self.path} has {len(found) or 'no'} such columns; it "
                f"has {some(self.names, 12)}."
            )
        return found[0]

    def column(self, index: int) -> list[str]:
        """The cells of one column."""
        return [row[index] for row in self.rows]

    def holding(self, rows: Iterable[tuple[Any, Row]], is_data: Callable[[Row], bool]) -> "Table":
        """A table of the same columns, from numbered rows.

        Empty rows, comments and the header again, as where files were joined, are left out.
        """
        width, kept = len(self.names), []
        for number, row in rows:
            if any(row[width:]) and is_data(row):
                raise InputError(
                    f"{self.path}, row {number}: {len(row)} cells where the table has {width} "
                    "columns; put quotes around text that holds the separator."
                )
            if (
                any(row)
                and not (self.has_header and row == self.names)
                and (not row[0].startswith("#") or is_data(row))
            ):
                kept.append((number, (row + [""] * width)[:width]))
        return replace(self, rows=[row for _, row in kept], row_numbers=[n for n, _ in kept])


def read_table(
    path: Path,
    *,
    is_header: Callable[[Row], bool],
    is_data: Callable[[Row], bool],
    most_rows: int | None = None,
) -> Table:
    """Read a table, or its first rows, passing over titles, comments and empty rows.

    Above the first row that `is_data`, the header is the last row that `is_header`, or else the
    first that is as wide as the data.
    """
    rows = []
    for number, row in itertools.islice(enumerate(read_rows(path), 1), most_rows):
        if len(row) > MAX_COLUMNS:
            raise InputError(f"{path} has {len(row):,} columns, and the limit is {MAX_COLUMNS:,}.")
        rows += [(number, row)] * any(row)
    if not rows:
        raise InputError(f"{path} is empty.")
    first = next((i for i, (_, row) in enumerate(rows) if is_data(row)), len(rows))
    usual = Counter(filled(row) for _, row in rows[first:] or rows).most_common(1)[0][0]
    named = [i for i in range(first) if is_header(rows[i][1]) and filled(rows[i][1]) > 1]
    wide = [i for i in range(first) if filled(rows[i][1]) >= max(2, usual - 1)]
    header = named[-1] if named else wide[0] if wide else None
    body = rows[first if header is None else header + 1 :]

    cells = [row for _, row in body if not row[0].startswith("#") or is_data(row)]
    names = [] if header is None else rows[header][1]
    width = Counter(map(len, cells)).most_common(1)[0][0] if cells else 0
    if header is not None and width == len(names) + 1 and any(row[-1] for row in cells):
        names = ["", *names]  # R leaves its row names without a heading
    names = [name or str(i) for i, name in enumerate(names or [""] * width, 1)]
    return Table(path, names, [], [], header is not None).holding(body, is_data)
