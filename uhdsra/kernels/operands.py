"""Packed genotypes laid out as operands of `byte_product`.

A dosage becomes the byte 63 x dosage, which leaves room for an imputed mean. Samples are
reordered, so that unpacking is a shift and a mask: `lane_of_sample` gives each one's place.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.kernels.jit import kernel
from uhdsra.kernels.packing import Packed
from uhdsra.kernels.simd import PANEL, byte_product

UNIT = 63
Words = NDArray[np.int32]


def n_lanes(n_samples: int) -> int:
    """The number of samples with padding."""
    return -(-n_samples // PANEL) * PANEL


def lane_of_sample(n_samples: int) -> NDArray[np.int64]:
    """Where each sample lies among the lanes."""
    samples = np.arange(n_samples)
    return samples % 4 * (n_lanes(n_samples) // 4) + samples // 4


def fill_bytes(means: NDArray[np.floating[Any]]) -> NDArray[np.int32]:
    """The byte that stands for each variant's missing calls."""
    return np.rint(means * UNIT).astype(np.int32)


def aligned(rows: int, columns: int, dtype: Any = np.int32) -> NDArray[Any]:
    """Zeros of a 4-byte type that start on a cache line."""
    memory = np.zeros(rows * columns + 16, dtype)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + rows * columns].reshape(rows, columns)


@kernel
def _expand(words: Words, shift: int, fill: Words, out: Words) -> None:
    for i in range(len(words)):
        calls = np.int32(words[i] >> shift & 0x03030303)
        missing = np.int32((calls & calls >> 1 & 0x01010101) * 255)
        out[i] = np.int32(calls * UNIT) & ~missing | fill[i] & missing


@kernel
def lay_by_variant(packed: Packed, variants: NDArray[np.int64], fill: Words, out: Words) -> None:
    """Fill `out[g, lane]` with variants 4g to 4g + 3. Variants past the last repeat it."""
    rows = packed.view(np.uint8)
    quarter = out.shape[1] // 4
    words, fills = np.zeros(quarter, np.int32), np.empty(quarter, np.int32)
    last = len(variants) - 1
    for g in range(len(out)):
        a, b = variants[min(4 * g, last)], variants[min(4 * g + 1, last)]
        c, d = variants[min(4 * g + 2, last)], variants[min(4 * g + 3, last)]
        ra, rb, rc, rd = rows[a], rows[b], rows[c], rows[d]
        for i in range(rows.shape[1]):
            words[i] = ra[i] | rb[i] << 8 | rc[i] << 16 | rd[i] << 24
        fills[:] = fill[a] | fill[b] << 8 | fill[c] << 16 | fill[d] << 24
        for s in range(4):
            _expand(words, 2 * s, fills, out[g, s * quarter : (s + 1) * quarter])


@kernel
def lay_by_sample(packed: Packed, variants: NDArray[np.int64], fill: Words, out: Words) -> None:
    """Fill `out[h, j]` with lanes 4h to 4h + 3 of variant j."""
    quarter = len(out) // 4
    low, high = np.zeros(out.shape[1], np.int32), np.zeros(out.shape[1], np.int32)
    fills = np.zeros(out.shape[1], np.int32)
    for j in range(len(variants)):
        fills[j] = fill[variants[j]] * 0x01010101
    starts = (variants * packed.shape[1]).astype(np.uint64)
    flat = packed.ravel()
    for w in range(packed.shape[1]):
        for j in range(len(variants)):
            word = flat[starts[j] + np.uint64(w)]
            low[j], high[j] = word, word >> np.uint64(32)
        for s in range(4):
            _expand(low, 2 * s, fills, out[s * quarter + 2 * w])
            _expand(high, 2 * s, fills, out[s * quarter + 2 * w + 1])


def gram(
    packed: Packed, n_samples: int, means: NDArray[np.floating[Any]], weights: NDArray[Any]
) -> NDArray[np.float64]:
    """X diag(weights) X' of the dosages, uncentred, with missing calls at their variant's mean.

    Variants of one weight are multiplied together, so the weights should take only a few values.
    """
    lanes, step, blank = n_lanes(n_samples), 2048, len(packed)
    packed = np.concatenate([packed, np.zeros_like(packed[:1])])
    fill, operand, total = (
        fill_bytes(np.append(means, 0)),
        aligned(step // 4, lanes),
        np.zeros((lanes, lanes)),
    )
    for weight in np.unique(weights):
        alike = np.flatnonzero(weights == weight)
        for start in range(0, len(alike), step):
            variants = np.append(alike[start : start + step], blank)  # it pads the last word
            words = operand[: (len(variants) + 2) // 4]
            lay_by_variant(packed, variants, fill, words)
            _add_lower_gram(words, float(weight) / UNIT**2, total)
    return _in_sample_order(total, lane_of_sample(n_samples))


@kernel
def _in_sample_order(lower: NDArray[np.float64], lanes: NDArray[np.int64]) -> NDArray[np.float64]:
    for top in range(0, len(lower), 16):
        for j in range(top, len(lower)):
            for i in range(top, min(top + 16, j)):
                lower[i, j] = lower[j, i]
    out = np.empty((len(lanes), len(lanes)))
    for i in range(len(lanes)):
        for j in range(len(lanes)):
            out[i, j] = lower[lanes[i], lanes[j]]
    return out


@kernel
def _add_lower_gram(operand: Words, weight: float, total: NDArray[np.float64]) -> None:
    depth, lanes = operand.shape
    panel, rows = np.empty((depth, PANEL), np.int32), np.empty((lanes, depth), np.int32)
    part = np.empty((lanes, PANEL), np.int32)
    for first in range(lanes - PANEL, -1, -PANEL):
        for g in range(depth):
            source = operand[g, first : first + PANEL]
            for i in range(PANEL):
                panel[g, i] = source[i]
        for i in range(PANEL):
            for g in range(depth):
                rows[first + i, g] = panel[g, i]
        byte_product(panel, rows[first:], part)
        for r in range(lanes - first):
            target = total[first + r, first : first + PANEL]
            for i in range(PANEL):
                target[i] += weight * part[r, i]
