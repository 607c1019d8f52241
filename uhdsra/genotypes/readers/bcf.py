"""BCF, through htslib. A file is one part: decoding it is about as fast as reading it."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cyvcf2
import numpy as np

from uhdsra.errors import truncated
from uhdsra.genotypes.readers.alleles import ABSENT, calls_from_alleles
from uhdsra.genotypes.readers.base import FAILED_FILTER, NO_GT, Batch, Calls, Part, Rows, Source
from uhdsra.genotypes.readers.lines import compression
from uhdsra.genotypes.variants import UNKNOWN, variant_table


def _records(path: Path) -> Any:
    compression(path)
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        return cyvcf2.VCF(str(path))
    except Exception as error:  # cyvcf2 raises plain Exception
        raise truncated(path, str(error)) from error


def open_bcf(path: Path) -> Source:
    """Read the header."""
    return Source([path], _records(path).samples, [Part(partial(_batches, path))])


def _batches(path: Path) -> Iterator[Batch]:
    stream = _records(path)
    n_samples = len(stream.samples)
    while True:
        try:
            records = list(itertools.islice(stream, min(16384, (8 << 20) // n_samples)))
        except Exception as error:
            raise truncated(path, str(error)) from error
        if not records:
            return
        rows = [
            (r.CHROM, r.POS, r.ID or UNKNOWN, r.REF, ",".join(r.ALT) or UNKNOWN) for r in records
        ]
        unusable = {
            NO_GT: np.array(["GT" not in record.FORMAT for record in records]),
            FAILED_FILTER: np.array([record.FILTER is not None for record in records]),
        }
        variants = variant_table(*map(list, zip(*rows, strict=True)))
        yield Batch(variants, partial(_calls, records, n_samples), unusable)


def _calls(records: list[Any], n_samples: int, rows: Rows) -> Calls:
    calls = [records[row].genotype.array()[:, :-1] for row in rows]  # the last column is phase
    ploidy = max((call.shape[1] for call in calls), default=2)
    alleles = np.full((ploidy, len(rows), n_samples), ABSENT, np.int8)
    for j, call in enumerate(calls):
        alleles[: call.shape[1], j] = call.T
    return calls_from_alleles(alleles.transpose(1, 2, 0))
