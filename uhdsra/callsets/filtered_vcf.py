"""A VCF with a model's score and verdict. Every other byte of a record is copied."""

import struct

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import isal_zlib
from numpy.typing import NDArray

from uhdsra.callsets.vcf import CallVcf, Records
from uhdsra.errors import InputError
from uhdsra.genotypes.readers.base import failed_filter
from uhdsra.genotypes.readers.lines import BGZF_END
from uhdsra.kernels.annotations import ALLELE, LINE
from uhdsra.version import __version__

SCORE, OLD_FILTER, FAILED = "UHDSRA_SCORE", "UHDSRA_OLD_FILTER", "uhdsra_false"
STAMP = "##uhdsra="
"""Starts the second line of a VCF that we wrote."""
_BLOCK = 0xFF00


def header_text(vcf: CallVcf, threshold: float) -> bytes:
    """The input's header, with what the records gain."""
    *meta, columns = vcf.header
    if any(line.startswith(f"##INFO=<ID={SCORE},") for line in meta):
        raise InputError(f"{vcf.path} is already scored by uhdsra; give the caller's own VCF.")
    first = [line for line in meta if line.startswith("##fileformat=")] or ["##fileformat=VCFv4.2"]
    lines = [
        first[0],
        f"{STAMP}{__version__}",
        *(line for line in meta if line not in first),
        f'##FILTER=<ID={FAILED},Description="Every ALT is a SNP with {SCORE} under {threshold:g}">',
        f'##INFO=<ID={SCORE},Number=A,Type=Float,Description="Higher if likelier a true SNP">',
        f'##INFO=<ID={OLD_FILTER},Number=.,Type=String,Description="The FILTER that was replaced">',
        columns,
    ]
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def record_text(
    found: Records, scores: NDArray[np.float64], true: NDArray[np.bool_], add: bool
) -> bytes:
    """The records. One with an allele that is no SNP fails only by the caller's own FILTER.

    The verdict replaces FILTER or, with `add`, joins it.
    """
    fields, lines, count = found.fields, found.snps[:, LINE], len(found.fields)
    starts = np.append(0, np.cumsum(found.listed))
    by_allele = np.full(starts[-1], np.nan)
    by_allele[starts[lines] + found.snps[:, ALLELE] - 1] = scores
    words = pa.array(by_allele, mask=np.isnan(by_allele)).cast(pa.string()).fill_null(".")
    listed = pc.binary_join(pa.ListArray.from_arrays(starts.astype(np.int32), words), ",")

    n_snps, passes = np.bincount(lines, minlength=count), np.bincount(lines, true, count) > 0
    judged = passes | ((n_snps > 0) & (n_snps == found.spelled))
    old = fields.strings(6)
    failed_before = failed_filter(old)
    verdict = pc.if_else(passes, "PASS", FAILED)
    if add:
        verdict = pc.if_else(
            failed_before, pc.if_else(passes, old, _joined(old, f";{FAILED}")), verdict
        )
    kept = _joined(f";{OLD_FILTER}=", pc.replace_substring(old, ";", ","))
    more = _joined(f"{SCORE}=", listed, pc.if_else(judged & failed_before & (not add), kept, ""))
    spans, scored = fields.spans, n_snps > 0
    empty = scored & (fields.widths(7) == 1) & (fields.text[spans[:, 7, 0]] == ord("."))
    pieces = (
        fields.between(spans[:, 0, 0], spans[:, 6, 0]),
        pc.if_else(judged, verdict, old),
        fields.between(spans[:, 6, 1], spans[:, 7, 1] - empty),
        pc.if_else(scored, _joined(pc.if_else(empty, "", ";"), more), ""),
        fields.between(spans[:, 7, 1], spans[:, -1, 1]),
    )
    ends = (pa.scalar(end, pa.large_binary()) for end in (b"\n", b""))
    text = pc.binary_join_element_wise(*(piece.cast(pa.large_binary()) for piece in pieces), *ends)
    return (
        text.buffers()[2][: pc.sum(pc.binary_length(text)).as_py()].to_pybytes() if count else b""
    )


def bgzf_blocks(text: bytes) -> bytes:
    """As bgzip compresses, so that tabix can index it. The file must end with `BGZF_END`."""
    blocks = []
    for start in range(0, len(text), _BLOCK):
        plain = memoryview(text)[start : start + _BLOCK]
        packed = isal_zlib.compress(plain, 1, wbits=-15)
        blocks += [BGZF_END[:16], struct.pack("<H", len(packed) + 25), packed]
        blocks.append(struct.pack("<II", isal_zlib.crc32(plain), len(plain)))
    return b"".join(blocks)
