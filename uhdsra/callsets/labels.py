"""Which of a table's two labels means a true call."""

from collections.abc import Iterable

from uhdsra.errors import InputError, some
from uhdsra.tables.reader import MISSING

_TRUE = {"t", "true", "1", "yes", "y", "tp", "pass", "real", "positive", "pos", "good"}
_FALSE = {"f", "false", "0", "-1", "no", "n", "fp", "fail", "negative", "neg", "bad", "artifact"}


def label_key(label: str | None) -> str | None:
    """The form in which labels are compared; None for a missing one."""
    plain = (label or "").strip().casefold()
    return None if plain in MISSING else plain.removesuffix(".0").removesuffix(",0")


def distinct_labels(labels: Iterable[str | None]) -> dict[str, str]:
    """By `label_key`, each label as it is first spelled. More than two are refused."""
    found: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        if label is not None and (plain := label_key(label)) is not None:
            found.setdefault(plain, label)
    if len(found) > 2:
        raise InputError(
            f"The labels have the values {some(found.values())}, and there must be two: true and "
            "false. Check --column."
        )
    return found


def false_and_true(labels: Iterable[str | None], positive: str | None) -> list[str]:
    """The two labels, in that order."""
    found = distinct_labels(labels)
    if len(found) < 2:
        raise InputError(
            f"The calls are labelled {some(found.values()) or 'with nothing'}, and both true and "
            "false ones are needed. With a truth set, check its contig names and genome build."
        )
    if positive is not None and label_key(positive) not in found:
        raise InputError(f"--positive is {positive!r}, but the labels are {some(found.values())}.")
    if positive is None and not (found.keys() & _TRUE and found.keys() & _FALSE):
        raise InputError(
            f"The labels are {some(found.values())}; say which means a true call, with --positive."
        )
    true = _TRUE if positive is None else {label_key(positive)}
    return [found[plain] for plain in sorted(found, key=lambda plain: plain in true)]
