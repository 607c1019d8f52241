"""`convert`, and opening what it wrote."""

from typing import Any

from uhdsra.compute.session import session
from uhdsra.compute.workspace import check_usable
from uhdsra.files import PathLike, absolute
from uhdsra.genotypes import qc
from uhdsra.genotypes.conversion import convert_source
from uhdsra.genotypes.readers.inputs import Inputs, open_inputs
from uhdsra.genotypes.store import HEADER, Store
from uhdsra.genotypes.view import Genotypes
from uhdsra.options import ConvertOptions


def convert(inputs: Inputs, output: PathLike, **options: Any) -> Store:
    """Convert VCF, BCF, PLINK, HapMap, a 0/1/2 table or VCF Zarr to a store.

    Several inputs are parts of one genome, with the same samples. For `options`, see
    `uhdsra convert --help`.
    """
    settings = ConvertOptions.of(output=output, **options)
    source, path = open_inputs(inputs), absolute(output)
    check_usable(path, "store", HEADER, overwrite=settings.overwrite)
    with session(settings, source.files[:1], quick=source.is_small):
        return convert_source(
            source, path, keep_filtered=settings.keep_filtered, overwrite=settings.overwrite
        )


def open_genotypes(store: PathLike) -> Genotypes:
    """A store's samples x SNPs as a lazy matrix, for the selectors and models."""
    return Genotypes.of_store(Store(store))


def variant_stats(store: PathLike) -> Any:
    """A DataFrame of a store's SNPs, with their calls, heterozygotes and ALT frequency."""
    return qc.variant_stats(open_genotypes(store))
