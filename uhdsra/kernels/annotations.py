"""Splitting VCF records into SNP alleles, and reading the numbers in their INFO and FORMAT."""

import numpy as np
from numpy.typing import NDArray

from uhdsra.kernels.jit import kernel
from uhdsra.kernels.text import Text, name_hash, until

Integers = NDArray[np.int64]

LINE, ALLELE, OFFSET, REF, ALT = range(5)
"""The columns of `snp_alleles`. Alleles count from 1, and bases are places in `BASES`."""
BASES = "ACGT"

OF_ALT, OF_ALLELE, OF_HET, OF_HOM = -1, -2, -3, -4
"""Which of a field's values to take, for Number=A, R and G; from 0 up it is a fixed place."""

CASE, NORMAL, IGNORED = range(3)
"""The roles of samples."""

_TAB, _STAR, _PLUS, _COMMA, _MINUS, _DOT, _ZERO, _NINE = b"\t*+,-.09"
_COLON, _SEMICOLON, _LESS, _EQUALS, _G, _T, _E, _I, _N = b":;<=GTein"
_LOWER = 32
_CODES = np.array([BASES.find(chr(byte).upper()) if byte < 128 else -1 for byte in range(256)])
_TENS = 10.0 ** np.arange(-300, 301)


@kernel
def snp_alleles(
    text: Text, refs: Integers, alts: Integers, split_runs: bool
) -> tuple[Integers, Integers, Integers]:
    """A row for each ALT that changes one base; and each line's ALTs, all and those spelled out.

    With `split_runs`, an ALT that changes several bases in place gives a row for each.
    """
    out = np.empty(((alts[:, 1] - alts[:, 0]).sum(), 5), np.int64)
    listed, spelled = np.zeros(len(refs), np.int64), np.zeros(len(refs), np.int64)
    count = 0
    for line in range(len(refs)):
        ref, length, at = refs[line, 0], refs[line, 1] - refs[line, 0], alts[line, 0]
        while at < alts[line, 1]:
            end, first = until(text, at, alts[line, 1], _COMMA), count
            listed[line] += 1
            spelled[line] += text[at] not in (_DOT, _STAR, _LESS)
            for offset in range(length if end - at == length else 0):
                old, new = _CODES[text[ref + offset]], _CODES[text[at + offset]]
                if old != new and min(old, new) >= 0:
                    out[count] = line, listed[line], offset, old, new
                    count += 1
            if count > first + 1 and not split_runs:
                count = first
            at = end + 1
    return out[:count], listed, spelled


@kernel
def _place(hashes: Integers, text: Text, at: int, end: int) -> int:
    wanted, found = name_hash(text, at, end), len(hashes)
    for place in range(len(hashes)):
        found = min(found, place if hashes[place] == wanted else found)
    return found


@kernel
def _number(text: Text, at: int, end: int, pick: int, allele: int) -> float:
    """One of a list's numbers; NaN if it is absent or not finite, and infinity if malformed."""
    if pick < 0:
        het = allele * (allele + 1) // 2
        pick = (het + allele, het, allele, allele - 1)[pick - OF_HOM]
    for _ in range(pick):
        at = until(text, at, end, _COMMA) + 1
    end = until(text, at, end, _COMMA)
    if at >= end or (end - at == 1 and text[at] == _DOT):
        return np.nan
    sign = -1.0 if text[at] == _MINUS else 1.0
    at += text[at] in (_MINUS, _PLUS)
    if at < end and text[at] | _LOWER in (_I, _N):
        return np.nan
    value, power, digits, fraction = 0.0, 0, 0, False
    while at < end and (_ZERO <= text[at] <= _NINE or (text[at] == _DOT and not fraction)):
        if text[at] == _DOT:
            fraction = True
        else:
            value, power, digits = 10 * value + (text[at] - _ZERO), power - fraction, digits + 1
        at += 1
    if at + 1 < end and text[at] | _LOWER == _E:
        exponent, negative = 0, text[at + 1] == _MINUS
        at += 1 + (text[at + 1] in (_MINUS, _PLUS))
        while at < end and _ZERO <= text[at] <= _NINE:
            exponent, at = min(10 * exponent + text[at] - _ZERO, 1000), at + 1
        power += -exponent if negative else exponent
    if at < end or not digits:
        return np.inf
    value *= _TENS[300 + min(max(power, -300), 300)]
    return sign * value if value < 3e38 else np.nan


@kernel
def _carries(text: Text, at: int, end: int, allele: int) -> bool:
    """Whether the GT that starts at `at` names the allele."""
    number = 0
    while at < end and text[at] != _COLON:
        if _ZERO <= text[at] <= _NINE:
            number = 10 * number + text[at] - _ZERO
        elif number == allele:
            return True
        else:
            number = 0
        at += 1
    return number == allele


@kernel
def _has_gt(text: Text, at: int, end: int) -> bool:
    return until(text, at, end, _COLON) == at + 2 and text[at] == _G and text[at + 1] == _T


@kernel
def sample_counts(text: Text, spans: Integers) -> Integers:
    """The sample columns on each line. Here and below, `spans` are those of a VCF's `Fields`."""
    counts = np.zeros(len(spans), np.int64)
    for line in range(len(spans)):
        rest = text[spans[line, 9, 0] : spans[line, 9, 1]]
        count = np.int64(len(rest) > 0)
        for i in range(len(rest)):
            count += rest[i] == _TAB
        counts[line] = count
    return counts


@kernel
def carried(text: Text, spans: Integers, snps: Integers, roles: Integers) -> NDArray[np.bool_]:
    """Whether a `CASE` sample has each allele. Without GT, the record speaks for itself."""
    found = np.zeros(len(snps), np.bool_)
    for row in range(len(snps)):
        line = spans[snps[row, LINE]]
        at, last = line[9]
        found[row] = not _has_gt(text, line[8, 0], line[8, 1])
        for role in roles:
            end = until(text, at, last, _TAB)
            found[row] |= role == CASE and _carries(text, at, end, snps[row, ALLELE])
            at = end + 1
    return found


@kernel
def info_values(
    text: Text, spans: Integers, snps: Integers, hashes: Integers, columns: Integers
) -> NDArray[np.float32]:
    """Columns x alleles, and last QUAL. A column is a place in `hashes`, and a value to pick."""
    out = np.empty((len(columns) + 1, len(snps)), np.float32)
    found = np.empty((len(hashes) + 1, 2), np.int64)
    for row in range(len(snps)):
        line, allele = snps[row, LINE], snps[row, ALLELE]
        at, last = spans[line, 7, 0], spans[line, 7, 1]
        found[:] = 0
        while at < last:
            equals = at
            while equals < last and text[np.uint64(equals)] not in (_EQUALS, _SEMICOLON):
                equals += 1
            end = until(text, equals, last, _SEMICOLON)
            place = _place(hashes, text, at, equals)
            found[place, 0], found[place, 1], at = equals + 1, end, end + 1
        for j in range(len(columns)):
            place = columns[j, 0]
            out[j, row] = _number(text, found[place, 0], found[place, 1], columns[j, 1], allele)
        out[-1, row] = _number(text, spans[line, 5, 0], spans[line, 5, 1], 0, allele)
    return out


@kernel
def format_values(
    text: Text,
    spans: Integers,
    snps: Integers,
    hashes: Integers,
    columns: Integers,
    roles: Integers,
    role: int,
) -> NDArray[np.float32]:
    """As `info_values`: the mean over the samples of a role that carry the allele, or else all."""
    out = np.empty((len(columns), len(snps)), np.float32)
    found, places = np.empty((len(hashes) + 1, 2), np.int64), np.empty(256, np.int64)
    sums = np.empty((len(columns), 2))
    for row in range(len(snps) if len(columns) else 0):
        line, allele, count = snps[row, LINE], snps[row, ALLELE], 0
        at, last = spans[line, 8, 0], spans[line, 8, 1]
        has_gt, any_carrier = _has_gt(text, at, last), False
        while at < last and count < len(places):
            end = until(text, at, last, _COLON)
            places[count], count, at = _place(hashes, text, at, end), count + 1, end + 1
        following, last = spans[line, 9, 0], spans[line, 9, 1]
        sums[:] = 0
        for sample in range(len(roles)):
            at, end = following, until(text, following, last, _TAB)
            following, carrier = end + 1, has_gt and _carries(text, at, end, allele)
            if roles[sample] != role or (any_carrier and not carrier):
                continue
            if carrier and not any_carrier:
                sums[:], any_carrier = 0, True
            found[:] = 0
            for k in range(count):
                found[places[k], 0], found[places[k], 1] = at, until(text, at, end, _COLON)
                at = found[places[k], 1] + 1
            for j in range(len(columns)):
                place = columns[j, 0]
                value = _number(text, found[place, 0], found[place, 1], columns[j, 1], allele)
                if not np.isnan(value):
                    sums[j, 0], sums[j, 1] = sums[j, 0] + value, sums[j, 1] + 1
        for j in range(len(columns)):
            out[j, row] = sums[j, 0] / sums[j, 1]
    return out
