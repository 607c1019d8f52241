"""Data, clocks and tables that the benchmarks share."""

import argparse
import os
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

import uhdsra

UHDSRA = (sys.executable, "-m", "uhdsra")
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
REAL_SETS = {
    "sheep_6breeds": "sheep.bed",
    "cattle_optisel": "cattle.bed",
    "hapmap3": "hapmap3.bed",
    "chinook": "chinook.bed",
    "geuvadis_chr22_vcf": "genotypes.chr22.vcf.gz",
    "kg_eur_130k": "eur.bed",
}


def work_folder(about: str | None) -> Path:
    """The folder given on the command line, where simulated data is kept between runs."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def breeds(work: Path, samples: int, snps: int, classes: int = 5) -> Path:
    """A folder of simulated breeds."""
    folder = work / f"breeds-{samples}-{snps}-{classes}"
    if not (folder / "simulation.json").exists():
        uhdsra.simulate("breeds", folder, samples=samples, snps=snps, classes=classes, seed=11)
    return folder


def candidates(work: Path, rows: int, parquet: bool = False) -> Path:
    """A table of simulated calls."""
    folder = work / f"calls-{rows}{'-parquet' * parquet}"
    if not (folder / "simulation.json").exists():
        uhdsra.simulate("calls", folder, rows=rows, parquet=parquet, seed=11)
    return next(folder.glob("calls.*"))


def stored(folder: Path) -> Path:
    """The store of simulated breeds."""
    if not (folder / "store" / ".zattrs").exists():
        uhdsra.convert(folder / "breeds.bed", folder / "store")
    return folder / "store"


@dataclass
class Cost:
    """Seconds, and the peak bytes of all processes together and of the largest worker."""

    wall: float
    cpu: float
    memory: int = 0
    largest_worker: int = 0


def _tree(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def timed(call: Callable[[], Any]) -> Cost:
    """The cost of a call to this process and to its running workers."""

    def cpu() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in _tree(psutil.Process()))

    before, start = cpu(), time.perf_counter()
    call()
    return Cost(time.perf_counter() - start, cpu() - before)


def command(*words: Any) -> Cost:
    """The cost of a command and everything that it starts."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    cost, done = Cost(0, 0), threading.Event()
    with psutil.Popen(
        [str(word) for word in words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:

        def sample() -> None:
            while not done.wait(0.1):
                with suppress(psutil.Error):
                    sizes = [each.memory_info().rss for each in _tree(process)]
                    cost.memory = max(cost.memory, sum(sizes))
                    cost.largest_worker = max([cost.largest_worker, *sizes[1:]])

        threading.Thread(target=sample, daemon=True).start()
        said = process.stderr.read().decode()
        process.wait()
        done.set()
    if process.returncode:
        raise RuntimeError(f"{words} failed: {said[-2000:]}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost.wall, cost.cpu = time.perf_counter() - start, sum(after[:2]) - sum(before[:2])
    return cost


def fastest(measure: Callable[[], Cost], tries: int = 3) -> Cost:
    """The best of a few tries, which leaves out compilation and a cold cache."""
    return min((measure() for _ in range(tries)), key=lambda cost: cost.wall)


def show(title: str, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Print a Markdown table."""
    print(f"\n{title} ({len(os.sched_getaffinity(0))} cores)\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = (
            f"{cell:.3g}"
            if isinstance(cell, float) and cell < 999
            else f"{cell:,.0f}"
            if isinstance(cell, int | float)
            else cell
            for cell in row
        )
        print("|", " | ".join(cells), "|", flush=True)
