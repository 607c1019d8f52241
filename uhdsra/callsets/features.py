"""Which annotations are features."""

import re
from collections.abc import Sequence

from uhdsra.callsets.batch import CallFile
from uhdsra.errors import InputError, some
from uhdsra.tables.reader import key
from uhdsra.tables.sites import ANY_SITE_HEADING

MAX_FEATURES = 1000

_COORDINATES = {*ANY_SITE_HEADING, "end", "stop", "ps"}
_ROW_NUMBERS = {"index", "row", "unnamed: 0", "index level 0"}
_VERDICTS = re.compile(
    r"(as )?(filter|vqslod|vqsr)|pass|(somatic)?evs|cnn [12]d|score|prediction|uhdsra.*"
)


def _is_default(name: str) -> bool:
    plain = key(name.rpartition("/")[2].partition("[")[0])
    return plain not in _COORDINATES | _ROW_NUMBERS and not _VERDICTS.fullmatch(plain)


def chosen_features(file: CallFile, only: Sequence[str], without: Sequence[str]) -> list[str]:
    """`only`, or else all but coordinates and the caller's own verdict; less `without`."""
    if absent := [name for name in (*only, *without) if file.find(name) is None]:
        raise InputError(
            f"The input has no numeric feature {some(absent)}; it has {some(file.features, 60)}."
        )
    wanted, barred = ({file.find(name) for name in names} for names in (only, without))
    chosen = [
        name
        for name in file.features
        if name not in barred and (name in wanted if only else _is_default(name))
    ]
    if not 0 < len(chosen) <= MAX_FEATURES:
        raise InputError(
            f"The input has {len(chosen):,} numeric features, and there must be 1 to "
            f"{MAX_FEATURES:,}; name them with --features."
        )
    return chosen
