"""Splitting variant files into fields, and reading VCF genotypes."""

import numpy as np
from numpy.typing import NDArray

from uhdsra.kernels.jit import kernel
from uhdsra.kernels.packing import MISSING, Packed, pack_row

Text = NDArray[np.uint8]

FINE, POLYPLOID, WRONG_COLUMNS, BAD_CALL = range(4)
"""What `parse_calls` says of a record."""

_TAB, _NEWLINE, _SPACE, _HASH, _DOT, _SLASH, _ZERO, _COLON, _BAR = b"\t\n #./0:|"


@kernel
def until(text: Text, at: int, end: int, stop: int) -> int:
    """The place of the next `stop`, or `end`."""
    while at < end and text[np.uint64(at)] != stop:  # unsigned spares the test for wrapping
        at += 1
    return at


@kernel
def name_hash(text: Text, at: int, end: int) -> int:
    """FNV-1a, by which names are looked up."""
    value = np.int64(-3750763034362895579)
    for i in range(at, end):
        value = (value ^ np.int64(text[np.uint64(i)])) * np.int64(1099511628211)
    return int(value)


@kernel
def line_end(text: Text, at: int) -> int:
    """As `until` a newline, for long lines."""
    while at + 256 <= len(text):
        block, found = text[at : at + 256], False
        for i in range(256):
            found |= block[i] == _NEWLINE
        if found:
            break
        at += 256
    while at < len(text) and text[at] != _NEWLINE:
        at += 1
    return at


@kernel
def split_lines(text: Text, n_fields: int, any_space: bool) -> NDArray[np.int64]:
    """Lines x (n_fields + 1) x (start, end): the first fields, then the rest of the line.

    Fields end at a tab or, with `any_space`, at a run of tabs and spaces. Absent ones are empty.
    Blank lines and those that start with # are left out.
    """
    out = np.empty((1024, n_fields + 1, 2), np.int64)
    lines, at = 0, 0
    other = np.int64(_SPACE if any_space else _TAB)
    while at < len(text):
        following = line_end(text, at) + 1
        end = following - 1
        while end > at and text[end - 1] <= _SPACE:
            end -= 1
        if end > at and text[at] != _HASH:
            if lines == len(out):
                out = np.concatenate((out, out))
            for field in range(n_fields + 1):
                while any_space and at < end and text[at] <= _SPACE:
                    at += 1
                out[lines, field, 0] = at
                while field < n_fields and at < end and text[np.uint64(at)] not in (_TAB, other):
                    at += 1
                out[lines, field, 1] = at if field < n_fields else end
                at = min(at + 1, end)
            lines += 1
        at = following
    return out[:lines]


@kernel
def _parse_regular(cells: NDArray[np.uint32], calls: NDArray[np.int8]) -> bool:
    """Read cells that are all like `<tab>0/1`; false if any is not."""
    regular = True
    for i in range(len(cells)):
        cell = cells[i]
        first, bar, second = np.uint8(cell >> 8), np.uint8(cell >> 16), np.uint8(cell >> 24)
        regular &= (np.uint8(cell) == _TAB) & ((bar == _SLASH) | (bar == _BAR))
        regular &= (first == _DOT) | (first >> 1 == _ZERO >> 1)
        regular &= (second == _DOT) | (second >> 1 == _ZERO >> 1)
        calls[i] = MISSING if (first == _DOT) | (second == _DOT) else (first & 1) + (second & 1)
    return regular


@kernel
def _parse_any(line: Text, calls: NDArray[np.int8]) -> int:
    verdict, at = FINE, 0
    for i in range(len(calls)):
        if at >= len(line):
            return WRONG_COLUMNS
        if line[at] in (_SLASH, _BAR):  # VCF 4.4 may give the first allele's phase
            at += 1
        ploidy, alt, missing = 0, 0, False
        while True:
            if at >= len(line) or line[at] not in (_DOT, _ZERO, _ZERO + 1):
                return BAD_CALL
            ploidy += 1
            alt += line[at] == _ZERO + 1
            missing |= line[at] == _DOT
            at += 1
            if at >= len(line) or line[at] in (_TAB, _COLON):
                break
            if line[at] not in (_SLASH, _BAR):
                return BAD_CALL
            at += 1
        if ploidy > 2:
            verdict = POLYPLOID
        calls[i] = MISSING if missing else alt * 2 // ploidy
        while at < len(line) and line[at] != _TAB:
            at += 1
        at += 1
    return verdict if at > len(line) else WRONG_COLUMNS


@kernel
def parse_calls(text: Text, spans: NDArray[np.int64], n_samples: int, out: Packed) -> Text:
    """Pack the sample columns at `spans` of biallelic records; return each record's verdict.

    A haploid call counts as homozygous, and a half call as missing.
    """
    verdicts = np.zeros(len(spans), np.uint8)
    calls, rows = np.zeros(n_samples, np.int8), out.view(np.uint8)
    for j in range(len(spans)):
        start, end = spans[j]
        fixed_width = end - start == 4 * n_samples - 1
        if not (fixed_width and _parse_regular(text[start - 1 : end].view(np.uint32), calls)):
            verdicts[j] = _parse_any(text[start:end], calls)
        pack_row(calls, rows[j])
    return verdicts
