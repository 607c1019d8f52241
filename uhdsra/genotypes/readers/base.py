"""What every reader gives."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from uhdsra.errors import InputError, some
from uhdsra.files import disk_usage
from uhdsra.genotypes.variants import is_snp
from uhdsra.kernels.packing import Packed, take_samples

MAX_SAMPLES = 1_000_000

Rows = NDArray[np.int64]
Calls = tuple[Packed, NDArray[np.bool_]]
"""Packed genotypes, and which of the records are polyploid."""


def diploid(packed: Packed) -> Calls:
    """The calls of a format that has no other ploidy."""
    return packed, np.zeros(len(packed), bool)


@dataclass
class Batch:
    """Consecutive records, whose genotypes are decoded only on request."""

    variants: pa.Table
    calls: Callable[[Rows], Calls]
    unusable: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    """Records to skip, by reason."""


FAILED_FILTER, NO_GT = "failed FILTER", "no GT"


def failed_filter(filters: pa.Array) -> NDArray[np.bool_]:
    """Which entries of a FILTER column name a failure."""
    return ~np.array(pc.is_in(filters, pa.array(["PASS", "."])))


@dataclass(frozen=True)
class Snps:
    """The usable records of a batch."""

    variants: pa.Table
    packed: Packed
    skipped: Counter[str]


@dataclass(frozen=True)
class Part:
    """A stretch of one file, small enough for one task where the format allows."""

    batches: Callable[[], Iterator[Batch]]
    sample_order: Rows | None = None
    """Where the first file's samples are in this one."""

    def snps(
        self, keep_filtered: bool, wanted: Callable[[pa.Table], NDArray[np.bool_]] | None = None
    ) -> Iterator[Snps]:
        """The biallelic SNPs, or only those that `wanted` marks."""
        for batch in self.batches():
            reasons = {
                **batch.unusable,
                "multiallelic": np.array(pc.match_substring(batch.variants["alt"], ",")),
                "not a SNP": ~is_snp(batch.variants),
            }
            if keep_filtered:
                reasons.pop(FAILED_FILTER, None)
            keep, skipped = np.ones(len(batch.variants), bool), Counter[str]()
            for reason, marked in reasons.items():
                skipped[reason] = int((keep & marked).sum())
                keep &= ~marked
            if wanted is not None:
                keep[keep] = wanted(batch.variants.filter(keep))
            rows = np.flatnonzero(keep)
            packed, polyploid = batch.calls(rows)
            if polyploid.any():
                skipped["polyploid"] = int(polyploid.sum())
                packed, rows = packed[~polyploid], rows[~polyploid]
            if self.sample_order is not None:
                packed = take_samples(packed, self.sample_order)
            yield Snps(batch.variants.take(rows), packed, +skipped)


@dataclass(frozen=True)
class Source:
    """An opened input: its samples, and its records in parts."""

    files: list[Path]
    samples: list[str]
    parts: list[Part]
    families: list[str] | None = None

    @property
    def is_small(self) -> bool:
        """Whether converting it, and selecting from it, takes a second or two."""
        return len(self.parts) <= 16 and sum(map(disk_usage, self.files[:3])) < 1 << 26

    def __post_init__(self) -> None:
        if not self.samples:
            raise InputError(f"{self.files[0]} has no samples; give a file with genotypes.")
        if len(self.samples) > MAX_SAMPLES:
            raise InputError(
                f"{self.files[0]} has {len(self.samples):,} samples, and the limit is "
                f"{MAX_SAMPLES:,}; split it."
            )
        if "" in self.samples:
            raise InputError(f"{self.files[0]} has a sample without a name; name or remove it.")
        repeated = [name for name, count in Counter(self.samples).items() if count > 1]
        if repeated:
            raise InputError(f"{self.files[0]} repeats the samples {some(repeated)}; rename them.")


def unique_names(families: Sequence[str], individuals: Sequence[str]) -> list[str]:
    """PLINK's IIDs; one that several families use becomes FID_IID."""
    uses = Counter(individuals)
    pairs = zip(families, individuals, strict=True)
    return [name if uses[name] == 1 else f"{family}_{name}" for family, name in pairs]
