"""`simulate`."""

from pathlib import Path
from typing import Any

from uhdsra.compute.session import session
from uhdsra.compute.workspace import workspace
from uhdsra.errors import InputError
from uhdsra.files import PathLike, absolute, write_json
from uhdsra.options import BreedsOptions, CandidatesOptions, F2Options
from uhdsra.runs.provenance import identity_options
from uhdsra.simulation.breeds import simulate_breeds
from uhdsra.simulation.calls import simulate_calls
from uhdsra.simulation.f2 import simulate_f2
from uhdsra.version import __version__

_SIMULATORS: dict[str, Any] = {
    "breeds": (BreedsOptions, simulate_breeds),
    "f2": (F2Options, simulate_f2),
    "calls": (CandidatesOptions, simulate_calls),
}
_RECIPE = "simulation.json"


def simulate(kind: str, output: PathLike, **options: Any) -> Path:
    """Write seeded data, with its truth, into the folder `output`.

    For `options`, see `uhdsra simulate KIND --help`.
    """
    if kind not in _SIMULATORS:
        raise InputError(f"Cannot simulate {kind!r}; choose from {', '.join(_SIMULATORS)}.")
    option_class, simulator = _SIMULATORS[kind]
    settings, folder = option_class.of(output=output, **options), absolute(output)
    with (
        workspace(folder, "simulation", _RECIPE, overwrite=settings.overwrite) as space,
        session(settings),
    ):
        staged = space.staging()
        simulator(settings, staged)
        write_json(
            staged / _RECIPE, {"kind": kind, "version": __version__, **identity_options(settings)}
        )
        space.publish(staged, last=_RECIPE)
    return folder
