"""VCF as text: plain, gzipped or bgzipped. No index is read, so none can be stale."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from uhdsra.errors import InputError, truncated
from uhdsra.genotypes.readers.base import (
    FAILED_FILTER,
    NO_GT,
    Batch,
    Calls,
    Part,
    Rows,
    Source,
    failed_filter,
)
from uhdsra.genotypes.readers.lines import Fields, Span, compression, spans
from uhdsra.genotypes.variants import variant_table
from uhdsra.kernels import text as parser
from uhdsra.kernels.packing import n_words

SPAN_BYTES = 64 << 20

_WHOLE_ENDING = re.compile(rb"([/|][0-9.]+|:[^\t]*|\s)\Z")


def read_header(path: Path) -> list[str]:
    """The lines above the records. The last is the #CHROM line."""
    header = []
    with Span(path, compression(path) is not None).open() as stream:
        for line in filter(None, (line.removeprefix(codecs.BOM_UTF8).strip() for line in stream)):
            header.append(line.decode(errors="surrogateescape"))
            if not line.startswith(b"##"):
                break
    if not (header and header[-1].upper().startswith("#CHROM\t")):
        raise InputError(
            f"{path} has no tab-separated #CHROM line before its records; is it a VCF?"
        )
    return header


def sample_names(header: list[str]) -> list[str]:
    """From `read_header`."""
    return header[-1].encode(errors="surrogateescape").decode(errors="replace").split("\t")[9:]


def records(span: Span) -> Iterator[Fields]:
    """The nine fixed columns of a span's records, and the samples as the rest of each line."""
    for text in span.texts():
        if text and not _WHOLE_ENDING.search(text[-200:]):
            raise truncated(span.path, "its last line stops short")
        fields = Fields(span.path, text, 9, any_space=False)
        for line in np.flatnonzero(fields.widths(7) == 0)[:1]:
            raise fields.fault(
                line, "has too few tab-separated columns: the file is cut or damaged"
            )
        yield fields


def wrong_samples(fields: Fields, line: int, n_samples: int) -> InputError:
    """The error for a record with too few or too many samples."""
    return fields.fault(
        line, f"does not have the header's {n_samples:,} samples: the file is cut or damaged"
    )


def open_vcf(path: Path) -> Source:
    """Read the header, and cut the records into parts."""
    samples = sample_names(read_header(path))
    parts = [Part(partial(_batches, span, len(samples))) for span in spans(path, SPAN_BYTES)]
    return Source([path], samples, parts)


def _batches(span: Span, n_samples: int) -> Iterator[Batch]:
    for fields in records(span):
        chrom, ids, ref, alt, filters, formats = map(fields.strings, (0, 2, 3, 4, 6, 8))
        has_gt = pc.or_(pc.equal(formats, "GT"), pc.starts_with(formats, "GT:"))
        unusable = {
            NO_GT: ~np.array(has_gt) & (fields.widths(-1) > 0),
            FAILED_FILTER: failed_filter(filters),
        }
        variants = variant_table(chrom, fields.positions(1), ids, ref, alt)
        yield Batch(variants, partial(_calls, fields, n_samples), unusable)


def _calls(fields: Fields, n_samples: int, rows: Rows) -> Calls:
    packed = np.zeros((len(rows), n_words(n_samples)), np.uint64)
    verdicts = parser.parse_calls(fields.text, fields.spans[rows, -1], n_samples, packed)
    for line in rows[verdicts == parser.WRONG_COLUMNS][:1]:
        raise wrong_samples(fields, line, n_samples)
    for line in rows[verdicts == parser.BAD_CALL][:1]:
        raise fields.fault(line, "has a GT that is malformed or names an allele it lacks; mend it")
    return packed, verdicts == parser.POLYPLOID
