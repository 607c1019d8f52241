"""Labelling the calls of a VCF by a truth set and its confident regions."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from uhdsra.callsets.batch import CONTIG, LABEL, POSITION, Batch, Part
from uhdsra.callsets.vcf import SPAN_BYTES, snp_records
from uhdsra.compute.checkpoint import Record
from uhdsra.compute.dispatch import run_tasks
from uhdsra.errors import InputError, some
from uhdsra.genotypes.readers.lines import Span, spans
from uhdsra.genotypes.readers.vcf import read_header, sample_names
from uhdsra.genotypes.variants import contig_codes, contig_key, site_keys
from uhdsra.kernels.annotations import ALT, CASE, IGNORED, REF, carried
from uhdsra.tables.numbers import is_number
from uhdsra.tables.reader import read_rows

log = logging.getLogger(__name__)

Keys = NDArray[np.int64]
OUTSIDE, OTHER_REF = "outside the regions", "with another REF than the truth's"
_POSITION = re.compile(r"\d+(\.0|(\.\d+)?[eE]\+?\d+)?", re.ASCII)
_LABELS = pa.array(["false", "true"])


def read_regions(path: Path) -> dict[str, Keys]:
    """By `contig_key`, the (start, end) of a BED file's regions."""
    regions = defaultdict(list)
    for number, row in enumerate(read_rows(path), 1):
        if not any(map(is_number, row[1:3])) or row[0].startswith("#"):
            continue  # a title, a header, or a browser's settings
        ends = [float(cell) for cell in row[1:3] if _POSITION.fullmatch(cell)]
        if len(ends) < 2 or not ends[0] <= ends[1] < 2**40:
            raise InputError(
                f"{path}, row {number}: {' '.join(row)[:40]!r} is not a contig, a start and an "
                "end in plain digits; mend it."
            )
        regions[contig_key(row[0])].append(ends)
    if not regions:
        raise InputError(f"{path} has no regions; give a BED file of contig, start and end.")
    return {contig: np.array(pairs, np.int64) for contig, pairs in regions.items()}


def truth_roles(path: Path, sample: str | None, called: list[str]) -> Keys:
    """The samples whose genotypes count: `sample`, else those that were called, else all."""
    samples = sample_names(read_header(path))
    if sample is not None and sample not in samples:
        raise InputError(f"--truth-sample is {sample!r}, but {path} has {some(samples) or 'none'}.")
    wanted = {sample} if sample else set(samples) & set(called) or set(samples)
    if len(wanted) > 1:
        log.info(
            "An allele is true if any of %s has it; --truth-sample names one.", some(sorted(wanted))
        )
    return np.array([CASE if name in wanted else IGNORED for name in samples], np.int64)


def _allele_keys(contigs: Keys, positions: Keys, snps: Keys) -> Keys:
    return site_keys(contigs, positions) << 4 | snps[:, REF] << 2 | snps[:, ALT]


def _true_alleles(roles: Keys, span: Span) -> list[tuple[list[str], Keys]]:
    """For each batch, its contigs, and keys that number them."""
    batches = []
    for found in snp_records(span, len(roles), split_runs=True):
        sites, fields = found.sites(), found.fields
        real = found.passed() & carried(fields.text, fields.spans, found.snps, roles)
        contigs = sites[CONTIG].dictionary_encode()
        keys = _allele_keys(contigs.indices.to_numpy(), sites[POSITION], found.snps)
        batches.append((contigs.dictionary.to_pylist(), keys[real]))
    return batches


def read_truth(path: Path, roles: Keys, regions: dict[str, Keys] | None) -> Record:
    """Sorted keys of the true `alleles`, and of the regions' `starts` and furthest `ends`."""
    contigs, alleles = {name: i for i, name in enumerate(regions or ())}, [np.empty(0, np.int64)]
    for batches in run_tasks(partial(_true_alleles, roles), spans(path, SPAN_BYTES), "truth"):
        for names, keys in batches:
            codes = [contigs.setdefault(contig_key(name), len(contigs)) for name in names]
            alleles.append(np.array(codes, np.int64)[keys >> 44] << 44 | keys & (1 << 44) - 1)
    record: Record = {"contigs": contigs, "alleles": np.sort(np.concatenate(alleles))}
    if not len(record["alleles"]):
        raise InputError(f"{path} has no SNP that passes FILTER and that a sample carries.")
    if regions is not None:
        pairs = np.concatenate([each + (contigs[name] << 40) for name, each in regions.items()])
        starts, ends = pairs[np.argsort(pairs[:, 0])].T
        record |= {"starts": starts.copy(), "ends": np.maximum.accumulate(ends)}
    return record


def _mapped(contigs: dict[str, int], files: dict[str, Path]) -> Record:
    return {"contigs": contigs} | {name: np.load(path, "r") for name, path in files.items()}


def shared_truth(truth: Record, folder: Path) -> Callable[[], Record]:
    """A call that gives `truth` to a task, which then reads only the pages that it needs."""
    files = {name: folder / f"truth-{name}.npy" for name in truth.keys() - {"contigs"}}
    for name, path in files.items():
        np.save(path, truth[name])
    return partial(_mapped, truth["contigs"], files)


@dataclass(frozen=True)
class Labelled:
    """A `Part` with labels. A call that the truth lacks is false only within the regions."""

    part: Part
    truth: Callable[[], Record]

    def __call__(self) -> Iterator[Batch]:
        truth = self.truth()
        for batch in self.part():
            contigs = contig_codes(pa.chunked_array([batch.about[CONTIG]]), truth["contigs"])
            keys = _allele_keys(contigs, batch.about[POSITION], batch.records.snps)
            true = _nearest(truth["alleles"], keys) == keys
            same_site = _nearest(truth["alleles"], keys | 15) ^ keys
            other_ref = ~true & (same_site >> 2 > 0) & (same_site >> 4 == 0)
            outside = np.zeros(len(keys), bool)
            if "starts" in truth:  # BED counts from 0 and leaves out the end
                before = np.searchsorted(truth["starts"], keys >> 4) - 1
                outside = ~true & ((before < 0) | (truth["ends"][before] < keys >> 4))
            batch.skipped.update({OUTSIDE: int(outside.sum())})
            batch.skipped.update({OTHER_REF: int((other_ref & ~outside).sum())})
            batch.about[LABEL] = _LABELS.take(pa.array(true.astype(int), mask=outside | other_ref))
            yield batch


def _nearest(alleles: Keys, keys: Keys) -> Any:
    """For each key, the last allele that is not above it."""
    return alleles[np.searchsorted(alleles, keys, side="right") - 1]
