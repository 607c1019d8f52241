"""From the paths that a user names to one source of genotypes."""

import dataclasses
import importlib
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from uhdsra.errors import InputError, some
from uhdsra.files import PathLike, absolute
from uhdsra.genotypes.readers.base import Source
from uhdsra.genotypes.store import is_store

Inputs = PathLike | Sequence[PathLike]

VCF_ENDINGS = (".vcf", ".vcf.gz", ".vcf.bgz")
_READERS = {
    VCF_ENDINGS: "vcf.open_vcf",
    (".bcf",): "bcf.open_bcf",
    (".bed",): "plink.open_bed",
    (".pgen",): "plink.open_pgen",
    (".ped",): "ped.open_ped",
    (".hmp", ".txt", ".tsv", ".csv", ".raw", ".traw", ".gz", ".xlsx"): "matrix.open_matrix",
}
_MAIN_FILE = {".bim": ".bed", ".fam": ".bed", ".pvar": ".pgen", ".psam": ".pgen", ".map": ".ped"}
_INDEXES = (".tbi", ".csi")


def input_paths(inputs: Inputs, find: Callable[[PathLike], Path] | None = None) -> list[Path]:
    """The main file of each input, in natural order, so that chr2 comes before chr10."""
    named = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = {(find or _main_file)(name) for name in named if not str(name).endswith(_INDEXES)}
    if not paths:
        raise InputError("No input was given; name a file, not only its index.")

    def natural(path: Path) -> list[str]:
        return [
            part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))
        ]

    return sorted(paths, key=natural)


def _main_file(name: PathLike) -> Path:
    path = absolute(name)
    if path.suffix in _MAIN_FILE:
        path = path.with_suffix(_MAIN_FILE[path.suffix])
    sets = [Path(f"{path}{suffix}") for suffix in (".bed", ".pgen", ".ped")]
    for found in [path, *sets] if not path.is_dir() else [*sets, path]:
        if found.exists() and (found == path or not is_store(path)):
            return found
    raise InputError(f"{name}: there is no such file, PLINK set or store; check the path.")


def _open_one(path: Path) -> Source:
    if is_store(path):
        reader = "own.open_store"
    elif (path / ".zgroup").exists() or (path / "zarr.json").exists():
        reader = "vcz.open_vcz"
    elif path.is_dir():
        raise InputError(
            f"{path} is a folder but no finished store; name the files, or convert again."
        )
    else:
        known = [how for endings, how in _READERS.items() if path.name.lower().endswith(endings)]
        if not known:
            endings = ", ".join(ending for group in _READERS for ending in group)
            raise InputError(f"{path} is of no known kind; its name must end in {endings}.")
        reader = known[0]
    # Imported on demand: each format brings a library of its own.
    module, function = reader.split(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), function)(path)


def open_inputs(inputs: Inputs) -> Source:
    """Files with the same samples, in any order, as one source."""
    first, *others = map(_open_one, input_paths(inputs))
    files, parts = list(first.files), list(first.parts)
    for other in others:
        if odd := set(first.samples) ^ set(other.samples):
            raise InputError(
                f"{first.files[0]} and {other.files[0]} have different samples ({some(sorted(odd))}"
                " in only one); several inputs must be parts of one genome. Merge samples with "
                "bcftools or PLINK."
            )
        place = {name: i for i, name in enumerate(other.samples)}
        order = (
            None if other.samples == first.samples else np.array([place[s] for s in first.samples])
        )
        parts += [dataclasses.replace(part, sample_order=order) for part in other.parts]
        files += other.files
    return Source(files, first.samples, parts, first.families)
