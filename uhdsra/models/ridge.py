"""Weighted ridge regression on genotypes, solved for one coefficient per sample.

Three routes give those coefficients. Few SNPs: the eigenvectors of X'X. Few samples: those of X X',
summed over blocks on the workers. Both let the ridge be chosen. When both are many,
conjugate gradients stream the genotypes, at a fixed ridge.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.dispatch import run_task, run_tasks, total
from uhdsra.genotypes.view import BLOCK_CALLS, Genotypes
from uhdsra.kernels.additive import centred, sum_over_samples, sum_over_variants
from uhdsra.kernels.cg import conjugate_gradients
from uhdsra.kernels.counts import count_all, count_by_class
from uhdsra.kernels.operands import gram
from uhdsra.kernels.packing import Packed
from uhdsra.models.per_variant import Arrays, Stored, map_with

Matrix = NDArray[np.float64]

MOST_DENSE = 3000
"""The side of the largest matrix that is decomposed."""
_RIDGES = np.logspace(-3, 2, 16)
"""As multiples of the mean squared norm of a sample."""


class Dual(NamedTuple):
    """A solution."""

    coefficients: Matrix
    ridge: float
    left_out: Matrix | None
    """What each sample gets from the fit without it, where the route gives that."""
    heritability: float | None = None


@dataclass(frozen=True)
class Coding:
    """How dosages are centred and scaled. Missing calls take the mean."""

    classes: NDArray[Any]
    standardised: bool

    def __call__(self, packed: Packed) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each variant's mean of the class means, which favours no class, and its squared scale."""
        counts = count_by_class(packed, self.classes, int(self.classes.max()) + 1)
        means = counts.mean().sum(axis=0) / np.maximum((counts.called > 0).sum(axis=0), 1)
        return means, precision(means) if self.standardised else np.ones(len(means))


def precision(means: NDArray[Any]) -> NDArray[Any]:
    """About 1 / p(1 - p), in steps of root 2, which standardises a SNP; capped for rare alleles."""
    return np.exp2(np.rint(-2 * np.log2(np.maximum(means * (2 - means) / 4, 0.02))) / 2)


@dataclass(frozen=True)
class Spectrum:
    """The problem in the eigenvectors of the weighted X X', where any ridge is cheap."""

    vectors: Matrix
    values: Matrix
    weights: Matrix
    targets: Matrix

    @property
    def scale(self) -> float:
        """The mean squared norm of a sample."""
        return max(float(self.values.sum()) / len(self.weights), 1e-9)

    def solve(self, ridge: float) -> Dual:
        """With the leave-one-out fits."""
        root, shrink = np.sqrt(self.weights)[:, None], self.values / (self.values + ridge)
        scaled = root * self.targets
        residuals = scaled - self.vectors @ (shrink[:, None] * (self.vectors.T @ scaled))
        leverage = (
            np.einsum("ij,ij,j->i", self.vectors, self.vectors, shrink)
            + self.weights / self.weights.sum()
        )
        errors = residuals / (root * np.maximum(1 - leverage, 1e-9)[:, None])
        return Dual(root * residuals / ridge, ridge, self.targets - errors)

    def by_leave_one_out(self) -> Dual:
        """The solution with the least leave-one-out error."""

        def error(dual: Dual) -> float:
            return float(
                self.weights @ np.square(self.targets - np.asarray(dual.left_out)).sum(axis=1)
            )

        return min((self.solve(float(ridge)) for ridge in _RIDGES * self.scale), key=error)


def _block_gram(coding: Coding, weights: Matrix, block: Genotypes) -> NDArray[np.float32]:
    packed = block.packed()
    means, scales = coding(packed)
    products = gram(packed, len(block), means, scales)
    products -= np.average(products, axis=0, weights=weights)
    products -= np.average(products, axis=1, weights=weights, keepdims=True)
    return products.astype(np.float32)


def centred_gram(X: Genotypes, coding: Coding, weights: Matrix) -> Matrix:
    """X X' of the centred dosages."""
    parts = [X[:, part] for part in X.block_slices(2 * BLOCK_CALLS)]
    blocks = run_tasks(partial(_block_gram, coding, weights), parts, "gram")
    return total(blocks)


def _few_variants(X: Genotypes, coding: Coding, weights: Matrix, targets: Matrix) -> Spectrum:
    packed = X.packed()
    means, scales = coding(packed)
    design = centred(packed, means, len(X)) * np.sqrt(np.outer(scales, weights))
    values, vectors = np.linalg.eigh(design @ design.T)
    real = values > 1e-9 * values[-1]
    left = design.T @ (vectors[:, real] / np.sqrt(values[real]))
    return Spectrum(left, values[real], weights, targets)


def _few_samples(products: Matrix, weights: Matrix, targets: Matrix) -> Spectrum:
    values, vectors = np.linalg.eigh(products * np.sqrt(np.outer(weights, weights)))
    return Spectrum(vectors, np.maximum(values, 0), weights, targets)


def _weights_of(packed: Packed, coded: Arrays, dual: Matrix, bias: Matrix) -> Arrays:
    means, scales = coded
    slopes = sum_over_samples(packed, means, np.ascontiguousarray(dual.T, np.float32))
    slopes *= scales
    return slopes, (bias[:, None] - slopes * means).astype(np.float32)


def primal_weights(coding: Coding, dual: Matrix, bias: Matrix, block: Genotypes) -> Arrays:
    """A block's slopes and offsets, from the samples x targets coefficients and a bias per SNP."""
    packed = block.packed()
    return _weights_of(packed, coding(packed), dual, bias)


def _block_product(dual: Matrix, block: Genotypes, coded: Arrays) -> Matrix:
    packed = block.packed()
    weights = _weights_of(packed, coded, dual, np.zeros(1))
    return sum_over_variants(packed, *weights)[:, : len(block)]


def _coded(coding: Coding, block: Genotypes) -> Arrays:
    """Each variant's mean and squared scale, and its variance."""
    packed = block.packed()
    return *coding(packed), count_all(packed, len(block)).variance()[0]


def _many_of_both(
    X: Genotypes, coding: Coding, weights: Matrix, targets: Matrix, ridge: float | None
) -> Dual:
    """X X' is never formed."""
    *coded, variances = np.hstack(list(X.map_blocks(partial(_coded, coding), "gram")))
    scale, root = float(variances @ coded[1]), np.sqrt(weights)
    penalty = scale if ridge is None else ridge

    def product(vectors: Matrix) -> Matrix:
        parts = map_with(partial(_block_product, (root * vectors).T), X, [Stored(coded)], "gram")
        return root * total(parts) + penalty * vectors

    solved = conjugate_gradients(product, root * targets.T, penalty + scale * weights, 1e-6, 1000)
    return Dual((root * solved.x).T, penalty, None)


def _solve_few_variants(choose: Callable[[Spectrum], Dual], *problem: Any) -> Dual:
    return choose(_few_variants(*problem))


def is_dense(shape: tuple[int, int]) -> bool:
    """Whether a problem of that shape is decomposed, so that its ridge can be chosen."""
    return shape[0] <= MOST_DENSE or _has_few_variants(shape)


def _has_few_variants(shape: tuple[int, int]) -> bool:
    return shape[1] <= min(shape[0], MOST_DENSE**2 * 3 // shape[0], MOST_DENSE)


def fit_dual(
    X: Genotypes,
    coding: Coding,
    weights: Matrix,
    targets: Matrix,
    choose: Callable[[Spectrum], Dual] = Spectrum.by_leave_one_out,
    ridge: float | None = None,
) -> Dual:
    """`targets` is samples x outputs, with weighted means of 0.

    `choose` picks the ridge if the problem `is_dense`; else it is `ridge`, which defaults to a
    sample's squared norm.
    """
    if _has_few_variants(X.shape):
        return run_task(partial(_solve_few_variants, choose, X, coding, weights, targets), "ridge")
    if is_dense(X.shape):
        return choose(_few_samples(centred_gram(X, coding, weights), weights, targets))
    return _many_of_both(X, coding, weights, targets, ridge)
