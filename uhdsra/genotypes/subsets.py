"""The SNPs that a user names."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from uhdsra.errors import InputError, some
from uhdsra.genotypes.matching import is_ambiguous
from uhdsra.genotypes.variants import COUNTED, allele_bytes, contig_codes, contig_key, site_keys
from uhdsra.genotypes.view import Genotypes

_SITE = re.compile(r"(.+):(\d{1,12})")


def on_contigs(X: Genotypes, contigs: Sequence[str], names: Sequence[str]) -> NDArray[np.bool_]:
    """Mark the columns on the contigs `names`; `contigs` are the store's."""
    keys = [contig_key(name) for name in contigs]
    if unknown := [name for name in names if contig_key(name) not in keys]:
        raise InputError(f"There is no contig {some(unknown)}; there are {some(contigs, 40)}.")
    return np.isin(keys, [contig_key(name) for name in names])[X.sites()[0]]


def _listed(
    ids: pa.Array, contigs: dict[str, int], sites: NDArray[np.int64], block: Genotypes
) -> NDArray[np.bool_]:
    variants = block.variant_table()
    keys = site_keys(contig_codes(variants["chrom"], contigs), variants["pos"].to_numpy())
    return np.array(pc.is_in(variants["id"], ids)) | np.isin(keys, sites)


def listed(X: Genotypes, names: Sequence[str]) -> NDArray[np.bool_]:
    """Mark the columns whose id or CHROM:POS is among `names`."""
    contigs: dict[str, int] = {}
    found = [site.groups() for site in map(_SITE.fullmatch, names) if site]
    codes = np.array(
        [contigs.setdefault(contig_key(chrom), len(contigs)) for chrom, _ in found], int
    )
    sites = site_keys(codes, np.array([pos for _, pos in found], np.int64))
    mark = partial(_listed, pa.array(names, pa.string()), contigs, sites)
    return np.concatenate(list(X.map_blocks(mark, "find snps")))


def headed(X: Genotypes, heading: str) -> NDArray[np.bool_]:
    """Mark any column of that name in a table of counts, where 0 and 1 may be a phenotype's."""
    if X[:, :1].variant_table()["alt"].to_pylist() != [COUNTED]:
        return np.zeros(X.shape[1], bool)
    return np.array(pc.equal(pc.utf8_lower(X.variant_table()["id"]), heading.lower()))


def unmatched(X: Genotypes, names: Sequence[str]) -> list[str]:
    """Those of `names` that name no column of a narrow X."""
    rows = X.variant_table().to_pylist()
    ids, sites = (
        {row["id"] for row in rows},
        {f"{contig_key(row['chrom'])}:{row['pos']}" for row in rows},
    )
    return [name for name in names if name not in ids and contig_key(name) not in sites]


def _ambiguous(block: Genotypes) -> NDArray[np.bool_]:
    return is_ambiguous(allele_bytes(block.variant_table()))


def ambiguous(X: Genotypes) -> NDArray[np.bool_]:
    """Mark the A/T and C/G SNPs."""
    return np.concatenate(list(X.map_blocks(_ambiguous, "find snps")))
