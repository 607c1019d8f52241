"""Selection by multivariate adaptive regression splines."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Checkpoint
from uhdsra.compute.dispatch import run_task
from uhdsra.genotypes.dense import centred_dosages
from uhdsra.genotypes.view import Genotypes
from uhdsra.kernels import mars
from uhdsra.options import Mars
from uhdsra.selection.cut import best
from uhdsra.selection.dense import DenseSelector


def _fit(X: Genotypes, y: NDArray[Any], max_terms: int, degree: int) -> tuple[Any, Any, Any]:
    dosages, means = centred_dosages(X)
    dosages += means[:, None].astype(np.float32)
    terms = mars.forward(dosages, y - y.mean(), max_terms, degree)
    kept, fitted = mars.prune(terms, y - y.mean(), degree)
    entered = list(dict.fromkeys(variant for term in terms for variant, _ in term.hinges))
    return entered, [term.hinges for term in kept], fitted + y.mean()


class MARSSelector(DenseSelector):
    """Keeps the SNPs of the model that GCV prunes to: at most `size`, and at least one.

    A SNP's score falls with its order of entry. `terms_` and `fitted_` describe the model.
    """

    def __init__(
        self,
        *,
        size: int | None = None,
        max_terms: int = Mars.max_terms,
        degree: int = Mars.degree,
        screen: Any = None,
    ) -> None:
        self.size = size
        self.max_terms = max_terms
        self.degree = degree
        self.screen = screen

    def _choose(self, X: Genotypes, y: NDArray[Any], checkpoint: Checkpoint) -> tuple[Any, Any]:
        fit = partial(_fit, X, y, max(self.max_terms, 2 * (self.size or 0) + 1), self.degree)
        entered, self.terms_, self.fitted_ = run_task(fit, "mars")
        scores, kept = np.zeros(X.shape[1]), np.zeros(X.shape[1], bool)
        scores[entered] = np.arange(len(entered), 0, -1)
        kept[[variant for term in self.terms_ for variant, _ in term] or entered[:1] or [0]] = True
        if self.size and self.size < kept.sum():
            kept = best(scores * kept, self.size)
        return scores, kept
