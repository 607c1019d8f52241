"""New genotypes, read into the columns and allele orientation of a model."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from uhdsra.compute.dispatch import run_tasks
from uhdsra.errors import InputError
from uhdsra.genotypes import matching
from uhdsra.genotypes.matching import FLIPPED, FLIPPED_SWAPPED, OTHER_ALLELES, SWAPPED, VariantIndex
from uhdsra.genotypes.readers.base import Part, Source
from uhdsra.genotypes.variants import allele_bytes
from uhdsra.genotypes.view import Genotypes, InFile
from uhdsra.kernels.counts import count_all
from uhdsra.kernels.packing import pack, swap_alleles

_ABSENT = OTHER_ALLELES + 1
_FLIPS_SHOWN = 0.001
"""Above this share of flipped SNPs, a file's A/T and C/G SNPs cannot be trusted."""
_MOST_OTHER_ALLELES = 0.25


@dataclass(frozen=True)
class Alignment:
    """The genotypes, with missing calls for the SNPs that were not found."""

    X: Genotypes
    counts: dict[str, int]
    by_id: bool
    letters: Counter[int]
    """The alleles of the records at the model's sites."""
    calls: Counter[str]

    @property
    def overlap(self) -> float:
        """The share of the model's SNPs that can be used."""
        return self.counts["matched"] / self.X.shape[1]


def _read_part(index: VariantIndex, n_samples: int, keep_filtered: bool, part: Part) -> list[Any]:
    found = []
    for snps in part.snps(keep_filtered, index.wanted):
        if not len(snps.variants):
            continue
        rows, columns, relations = index.match(snps.variants)
        alleles, packed = allele_bytes(snps.variants)[rows], snps.packed[rows]
        counts = count_all(packed, n_samples)
        called = counts.called[0]
        has_ref = alleles[:, 0] != ord(".")
        calls = {
            "all": int(called[has_ref].sum()),
            "reference": int(counts.by_dosage()[0][0, has_ref].sum()),
            "sites without ALT": int((counts.alt == 0).sum()),
        }
        swap_alleles(packed, np.isin(relations, (SWAPPED, FLIPPED_SWAPPED)), n_samples)
        letters = dict(enumerate(np.bincount(alleles.ravel()).tolist()))
        found.append((columns, relations, called, packed, letters, calls))
    return found


def _align(
    source: Source, variants: pa.Table, folder: Path, keep_filtered: bool, by_id: bool
) -> Alignment:
    folder.mkdir()
    index, n_samples = VariantIndex.build(variants, folder, by_id=by_id), len(source.samples)
    nothing = pack(np.full((1, n_samples), -1))
    with (folder / "calls").open("wb") as file:  # written out, so that a full disk shows here
        for at in range(0, len(variants), 1024):
            file.write(nothing.tobytes() * min(1024, len(variants) - at))
    rows = np.memmap(folder / "calls", np.uint64, "r+").reshape(len(variants), -1)
    # Of several records for one SNP: the best relation, then the most calls, then the first.
    merit: NDArray[Any] = np.full(len(variants), _ABSENT << 32)
    how = np.full(len(variants), _ABSENT, np.int8)
    letters, calls = Counter[int](), Counter[str]()
    for found in run_tasks(
        partial(_read_part, index, n_samples, keep_filtered), source.parts, "read"
    ):
        for columns, relations, called, packed, more_letters, more_calls in found:
            rank = (relations.astype(np.int64) // 2 << 32) - called
            order = np.argsort(rank, kind="stable")
            best = order[np.unique(columns[order], return_index=True)[1]]
            best = best[rank[best] < merit[columns[best]]]
            merit[columns[best]], how[columns[best]] = rank[best], relations[best]
            best = best[relations[best] != OTHER_ALLELES]
            rows[columns[best]] = packed[best]
            letters.update(more_letters)
            calls.update(more_calls)

    usable, flipped = how < OTHER_ALLELES, np.isin(how, (FLIPPED, FLIPPED_SWAPPED))
    doubtful = (
        usable
        & matching.is_ambiguous(allele_bytes(variants))
        & (flipped.sum() > _FLIPS_SHOWN * usable.sum())
    )
    rows[doubtful] = nothing
    rows.base.flush()  # type: ignore[union-attr]
    usable &= ~doubtful
    marks = {
        "matched": usable,
        "swapped": usable & np.isin(how, (SWAPPED, FLIPPED_SWAPPED)),
        "flipped": usable & flipped,
        "ambiguous": doubtful,
        "other_alleles": how == OTHER_ALLELES,
        "absent": how == _ABSENT,
    }
    X = Genotypes(
        InFile(folder / "calls", n_samples), np.arange(n_samples), np.arange(len(variants))
    )
    return Alignment(
        X, {name: int(marked.sum()) for name, marked in marks.items()}, by_id, letters, calls
    )


def align(source: Source, variants: pa.Table, scratch: Path, *, keep_filtered: bool) -> Alignment:
    """Match by site; by id if that finds far more, as on another genome build."""
    found = _align(source, variants, scratch / "by-site", keep_filtered, by_id=False)
    if found.overlap < 0.5:
        named = _align(source, variants, scratch / "by-id", keep_filtered, by_id=True)
        if named.counts["absent"] < len(variants) - 1.5 * (len(variants) - found.counts["absent"]):
            found = named
    _check(found, variants, source.files[0])
    return found


def _lacks_reference_sites(found: Alignment, at_sites: int) -> bool:
    """Whether SNPs seem to be absent because of their genotypes, as in a variants-only VCF."""
    calls, (n_samples, n_variants) = found.calls, found.X.shape
    if calls["all"] > 0.95 * n_samples * n_variants:
        return False
    # Even at a frequency of a half, this many sites would have no ALT allele among a few animals.
    expected = at_sites * 0.25**n_samples
    no_reference_calls = calls["all"] >= 8 and calls["reference"] < 0.005 * calls["all"]
    return no_reference_calls or (
        expected >= 10 and at_sites < 0.95 * n_variants and not calls["sites without ALT"]
    )


def _check(found: Alignment, variants: pa.Table, path: Path) -> None:
    """Refuse input whose matches would give confident nonsense."""
    at_sites = len(variants) - found.counts["absent"]
    ours = matching.coding(
        Counter(dict(enumerate(np.bincount(allele_bytes(variants).ravel()).tolist())))
    )
    if sum(count for letter, count in found.letters.items() if letter not in b"A.") and ours != (
        theirs := matching.coding(found.letters)
    ):
        raise InputError(
            f"{path} writes alleles as {theirs}, but the model has them as {ours}; export the "
            f"genotypes with {ours} alleles."
        )
    if found.counts["other_alleles"] > _MOST_OTHER_ALLELES * at_sites:
        raise InputError(
            f"{path} has other alleles than the model at {found.counts['other_alleles']:,} of the "
            f"{at_sites:,} sites that they share, so it is probably on another genome build; lift "
            "it over, or give both the same SNP ids."
        )
    if _lacks_reference_sites(found, at_sites):
        raise InputError(
            f"{path} lists only non-reference sites, so an absent SNP could be reference or "
            "uncalled; genotype the model's sites (selected.tsv) with reference calls included."
        )
