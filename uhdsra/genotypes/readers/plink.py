"""PLINK's binary sets: bed with bim and fam, and pgen with pvar and psam.

The dosage counts A1, the bim's fifth column, which PLINK 2 calls ALT.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from uhdsra.errors import InputError, truncated
from uhdsra.genotypes.readers.base import (
    FAILED_FILTER,
    Batch,
    Calls,
    Part,
    Rows,
    Source,
    diploid,
    failed_filter,
    unique_names,
)
from uhdsra.genotypes.readers.lines import Fields, Span, decoded, spans
from uhdsra.genotypes.variants import variant_table
from uhdsra.kernels.packing import from_bed, n_words, pack

_BIM = ("CHROM", "ID", "CM", "POS", "ALT", "REF")
_BATCH_CALLS = 64 << 20


def companion(path: Path, *suffixes: str) -> Path:
    """The file of a set that has one of `suffixes`."""
    for suffix in suffixes:
        if (
            found := path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)
        ).is_file():
            return found
    raise InputError(f"{path} needs {path.with_suffix(suffixes[0])} beside it, and there is none.")


def _words(path: Path) -> list[list[str]]:
    """The words of each line that has any."""
    return [line.split() for line in decoded(path, path.read_bytes()).splitlines() if line.strip()]


def _samples(path: Path) -> tuple[list[str], list[str]]:
    """Names and families from a fam or a psam."""
    rows = [row for row in _words(path) if not row[0].startswith("##")]
    if rows and rows[0][0] == "#IID":
        rows = [["0", *row] for row in rows[1:]]
    elif rows and rows[0][0] == "#FID":
        rows = rows[1:]
    for row in rows:
        if len(row) < 2 or len(row) != len(rows[0]):
            raise InputError(
                f"{path}: the line {' '.join(row)!r} has {len(row)} columns; every line needs "
                "the same number, and names cannot hold spaces."
            )
    families = [row[0] for row in rows]
    return unique_names(families, [row[1] for row in rows]), families


def _parts(path: Path, n_samples: int, read: Callable[[Rows], Calls]) -> tuple[list[Part], int]:
    """The parts of a bim or a pvar, and its number of variants."""
    with Span(path, compressed=False).open() as stream:
        first = next((line for line in stream if not line.startswith(b"##")), b"")
    names = first.decode(errors="replace")[1:].split() if first.startswith(b"#CHROM") else _BIM
    if not {"POS", "ID", "REF", "ALT"} <= set(names):
        raise InputError(f"{path} lacks one of the columns POS, ID, REF and ALT.")
    parts, total = [], 0
    for span in spans(path, min(2 << 20, 128 * _BATCH_CALLS // max(n_samples, 1))):
        parts.append(Part(partial(_batches, span, tuple(names), total, n_samples, read)))
        total += sum(len(Fields(path, text, 0, any_space=True)) for text in span.texts())
    return parts, total


def _batches(
    span: Span, names: tuple[str, ...], first: int, n_samples: int, read: Callable[[Rows], Calls]
) -> Iterator[Batch]:
    for text in span.texts():
        fields = Fields(span.path, text, len(names), any_space=True)
        uneven = (fields.widths(-2) == 0) | ((fields.widths(-1) > 0) & (names == _BIM))
        for line in np.flatnonzero(uneven)[:1]:
            raise fields.fault(line, f"does not have the {len(names)} columns {' '.join(names)}")
        chrom, ids, ref, alt = (
            fields.strings(names.index(n)) for n in ("CHROM", "ID", "REF", "ALT")
        )
        variants = variant_table(chrom, fields.positions(names.index("POS")), ids, ref, alt)
        failed = np.zeros(len(fields), bool)
        if "FILTER" in names:
            failed = failed_filter(fields.strings(names.index("FILTER")))
        step = _BATCH_CALLS // n_samples
        for at in range(0, len(fields), step):
            calls = partial(_offset, read, first + at)
            yield Batch(variants.slice(at, step), calls, {FAILED_FILTER: failed[at : at + step]})
        first += len(fields)


def _offset(read: Callable[[Rows], Calls], first: int, rows: Rows) -> Calls:
    return read(first + rows)


def open_bed(path: Path) -> Source:
    """Check the three files against each other."""
    bim, fam = companion(path, ".bim"), companion(path, ".fam")
    samples, families = _samples(fam)
    with path.open("rb") as file:
        magic = file.read(3)
    if magic not in (b"\x6c\x1b\x01", b"\x6c\x1b\x00"):
        raise InputError(
            f"{path} does not start as a PLINK bed file does; is it a list of regions?"
        )
    by_variant = bool(magic[2])
    read = partial(_read_bed if by_variant else _read_sample_major, path, len(samples))
    parts, n_variants = _parts(bim, len(samples), read)
    rows, width = (n_variants, len(samples)) if by_variant else (len(samples), n_variants)
    expected, found = 3 + rows * ((width + 3) // 4), path.stat().st_size
    if found != expected:
        raise InputError(
            f"{path} has {found:,} bytes, but the {n_variants:,} variants of {bim.name} and the "
            f"{len(samples):,} samples of {fam.name} need {expected:,}; it is truncated, or the "
            "three files do not belong together."
        )
    return Source([path, bim, fam], samples, parts, families)


def _bed_bytes(path: Path) -> Any:
    return np.memmap(path, np.uint8, "r", offset=3)


def _read_bed(path: Path, n_samples: int, rows: Rows) -> Calls:
    return diploid(from_bed(_bed_bytes(path).reshape(-1, (n_samples + 3) // 4)[rows], n_samples))


def _read_sample_major(path: Path, n_samples: int, rows: Rows) -> Calls:
    codes = _bed_bytes(path).reshape(n_samples, -1)[:, rows // 4] >> (rows % 4 * 2).astype(np.uint8)
    return diploid(pack(np.array([2, -1, 1, 0], np.int8)[codes.T & 3]))


def open_pgen(path: Path) -> Source:
    """Check the three files against each other."""
    pvar, psam = companion(path, ".pvar", ".bim"), companion(path, ".psam", ".fam")
    samples, families = _samples(psam)
    parts, n_variants = _parts(pvar, len(samples), partial(_read_pgen, path, pvar, len(samples)))
    found = _pgen_reader(path, pvar, len(samples)).get_variant_ct()
    if found != n_variants:
        raise InputError(f"{path} has {found:,} variants, but {pvar.name} lists {n_variants:,}.")
    return Source([path, pvar, psam], samples, parts, families)


def _pgen_reader(path: Path, pvar: Path, n_samples: int) -> Any:
    import pgenlib

    try:
        return pgenlib.PgenReader(bytes(path), raw_sample_ct=n_samples)
    except RuntimeError:
        try:  # a file with multiallelic variants opens only with its list of alleles
            alleles = pgenlib.PvarReader(bytes(pvar))
            return pgenlib.PgenReader(bytes(path), raw_sample_ct=n_samples, pvar=alleles)
        except RuntimeError as error:
            raise InputError(f"{path} cannot be read with its pvar and psam: {error}") from error


def _read_pgen(path: Path, pvar: Path, n_samples: int, rows: Rows) -> Calls:
    if not len(rows):
        return diploid(np.zeros((0, n_words(n_samples)), np.uint64))
    dosages = np.empty((len(rows), n_samples), np.int8)
    try:
        _pgen_reader(path, pvar, n_samples).read_list(rows.astype(np.uint32), dosages)
    except RuntimeError as error:
        raise truncated(path, str(error)) from error
    return diploid(pack(np.maximum(dosages, -1)))
