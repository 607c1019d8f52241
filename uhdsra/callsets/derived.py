"""The study's features that a VCF implies but does not state."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uhdsra.callsets.view import Values
from uhdsra.kernels.annotations import ALT, BASES, REF


class Recipe(NamedTuple):
    """`function` takes the SNP alleles, and then the annotations that it `needs`."""

    needs: Sequence[str]
    function: Callable[..., Values]

    def make(self, known: dict[str, Any], snps: NDArray[np.int64]) -> Values:
        """The feature of each of `snps`."""
        return self.function(snps, *(known[name] for name in self.needs))


def _by_allele(_: Any, *depths: Values) -> tuple[Any, Any]:
    return sum(depths[: len(depths) // 2]), sum(depths[len(depths) // 2 :])


def _by_base(snps: NDArray[np.int64], *depths: Values) -> tuple[Any, Any]:
    return np.choose(snps[:, REF], depths), np.choose(snps[:, ALT], depths)


_DEPTHS = {
    ("FORMAT/AD[ref]", "FORMAT/AD[alt]"): _by_allele,  # GATK, DeepVariant
    tuple(f"FORMAT/{base}U[1]" for base in BASES): _by_base,  # Strelka
    ("FORMAT/RO", "FORMAT/AO"): _by_allele,  # FreeBayes
    ("FORMAT/RD", "FORMAT/AD"): _by_allele,  # VarScan
    ("AD[ref]", "AD[alt]"): _by_allele,
    tuple(f"DP4[{i}]" for i in (1, 2, 3, 4)): _by_allele,  # bcftools
}
"""Where callers put the reads that show REF and ALT."""
_PHRED = ("QUAL", "QSS", "FORMAT/GQ")


def _balance(depths: Any, minor: bool, *given: Any) -> Values:
    ref, alt = depths(*given)
    return (np.minimum(ref, alt) if minor else alt) / np.where(ref + alt > 0, ref + alt, np.nan)


def _error_probability(_: Any, first: Values, *others: Values) -> Values:
    for other in others:
        first = np.where(np.isnan(first), other, first)
    return np.exp(np.maximum(first, 0) * np.float32(-np.log(10) / 10))


def recipes(declared: Sequence[str]) -> dict[str, Recipe]:
    """The features that those annotations allow."""
    found = {"error_probability": Recipe([n for n in _PHRED if n in declared], _error_probability)}
    for needs, depths in _DEPTHS.items():
        if set(needs) <= set(declared):
            return found | {
                "allele_balance": Recipe(needs, partial(_balance, depths, False)),
                "minor_allele_fraction": Recipe(needs, partial(_balance, depths, True)),
            }
    return found
