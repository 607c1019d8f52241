"""Tables with a row per sample, matched to the samples of the genotypes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from uhdsra.errors import InputError, some
from uhdsra.tables.reader import MISSING, Row, Table, key, read_table

log = logging.getLogger(__name__)

SAMPLE_HEADINGS = (
    *("sample", "iid", "sample id", "sampleid", "sample name", "id", "individual", "animal"),
    *("animal id", "taxa", "line", "accession", "name"),
)


@dataclass(frozen=True)
class SampleTable:
    """A table, and for each of its rows the index of its sample, or -1."""

    table: Table
    sample_column: int
    samples: list[int]

    def family_column(self) -> int | None:
        """PLINK's FID, which stands just before the IID."""
        unnamed = not self.table.has_header or key(self.table.names[0]) == "fid"
        return 0 if self.sample_column == 1 and unnamed else None

    def value_columns(self) -> list[int]:
        """The columns that hold something other than the samples' names."""
        taken = (self.sample_column, self.family_column())
        return [
            i for i in range(len(self.table.names)) if i not in taken and any(self.table.column(i))
        ]

    def by_sample(self, column: int, names: Sequence[str], what: str) -> dict[int, str]:
        """Each matched sample's one value, if it has any."""
        values: dict[int, str] = {}
        for sample, cell in zip(self.samples, self.table.column(column), strict=True):
            if (
                sample >= 0
                and cell.lower() not in MISSING
                and values.setdefault(sample, cell) != cell
            ):
                raise InputError(
                    f"{self.table.path} gives sample {names[sample]!r} two {what}, "
                    f"{values[sample]!r} and {cell!r}; keep one."
                )
        return values


def read_sample_table(path: Path, names: Sequence[str], wanted: Sequence[str] = ()) -> SampleTable:
    """Read a table whose header, if it has one, should hold the columns `wanted`."""
    place = {name: i for i, name in enumerate(names)}
    headings = {*SAMPLE_HEADINGS, *(key(name) for name in wanted if not name.isdigit())}

    def lookup(row: Row, column: int) -> int:
        # An IID that several families share was named FID_IID.
        joined = place.get(f"{row[0]}_{row[1]}", -1) if column == 1 else -1
        return joined if joined >= 0 else place.get(row[column], -1)

    def is_header(row: Row) -> bool:
        return any(key(cell) in headings and cell not in place for cell in row)

    def is_data(row: Row) -> bool:
        return not is_header(row) and any(lookup(row, i) >= 0 for i in range(len(row)))

    table = read_table(path, is_header=is_header, is_data=is_data)
    matches = [[lookup(row, i) for row in table.rows] for i in range(len(table.names))]
    found = [len(set(column) - {-1}) for column in matches]
    if not any(found):
        raise InputError(
            f"{path} names none of the genotypes' samples. They are called {some(names, 3)}; the "
            f"table's rows start {some(table.column(0), 3) or 'with nothing'}."
        )
    column = _sample_column(table, found)
    listed = table.column(column)
    if strays := [
        name for name, at in zip(listed, matches[column], strict=True) if at < 0 and name
    ]:
        _refuse_near_misses(path, strays, set(names) - set(listed))
        log.warning(
            "%s lists %s samples that have no genotypes: %s.", path, len(strays), some(strays)
        )
    return SampleTable(table, column, matches[column])


def _sample_column(table: Table, found: list[int]) -> int:
    keys = [key(name) for name in table.names]
    for heading in SAMPLE_HEADINGS:
        if heading in keys and found[keys.index(heading)]:
            return keys.index(heading)
    if not table.has_header and len(found) > 2 and found[1] == max(found):
        return 1  # FID and IID are often the same
    if (
        found.count(max(found)) > 1
        and len({tuple(table.column(i)) for i, n in enumerate(found) if n == max(found)}) > 1
    ):
        raise InputError(
            f"{table.path} has several columns that could name the samples; head the right one "
            "'sample'."
        )
    return found.index(max(found))


def _refuse_near_misses(path: Path, strays: list[str], unlisted: set[str]) -> None:
    """A name that a spreadsheet or a typist changed must not cost its sample silently."""

    def loose(name: str) -> str:
        return name.casefold().lstrip("0").removesuffix(".0")

    known = {loose(name): name for name in unlisted}
    if near := [name for name in strays if loose(name) in known]:
        raise InputError(
            f"{path} has {len(near):,} names that differ from the genotypes' only in case or "
            f"zeros, such as {near[0]!r} for {known[loose(near[0])]!r}; write them the same way."
        )
