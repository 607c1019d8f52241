"""Stratified splits that never divide a group."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.errors import InputError

Rows = NDArray[np.int64]
INNER_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    """Rows to learn from, and rows to score."""

    name: str
    train: Rows
    held_out: Rows


@dataclass(frozen=True)
class Design:
    """All the splits of a run."""

    folds: list[Split]
    """Within the training rows: the folds or, without any, one inner split."""
    test: Split | None
    everything: Split
    unassessable: list[int]
    """Strata with a single group, which is always trained on."""

    @property
    def splits(self) -> list[Split]:
        """The folds, the test split if there is one, and last all rows."""
        return [*self.folds, *filter(None, [self.test]), self.everything]


def _single_group(strata: NDArray[Any], groups: NDArray[Any]) -> NDArray[np.bool_]:
    return np.bincount(np.unique(np.stack([strata, groups]), axis=1)[0]) == 1


def assign_parts(
    strata: NDArray[Any],
    groups: NDArray[Any],
    shares: list[float],
    rng: np.random.Generator,
    weights: Any = 1,
) -> NDArray[np.int64]:
    """Each row's part. Larger groups go first, each to the part that most lacks its strata.

    Groups of a stratum that has no other get -1: holding one out would leave nothing to learn from.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    members = np.zeros((groups.max() + 1, strata.max() + 1), np.int64)
    np.add.at(members, (groups, strata), weights)
    fixed = members[:, _single_group(strata, groups)].sum(axis=1) > 0
    sizes = np.maximum(members.sum(axis=0), 1)
    lacking = np.outer(shares, members[~fixed].sum(axis=0))
    parts = np.full(len(members), -1)
    for group in np.lexsort((rng.random(len(members)), -members.sum(axis=1))):
        if not fixed[group]:
            need = lacking @ (members[group] / sizes) + 1e-9 * lacking.sum(axis=1)
            parts[group] = need.argmax()
            lacking[parts[group]] -= members[group]
    return parts[groups]


def given_splits(folds: NDArray[Any]) -> Design:
    """The user's own folds, and no test set."""
    rows = np.arange(len(folds))
    made = [Split(f"fold-{i + 1}", rows[folds != i], rows[folds == i]) for i in np.unique(folds)]
    return Design(made, None, Split("all", rows, rows[:0]), [])


def design_splits(
    strata: NDArray[Any],
    groups: NDArray[Any],
    folds: int,
    test_size: float,
    seed: int,
    weights: NDArray[Any] | None = None,
) -> Design:
    """Hold out a test set, then fold the rest. A row stands for `weights` samples."""
    rng, rows = np.random.default_rng([seed, 3]), np.arange(len(strata))

    def split(within: Rows, shares: list[float], names: dict[int, str], option: str) -> list[Split]:
        sizes = 1 if weights is None else weights[within]
        parts = assign_parts(strata[within], groups[within], shares, rng, sizes)
        made = [Split(name, within[parts != i], within[parts == i]) for i, name in names.items()]
        if not all(len(each.held_out) and len(each.train) for each in made):
            count = len(np.unique(groups[within]))
            raise InputError(
                f"{len(within):,} samples in {count:,} groups are too few for {option} (a class "
                "with a single group is never held out); change it, or add samples."
            )
        return made

    test = None
    if test_size:
        [test] = split(rows, [1 - test_size, test_size], {1: "test"}, f"--test-size {test_size}")
    train = rows if test is None else test.train
    if folds:
        names = {i: f"fold-{i + 1}" for i in range(folds)}
        inner = split(train, [1 / folds] * folds, names, f"--folds {folds}")
    else:
        inner = split(train, [1 - INNER_SHARE, INNER_SHARE], {1: "inner"}, "an inner split")
    lone = np.flatnonzero(_single_group(strata, groups)).tolist()
    return Design(inner, test, Split("all", rows, rows[:0]), lone)
