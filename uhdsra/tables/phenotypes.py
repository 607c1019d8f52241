"""Records of a trait, with their covariates. A sample may have several."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.errors import InputError, some
from uhdsra.tables.labels import group_numbers
from uhdsra.tables.numbers import numeric_share, read_numbers
from uhdsra.tables.reader import MISSING
from uhdsra.tables.samples import SampleTable, read_sample_table

log = logging.getLogger(__name__)

FEWEST_SAMPLES, MAX_LEVELS = 20, 5000
Columns = dict[str, NDArray[Any]]
"""Floats with NaN for missing, or lower-case text with "" for missing."""


@dataclass(frozen=True)
class Records:
    """`rows` are the phenotyped samples, in the order of the genotypes."""

    name: str
    rows: NDArray[np.int64]
    owner: NDArray[np.int64]
    """Each record's place in `rows`."""
    values: NDArray[np.float64]
    covariates: Columns
    groups: NDArray[np.int64]
    true_values: NDArray[np.float64] | None

    def per_sample(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """The mean over each sample's records."""
        return np.bincount(self.owner, values) / np.bincount(self.owner)


def _matched(sheet: SampleTable) -> list[int]:
    return [row for row, sample in enumerate(sheet.samples) if sample >= 0]


def read_covariates(sheet: SampleTable, kinds: dict[str, bool | None]) -> Columns:
    """Of the matched rows. `kinds` says if each is categorical; None lets its cells tell."""
    columns, rows = {}, _matched(sheet)
    for name, categorical in kinds.items():
        column = sheet.table.find(name, "--covariates")
        cells = [sheet.table.rows[row][column] for row in rows]
        # Mostly numbers means a typing error, which must not turn a slope into a hundred levels.
        if categorical or (categorical is None and numeric_share(cells) < 0.8):
            columns[name] = np.array(
                ["" if cell.lower() in MISSING else cell.casefold() for cell in cells]
            )
            if (count := len(set(columns[name]))) > MAX_LEVELS:
                raise InputError(
                    f"Covariate {name!r} has {count:,} levels, and the limit is {MAX_LEVELS:,}."
                )
        else:
            columns[name] = read_numbers(sheet.table, column, rows)
    return columns


def is_given(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Which entries of one of `Columns` are not missing."""
    return ~np.isnan(values) if values.dtype.kind == "f" else values != ""


def _trait_column(sheet: SampleTable, column: str | None, others: Sequence[str]) -> int:
    table = sheet.table
    taken = {table.find(name, "A column") for name in others}
    if column is not None:
        if (found := table.find(column, "--column")) in taken:
            raise InputError(
                f"{column!r} is the trait, so it cannot also be a covariate or a group."
            )
        return found
    choices = [5] if table.is_fam else [i for i in sheet.value_columns() if i not in taken]
    if len(choices) != 1:
        raise InputError(
            f"{table.path} has the columns {some(table.names, 12)}; name the trait with --column."
        )
    return choices[0]


def read_phenotypes(
    path: Path,
    samples: Sequence[str],
    column: str | None,
    kinds: dict[str, bool | None],
    groups: str | None = None,
    true_values: str | None = None,
) -> Records:
    """The records that have the trait and every covariate."""
    others = [name for name in (*kinds, groups, true_values) if name]
    sheet = read_sample_table(path, samples, [*others, *filter(None, [column])])
    table, matched, chosen = sheet.table, _matched(sheet), _trait_column(sheet, column, others)
    values, covariates = read_numbers(table, chosen, matched), read_covariates(sheet, kinds)
    keep = np.all([is_given(each) for each in (values, *covariates.values())], axis=0)
    if lost := np.count_nonzero(is_given(values) & ~keep):
        log.warning("%s records lack a covariate and are not used.", lost)
    rows, owner = np.unique(np.array(sheet.samples)[matched][keep], return_inverse=True)
    if len(rows) < FEWEST_SAMPLES or not np.ptp(values[keep]):
        raise InputError(
            f"{path}, column {table.names[chosen]!r}, has {len(set(values[keep])):,} "
            "different values for "
            f"{len(rows):,} genotyped samples; a trait must vary, over at least {FEWEST_SAMPLES}."
        )
    truth = None
    if true_values is not None:
        known = read_numbers(table, table.find(true_values, "--true-values"), matched)[keep]
        if np.isnan(known).any():
            raise InputError(f"{path}: --true-values needs a value for every phenotyped sample.")
        truth = np.bincount(owner, known) / np.bincount(owner)
    grouping = None if groups is None else table.find(groups, "--groups")
    numbers = group_numbers(sheet, grouping, samples, rows.tolist())
    return Records(
        table.names[chosen],
        rows,
        owner,
        values[keep],
        {n: v[keep] for n, v in covariates.items()},
        numbers,
        truth,
    )


def read_folds(path: Path, samples: Sequence[str], rows: NDArray[Any]) -> NDArray[np.int64]:
    """The fold number of each of `rows`."""
    sheet = read_sample_table(path, samples, ["fold"])
    columns = sheet.value_columns()
    given = sheet.by_sample(
        columns[0] if len(columns) == 1 else sheet.table.find("fold", "The fold column"),
        samples,
        "folds",
    )
    if absent := [samples[row] for row in rows if row not in given]:
        raise InputError(f"{path} gives no fold for {some(absent)}; add them.")
    names, folds = np.unique([given[row].zfill(9) for row in rows], return_inverse=True)
    if not 2 <= len(names) <= 100:
        raise InputError(f"{path} has {len(names):,} different folds; there must be 2 to 100.")
    return folds
