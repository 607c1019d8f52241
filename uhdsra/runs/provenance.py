"""What a run was made from."""

import platform
from dataclasses import asdict, fields
from importlib import metadata
from typing import Any

from uhdsra.options import Compute, Options, Output, place_options
from uhdsra.runs.run import FORMAT_VERSION
from uhdsra.version import __version__

_LIBRARIES = ("numpy", "numba", "dask", "distributed", "scikit-learn", "keras")
_NOT_IDENTITY = {item.name for kind in (Compute, Output) for item in fields(kind)}
_NOT_IDENTITY |= {"performance_report", "region"}


def identity_options(options: Options) -> dict[str, Any]:
    """The options that can change a result. Files count by their content, not by their path."""
    ignored = _NOT_IDENTITY | set(place_options(type(options)))
    return {name: value for name, value in asdict(options).items() if name not in ignored}


def header(command: str, options: Options, fingerprint: str) -> dict[str, Any]:
    """The entries that every summary has."""
    versions = {name: metadata.version(name) for name in _LIBRARIES}
    return {
        "format_version": FORMAT_VERSION,
        "command": command,
        "fingerprint": fingerprint,
        "seed": getattr(options, "seed", None),
        "parameters": asdict(options),
        "versions": {"uhdsra": __version__, "python": platform.python_version(), **versions},
    }
