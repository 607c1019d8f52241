"""`predict`: what every kind of model shares."""

import gzip
import importlib
import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from uhdsra.compute.session import light_session
from uhdsra.errors import InputError
from uhdsra.files import PathLike, absolute, reading_own, written_whole
from uhdsra.genotypes.readers.inputs import Inputs, input_paths
from uhdsra.options import PredictOptions
from uhdsra.runs.saved_model import HEADER, SavedModel

_PREDICTORS = {"classes": "predict_classes", "trait": "predict_trait", "calls": "predict_calls"}
"""The module for each kind of model. Its `pieces` yields tables, each with its bytes to write."""
_OUR_START = re.compile(
    rb"sample\tnearest\tstatus\t|sample\tprediction\tbreeding_value\t|prediction\tscore[\t\n]"
    rb"|##fileformat.*\n##uhdsra="
)


def _check_output(path: Path, overwrite: bool, inputs: list[Path]) -> None:
    if not path.exists():
        return
    if not overwrite:
        raise InputError(f"{path} exists; add --overwrite to replace it, or choose another output.")
    with path.open("rb") as file:
        start = file.read(200)
    with suppress(gzip.BadGzipFile, EOFError), gzip.open(path) as unpacked:
        start = unpacked.read(200)
    if any(map(path.samefile, inputs)) or (
        start and not _OUR_START.match(start.replace(b'"', b""))
    ):
        raise InputError(
            f"{path} is an input, or does not hold predictions, so it is not replaced; choose "
            "another output."
        )


def predictions(
    run: PathLike, inputs: Inputs, output: PathLike | None, **options: Any
) -> Iterator[pa.Table]:
    """As `predict`, a piece at a time. `output` appears once the last has been taken."""
    settings, paths = PredictOptions.of(output=output, **options), input_paths(inputs)
    model, target = SavedModel.open(run), None if output is None else absolute(output)
    with reading_own(model.folder / HEADER):
        predictor = importlib.import_module(f"{__package__}.{_PREDICTORS[model.header['kind']]}")
    with ExitStack() as stack:
        if target:
            _check_output(target, settings.overwrite, paths)
            target.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(stack.enter_context(written_whole(target)).open("wb"))
        # Workers on other machines must see the scratch files, as they see the output.
        folder = tempfile.TemporaryDirectory(prefix=".uhdsra-", dir=target and target.parent)
        scratch = Path(stack.enter_context(folder))
        stack.enter_context(light_session(settings, [paths[0], scratch]))
        for table, text in predictor.pieces(model, inputs, settings, scratch):
            if target:
                file.write(text)
            yield table


def predict(run: PathLike, inputs: Inputs, output: PathLike | None = None, **options: Any) -> Any:
    """Apply a run's model to new data; return a DataFrame, and write it to `output` if given.

    The frame's `attrs` say what matched. For `options`, see `uhdsra predict --help`.
    """
    table = pa.concat_tables(list(predictions(run, inputs, output, **options)))
    frame, notes = table.to_pandas(), table.schema.metadata or {}
    frame.attrs = {key.decode(): json.loads(value) for key, value in notes.items()}
    return frame
