"""Small files and matrices for the tests, written without the code under test."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed

import uhdsra
from uhdsra.genotypes.conversion import convert_source
from uhdsra.genotypes.readers.inputs import open_inputs

ROOT = Path(__file__).resolve().parents[1]
CHEAP = ["linear", "frequency", "centroid"]


def shared(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"needs ../shared/data/{name}")
    return path


def program(name, *words, **options):
    """Run a peer program, and return what it printed."""
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    return subprocess.run(
        [name, *map(str, words)], check=True, capture_output=True, text=True, **options
    ).stdout


def cli(*words, **options):
    return subprocess.run(
        [sys.executable, "-m", "uhdsra", *map(str, words)],
        capture_output=True,
        text=True,
        **options,
    )


def drifted(n_samples, n_snps, n_classes, fst=0.05, missing=0.0, seed=0):
    """Samples x SNPs as int8, with -1 for missing, and classes."""
    rng = np.random.default_rng(seed)
    y, p = np.arange(n_samples) % n_classes, rng.uniform(0.1, 0.9, n_snps)
    frequencies = rng.beta(p * (1 - fst) / fst, (1 - p) * (1 - fst) / fst, (n_classes, n_snps))
    X = rng.binomial(2, frequencies[y]).astype(np.int8)
    X[rng.random(X.shape) < missing] = -1
    return X, y


def centred(X):
    values = np.where(X < 0, np.nan, X)
    return np.nan_to_num(values - np.nanmean(values, axis=0))


def sites(count, chrom="1"):
    ids = [f"rs{chrom}_{j}" for j in range(count)]
    return pd.DataFrame(
        {"chrom": chrom, "pos": 1000 * np.arange(1, count + 1), "id": ids, "ref": "A", "alt": "G"}
    )


def names(count):
    return [f"s{i}" for i in range(count)]


def write_vcf(path, X, variants=None, samples=None):
    variants = sites(X.shape[1]) if variants is None else variants
    calls = np.array(["0/0", "0|1", "1/1", "./."])[X.T]
    lines = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={name}>" for name in variants.chrom.unique()),
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join(
            ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *(samples or names(len(X)))]
        ),
    ]
    for site, row in zip(variants.itertuples(), calls, strict=True):
        lines.append(
            "\t".join(
                [site.chrom, str(site.pos), site.id, site.ref, site.alt, ".", ".", ".", "GT", *row]
            )
        )
    path.write_text("\n".join(lines) + "\n")
    return path


def write_bed(path, X, variants=None, samples=None, families=None):
    variants, samples = (
        sites(X.shape[1]) if variants is None else variants,
        samples or names(len(X)),
    )
    columns = {
        "chromosome": "chrom",
        "bp_position": "pos",
        "sid": "id",
        "allele_1": "alt",
        "allele_2": "ref",
    }
    properties = {key: list(variants[name]) for key, name in columns.items()}
    to_bed(
        path, np.where(X < 0, np.nan, X), properties | {"iid": samples, "fid": families or samples}
    )
    return path


def write_labels(path, y, samples=None, **more):
    pd.DataFrame({"sample": samples or names(len(y)), "class": y, **more}).to_csv(
        path, sep="\t", index=False
    )
    return path


def convert(inputs, tmp_path, keep_filtered=False):
    """Without a cluster, for speed."""
    return convert_source(
        open_inputs(inputs), tmp_path / "store", keep_filtered=keep_filtered, overwrite=True
    )


def read_back(store):
    """Dosages and variants."""
    X = uhdsra.open_genotypes(store)
    return X.dosages(), X.variant_table().to_pandas()


def classes_of(folder, store):
    table = pd.read_csv(folder / "labels.tsv", sep="\t", dtype=str).set_index("sample")
    return table["class"][uhdsra.Store(store).samples].to_numpy(str)


def in_r(script, X, y, tmp_path):
    package = re.search(r"(\w+)::", script)[1]
    if program("Rscript", "-e", f"cat(requireNamespace('{package}', quietly = TRUE))") != "TRUE":
        pytest.skip(f"needs R's {package}")
    # Without byte code, a package that was built for another R runs too.
    np.savetxt(tmp_path / "data", np.c_[y, X])
    start = 'd <- as.matrix(read.table("data")); y <- d[, 1]; x <- d[, -1]; '
    return np.loadtxt(
        io.StringIO(
            program(
                "Rscript",
                "-e",
                start + script,
                cwd=tmp_path,
                env=os.environ | {"R_DISABLE_BYTECODE": "1"},
            )
        )
    )
