"""Which class each sample belongs to."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from uhdsra.errors import InputError, some
from uhdsra.tables.reader import key
from uhdsra.tables.samples import SampleTable, read_sample_table

log = logging.getLogger(__name__)

MAX_CLASSES = 500
LABEL_HEADINGS = ("class", "breed", "label", "population", "pop")


@dataclass(frozen=True)
class ClassLabels:
    """The labelled samples, in the order of the genotypes."""

    rows: NDArray[np.int64]
    classes: NDArray[np.int64]
    """Indices into `names`."""
    names: list[str]
    groups: NDArray[np.int64]
    """Samples with the same number stay on one side of every split."""
    heading: str


def read_labels(
    path: Path, samples: Sequence[str], column: str | None = None, groups: str | None = None
) -> ClassLabels:
    """Read classes from a table, or from the family ids of a fam."""
    sheet = read_sample_table(path, samples, [name for name in (column, groups) if name])
    grouping = None if groups is None else sheet.table.find(groups, "--groups")
    chosen = (
        _class_column(sheet, grouping) if column is None else sheet.table.find(column, "--column")
    )
    labels = dict(sorted(sheet.by_sample(chosen, samples, "classes").items()))
    _check_classes(path, sheet.table.names[chosen], Counter(labels.values()))
    if unlabelled := [name for i, name in enumerate(samples) if i not in labels]:
        log.info(
            "%s samples have no class and are not used: %s.", len(unlabelled), some(unlabelled)
        )
    names, classes = np.unique(list(labels.values()), return_inverse=True)
    return ClassLabels(
        np.array(list(labels)),
        classes,
        names.tolist(),
        group_numbers(sheet, grouping, samples, list(labels)),
        sheet.table.names[chosen],
    )


def group_numbers(
    sheet: SampleTable, column: int | None, samples: Sequence[str], rows: Sequence[int]
) -> NDArray[np.int64]:
    """The group of each of `rows`. A sample without one is a group by itself."""
    given = {} if column is None else sheet.by_sample(column, samples, "groups")
    numbers: dict[object, int] = {}
    groups = (given[row].casefold() if row in given else row for row in rows)
    return np.array([numbers.setdefault(group, len(numbers)) for group in groups])


def _class_column(sheet: SampleTable, grouping: int | None) -> int:
    table, family = sheet.table, sheet.family_column()
    others = [i for i in sheet.value_columns() if i != grouping]
    if family is not None and (table.is_fam or not others):
        return family
    choices = [i for i in others if key(table.names[i]) in LABEL_HEADINGS] or others
    if not choices:
        raise InputError(f"{table.path} has sample names but no column of classes; add one.")
    if len(choices) > 1:
        names = some((table.names[i] for i in choices), 12)
        raise InputError(f"{table.path} has the columns {names}; name the classes with --column.")
    return choices[0]


def _check_classes(path: Path, column: str, sizes: Counter[str]) -> None:
    where = f"{path}, column {column!r},"
    if len(sizes) < 2:
        raise InputError(
            f"{where} has {len(sizes)} classes ({some(sizes)}); at least 2 are needed."
        )
    if len(sizes) > MAX_CLASSES or len(sizes) > max(2, sizes.total() / 2):
        raise InputError(
            f"{where} has {len(sizes):,} different values for {sizes.total():,} samples. Classes "
            f"number at most {MAX_CLASSES}, and at most half the samples; is this a trait? Choose "
            "the classes with --column."
        )
    spellings: dict[str, str] = {}
    for name in sizes:
        if (other := spellings.setdefault(" ".join(name.casefold().split()), name)) != name:
            raise InputError(
                f"{where} has both {other!r} and {name!r}, which differ only in case or spaces; "
                "spell one class one way, or tell two apart more clearly."
            )
