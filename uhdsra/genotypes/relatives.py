"""Duplicates and close relatives among the samples. No label is used to find them."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Record
from uhdsra.compute.dispatch import run_task, run_tasks
from uhdsra.genotypes.view import Genotypes
from uhdsra.kernels.counts import count_all
from uhdsra.kernels.kinship import close_pairs
from uhdsra.kernels.packing import Packed, pack, unpack

FIRST_DEGREE = 2**-2.5
"""KING's lower bound on the kinship of parent and child, or of full siblings."""
_SNPS, _FEWEST_FOR_KINSHIP = 4096, 500
_DUPLICATE_SHARE, _FEWEST_HETEROZYGOUS = 0.2, 12
"""Even siblings differ at about as many SNPs as they have heterozygous calls; duplicates differ at
under this share of that. So an outgroup that hardly varies is not taken for one animal."""
_INBRED_SHARE = 0.002
"""Inbred lines are duplicates if they differ at under this share of the SNPs."""


def _sample_major(X: Genotypes) -> Packed:
    """The most variable of evenly spaced SNPs."""
    packed = X[:, :: max(1, X.shape[1] // (2 * _SNPS))].packed()
    counts = count_all(packed, len(X))
    called = counts.called[0]
    differ = 1 - sum((carriers[0] / np.maximum(called, 1)) ** 2 for carriers in counts.by_dosage())
    chosen = np.argsort(-differ * called)[:_SNPS]
    chosen = chosen[called[chosen] > 0]
    calls = np.full((len(X), -(-len(chosen) // 256) * 256), -1, np.int8)
    calls[:, : len(chosen)] = unpack(packed[chosen], len(X)).T
    return pack(calls)


def _pairs(samples: Packed, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    return close_pairs(samples, rows, FIRST_DEGREE, 20)


def find_relatives(X: Genotypes) -> Record:
    """`pairs` of rows, with their `kinship` and whether each is a `duplicate`."""
    samples = run_task(partial(_sample_major, X), "relatives")
    count = min(64, 1 + len(X) ** 2 // 20_000_000)
    shares = [np.arange(start, len(X), count) for start in range(count)]
    found = np.concatenate(list(run_tasks(partial(_pairs, samples), shares, "relatives")))
    compared, differ, squared, het = found[:, 2:].T
    duplicate = (differ < _DUPLICATE_SHARE * het) & (het >= _FEWEST_HETEROZYGOUS)
    duplicate |= (differ < _INBRED_SHARE * compared) & (compared >= _FEWEST_FOR_KINSHIP)
    kinship = 0.5 - squared / (4 * np.maximum(het, 1))
    keep = duplicate | ((compared >= _FEWEST_FOR_KINSHIP) & (kinship > FIRST_DEGREE))
    return {"pairs": found[keep, :2], "kinship": kinship[keep], "duplicate": duplicate[keep]}


def merged_groups(groups: NDArray[Any], relatives: Record) -> NDArray[Any]:
    """`groups`, joined wherever they share an animal."""
    from scipy.sparse import coo_array, csgraph

    links = groups[relatives["pairs"][relatives["duplicate"]]].T
    graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(groups.max() + 1,) * 2)
    return csgraph.connected_components(graph, directed=False)[1][groups]
