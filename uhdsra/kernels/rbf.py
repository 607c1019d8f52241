"""Sums of Gaussian kernels, vectorised across rows. No rows x vectors matrix is ever held.

Points are features x rows, already multiplied by `sqrt(gamma * log2(e))`, as are the vectors.
"""

import numpy as np
from numpy.typing import NDArray

from uhdsra.kernels.jit import float_kernel
from uhdsra.kernels.simd import larger, power_of_two

Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
f32 = np.float32

_BLOCK = 256
"""Rows at a time, so that they stay in the first-level cache."""
_SERIES = tuple(
    np.polynomial.Chebyshev.interpolate(np.exp2, 6, (-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(f32)
)
"""2 ** x between -1/2 and 1/2, to float32's precision."""


@float_kernel
def _block(points: Singles, start: int) -> Singles:
    """Padded with zeros, so that every loop over rows is of one known length."""
    block = np.zeros((len(points), _BLOCK), f32)
    for j in range(len(points)):
        for i in range(min(_BLOCK, points.shape[1] - start)):
            block[j, i] = points[j, start + i]
    return block


@float_kernel
def _similarities(block: Singles, vector: Singles, out: Singles) -> None:
    for i in range(_BLOCK):
        out[i] = 0
    for j in range(0, len(vector) - 3, 4):
        a, b, c, d = vector[j], vector[j + 1], vector[j + 2], vector[j + 3]
        for i in range(_BLOCK):
            p, q = block[j, i] - a, block[j + 1, i] - b
            r, s = block[j + 2, i] - c, block[j + 3, i] - d
            out[i] -= p * p + q * q + r * r + s * s
    for j in range(len(vector) // 4 * 4, len(vector)):
        a = vector[j]
        for i in range(_BLOCK):
            out[i] -= (block[j, i] - a) * (block[j, i] - a)
    c0, c1, c2, c3, c4, c5, c6 = _SERIES
    for i in range(_BLOCK):
        x = larger(out[i], f32(-60))
        whole = np.rint(x)
        x -= whole
        out[i] = power_of_two(whole) * (
            c0 + x * (c1 + x * (c2 + x * (c3 + x * (c4 + x * (c5 + x * c6)))))
        )


@float_kernel
def kernel_sums(points: Singles, vectors: Singles, weights: Doubles) -> Doubles:
    """For each row, the weighted sum of its kernels with the vectors."""
    sums, row = np.zeros(-(-points.shape[1] // _BLOCK) * _BLOCK), np.empty(_BLOCK, f32)
    for start in range(0, points.shape[1], _BLOCK):
        block, total = _block(points, start), sums[start : start + _BLOCK]
        for k in range(len(vectors)):
            _similarities(block, vectors[k], row)
            weight = weights[k]
            for i in range(_BLOCK):
                total[i] += weight * row[i]
    return sums[: points.shape[1]]


@float_kernel
def hinge_loss(
    points: Singles, signs: Singles, vectors: Singles, weights: Doubles
) -> tuple[float, Doubles]:
    """The squared hinge loss of `kernel_sums`, and its gradient. The last weight is the bias."""
    loss, gradient = 0.0, np.zeros(len(weights))
    rows, slack = np.ones((len(weights), _BLOCK), f32), np.empty(_BLOCK)
    for start in range(0, points.shape[1], _BLOCK):
        block = _block(points, start)
        slack[:] = weights[-1]
        for k in range(len(vectors)):
            row, weight = rows[k], weights[k]
            _similarities(block, vectors[k], row)
            for i in range(_BLOCK):
                slack[i] += weight * row[i]
        for i in range(_BLOCK):
            sign = signs[start + i] if start + i < len(signs) else f32(0)
            slack[i] = sign * max(1 - sign * slack[i], 0.0)
            loss += slack[i] * slack[i]
        for k in range(len(weights)):
            row, total = rows[k], 0.0
            for i in range(_BLOCK):
                total += slack[i] * row[i]
            gradient[k] -= 2 * total
    return loss, gradient
