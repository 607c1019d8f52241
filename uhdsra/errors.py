"""The errors that users can act on."""

from collections.abc import Iterable, Mapping


class UhdsraError(Exception):
    """A failure whose message names the cause and the way out."""


class InputError(UhdsraError, ValueError):
    """A file or an option cannot be used as given."""


class ConvergenceError(UhdsraError):
    """A solver stopped before it reached its tolerance."""


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few of `names`, for a message."""
    shown = [repr(str(name)) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def counted(counts: Mapping[str, int]) -> str:
    """Counts by kind, for a message."""
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) or "none"


def truncated(path: object, sign: str) -> InputError:
    """The error for a file that stops early."""
    return InputError(f"{path} is truncated or damaged ({sign}); copy or download it again.")
