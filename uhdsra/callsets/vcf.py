"""The SNP calls of a VCF, with their annotations."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uhdsra.callsets.batch import CONTIG, PASSED, POSITION, Batch, Part
from uhdsra.callsets.derived import Recipe, recipes
from uhdsra.genotypes.readers.base import failed_filter
from uhdsra.genotypes.readers.lines import Fields, Span, spans
from uhdsra.genotypes.readers.vcf import read_header, records, sample_names, wrong_samples
from uhdsra.genotypes.variants import allele_text
from uhdsra.kernels import annotations as parser
from uhdsra.kernels.annotations import ALT, CASE, LINE, NORMAL, OFFSET, REF
from uhdsra.kernels.text import name_hash
from uhdsra.tables.reader import key

SPAN_BYTES = 32 << 20
_INFO, _MOST_VALUES = -1, 8
_PICKS = {
    "A": {"": parser.OF_ALT},
    "R": {"[ref]": 0, "[alt]": parser.OF_ALLELE},
    "G": {"[ref]": 0, "[het]": parser.OF_HET, "[hom]": parser.OF_HOM},
}
_LETTERS = np.frombuffer(parser.BASES.encode(), np.uint8)


class _Column(NamedTuple):
    place: int
    """`_INFO`, or the role of the samples."""
    field: str
    pick: int


@dataclass(frozen=True)
class Records:
    """Lines of a VCF, and their SNP alleles. See `snp_alleles`."""

    fields: Fields
    snps: NDArray[np.int64]
    listed: NDArray[np.int64]
    spelled: NDArray[np.int64]

    def sites(self) -> dict[str, Any]:
        """The contig, position and bases of each SNP."""
        lines, snps = self.snps[:, LINE], self.snps
        return {
            CONTIG: self.fields.strings(0).take(lines),
            POSITION: self.fields.positions(1).to_numpy()[lines] + snps[:, OFFSET],
            "ref": allele_text(_LETTERS[snps[:, REF]]),
            "alt": allele_text(_LETTERS[snps[:, ALT]]),
        }

    def passed(self) -> NDArray[np.bool_]:
        """Whether each SNP's record passed FILTER."""
        return ~failed_filter(self.fields.strings(6))[self.snps[:, LINE]]


def snp_records(span: Span, n_samples: int, split_runs: bool = False) -> Iterator[Records]:
    """The records of a span, checked for their samples."""
    for fields in records(span):
        counts = parser.sample_counts(fields.text, fields.spans)
        for line in np.flatnonzero(counts != n_samples)[:1]:
            raise wrong_samples(fields, line, n_samples)
        alleles = fields.spans[:, 3].copy(), fields.spans[:, 4].copy()
        yield Records(fields, *parser.snp_alleles(fields.text, *alleles, split_runs))


def _roles(header: list[str]) -> NDArray[np.int64]:
    """Strelka names the matched normal NORMAL, and Mutect2 names it in the header."""
    samples = sample_names(header)
    normals = {line.partition("=")[2] for line in header if line.startswith("##normal_sample=")}
    normal = [
        len(samples) > 1 and (name in normals or name.upper() == "NORMAL") for name in samples
    ]
    return np.where(normal, NORMAL, CASE).astype(np.int64)


def _declared(header: list[str], roles: NDArray[np.int64]) -> dict[str, _Column]:
    """The numbers that the header declares, by feature name."""
    columns: dict[str, _Column] = {}
    for line in header:
        kind = line[2:].partition("=")[0]
        said = dict(re.findall(r"[<,]\s*(ID|Number|Type)=([^,>]+)", re.sub(r'".*"', "", line)))
        if kind not in ("INFO", "FORMAT") or said.get("Type") not in ("Integer", "Float"):
            continue
        field, number = said.get("ID", ""), said.get("Number", ".")
        number = {"AD": "R", "PL": "G", "GL": "G"}.get(field, number) if number == "." else number
        count = min(int(number), _MOST_VALUES) if number.isdecimal() else 1
        picks = _PICKS.get(number) or {f"[{i + 1}]" * (count > 1): i for i in range(count)}
        prefixes = {CASE: "FORMAT/", NORMAL: "NORMAL/"}
        places = (
            {_INFO: ""} if kind == "INFO" else {r: prefixes[r] for r in sorted({*roles.tolist()})}
        )
        for place, prefix in places.items():
            columns |= {
                prefix + field + end: _Column(place, field, at) for end, at in picks.items()
            }
    return columns


def _read(found: Records, columns: dict[str, _Column], roles: NDArray[Any]) -> dict[str, Any]:
    """QUAL and `columns`, by name."""
    values = dict[str, Any]()
    for place in (_INFO, CASE, NORMAL):
        here = {name: column for name, column in columns.items() if column.place == place}
        fields = list(dict.fromkeys(column.field for column in here.values()))
        words = (
            np.frombuffer(bytearray(f, errors="surrogateescape", encoding="utf-8"), np.uint8)
            for f in fields
        )
        hashes = np.array([name_hash(word, 0, len(word)) for word in words], np.int64)
        plan = np.array([(fields.index(c.field), c.pick) for c in here.values()], np.int64)
        problem = found.fields.text, found.fields.spans, found.snps, hashes, plan.reshape(-1, 2)
        if place == _INFO:
            values |= zip([*here, "QUAL"], parser.info_values(*problem), strict=True)
        else:
            values |= zip(here, parser.format_values(*problem, roles, place), strict=True)
    for name, numbers in values.items():
        for row in np.flatnonzero(np.isinf(numbers))[:1]:
            raise found.fields.fault(found.snps[row, LINE], f"has a {name} that is not a number")
    return values


def _batches(
    span: Span,
    features: Sequence[str | None],
    columns: dict[str, _Column],
    derived: dict[str, Recipe],
    roles: NDArray[Any],
) -> Iterator[Batch]:
    for found in snp_records(span, len(roles)):
        known = _read(found, columns, roles)
        if PASSED in features:
            known[PASSED] = found.passed()
        known |= {name: recipe.make(known, found.snps) for name, recipe in derived.items()}
        values = np.empty((len(features), len(found.snps)), np.float32)
        for row, name in zip(values, features, strict=True):
            row[:] = np.nan if name is None else known[name]
        skipped = Counter({"not a SNP": int(found.spelled.sum()) - len(found.snps)})
        yield Batch(values, found.sites(), skipped, found)


class CallVcf:
    """A call for each ALT that changes one base. See `CallFile`."""

    def __init__(self, path: Path) -> None:
        self.path, self.header = path, read_header(path)
        self._roles = _roles(self.header)
        self._columns = _declared(self.header, self._roles)
        self._derived = recipes(["QUAL", *self._columns])

    @property
    def features(self) -> list[str]:
        """See `CallFile`."""
        return list(dict.fromkeys(["QUAL", *self._columns, *self._derived]))

    def find(self, name: str) -> str | None:
        """See `CallFile`. A bare name, as in a table, is of INFO or else of FORMAT."""
        if name in (names := self.features):
            return name
        known = {key(each): each for each in names}
        spellings = (name, name.removeprefix("INFO/"), f"FORMAT/{name}")
        return next((known[key(each)] for each in spellings if key(each) in known), None)

    def parts(self, features: Sequence[str | None]) -> list[Part]:
        """See `CallFile`."""
        derived = {name: recipe for name, recipe in self._derived.items() if name in features}
        needed = {*features, *(name for recipe in derived.values() for name in recipe.needs)}
        columns = {name: column for name, column in self._columns.items() if name in needed}
        return [
            partial(_batches, span, features, columns, derived, self._roles)
            for span in spans(self.path, SPAN_BYTES)
        ]
