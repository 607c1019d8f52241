"""Products of packed genotypes with a few vectors, four variants at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhdsra.kernels.jit import float_kernel
from uhdsra.kernels.packing import MISSING, Packed, unpack_row

Floats = NDArray[np.floating[Any]]
f32 = np.float32

_TILE, _RUN = 768, 128
"""Samples that stay in the first-level cache, and variants that are summed in float32."""


@float_kernel
def sum_over_variants(packed: Packed, slopes: Floats, offsets: Floats) -> NDArray[np.float64]:
    """`out[k, i]` sums `slopes[k, j] * dosage + offsets[k, j]` over sample i's called variants.

    The result includes the padding samples.
    """
    rows, out = packed.view(np.uint8), np.zeros((len(slopes), 32 * packed.shape[1]))
    last = len(rows) - 1
    for start in range(0, rows.shape[1], _TILE // 4):
        quads = np.empty(min(_TILE // 4, rows.shape[1] - start), np.uint32)
        calls = quads.view(np.uint8)
        d, c = np.empty((4, len(calls)), f32), np.empty((4, len(calls)), f32)
        sums = np.zeros((len(slopes), len(calls)), f32)
        for j in range(0, len(rows), 4):
            for v in range(4):
                unpack_row(rows[min(j + v, last), start : start + len(quads)], quads)
                dosage, called, real = d[v], c[v], f32(j + v <= last)
                for i in range(len(calls)):
                    called[i] = real if calls[i] != MISSING else f32(0)
                    dosage[i] = f32(calls[i]) * called[i]
            j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
            for k in range(len(slopes)):
                s0, s1, s2, s3 = (
                    f32(slopes[k, j]),
                    f32(slopes[k, j1]),
                    f32(slopes[k, j2]),
                    f32(slopes[k, j3]),
                )
                o0, o1, o2, o3 = (
                    f32(offsets[k, j]),
                    f32(offsets[k, j1]),
                    f32(offsets[k, j2]),
                    f32(offsets[k, j3]),
                )
                for i in range(len(calls)):
                    sums[k, i] += s0 * d[0, i] + s1 * d[1, i] + s2 * d[2, i] + s3 * d[3, i]
                    sums[k, i] += o0 * c[0, i] + o1 * c[1, i] + o2 * c[2, i] + o3 * c[3, i]
            if j % _RUN == _RUN - 4 or j + 4 > last:
                for k in range(len(slopes)):
                    total = out[k, 4 * start : 4 * start + len(calls)]
                    for i in range(len(calls)):
                        total[i] += sums[k, i]
                sums[:] = 0
    return out


@float_kernel
def centred_row(
    row: NDArray[np.uint8], mean: float, quads: NDArray[np.uint32], out: Floats
) -> None:
    """One variant less its mean, with 0 for missing calls; `quads` is scratch space."""
    unpack_row(row, quads)
    calls, centre = quads.view(np.uint8), np.float32(mean)
    for i in range(len(out)):
        out[i] = (np.float32(calls[i]) - centre) * np.float32(calls[i] != MISSING)


@float_kernel
def centred(packed: Packed, means: Floats, n_samples: int) -> NDArray[np.float32]:
    """Variants x samples, less their means, with 0 for missing calls."""
    rows = packed.view(np.uint8)
    quads, out = np.empty(rows.shape[1], np.uint32), np.empty((len(rows), n_samples), np.float32)
    for j in range(len(rows)):
        centred_row(rows[j], means[j], quads, out[j])
    return out


@float_kernel
def sum_over_samples(
    packed: Packed, means: Floats, weights: NDArray[np.float32]
) -> NDArray[np.float32]:
    """`out[k, j]` sums `weights[k, i] * (dosage - means[j])` over variant j's called samples."""
    rows = packed.view(np.uint8)
    quads, values = np.empty(rows.shape[1], np.uint32), np.zeros((4, weights.shape[1]), f32)
    out = np.empty((len(weights), len(rows)), f32)
    for j in range(0, len(rows), 4):
        count = min(4, len(rows) - j)
        for v in range(count):
            centred_row(rows[j + v], means[j + v], quads, values[v])
        for k in range(len(weights)):
            a, b, c, d = f32(0), f32(0), f32(0), f32(0)
            for i in range(weights.shape[1]):
                a += weights[k, i] * values[0, i]
                b += weights[k, i] * values[1, i]
                c += weights[k, i] * values[2, i]
                d += weights[k, i] * values[3, i]
            for v in range(count):
                out[k, j + v] = (a, b, c, d)[v]
    return out


@float_kernel
def expand_samples(rows: NDArray[np.uint8], centres: Floats, fills: Floats, out: Floats) -> None:
    """Sample-major packed rows as `dosage - centres`, with `fills` for missing calls."""
    quads = np.empty(rows.shape[1], np.uint32)
    calls = quads.view(np.uint8)
    for i in range(len(rows)):
        unpack_row(rows[i], quads)
        target = out[i]
        for j in range(min(len(centres), len(target))):
            fill, value = fills[j], np.float32(calls[j]) - centres[j]
            target[j] = fill if calls[j] == MISSING else value
