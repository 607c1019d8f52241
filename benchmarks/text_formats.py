"""`convert` from ped, HapMap and 0/1/2 tables, beside PLINK and Arrow's reader of text."""

import sys
from pathlib import Path

import numpy as np
from harness import UHDSRA, breeds, command, show, stored, work_folder

import uhdsra

ARROW = """import sys, pyarrow.csv as csv
blocks, tabs = csv.ReadOptions(block_size=1 << 26), csv.ParseOptions(delimiter="\\t")
csv.read_csv(sys.argv[1], blocks, tabs)"""


def write_hapmap(store: Path, path: Path) -> None:
    X, cells = uhdsra.open_genotypes(store), np.array([b"\tAA", b"\tAG", b"\tGG", b"\tNN"])
    with path.open("wb") as file:
        file.write("\t".join(["rs#\talleles\tchrom\tpos", *uhdsra.Store(store).samples]).encode())
        for part in X.block_slices():
            sites = X[:, part].variant_table().to_pylist()
            for site, calls in zip(sites, cells[X[:, part].dosages().T], strict=True):
                file.write("\n{id}\tA/G\t{chrom}\t{pos}".format(**site).encode() + calls.tobytes())


def main(work: Path) -> None:
    rows, prefix = [], work / "text"
    for snps in (50_000, 500_000):
        folder = breeds(work, 1000, snps)
        write_hapmap(stored(folder), prefix.with_suffix(".hmp"))
        for form in ([], ["A-transpose"], ["A"]):
            command("plink1.9", "--bfile", folder / "breeds", "--recode", *form, "--out", prefix)
        for suffix in (".ped", ".hmp", ".traw", ".raw"):
            path = prefix.with_suffix(suffix)
            ours = command(*UHDSRA, "convert", path, "-o", work / "converted", "--overwrite")
            rows.append(
                [suffix, snps, path.stat().st_size // 10**6, ours.wall, ours.memory / 2**30]
            )
            if suffix == ".ped":
                theirs = command("plink1.9", "--file", prefix, "--make-bed", "--out", work / "p")
                rows[-1] += ["plink1.9, to bed", theirs.wall]
            elif suffix == ".raw":
                rows[-1] += ["", ""]
            else:
                rows[-1] += ["Arrow, into memory", command(sys.executable, "-c", ARROW, path).wall]
            path.unlink()
    show("1,000 samples", ["Format", "SNPs", "MB", "s", "GiB", "Peer", "Its s"], rows)


if __name__ == "__main__":
    main(work_folder(__doc__))
