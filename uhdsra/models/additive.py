"""Models whose class score sums `slope x dosage + offset` over a sample's called SNPs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.compute.checkpoint import Record
from uhdsra.compute.dispatch import total
from uhdsra.genotypes.summaries import class_counts
from uhdsra.genotypes.view import Genotypes
from uhdsra.kernels.additive import sum_over_variants
from uhdsra.kernels.counts import Counts, count_all
from uhdsra.models.per_variant import Arrays, Derived, PerVariant, map_with

CountRule = Callable[[Counts], Arrays]


def _contrasts(*arrays: NDArray[Any]) -> Arrays:
    """Only differences between classes matter, and they survive float32 better."""
    return [(array - array.mean(axis=0)).astype(np.float32) for array in arrays]


def frequency_weights(counts: Counts) -> Arrays:
    """The binomial log-likelihood."""
    frequency = counts.frequency()
    absent = np.log1p(-frequency)
    return _contrasts(np.log(frequency) - absent, 2 * absent)


def centroids(counts: Counts) -> tuple[NDArray[Any], NDArray[Any]]:
    """Class means, and their sampling variances. A class with too few calls borrows from all."""
    pooled, seen = counts.pooled(), counts.called > 0
    variance = np.where(counts.called > 1, counts.variance(), pooled.variance())
    return np.where(seen, counts.mean(), pooled.mean()), seen * variance / np.maximum(
        counts.called, 1
    )


def centroid_weights(counts: Counts) -> Arrays:
    """Minus the squared distance to the class mean, less that mean's sampling variance."""
    means, noise = centroids(counts)
    return _contrasts(2 * means, noise - means**2)


COUNT_RULES: dict[str, CountRule] = {"frequency": frequency_weights, "centroid": centroid_weights}


def weights_from_counts(rule: CountRule, classes: NDArray[Any], block: Genotypes) -> Arrays:
    """Fit one of `COUNT_RULES` to a block."""
    return rule(class_counts(classes, block))


def block_scores(block: Genotypes, weights: Arrays) -> NDArray[np.float64]:
    """Samples x classes."""
    slopes, offsets = map(np.ascontiguousarray, weights)
    return sum_over_variants(block.packed(), slopes, offsets)[:, : len(block)].T


def additive_scores(X: Genotypes, weights: PerVariant) -> NDArray[np.float64]:
    """Samples x classes."""
    return total(map_with(block_scores, X, [weights], "score"))


def weights_record(weights: Derived) -> Record:
    """`slopes` and `offsets`, each classes x SNPs."""
    return dict(zip(("slopes", "offsets"), weights.stored().values, strict=True))


def _block_attributions(block: Genotypes, weights: Arrays) -> NDArray[np.float32]:
    counts = count_all(block.packed(), len(block))
    mean = counts.mean()[0]
    above, below = weights[0].max(axis=0), weights[0].min(axis=0)
    summed = sum(
        carriers[0] * np.maximum(above * (dosage - mean), below * (dosage - mean))
        for dosage, carriers in enumerate(counts.by_dosage())
    )
    return np.asarray(summed / len(block), np.float32)


def additive_attributions(X: Genotypes, weights: PerVariant) -> NDArray[np.float32]:
    """Per SNP, the mean over samples of its largest exact Shapley value over the classes.

    That value is slope x (dosage - mean dosage), and 0 for a missing call.
    """
    return np.concatenate(list(map_with(_block_attributions, X, [weights], "shap")))
