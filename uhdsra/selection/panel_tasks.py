"""The screen and the search of a panel, as tasks."""

import itertools
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.dispatch import run_task
from uhdsra.genotypes.dense import centred_dosages
from uhdsra.genotypes.summaries import class_counts
from uhdsra.genotypes.variants import site_keys
from uhdsra.genotypes.view import Genotypes
from uhdsra.kernels import panel_search
from uhdsra.kernels.shrinkage import Prior, angles

POOL = 6000
"""About how many candidates the screen by class pairs passes on."""
_BACKGROUND_SNPS, _LD_SAMPLES, _TILES = 20_000, 3000, 200_000


class Background(NamedTuple):
    """What SNPs across the genome say of the classes."""

    prior: Prior
    pairs: NDArray[np.int64]
    """2 x the pairs of classes to tell apart."""


def _background(classes: NDArray[Any], X: Genotypes) -> Background:
    counts = class_counts(classes, X[:, :: max(1, X.shape[1] // _BACKGROUND_SNPS)])
    prior = Prior.learn(counts)
    return Background(prior, panel_search.hardest_pairs(prior.expected_angles(counts)))


def background(X: Genotypes, classes: NDArray[Any]) -> Background:
    """Learn it, in a task."""
    return run_task(partial(_background, classes, X), "panel screen")


def _top(values: NDArray[Any], columns: NDArray[Any], count: int) -> tuple[Any, Any]:
    best = np.argsort(-values, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(values, best, 1), np.take_along_axis(columns, best, 1)


def _screen_block(
    classes: NDArray[Any], known: Background, tile: int, count: int, block: Genotypes
) -> tuple[Any, Any]:
    seen = angles(class_counts(classes, block)).astype(np.float32)
    seen = np.pad(seen, ((0, 0), (0, -block.shape[1] % tile))).reshape(len(seen), -1, tile)
    tops = []
    for merits in itertools.chain(
        [seen.std(axis=0)], (np.abs(seen[a] - seen[b]) for a, b in known.pairs.T)
    ):
        places = merits.argmax(axis=1) + tile * np.arange(len(merits))
        tops.append(_top(merits.max(axis=1)[None], places[None], count))
    return np.vstack([merits for merits, _ in tops]), np.vstack([places for _, places in tops])


def screen_pairs(X: Genotypes, classes: NDArray[Any], known: Background, pool: int) -> NDArray[Any]:
    """The best columns for each class pair, and overall.

    In dense data only the best of each run of neighbours counts, lest one LD block fill the pool.
    """
    count = -(-pool // (known.pairs.shape[1] + 1))
    screen = partial(_screen_block, classes, known, max(1, X.shape[1] // _TILES), count)
    merits, columns = (
        np.empty((known.pairs.shape[1] + 1, 0)),
        np.empty((known.pairs.shape[1] + 1, 0), int),
    )
    for part, (more, places) in zip(
        X.block_slices(), X.map_blocks(screen, "panel screen"), strict=True
    ):
        merits, columns = _top(
            np.hstack([merits, more]), np.hstack([columns, places + part.start]), count
        )
    return np.unique(columns)


def search_pool(
    pool: Genotypes,
    classes: NDArray[Any],
    known: Background,
    size: int,
    forced: list[int],
    spacing: int,
) -> list[int]:
    """Places in `pool`, in the order chosen."""
    step = -(-len(pool) // _LD_SAMPLES)
    parts = []
    for k in np.unique(classes):
        members = pool[np.flatnonzero(classes == k)[::step]]
        parts.append(centred_dosages(members)[0])
    keys = placed = np.zeros(pool.shape[1], int)
    if spacing:
        contigs, positions = pool.sites()
        keys, placed = site_keys(contigs, positions), positions > 0

    def too_near(pick: int) -> NDArray[np.bool_]:
        return (np.abs(keys - keys[pick]) < spacing) & (placed * placed[pick] > 0)

    expected = known.prior.expected_angles(class_counts(classes, pool))
    return panel_search.search(expected, known.pairs, np.hstack(parts), size, forced, too_near)
