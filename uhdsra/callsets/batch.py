"""What every reader of calls gives."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

CONTIG, POSITION, LABEL = "chrom", "pos", "label"
PASSED = "the caller's FILTER"
"""Not a feature: 1 where the caller passed the call, for the baseline."""


@dataclass
class Batch:
    """Consecutive calls."""

    values: NDArray[np.float32]
    """Features x calls, with NaN for missing."""
    about: dict[str, pa.Array]
    """What the input says of each call besides, such as `CONTIG`, `POSITION` and `LABEL`."""
    skipped: Counter[str] = field(default_factory=Counter)
    records: Any = None
    """From a VCF, the `Records` that the calls are in."""


Part = Callable[[], Iterator[Batch]]
"""A stretch of a file, which a task can read on its own."""


class CallFile(Protocol):
    """An opened table or VCF."""

    @property
    def features(self) -> list[str]:
        """All that it has which could be features."""

    def find(self, name: str) -> str | None:
        """Its own name for a feature."""

    def parts(self, features: Sequence[str | None]) -> list[Part]:
        """To read those features; None is one that is missing throughout."""
