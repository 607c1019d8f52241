"""Candidate SNP calls, from a sketch of a pileup. Chunks are tasks, so any size streams to disk.

A false call is a few reads with sequencing errors or, less often, a mismapped paralogue that looks
much like a true heterozygote.
"""

import itertools
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from uhdsra.compute.dispatch import run_tasks
from uhdsra.options import CandidatesOptions
from uhdsra.tables.writer import tsv, tsv_header, tsv_rows

PLANTED = (
    "max_minor_quality",
    "mean_minor_quality",
    "minor_allele_frequency",
    "allele_balance",
    "error_probability",
)
"""The study's five, which carry most of the signal here too."""
_CHUNK, _SPACING, _PARALOGUES, _FAINT = 1 << 17, 25, 0.1, 0.15


def _features(true: Any, rng: np.random.Generator) -> dict[str, Any]:
    def normal(mean: Any, sd: float, low: float = 0, high: float = np.inf) -> Any:
        return np.clip(mean + sd * rng.standard_normal(len(true), np.float32), low, high)

    luck = rng.random(len(true), np.float32)
    paralogue, faint = ~true & (luck < _PARALOGUES), true & (luck < _FAINT)
    strength = normal(np.where(faint, 0.55, true + 0.75 * paralogue), 0.22, -0.3, 1.3)
    depth = np.rint(np.exp(normal(3.3 + 0.25 * paralogue, 0.45, 1.8)))
    minor = np.clip(np.rint(depth * normal(0.1 + 0.27 * strength, 0.07)), 1, depth // 2)
    mean_minor, mean_major = (
        normal(19 + 13 * strength, 3.5, 2, 41),
        normal(34 + 0.4 * strength, 2.5, 2, 41),
    )
    return {
        "max_minor_quality": np.rint(normal(mean_minor + 2 + 3 * strength, 2, mean_minor, 41)),
        "mean_minor_quality": mean_minor,
        "minor_allele_frequency": minor / depth,
        "allele_balance": normal(minor / (depth - minor), 0.06, 0, 1),
        "error_probability": 1 / (1 + np.exp(normal(4 * strength - 1.2, 1, -np.inf))),
        "max_major_quality": np.rint(normal(mean_major + 4, 1.5, mean_major, 41)),
        "mean_major_quality": mean_major,
        "depth": depth,
        "mapping_quality": normal(55 - 7 * paralogue, 5, 0, 60),
        "alignment_score": normal(92 - 3 * paralogue + true, 6),
        "mismatches": np.rint(normal(2 + 1.5 * paralogue, 1.5)),
        "strand_bias": np.abs(normal(0, 1, -np.inf)) * (1.3 - 0.3 * true),
        "read_position": normal(0.45 + 0.05 * true, 0.2, 0, 1),
        "nearby_quality": normal(33 + true, 3.5, 2, 41),
        "nearest_candidate": np.rint(np.exp(normal(3 - 0.6 * paralogue, 1.1))),
        "homopolymer_left": np.rint(np.exp(normal(0.4 - 0.1 * true, 0.6))),
        "homopolymer_right": np.rint(np.exp(normal(0.4 - 0.1 * true, 0.6))),
        "dinucleotide_repeats": np.rint(normal(0.5, 1)),
        "nearby_transitions": normal(0.5 + 0.04 * true, 0.15, 0, 1),
        "gc_content": normal(0.36, 0.08, 0, 1),
        "nucleotide_diversity": normal(0.7, 0.1, 0, 1),
        "soft_clipped": normal(0.03, 0.04, 0, 1),
        "insert_size": np.rint(normal(350, 40)),
        "read_length": np.rint(normal(98, 4, 30, 101)),
    }


def _chunk(options: CandidatesOptions, start: int) -> pa.Table:
    rng, rows = (
        np.random.default_rng([options.seed, start]),
        np.arange(start, min(start + _CHUNK, options.rows)),
    )
    true = rng.random(len(rows)) < 1 / (1 + options.false_per_true)
    contigs, places = np.divmod(rows, -(-options.rows // options.contigs))
    columns = {
        "chrom": pa.array([f"chr{i + 1}" for i in range(options.contigs)]).take(contigs),
        "pos": places * _SPACING + 1 + rng.integers(_SPACING, size=len(rows)),
        "class": pa.array(["false", "true"]).take(true.astype(int)),
    }
    features = _features(true, rng).items()
    return pa.table(columns | {name: v.round(3).astype(np.float32) for name, v in features})


def _text(options: CandidatesOptions, start: int) -> bytes:
    table = _chunk(options, start)
    return tsv_header(table.column_names) * (start == 0) + tsv_rows(table)


def simulate_calls(options: CandidatesOptions, folder: Path) -> None:
    """Write calls.tsv or calls.parquet, labelled in `class`, and truth.tsv with `PLANTED`."""
    starts = range(0, options.rows, _CHUNK)
    (folder / "truth.tsv").write_bytes(tsv(pa.table({"feature": PLANTED})))
    if not options.parquet:
        with (folder / "calls.tsv").open("wb") as file:
            file.writelines(run_tasks(partial(_text, options), starts, "simulate"))
        return
    from pyarrow.parquet import ParquetWriter

    tables = run_tasks(partial(_chunk, options), starts, "simulate")
    first = next(tables)
    with ParquetWriter(folder / "calls.parquet", first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)
