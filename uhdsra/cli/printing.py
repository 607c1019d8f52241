"""What the commands print on standard output."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from uhdsra.errors import counted


def describe_store(found: dict[str, Any]) -> str:
    """From `info` of a store."""
    contigs = ", ".join(found["contigs"][:30]) + ", ..." * (len(found["contigs"]) > 30)
    return "\n".join(
        [
            f"Store of {found['n_samples']:,} samples x {found['n_variants']:,} SNPs, "
            f"{found['bytes'] / 1e6:,.1f} MB",
            f"Contigs ({len(found['contigs']):,}): {contigs}",
            f"Converted from: {', '.join(found['inputs'])}",
            f"Records skipped: {counted(found['skipped'])}",
            f"Format version {found['format_version']}, fingerprint {found['fingerprint']}",
        ]
    )


def describe_run(path: Any) -> str:
    """The answer in a few sentences, and where the files are."""
    from uhdsra.report.answer import answer
    from uhdsra.runs.run import Run

    run = Run(path)
    files = ", ".join(
        sorted(item.name for item in run.path.iterdir() if not item.name.startswith("."))
    )
    return "\n".join([*answer(run.summary), f"In {path}: {files}"])


def describe_predictions(tables: Iterable[Any], path: Any) -> str:
    """How many samples got each status, or how many calls each verdict."""
    total, counts = 0, Counter[str]()
    for table in tables:
        total += len(table)
        for name, column in (("status", "status"), ("score", "prediction")):
            if name in table.column_names:
                found = table[column].value_counts().to_pylist()
                counts.update({each["values"]: each["counts"] for each in found})
    kinds = f": {counted(dict(counts.most_common()))}" * bool(counts)
    return f"Wrote {total:,} predictions to {path}{kinds}."
