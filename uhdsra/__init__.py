"""Find the SNPs that matter among millions, and learn from them.

Names load on first use, so that importing the package is quick.
"""

import importlib
from typing import Any

from uhdsra.errors import ConvergenceError, InputError, UhdsraError
from uhdsra.version import __version__

_HOMES = {
    "calls": "workflows.calls",
    "classify": "workflows.classify",
    "convert": "workflows.convert",
    "demo": "workflows.demo",
    "info": "workflows.info",
    "panel": "workflows.panel",
    "predict": "workflows.predict",
    "select": "workflows.select",
    "simulate": "workflows.simulate",
    "trait": "workflows.trait",
    "open_genotypes": "workflows.convert",
    "variant_stats": "workflows.convert",
    "connect": "workflows.connect",
    "Genotypes": "genotypes.view",
    "Store": "genotypes.store",
    "Run": "runs.run",
    "MDSRA": "selection.md_sra",
    "OneDSRA": "selection.one_d_sra",
    "PanelSelector": "selection.panel",
    "MARSSelector": "selection.mars",
    "BoostingSelector": "selection.boosting",
    "GBLUP": "models.gblup",
    "BoostedTrees": "models.trees",
    "Blend": "models.blend",
    "MLP": "models.mlp",
    "SNRSelector": "selection.snr",
    "CallSVM": "models.calls.svm",
    "CallTrees": "models.calls.trees",
    "LDTagger": "selection.tag",
    "FstSelector": "selection.baselines",
    "RandomSelector": "selection.baselines",
    "CentroidClassifier": "models.counting",
    "FrequencyClassifier": "models.counting",
    "LinearClassifier": "models.linear",
    "CNNClassifier": "models.cnn",
}

__all__ = ["ConvergenceError", "InputError", "UhdsraError", "__version__"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'uhdsra' has no attribute {name!r}")
    return getattr(importlib.import_module(f"uhdsra.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
