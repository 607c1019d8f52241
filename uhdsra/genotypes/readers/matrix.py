"""Tables of genotypes with a header: HapMap, and counts of 0, 1 and 2 either way round."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from uhdsra.errors import InputError, some
from uhdsra.genotypes.readers.base import Batch, Part, Source, unique_names
from uhdsra.genotypes.readers.grid import Cells, Grid, turned, whole_batch
from uhdsra.genotypes.readers.hapmap import hapmap_calls
from uhdsra.genotypes.readers.lines import Span, decoded, spans, whole_positions
from uhdsra.genotypes.variants import COUNTED, OTHER, UNKNOWN, variant_table
from uhdsra.kernels.packing import pack
from uhdsra.tables.labels import LABEL_HEADINGS
from uhdsra.tables.numbers import is_number
from uhdsra.tables.reader import MISSING, Row, is_workbook, key, read_rows, split_row
from uhdsra.tables.samples import SAMPLE_HEADINGS
from uhdsra.tables.sites import ANY_SITE_HEADING, site_columns

SPAN_BYTES, _TITLE_LINES = 32 << 20, 50


_OF_SAMPLES = {*SAMPLE_HEADINGS, "fid", "<marker>", "genotype", "gid"}
_ABOUT_SAMPLES = {
    *_OF_SAMPLES,
    *LABEL_HEADINGS,
    "pat",
    "mat",
    "sex",
    "phenotype",
    "family",
    "group",
}
_ABOUT_SITES = ANY_SITE_HEADING | {
    "alleles",
    "strand",
    "center",
    "cm",
    "(c)m",
    "counted",
    "qccode",
    "qc code",
}
_ABOUT_SITES |= {f"assembly{end}" for end in ("", "#", ".")}
_ABOUT_SITES |= {part + end for part in ("prot", "assay", "panel") for end in ("", "lsid", " lsid")}
_NO_CALL = MISSING | {"n", "-", "--", "5", "9"}
_NO_COUNT = -2


def _header(path: Path, lines: list[str]) -> tuple[int, str, Row]:
    """The line, the separator and the cells of the first row that heads a table of genotypes."""
    for at, line in enumerate(lines):
        for separator in (each for each in "\t;, " if each in line[:200]):
            if key(split_row(line[:200], separator)[0]) not in _OF_SAMPLES | ANY_SITE_HEADING:
                continue
            names = split_row(line, separator)
            below = next((each for each in lines[at + 1 :] if each.strip("\r\n\t;, ")), "")
            width = len(split_row(below, separator)) if separator in below[:2000] else 0
            while not names[-1]:
                names.pop()
            if width >= len(names) > 1 and not any(split_row(below, separator)[len(names) :]):
                return at + 1, separator, names
    raise InputError(
        f"{path} has no header that is as wide as its rows and says what they are. Head its first "
        "column 'sample' if rows are samples, or 'snp' if they are SNPs."
    )


def _count(word: str) -> int:
    if word.lower() in _NO_CALL:
        return -1
    count = float(word.replace(",", ".")) if is_number(word) else _NO_COUNT
    return int(count) if count in (0, 1, 2) else _NO_COUNT


def _counts(path: Path, cells: Cells) -> Any:
    values = np.array(list(map(_count, cells.words)), np.int8)
    counts = values[cells.calls]
    if counts.min(initial=0) == _NO_COUNT:  # a word of a skipped row is in no call
        word = cells.words[cells.calls[counts == _NO_COUNT].min()]
        raise InputError(
            f"{path} has the genotype {word!r}; a table must hold counts of 0, 1 and 2, "
            "with NA for a missing call, or be HapMap with its alleles column."
        )
    return counts


def _by_site(path: Path, about: Row, read: Callable[[], Iterable[Cells]]) -> Iterator[Batch]:
    keys, places = [key(name) for name in about], site_columns(about)
    if "counted" in keys:  # PLINK's .traw calls the other allele ALT
        places |= {"ref": keys.index("alt")} if "alt" in keys else {}
        places["alt"] = keys.index("counted")
    for cells in read():
        blanks = {"chrom": "0", "pos": "0", "id": UNKNOWN, "ref": OTHER, "alt": COUNTED}
        columns: dict[str, Any] = {
            name: [
                blank if cell.lower() in MISSING else cell for cell in cells.others[places[name]]
            ]
            if name in places
            else [blank] * len(cells.calls)
            for name, blank in blanks.items()
        }
        columns["pos"] = whole_positions(path, pa.array(columns["pos"], pa.string()))
        if "alleles" in keys and not any(map(is_number, set(cells.words) - {"0", "00"})):
            dosages, *alleles = hapmap_calls(path, cells, cells.others[keys.index("alleles")])
            columns["ref"], columns["alt"] = alleles
        else:
            dosages = _counts(path, cells)
        if len(dosages):
            yield whole_batch(variant_table(*columns.values()), pack(dosages))


def _by_sample(
    path: Path, names: Row, raw: bool, n_samples: int, read: Callable[[], Iterable[Cells]]
) -> Iterator[Batch]:
    ids, ref, alt = names, [OTHER] * len(names), [COUNTED] * len(names)
    if raw:  # PLINK heads a column rs1_A, or rs1_A(/G), where it counts A
        ids, _, alleles = map(list, zip(*(name.rpartition("_") for name in names), strict=True))
        alt, _, ref = map(list, zip(*(each.partition("(/") for each in alleles), strict=True))
        ref = [each.rstrip(")") or UNKNOWN for each in ref]
    variants = variant_table(["0"] * len(ids), np.zeros(len(ids), int), ids, ref, alt)
    yield from turned([pack(_counts(path, cells)) for cells in read()], n_samples, variants)


def _first_lines(span: Span) -> list[str]:
    """Enough for titles, the header and a row."""
    lines: list[str] = []
    with span.open() as stream:
        for line in itertools.islice(stream, _TITLE_LINES):
            lines += re.split(r"\r(?!\n)", decoded(span.path, line), maxsplit=_TITLE_LINES)[
                :_TITLE_LINES
            ]
            if sum(len(each) > 10_000 and each[:999].strip("\t;, ") != "" for each in lines) == 3:
                break
    return lines


def open_matrix(path: Path) -> Source:
    """The first heading tells whether rows are samples or SNPs."""
    pieces, sheet = spans(path, SPAN_BYTES), is_workbook(path)
    whole = Span(path, pieces[0].compressed)
    lines = ["\t".join(row) + "\n" for row in read_rows(path)] if sheet else []
    above, separator, names = _header(path, lines[:_TITLE_LINES] or _first_lines(whole))
    keys = [key(name) for name in names]
    by_site = keys[0] not in _OF_SAMPLES or (
        keys[0] in ANY_SITE_HEADING and bool(_ABOUT_SITES & {*keys[1:]})
    )
    if not by_site and keys[0] in ANY_SITE_HEADING:
        raise InputError(
            f"{path} heads its first column {names[0]!r}, which could be samples or SNPs; head it "
            "'sample' or 'snp'."
        )
    is_call = np.array([each not in (_ABOUT_SITES if by_site else _ABOUT_SAMPLES) for each in keys])
    about, called = (list(itertools.compress(names, kind)) for kind in (~is_call, is_call))
    if not called or not all(called):
        raise InputError(
            f"{path} has the columns {some(names)}; it needs named columns of genotypes."
        )
    grid = Grid(path, separator, is_call, above)

    readers: list[Any] = [partial(grid.read, span) for span in (pieces if by_site else [whole])]
    if sheet:
        readers = [partial(iter, [grid.cells(bytearray("".join(lines[above:]), "utf-8"))])]
    if by_site:
        return Source(
            [path], called, [Part(partial(_by_site, path, about, read)) for read in readers]
        )
    rows = (
        (split_row(line, "\t") for line in lines[above:] if line.strip())
        if sheet
        else grid.leading_cells(whole, 2)
    )
    first, second = map(list, zip(*(row[:2] for row in rows), strict=True))
    families = first if keys[:2] == ["fid", "iid"] else None
    samples = unique_names(first, second) if families else first
    read = partial(
        _by_sample, path, called, "phenotype" in keys and "pat" in keys, len(samples), *readers
    )
    return Source([path], samples, [Part(read)], families)
