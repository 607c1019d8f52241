"""Finding a model's SNPs in another file, whatever its order, prefixes, orientation or strand."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from uhdsra.genotypes.variants import (
    COUNTED,
    OTHER,
    UNKNOWN,
    allele_bytes,
    contig_codes,
    contig_key,
    site_keys,
)

SAME, SWAPPED, FLIPPED, FLIPPED_SWAPPED, OTHER_ALLELES = range(5)
"""How a record's alleles relate to the model's, best first."""

_DOT = ord(UNKNOWN)
_COMPLEMENT = np.zeros(256, np.uint8)
_COMPLEMENT[list(b"ACGT.")] = list(b"TGCA.")


def relate(model: NDArray[np.uint8], found: NDArray[np.uint8]) -> NDArray[np.int8]:
    """Compare pairs of (REF, ALT). An unknown allele matches either, but some allele must agree."""

    def agree(alleles: NDArray[np.uint8]) -> NDArray[np.bool_]:
        unknown = (model == _DOT) | (alleles == _DOT)
        return ((model == alleles) | unknown).all(axis=1) & ~unknown.all(axis=1)

    flipped = _COMPLEMENT[found]
    ways = [agree(found), agree(found[:, ::-1]), agree(flipped), agree(flipped[:, ::-1])]
    # A record with no allele at all has no calls either.
    ways[SAME] |= (found == _DOT).all(axis=1)
    return np.select(ways, np.arange(4, dtype=np.int8), np.int8(OTHER_ALLELES))


def is_ambiguous(alleles: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """A/T and C/G SNPs, whose strand the alleles do not tell."""
    return (_COMPLEMENT[alleles[:, 0]] == alleles[:, 1]) & (alleles[:, 0] != _DOT)


def coding(letters: Counter[int]) -> str:
    """How alleles are written: such as "ACGT" or "A/B"."""
    kinds = {
        "ACGT": b"CGT",
        "A/B": b"B",
        "digits": b"123456789",
        "0/1/2 counts": (OTHER + COUNTED).encode(),
    }
    return max(kinds, key=lambda kind: sum(letters[letter] for letter in kinds[kind]))


def _id_keys(ids: pa.ChunkedArray) -> NDArray[np.int64]:
    """Hashes of the ids; -1 for none."""
    hashes = (
        -1 if name == b"." else xxhash.xxh3_64_intdigest(name) >> 1
        for name in ids.cast(pa.binary()).to_pylist()
    )
    return np.fromiter(hashes, np.int64, len(ids))


def _placed(variants: pa.Table) -> NDArray[np.bool_]:
    return (variants["pos"].to_numpy() > 0) & (contig_codes(variants["chrom"], {"0": 0}) < 0)


def _lookup(table: NDArray[Any], keys: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """All pairs of a place in `keys` and a value of the sorted (key, value) `table`."""
    first = np.searchsorted(table[0], keys)
    counts = np.where(keys < 0, 0, np.searchsorted(table[0], keys, side="right") - first)
    places = np.repeat(np.arange(len(keys)), counts)
    within = np.arange(len(places)) - np.repeat(np.cumsum(counts) - counts, counts)
    return places, table[1][first[places] + within]


@dataclass(frozen=True)
class VariantIndex:
    """The model's SNPs, sorted in files that every task can map."""

    folder: Path
    contigs: dict[str, int]
    by_id: bool
    """Whether ids decide even where both sides have positions."""
    all_placed: bool

    @classmethod
    def build(cls, variants: pa.Table, folder: Path, *, by_id: bool) -> "VariantIndex":
        """Write the index of `variants` into `folder`."""
        names = dict.fromkeys(map(contig_key, variants["chrom"].unique().to_pylist()))
        placed = _placed(variants)
        index = cls(folder, {name: i for i, name in enumerate(names)}, by_id, bool(placed.all()))
        tables = {"sites": index._site_keys(variants)}
        # Hashing millions of ids is slow, and of no use where positions will do.
        wanted = by_id or not index.all_placed or len(variants) < 1_000_000
        tables["ids"] = _id_keys(variants["id"] if wanted else variants["id"][:0])
        for name, keys in tables.items():
            order = np.argsort(keys, kind="stable")
            np.save(folder / f"{name}.npy", np.stack([keys[order], order]))
        np.save(folder / "alleles.npy", allele_bytes(variants))
        np.save(folder / "placed.npy", placed)
        return index

    def _array(self, name: str) -> NDArray[Any]:
        return np.load(self.folder / f"{name}.npy", mmap_mode="r")

    def _site_keys(self, variants: pa.Table) -> NDArray[np.int64]:
        keys = site_keys(contig_codes(variants["chrom"], self.contigs), variants["pos"].to_numpy())
        return np.where(_placed(variants), keys, -1)

    def pairs(self, variants: pa.Table) -> tuple[NDArray[Any], NDArray[Any]]:
        """Rows of `variants` and the model's SNPs at the same site, or with the same id."""
        placed = _placed(variants)
        asked = np.flatnonzero(~placed | self.by_id | (not self.all_placed))
        places, columns = _lookup(self._array("ids"), _id_keys(variants["id"].take(asked)))
        if self.by_id:
            return asked[places], columns
        loose = ~placed[asked[places]] | ~self._array("placed")[columns]
        rows, at_site = _lookup(self._array("sites"), self._site_keys(variants))
        return np.concatenate([rows, asked[places][loose]]), np.concatenate(
            [at_site, columns[loose]]
        )

    def wanted(self, variants: pa.Table) -> NDArray[np.bool_]:
        """Which records are worth decoding."""
        return np.bincount(self.pairs(variants)[0], minlength=len(variants)) > 0

    def match(self, variants: pa.Table) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.int8]]:
        """`pairs`, and how the alleles of each relate."""
        rows, columns = self.pairs(variants)
        return rows, columns, relate(self._array("alleles")[columns], allele_bytes(variants)[rows])
