"""Text files, plain or compressed, cut into spans of whole lines that need no index."""

import codecs
import gzip
import io
import itertools
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip, isal_zlib
from numpy.typing import NDArray

from uhdsra.errors import InputError, truncated
from uhdsra.kernels.text import split_lines

BATCH_BYTES, _LINE_ROOM = 8 << 20, 1 << 18
_BOM = codecs.BOM_UTF8
_BGZF_BLOCK = re.compile(rb"\x1f\x8b\x08\x04.{6}\x06\x00BC\x02\x00", re.DOTALL)
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_LINE = re.compile(rb"[^\r\n]*\r?\n?")
_MOST_SPANS = 4096
_BROKEN_STREAM: Any = (EOFError, gzip.BadGzipFile, isal_zlib.error)


def _not_text(path: Path) -> InputError:
    return InputError(f"{path} is not UTF-8 text; save it as such.")


def decoded(path: Path, text: bytes | bytearray) -> str:
    """Some bytes of a file as text."""
    try:
        return text.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_text(path) from error


def compression(path: Path) -> str | None:
    """One of "bgzf", "gzip" and None. A BGZF file must end with its end-of-file block."""
    with path.open("rb") as file:
        head = file.read(18)
        if not _BGZF_BLOCK.match(head):
            return "gzip" if head.startswith(b"\x1f\x8b") else None
        file.seek(max(0, path.stat().st_size - len(BGZF_END)))
        if file.read() != BGZF_END:
            raise truncated(path, "it lacks BGZF's end-of-file block")
    return "bgzf"


@dataclass(frozen=True)
class Span:
    """The lines that follow each newline in a range of bytes, and the first line from 0."""

    path: Path
    compressed: bool
    start: int = 0
    stop: int | None = None

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The span's own bytes, decompressed."""
        try:
            with self.path.open("rb") as file, ExitStack() as stack:
                file.seek(self.start)
                raw: Any = file
                if self.stop is not None:
                    raw = io.BufferedReader(io.BytesIO(file.read(self.stop - self.start)))
                yield stack.enter_context(igzip.open(raw)) if self.compressed else raw
        except _BROKEN_STREAM as error:
            raise truncated(self.path, str(error)) from error

    def texts(self, skip: int = 0) -> Iterator[bytearray]:
        """Runs of whole lines, without the first `skip` lines of the file."""
        with self.open() as stream:
            if self.start and not stream.readline().endswith(b"\n"):
                return
            more, skip = True, 0 if self.start else skip
            while more:
                text = bytearray(BATCH_BYTES + _LINE_ROOM)
                size = stream.readinto(memoryview(text)[:BATCH_BYTES])
                rest = stream.readline()
                more = bool(stream.peek(1))
                if not more and self.stop is not None:
                    with Span(self.path, self.compressed, self.stop).open() as beyond:
                        rest += beyond.readline()
                text[size:] = rest
                at = len(_BOM) * text.startswith(_BOM)
                while skip and at < len(text):
                    at, skip = _LINE.match(text, at).end(), skip - 1  # type: ignore[union-attr]
                del text[:at]
                if b"\n" not in text:  # an old Mac's lines end in a carriage return alone
                    text = text.replace(b"\r", b"\n")
                yield text


def spans(path: Path, size: int) -> list[Span]:
    """Cut a file about every `size` bytes of text. Plain gzip cannot be cut."""
    kind, length = compression(path), path.stat().st_size
    step = max(size // 32 if kind else size, length // _MOST_SPANS, 1)
    starts = [0] if kind == "gzip" else list(range(0, max(length, 1), step))
    if kind == "bgzf":
        with path.open("rb") as file:
            for i, start in enumerate(starts):
                file.seek(start)
                block = _BGZF_BLOCK.search(file.read(2**16 + 18))
                starts[i] = start + block.start() if block else 0
    cuts: list[Any] = [*sorted(set(starts)), None]
    return [Span(path, kind is not None, *ends) for ends in itertools.pairwise(cuts)]


def whole_positions(path: Path, texts: pa.Array) -> pa.Array:
    """Base-pair positions, which R and spreadsheets may write as 1e+05."""
    dotted = texts.filter(pc.ends_with(texts, ".000"))
    try:
        if len(dotted):
            raise pa.ArrowInvalid(f"{dotted[0]} could have a thousands mark.")
        found = texts.cast(pa.float64()).cast(pa.int64())
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} has a position that is no whole number: {error}") from None
    if (furthest := found.to_numpy().max(initial=0)) >= 2**40:
        raise InputError(f"{path} has the position {furthest:,}, beyond any genome; mend it.")
    return found


class Fields:
    """The first fields of each line of a text, as columns."""

    def __init__(self, path: Path, text: bytearray, count: int, *, any_space: bool) -> None:
        self.path, self.text = path, np.frombuffer(text, np.uint8)
        self.spans = split_lines(self.text, count, any_space)

    def __len__(self) -> int:
        return len(self.spans)

    def widths(self, field: int) -> NDArray[np.int64]:
        """The length of a field on each line; -1 is the rest of the line."""
        return self.spans[:, field, 1] - self.spans[:, field, 0]

    def fault(self, line: int, what: str) -> InputError:
        """The error for one line, which it quotes."""
        start, end = self.spans[line, 0, 0], self.spans[line, -1, 1]
        quoted = self.text[start : min(end, start + 60)].tobytes().decode(errors="replace")
        return InputError(f"{self.path}: the line that starts {quoted!r} {what}.")

    def between(self, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> pa.Array:
        """A stretch of each line, as bytes."""
        if not len(self):
            return pa.array([], pa.large_binary())
        # Every second entry is the gap up to the next line's stretch.
        offsets = np.stack([starts, ends], axis=1).ravel()
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.text)]
        both = pa.Array.from_buffers(pa.large_binary(), 2 * len(self) - 1, buffers)
        return both.take(np.arange(0, len(both), 2))

    def strings(self, field: int) -> pa.Array:
        """A field as text."""
        try:
            return self.between(*self.spans[:, field].T).cast(pa.string())
        except pa.ArrowInvalid as error:
            raise _not_text(self.path) from error

    def positions(self, field: int) -> pa.Array:
        """A field as base-pair positions."""
        return whole_positions(self.path, self.strings(field))
