"""A cluster profile: what to ask SLURM for."""

import difflib
import re
import sys
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import yaml
from dask.utils import parse_bytes

from uhdsra.errors import InputError

_WALLTIME = re.compile(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)")
_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)


@dataclass(frozen=True)
class JobShape:
    """One kind of job: a worker per core, or one worker on one GPU."""

    partition: str = ""
    jobs: int = 1
    cores: int = 1
    memory: str = "4GB"
    walltime: str = "01:00:00"
    account: str = ""
    gres: str = ""
    sbatch: dict[str, str] = field(default_factory=dict)
    modules: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)

    @property
    def seconds(self) -> int:
        """The wall time."""
        parts = _WALLTIME.fullmatch(self.walltime)
        if not parts:
            raise ValueError(f"walltime is {self.walltime!r}; write it as [DAYS-]HH:MM:SS")
        return sum(
            int(n or 0) * unit for n, unit in zip(parts.groups(), (86400, 3600, 60, 1), strict=True)
        )

    def __post_init__(self) -> None:
        if min(self.jobs, self.cores, self.seconds, parse_bytes(self.memory)) < 1:
            raise ValueError("jobs, cores, memory and walltime must be positive")
        for name in (*self.sbatch, *self.env):
            if not _NAME.fullmatch(name):
                raise ValueError(f"{name!r} is not the name of an option or a variable")


@dataclass(frozen=True)
class Profile:
    """The jobs, and how they reach the scheduler."""

    cpu: JobShape
    gpu: JobShape | None = None
    interface: str = ""
    python: str = sys.executable
    shared_directory: str = "."
    patience_minutes: float = 120.0


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise ValueError(f"{name} must be one line of text")
    return value


def _build(kind: Any, given: Any) -> Any:
    if not isinstance(given, dict):
        raise ValueError("it must be lines of `name: value`")
    types, values = {item.name: item.type for item in fields(kind)}, dict[str, Any]()
    for name, value in given.items():
        if name not in types:
            near = difflib.get_close_matches(name, types, n=1) or types
            raise ValueError(f"there is no setting {name!r}; try {', '.join(near)}")
        if name in ("cpu", "gpu"):
            values[name] = _build(JobShape, value)
        elif types[name] == dict[str, str]:
            values[name] = {key: _text(key, text) for key, text in dict(value).items()}
        elif types[name] == list[str]:
            values[name] = [
                _text(name, text) for text in ([value] if isinstance(value, str) else value)
            ]
        else:
            values[name] = types[name](_text(name, value))  # type: ignore[operator]
    if kind is Profile and "cpu" not in values:
        raise ValueError("it needs a `cpu:` section")
    return kind(**values)


def read_profile(path: Path) -> Profile:
    """Read and check a YAML profile."""
    try:
        # Every value is read as text: YAML would take 12:00:00 for a number in base 60.
        return _build(Profile, yaml.load(path.read_text("utf-8-sig"), yaml.BaseLoader))
    except (ValueError, OverflowError, yaml.YAMLError) as error:
        raise InputError(f"{path} is not a usable cluster profile: {error}.") from error
