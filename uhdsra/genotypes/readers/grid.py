"""What ped, HapMap and 0/1/2 tables share: text with a genotype in each cell."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from uhdsra.errors import InputError
from uhdsra.genotypes.readers.base import Batch, diploid
from uhdsra.genotypes.readers.lines import Span, decoded
from uhdsra.genotypes.variants import UNKNOWN
from uhdsra.kernels.cells import MOST_WORDS, NO_ALLELE, Codes, split_cells
from uhdsra.kernels.packing import Packed, pack, swap_alleles, unpack
from uhdsra.tables.reader import split_row

_BATCH_CALLS = 1 << 24


@dataclass(frozen=True)
class Cells:
    """Some rows. Each of `calls` is a place in `words`."""

    others: list[list[str]]
    """The columns that hold no calls."""
    calls: Codes
    words: list[str]


@dataclass(frozen=True)
class Grid:
    """The layout of a file, whose rows start after `above` lines."""

    path: Path
    separator: str
    is_call: NDArray[np.bool_]
    above: int = 0

    def cells(self, text: bytearray) -> Cells:
        """Of whole lines."""
        spans, calls, words, bad = split_cells(
            np.frombuffer(text, np.uint8), ord(self.separator), self.is_call
        )
        if bad >= 0:
            start = text[bad : bad + 40].decode(errors="replace").splitlines()[0]
            what = f"does not have {len(self.is_call):,} cells: the file is cut or damaged"
            what = "holds values that are no genotypes" if len(words) == MOST_WORDS else what
            raise InputError(f"{self.path}: the line that starts {start!r} {what}.")

        def strings(pairs: Any) -> list[str]:
            return [decoded(self.path, text[start:end]) for start, end in pairs.tolist()]

        return Cells(list(map(strings, spans.transpose(1, 0, 2))), calls, strings(words))

    def read(self, span: Span) -> Iterator[Cells]:
        """The rows of a span."""
        return map(self.cells, span.texts(skip=self.above))

    def leading_cells(self, span: Span, count: int) -> Iterator[list[str]]:
        """The first cells of each row, quickly."""
        blank = re.compile(rb"[\s,;\"]*\Z")
        for text in span.texts(skip=self.above):
            at = 0
            while at < len(text):
                end = text.find(b"\n", at) % (len(text) + 1)
                if not blank.match(text, at, end) and text[at] != ord("#"):
                    start = text[at : min(end, at + 1000)].decode(errors="replace")
                    yield [*split_row(start, self.separator), *[""] * count][:count]
                at = end + 1


class Alleles:
    """Numbers for alleles, from 1."""

    def __init__(self, missing: Iterable[str]) -> None:
        self.missing, self.numbers = frozenset(missing), {UNKNOWN: NO_ALLELE}

    def number(self, allele: str) -> int:
        """Any beyond `MOST_WORDS` are long, and share the last number: none is of a SNP."""
        if (allele := allele.upper()) in self.missing:
            return NO_ALLELE
        if len(allele) > 1 and len(self.numbers) > MOST_WORDS:
            allele = "<other>"
        return self.numbers.setdefault(allele, len(self.numbers))

    def ref_and_alt(self, known: Codes) -> tuple[Any, Any]:
        """From the three places of `allele_dosages`."""
        ref, alt, third = np.array(list(self.numbers), object)[known].T
        return ref, np.where(known[:, 2] == NO_ALLELE, alt, alt + "," + third)


def whole_batch(variants: pa.Table, packed: Packed) -> Batch:
    """Records whose calls are already read."""
    return Batch(variants, lambda rows: diploid(packed[rows]))


def turned(
    by_sample: Sequence[Packed], n_samples: int, variants: pa.Table, swapped: Any = None
) -> Iterator[Batch]:
    """Batches from packed rows of samples. Those `swapped` count the other allele."""
    if sum(map(len, by_sample)) != n_samples:
        raise InputError("A row of genotypes starts with #, as a comment does; rename that sample.")
    step = max(32, _BATCH_CALLS // n_samples // 32 * 32)
    for start in range(0, len(variants), step):
        these = variants.slice(start, step)
        words = np.concatenate([rows[:, start // 32 : (start + step) // 32] for rows in by_sample])
        packed = pack(unpack(words, len(these)).T)
        if swapped is not None:
            swap_alleles(packed, swapped[start : start + step], n_samples)
        yield whole_batch(these, packed)
