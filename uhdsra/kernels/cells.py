"""Tables with a genotype in each cell: numbering their few distinct words, and counting alleles."""

import numpy as np
from numpy.typing import NDArray

from uhdsra.kernels.jit import kernel
from uhdsra.kernels.text import Text, line_end, name_hash, until

Codes = NDArray[np.uint16]
Integers = NDArray[np.int64]

MOST_WORDS = 30_000
NO_ALLELE = 0

_TAB, _SPACE, _QUOTE, _HASH = b'\t "#'
_SLOTS = 1 << 16


@kernel
def _cell(text: Text, at: int, end: int, separator: int) -> tuple[int, int, int]:
    """A cell's start and end without its spaces and quotes, and the next one's start."""
    other = _TAB if separator == _SPACE else separator
    while at < end and (text[at] == _SPACE or (text[at] == _TAB and separator == _SPACE)):
        at += 1
    quoted = at < end and text[at] == _QUOTE
    following = closing = until(text, at + 1, end, _QUOTE) if quoted else at
    while following < end and text[following] != separator and text[following] != other:
        following += 1
    start, stop = at + quoted, closing if quoted else following
    while stop > start and text[stop - 1] <= _SPACE:
        stop -= 1
    return start, stop, following + 1


@kernel
def split_cells(
    text: Text, separator: int, is_call: NDArray[np.bool_]
) -> tuple[Integers, Codes, Integers, int]:
    """The (start, end) of each line's other cells; its calls as numbered words; the words' spans.

    Last is the start of the first line with too many or too few cells, or with a word beyond
    `MOST_WORDS`; or -1. Empty rows and comments are left out. A space stands for a run of blanks.
    """
    most = 1
    for i in range(len(text)):
        most += text[i] == 10
    most, n_calls = min(most, len(text) // len(is_call) + 2), is_call.sum()
    others, calls = (
        np.empty((most, len(is_call) - n_calls, 2), np.int64),
        np.empty((most, n_calls), np.uint16),
    )
    hashes, numbers = np.zeros(_SLOTS, np.int64), np.full(_SLOTS, -1, np.int32)
    words, n_words, lines, following = np.empty((MOST_WORDS, 2), np.int64), 0, 0, 0
    while following < len(text):
        first = at = following
        end = line_end(text, at)
        following = end + 1
        while (
            end > first
            and text[end - 1] <= _SPACE
            and (text[end - 1] != separator or separator == _SPACE)
        ):
            end -= 1
        filled, column, call, whole = False, 0, 0, True
        while at <= end:
            start, stop, at = _cell(text, at, end, separator)
            filled |= stop > start
            if column >= len(is_call):
                whole &= stop == start
            elif is_call[column]:
                key = name_hash(text, start, stop)
                slot = (key ^ key >> 32) & (_SLOTS - 1)
                while numbers[slot] >= 0 and hashes[slot] != key:
                    slot = (slot + 1) & (_SLOTS - 1)
                if numbers[slot] < 0:
                    if n_words == MOST_WORDS:
                        return others[:lines], calls[:lines], words, first
                    hashes[slot], numbers[slot] = key, n_words
                    words[n_words, 0], words[n_words, 1], n_words = start, stop, n_words + 1
                calls[lines, call], call = numbers[slot], call + 1
            else:
                others[lines, column - call, 0], others[lines, column - call, 1] = start, stop
            column += 1
        if filled and whole and column >= len(is_call):
            lines += 1
        elif filled and text[first] != _HASH:
            return others[:lines], calls[:lines], words[:n_words], first
    return others[:lines], calls[:lines], words[:n_words], -1


@kernel
def allele_dosages(first: Codes, second: Codes, known: Codes, by_row: bool) -> NDArray[np.int8]:
    """Copies of each variant's second allele, or -1, from the two alleles of each call.

    `known` has a row per variant, which is a row of the calls if `by_row` and else a column. Its
    three places fill with the alleles as they are met, so that a third marks it as multiallelic.
    """
    out = np.empty(first.shape, np.int8)
    for i in range(first.shape[0]):
        for j in range(first.shape[1]):
            v, a, b = i if by_row else j, first[i, j], second[i, j]
            for allele in (a, b):
                if (allele != known[v, 0]) & (allele != known[v, 1]) & (allele != NO_ALLELE):
                    known[v, 0 if not known[v, 0] else 1 if not known[v, 1] else 2] = allele
            count = np.int8(a != known[v, 0]) + np.int8(b != known[v, 0])
            out[i, j] = -1 if (a == NO_ALLELE) | (b == NO_ALLELE) else count
    return out
