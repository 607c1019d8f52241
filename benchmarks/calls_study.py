"""`calls` and `predict` at the study's size: 39,454,648 calls x 24 features."""

from pathlib import Path

from harness import UHDSRA, candidates, command, show, work_folder

import uhdsra

ROWS = 39_454_648


def main(work: Path) -> None:
    table, rows = candidates(work, ROWS, parquet=True), []
    jobs = {"default": [], "the study's pipeline": ["--method", "snr", "--model", "svm"]}
    for name, options in jobs.items():
        run = work / f"calls-study-{len(options)}"
        trained = command(*UHDSRA, "calls", table, "-o", run, "--overwrite", *options)
        scored = command(*UHDSRA, "predict", run, table, "-o", work / "scores.tsv", "--overwrite")
        summary = uhdsra.Run(run).summary
        print(name, summary["seconds"], summary["model_details"], flush=True)
        rows.append([name, f"{summary['method']} + {summary['model']}", summary["test"]["g_mean"]])
        rows[-1] += [trained.wall, trained.memory / 2**30, scored.wall, scored.memory / 2**30]
    show(
        f"{ROWS:,} calls",
        ["Job", "Saved", "Test G-mean", "calls, s", "GiB", "predict, s", "GiB"],
        rows,
    )
    columns = ("n_selected", "n_trained", "sensitivity", "specificity", "g_mean", "seconds")
    rows = [[each["model"], *(each[name] for name in columns)] for each in summary["study"]]
    show("The study's comparison", ["Model", *columns], rows)


if __name__ == "__main__":
    main(work_folder(__doc__))
