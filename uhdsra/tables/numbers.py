"""Columns of numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from uhdsra.errors import InputError
from uhdsra.tables.reader import MISSING, Table

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def numeric_share(cells: Sequence[str]) -> float:
    """The share of the cells with a value that are numbers."""
    given = [cell for cell in cells if cell.lower() not in MISSING]
    return sum(map(is_number, given)) / max(len(given), 1)


def is_number(cell: str) -> bool:
    """Whether a cell is a plain number."""
    return bool(_NUMBER.fullmatch(cell))


def read_numbers(
    table: Table, column: int, rows: Sequence[int], missing: frozenset[str] = MISSING
) -> NDArray[np.float64]:
    """The numbers in some rows of a column, with NaN for missing ones."""
    cells = [table.rows[row][column].replace("\N{MINUS SIGN}", "-") for row in rows]

    def fault(at: int, why: str) -> InputError:
        where = f"{table.path}, row {table.row_numbers[rows[at]]}, column {table.names[column]!r}"
        return InputError(f"{where}: {cells[at]!r} {why}.")

    values = np.full(len(cells), np.nan)
    for at, cell in enumerate(cells):
        if cell.lower() not in missing:
            if not is_number(cell) or not np.isfinite(value := float(cell.replace(",", "."))):
                raise fault(at, "is not a plain number; mend it, or write NA")
            values[at] = value
    commas = [at for at, cell in enumerate(cells) if "," in cell]
    if commas and any("." in cell for cell in cells if cell != "."):
        raise fault(
            commas[0], "has a comma where other cells have a point; use one decimal mark only"
        )
    if commas and all(_THOUSANDS.fullmatch(cells[at]) for at in commas):
        raise fault(
            commas[0], "could have a decimal or a thousands mark; write it with a point or none"
        )
    if "-9" in missing and "-9" in cells and (values < -5).any():
        raise fault(cells.index("-9"), "could be a value or PLINK's missing one; write -9.0 or NA")
    return values
