"""Every command and its function: on real data, at a usual size, and at ten times that each way.

Each job runs with its defaults. Where a peer does less, it also runs with options that match.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import SHARED, UHDSRA, breeds, candidates, command, show, timed, work_folder

import uhdsra

SIZES = ((1000, 50_000), (1000, 500_000), (10_000, 50_000))
PEERS = (sys.executable, Path(__file__).with_name("peers.py"))
HEADER = ["Job", "Data", "Command, s", "GiB", "Function, s", "Peer", "Its s", "Its GiB", "Ratio"]


def flags(options: dict[str, Any]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


class Table:
    """Rows by job. A function runs on a cluster that is already up."""

    def __init__(self, work: Path) -> None:
        self.work, self.rows = work, []

    def add(
        self,
        data: str,
        job: str,
        arguments: Sequence[Any],
        files: dict[str, Any] | None = None,
        options: dict[str, Any] | None = None,
        peer: Sequence[Any] = (),
    ) -> None:
        """`peer` is a name, and then a command."""
        given = (files or {}) | (options or {})
        given |= {} if job == "info" else {"output": self.work / f"scaling-{job}"}
        again = {} if job == "info" else {"overwrite": True}
        whole = command(*UHDSRA, job, *arguments, *flags(given), *["--overwrite"] * bool(again))
        with uhdsra.connect():
            uhdsra.select(
                self.work / "warm" / "breeds.bed",
                self.work / "warm" / "labels.tsv",
                self.work / "warm-run",
                overwrite=True,
            )
            call = timed(lambda: getattr(uhdsra, job)(*arguments, **given, **again))
        row = [
            " ".join([job, *flags(options or {})]),
            data,
            whole.wall,
            whole.memory / 2**30,
            call.wall,
        ]
        if peer:
            theirs = command(*peer[1:])
            row += [peer[0], theirs.wall, theirs.memory / 2**30, theirs.wall / whole.wall]
        self.rows.append(row + [""] * (len(HEADER) - len(row)))
        print(*row, file=sys.stderr, flush=True)


def classes(table: Table, data: str, bed: Path) -> None:
    work, labels = table.work, bed.with_name("labels.tsv")
    known, plink = (
        {"labels": labels},
        ("plink2", "--bfile", bed.with_suffix(""), "--out", work / "p"),
    )
    table.add(data, "convert", [bed], peer=("plink2, to pgen", *plink, "--make-pgen"))
    table.add(data, "info", [work / "scaling-convert"])
    table.add(data, "select", [bed], known, peer=("scikit-learn", *PEERS, "select", bed, labels))
    table.add(data, "classify", [bed], known)
    alike, peer = (
        {"method": "none", "model": "linear"},
        ("scikit-learn", *PEERS, "classify", bed, labels),
    )
    table.add(data, "classify", [bed], known, alike, peer)

    weights = uhdsra.Run(work / "scaling-classify").selected[["id", "alt"]]
    count = len(uhdsra.Run(work / "scaling-classify").summary["classes"])
    weights.assign(**dict.fromkeys(map(str, range(count)), 0.5)).to_csv(
        work / "w", sep=" ", index=False
    )
    score = ("--score", work / "w", "header", "--score-col-nums", f"3-{count + 2}")
    table.add(
        data, "predict", [work / "scaling-classify", bed], peer=("plink2 --score", *plink, *score)
    )
    table.add(data, "panel", [bed], known, {"size": 96})
    alike = {"size": 96, "folds": 0, "test_size": 0}
    table.add(data, "panel", [bed], known, alike, ("adelie", *PEERS, "panel", bed, labels))


def trait(table: Table, data: str, bed: Path, column: str) -> None:
    files = {"phenotypes": bed.with_name("phenotypes.tsv"), "column": column}
    table.add(data, "trait", [bed], files)
    peer = ("scikit-learn", *PEERS, "trait", bed, *files.values())
    table.add(data, "trait", [bed], files, {"method": "none", "model": "gblup"}, peer)


def calls(table: Table, data: str, path: Path) -> None:
    table.add(data, "calls", [path])
    alike = {"method": "none", "model": "boosting"}
    table.add(data, "calls", [path], None, alike, ("LightGBM", *PEERS, "calls", path))


def main(work: Path) -> None:
    table = Table(work)
    uhdsra.simulate("breeds", work / "warm", samples=100, snps=1000, overwrite=True)
    classes(table, "hapmap3", SHARED / "hapmap3" / "hapmap3.bed")
    trait(table, "wheat", SHARED / "wheat_cimmyt" / "wheat.bed", "yield_env1")
    calls(table, "garfield", SHARED / "garfield_illumina" / "ILM_SNP_Training.balance.txt")
    for rows in (200_000, 2_000_000):
        calls(table, f"{rows:,} calls", candidates(work, rows))
    for samples, snps in SIZES:
        data, size = f"{samples:,} x {snps:,}", {"samples": samples, "snps": snps}
        classes(table, data, breeds(work, samples, snps) / "breeds.bed")
        table.add(data, "simulate", ["breeds"], size)
        f2 = uhdsra.simulate("f2", work / "scaling-f2", scenario="sc2", overwrite=True, **size)
        trait(table, data, f2 / "f2.bed", "trait")
    jobs = list(dict.fromkeys(row[0] for row in table.rows))
    show("Every command", HEADER, sorted(table.rows, key=lambda row: jobs.index(row[0])))


if __name__ == "__main__":
    main(work_folder(__doc__))
