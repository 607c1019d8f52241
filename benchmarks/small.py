"""The commands that must feel quick, where start-up counts."""

from pathlib import Path

from harness import SHARED, UHDSRA, command, fastest, show, work_folder

import uhdsra


def main(work: Path) -> None:
    bed, labels = (SHARED / "sheep_6breeds" / name for name in ("sheep.bed", "labels.tsv"))
    panel = uhdsra.panel(bed, labels, work / "small-panel", size=96, overwrite=True)
    jobs = {
        "--help": ["--help"],
        "select": ["select", bed, "--labels", labels, "-o", work / "small-run", "--overwrite"],
        "predict with a panel": ["predict", panel.path, bed, "-o", work / "s.tsv", "--overwrite"],
    }
    rows = [[name, fastest(lambda: command(*UHDSRA, *words)).wall] for name, words in jobs.items()]
    show("Small jobs on the sheep", ["Command", "s"], rows)


if __name__ == "__main__":
    main(work_folder(__doc__))
