"""Opening a file of calls by its name."""

from collections.abc import Sequence
from pathlib import Path

from uhdsra.callsets.table import FeatureTable
from uhdsra.callsets.vcf import CallVcf
from uhdsra.errors import InputError, some
from uhdsra.files import existing_file
from uhdsra.genotypes.readers.inputs import VCF_ENDINGS, Inputs, input_paths


def _open(path: Path, headings: Sequence[str]) -> CallVcf | FeatureTable:
    if path.suffix.lower() in (".bcf", ".bed", ".pgen"):
        raise InputError(f"{path} is no VCF or feature table; bcftools view turns BCF into VCF.")
    is_vcf = path.name.lower().endswith(VCF_ENDINGS)
    return CallVcf(path) if is_vcf else FeatureTable(path, headings)


def open_calls(inputs: Inputs, headings: Sequence[str]) -> list[CallVcf | FeatureTable]:
    """VCFs, or tables whose header may have `headings`."""
    files = [_open(path, headings) for path in input_paths(inputs, existing_file)]
    if len({type(file) for file in files}) > 1:
        raise InputError(f"{some(file.path for file in files)} mix VCFs and tables; give one kind.")
    return files
