"""The table that describes variants, the same from every reader and in every result."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

SCHEMA = pa.schema(
    {
        "chrom": pa.string(),
        "pos": pa.int64(),
        "id": pa.string(),
        "ref": pa.string(),
        "alt": pa.string(),
    }
)
"""`pos` is 0 and `id`, `ref` or `alt` is "." where unknown."""

UNKNOWN = "."
OTHER, COUNTED = "O", "X"
"""Stand for alleles that a table of counts does not name, so that they match no real ones."""


def variant_table(chrom: Any, pos: Any, ids: Any, ref: Any, alt: Any) -> pa.Table:
    """A table in `SCHEMA`, with alleles in capitals and PLINK's allele 0 as unknown."""
    table = pa.table([chrom, pos, ids, ref, alt], names=SCHEMA.names).cast(SCHEMA)
    for name in ("ref", "alt"):
        alleles = pc.ascii_upper(table[name])
        known = pc.if_else(pc.equal(alleles, "0"), UNKNOWN, alleles)
        table = table.set_column(SCHEMA.names.index(name), name, known)
    return table.set_column(1, "pos", pc.max_element_wise(table["pos"], 0))


def is_snp(variants: pa.Table) -> NDArray[np.bool_]:
    """Whether both alleles are one letter or digit, as on chips too, or unknown."""
    single = [pc.equal(pc.binary_length(variants[name]), 1) for name in ("ref", "alt")]
    found = np.array(pc.and_(*single))
    letters = allele_bytes(variants.select(["ref", "alt"]).filter(found)).view("S1")
    found[found] = (np.strings.isalnum(letters) | (letters == UNKNOWN.encode())).all(axis=1)
    return found


def allele_bytes(variants: pa.Table) -> NDArray[np.uint8]:
    """SNPs x (REF, ALT), as character codes."""
    out = np.empty((len(variants), 2), np.uint8)
    for side, name in enumerate(("ref", "alt") if len(variants) else ()):
        letters = variants[name].combine_chunks().cast(pa.binary(1))
        out[:, side] = np.frombuffer(letters.buffers()[1], np.uint8, len(out), letters.offset)
    return out


def allele_text(codes: NDArray[np.uint8]) -> pa.Array:
    """One column of `allele_bytes` as text."""
    offsets = np.arange(len(codes) + 1, dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(codes), pa.py_buffer(offsets), pa.py_buffer(codes.copy())
    )


def contig_key(name: str) -> str:
    """The form in which contig names are compared: without case or a `chr` prefix."""
    return name.strip().lower().removeprefix("chr")


def contig_codes(chrom: pa.ChunkedArray, known: dict[str, int]) -> NDArray[np.int64]:
    """Each variant's entry in `known`, which is keyed by `contig_key`; -1 if it has none."""
    encoded = chrom.combine_chunks().dictionary_encode()
    codes = [known.get(contig_key(name), -1) for name in encoded.dictionary.to_pylist()]
    return np.array(codes, np.int64)[encoded.indices.to_numpy()]


def site_keys(contigs: NDArray[Any], positions: NDArray[Any]) -> NDArray[np.int64]:
    """One number per site that sorts in genome order."""
    return contigs.astype(np.int64) << 40 | positions
