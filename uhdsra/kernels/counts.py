"""Genotype counts by bit counting: the one summary behind QC, FST and the frequency models."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uhdsra.kernels.jit import kernel
from uhdsra.kernels.packing import LOW, ONE, Packed, sample_mask
from uhdsra.kernels.simd import popcount


class Counts(NamedTuple):
    """Each array is classes x variants."""

    called: NDArray[np.int32]
    alt: NDArray[np.int32]
    het: NDArray[np.int32]

    def pooled(self) -> "Counts":
        """The counts of all classes together, as one class."""
        return Counts(*(part.sum(axis=0, keepdims=True, dtype=np.int32) for part in self))

    def by_dosage(self) -> tuple[NDArray[np.int32], ...]:
        """The calls of dosage 0, 1 and 2."""
        two = (self.alt - self.het) // 2
        return self.called - self.het - two, self.het, two

    def frequency(self) -> NDArray[np.float64]:
        """ALT frequency, kept off 0 and 1 by half an allele."""
        return (self.alt + 0.5) / (2.0 * self.called + 1)

    def mean(self) -> NDArray[np.float64]:
        """Mean dosage; 0 where nothing is called."""
        return self.alt / np.maximum(self.called, 1)

    def variance(self) -> NDArray[np.float64]:
        """Unbiased variance of the dosage; 0 with fewer than two calls."""
        squares = 2.0 * self.alt - self.het
        return (squares - self.alt * self.mean()) / np.maximum(self.called - 1, 1)


def count_by_class(packed: Packed, classes: NDArray[np.integer[Any]], n_classes: int) -> Counts:
    """Count each variant's calls in each class. Samples of class -1 are left out."""
    members = classes == np.arange(n_classes)[:, None]
    return Counts(*_count(packed, sample_mask(members), members.sum(axis=1)))


def count_all(packed: Packed, n_samples: int) -> Counts:
    """Count each variant's calls over all samples."""
    return count_by_class(packed, np.zeros(n_samples, np.int8), 1)


@kernel
def _count(packed: Packed, masks: Packed, sizes: NDArray[np.int64]) -> NDArray[np.int32]:
    out = np.empty((3, len(masks), len(packed)), np.int32)
    for j in range(len(packed)):
        for k in range(len(masks)):
            # Three 21-bit counters in one word cost one horizontal sum instead of three.
            total = 0
            for w in range(packed.shape[1]):
                low, high = packed[j, w] & masks[k, w], packed[j, w] >> ONE & masks[k, w]
                total += popcount(low & high) + (popcount(low) << 21) + (popcount(high) << 42)
            missing = total & 0x1FFFFF
            het = (total >> 21 & 0x1FFFFF) - missing
            out[0, k, j] = sizes[k] - missing
            out[1, k, j] = het + 2 * ((total >> 42) - missing)
            out[2, k, j] = het
    return out


@kernel
def missing_by_sample(packed: Packed) -> NDArray[np.int64]:
    """The number of missing calls of each sample, padding included."""
    out = np.zeros(packed.shape[1] * 32, np.int64)
    for j in range(len(packed)):
        for w in range(packed.shape[1]):
            missing = packed[j, w] & packed[j, w] >> ONE & LOW
            while missing:
                out[32 * w + popcount(~missing & (missing - ONE)) // 2] += 1
                missing &= missing - ONE
    return out


@kernel
def _starts_with_alt(packed: Packed, present: Packed, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
    out = np.zeros(len(rows), np.bool_)
    for at, j in enumerate(rows):
        for w in range(packed.shape[1]):
            homozygous = ~packed[j, w] & present[w]
            if homozygous:
                out[at] = (packed[j, w] >> ONE & homozygous & ~(homozygous - ONE)) != 0
                break
    return out


def alt_is_major(packed: Packed, counts: Counts, n_samples: int) -> NDArray[np.bool_]:
    """Which variants to swap to reach a coding that does not depend on which allele is REF.

    At a frequency of exactly a half, the first homozygous sample decides.
    """
    major: NDArray[np.bool_] = counts.alt[0] > counts.called[0]
    ties = np.flatnonzero(counts.alt[0] == counts.called[0])
    major[ties] = _starts_with_alt(packed, sample_mask(np.ones(n_samples, bool))[0], ties)
    return major
