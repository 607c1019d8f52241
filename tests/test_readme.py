"""The README's commands, as they are written, on small files of the names that they use."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner
from support import ROOT, drifted, names, program, write_bed, write_labels, write_vcf

from uhdsra.cli.main import main


def write_calls(name, positions, depths):
    lines = ['##fileformat=VCFv4.2\n##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth">']
    lines.append("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO")
    lines += [f"1\t{at}\t.\tA\tG\t.\t.\tDP={dp}" for at, dp in zip(positions, depths, strict=True)]
    Path(name).write_text("\n".join(lines) + "\n")


def test_the_commands_run(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = drifted(60, 5400, 2, fst=0.1)
    program("bgzip", write_vcf(Path("herd.vcf"), X))
    write_bed(Path("herd.bed"), X[:, :200])
    write_bed(Path("calves.bed"), X[:20])
    write_labels(Path("breeds.tsv"), y)
    pd.DataFrame({"animal": names(60), "fat": X[:, :5].sum(axis=1)}).to_csv("milk.csv", index=False)
    positions, true = np.arange(1, 201) * 1000, np.arange(200) % 3 == 0
    write_calls("raw.vcf", positions, 10 + 20 * true)
    write_calls("truth.vcf", positions[true], positions[true])
    Path("sure.bed").write_text("1\t0\t300000\n")

    commands = re.findall(r"^uhdsra (.* -o .*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert len(commands) >= 6
    for line in commands:
        done = CliRunner().invoke(main, shlex.split(line, comments=True))
        assert done.exit_code == 0, (line, done.output)
    assert (pd.read_csv("calves.tsv", sep="\t").nearest == y[:20]).all()
    assert program("bcftools", "view", "-H", "-f", "PASS", "clean.vcf.gz").count("\n") == true.sum()
