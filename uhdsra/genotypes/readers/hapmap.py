"""HapMap's calls: two letters, or one of IUPAC's. REF is the first allele that a row lists."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.errors import InputError
from uhdsra.genotypes.readers.grid import Alleles, Cells
from uhdsra.kernels.cells import allele_dosages
from uhdsra.tables.reader import MISSING

_HETEROZYGOTES = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "0": "+-"}
"""TASSEL writes an insertion as + and a deletion as -."""


def _pair(path: Path, word: str) -> str:
    if word.lower() in MISSING | {"--", "00", "-"}:
        return "NN"
    letters = word.upper().replace("/", "").replace("|", "")
    letters = _HETEROZYGOTES.get(letters, letters * 2) if len(letters) == 1 else letters
    if len(letters) != 2 or set(letters) - set("ACGTBDIN+-"):
        raise InputError(f"{path} has the call {word!r}; write it as two bases, or NN if missing.")
    return letters


def hapmap_calls(path: Path, cells: Cells, listed: list[str]) -> tuple[NDArray[np.int8], Any, Any]:
    """Variants x samples of dosages, REF and ALT. `listed` is the column of alleles, as A/G."""
    alleles, known = Alleles(("N", "NA", "")), np.zeros((len(listed), 3), np.uint16)
    numbered = {
        text: [*dict.fromkeys(filter(None, map(alleles.number, text.split("/")))), 0, 0, 0][:3]
        for text in set(listed)
    }
    known[:] = np.reshape([numbered[text] for text in listed], (-1, 3))
    pairs = [list(map(alleles.number, _pair(path, word))) for word in cells.words]
    first, second = np.array(pairs, np.uint16).reshape(-1, 2).T
    dosages = allele_dosages(first[cells.calls], second[cells.calls], known, True)
    return dosages, *alleles.ref_and_alt(known)
