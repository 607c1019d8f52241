"""`model/`: one JSON file and a few .npz files of plain arrays. Loading it runs no code."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from uhdsra.compute.checkpoint import Record, read_record, write_record
from uhdsra.errors import InputError
from uhdsra.files import PathLike, absolute, check_version, read_json, reading_own, write_json
from uhdsra.genotypes.variants import SCHEMA, allele_bytes, allele_text
from uhdsra.runs.run import MODEL, Run

FORMAT_VERSION = 1
HEADER = "model.json"


def variants_record(variants: pa.Table) -> Record:
    """A table of SNPs as arrays."""
    chrom = variants["chrom"].combine_chunks().dictionary_encode()
    ids = variants["id"].cast(pa.large_string()).combine_chunks()
    _, offsets, text = ids.buffers()
    return {
        "contigs": chrom.dictionary.to_pylist(),
        "contig": chrom.indices.to_numpy(),
        "pos": variants["pos"].to_numpy(),
        "id_offsets": np.frombuffer(offsets, np.int64, len(ids) + 1, 8 * ids.offset),
        "id_text": np.frombuffer(text, np.uint8),
        "alleles": allele_bytes(variants),
    }


def write_model(folder: Path, header: Record, parts: dict[str, Record]) -> None:
    """`header` must name the model's `kind` and the `fingerprint` of its inputs."""
    folder.mkdir()
    for name, record in parts.items():
        write_record(folder / f"{name}.npz", record | {"fingerprint": header["fingerprint"]})
    write_json(folder / HEADER, {"format_version": FORMAT_VERSION, **header})


@dataclass(frozen=True)
class SavedModel:
    """A model's header; its parts are read on request."""

    folder: Path
    header: dict[str, Any]

    @classmethod
    def open(cls, path: PathLike) -> "SavedModel":
        """From a run, or from a copy of its `model/`."""
        folder = absolute(path)
        if not (folder / HEADER).exists() and not (folder / MODEL).exists():
            command = Run(path).summary["command"]
            raise InputError(
                f"{path}, a run of {command}, has no model; make one with classify, panel or trait."
            )
        folder = folder if (folder / HEADER).exists() else folder / MODEL
        header = read_json(folder / HEADER)
        check_version(folder, header, FORMAT_VERSION)
        return cls(folder, header)

    def part(self, name: str) -> Record:
        """One of the .npz files."""
        with reading_own(path := self.folder / f"{name}.npz"):
            record = read_record(path)
            if record.pop("fingerprint") != self.header["fingerprint"]:
                raise ValueError("it belongs to another model")
        return record

    def variants(self) -> pa.Table:
        """The SNPs that the model reads."""
        record = self.part("variants")
        with reading_own(self.folder / "variants.npz"):
            buffers = map(pa.py_buffer, (record["id_offsets"], record["id_text"]))
            ids = pa.LargeStringArray.from_buffers(len(record["pos"]), *buffers)
            ids.validate(full=True)
            chrom = pa.array(record["contigs"], pa.string()).take(record["contig"])
            columns = [chrom, record["pos"], ids, *map(allele_text, record["alleles"].T)]
            return pa.table(columns, names=SCHEMA.names).cast(SCHEMA)
