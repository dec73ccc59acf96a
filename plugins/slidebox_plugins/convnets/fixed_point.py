"""Arithmetic on 16-bit integers, of which a processor multiplies twice as many as of floats.

An activation is stored as `UNIT` times its value. Training normalises every layer, so one unit
suits them all, and nothing has to be calibrated. Sums of products are exact, in 32 bits.
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir

from slidebox import Array, Floats, lanes

UNIT, LIMIT = 256, 32
"""No input or activation is further than `LIMIT` from 0."""
BLOCK = 16
"""Filters are computed so many at a time, so a multiple of this wastes nothing."""
MOST_TAPS = 2**14
"""The more weights a filter has, the fewer bits each can have."""

_ADDS_NEIGHBOURS = "+avx" in lanes.FEATURES
"""x86 multiplies pairs and adds them in one instruction. Arm adds each product to the sum."""
_SUMS = ir.VectorType(ir.IntType(32), BLOCK)
_FLOATS = ir.VectorType(ir.FloatType(), BLOCK)


def quantised(filters: Array) -> tuple[Array, Floats]:
    """Whole weights, and each row's scale: as fine as they can be if no sum is to overflow."""
    sizes = np.abs(filters := filters.astype(np.float32))
    room = 2**31 // (UNIT * LIMIT) - filters.shape[1]  # rounding may add to each weight
    scales = np.maximum(sizes.sum(axis=1) / room, sizes.max(axis=1) / 32_000).clip(min=1e-30)
    return np.rint(filters / scales[:, None]).astype(np.int16), scales


@cache
def _sums() -> Any:
    return lanes.Vector("sums", _SUMS)


@lanes.operation
def no_sums(_: Any) -> Any:
    """A sum of 0 for each filter of a block."""
    return _sums()(), lambda *_: _SUMS(None)


@lanes.operation
def add_pair(_: Any, sums: Any, weights: Any, start: Any, values: Any, at: Any) -> Any:
    """sums + weights[start : start + 2 * BLOCK].reshape(BLOCK, 2) @ values[at : at + 2]"""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        def every_second(vector: Any, first: int) -> Any:
            return builder.shuffle_vector(vector, vector, _SUMS(list(range(first, 2 * BLOCK, 2))))

        def product(left: Any, right: Any) -> Any:
            wide = ir.VectorType(_SUMS.element, left.type.count)
            return builder.mul(builder.sext(left, wide), builder.sext(right, wide))

        total = given[0]
        pairs = lanes.read(context, builder, weights, given[1], given[2], 2 * BLOCK)
        pair = lanes.read(context, builder, values, given[3], given[4], 2)
        if _ADDS_NEIGHBOURS:
            repeated = lanes.spread(builder, builder.bitcast(pair, _SUMS.element), BLOCK)
            both = product(pairs, builder.bitcast(repeated, pairs.type))
            return builder.add(total, builder.add(every_second(both, 0), every_second(both, 1)))
        for half in (0, 1):
            value = lanes.spread(builder, builder.extract_element(pair, _SUMS.element(half)), BLOCK)
            total = builder.add(total, product(every_second(pairs, half), value))
        return total

    return sums(sums, weights, start, values, at), generate


@lanes.operation
def store_sums(_: Any, out: Any, at: Any, sums: Any, scaling: Any) -> Any:
    """out[at : at + BLOCK] = round(clip(sums * scales + biases, least, most))

    `scaling` has a row of `BLOCK` floats for each of those four.
    """
    from numba import types

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        scales, biases, least, most = (
            lanes.read(context, builder, scaling, given[3], given[1].type(row * BLOCK), BLOCK)
            for row in range(4)
        )
        values = builder.fmul(builder.sitofp(given[2], _FLOATS), scales, flags=["contract"])
        values = builder.fadd(values, biases, flags=["contract"])
        lanes.write(
            context, builder, out, given[0], given[1], _rounded(builder, values, least, most)
        )

    return types.void(out, types.int64, sums, scaling), generate


@lanes.operation
def store_lanes(_: Any, out: Any, at: Any, values: Any) -> Any:
    """out[at : at + lanes.COUNT] = round(UNIT * clip(values, -LIMIT, LIMIT))"""
    from numba import types

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        unit, least, most = map(values.llvm, map(float, (UNIT, -UNIT * LIMIT, UNIT * LIMIT)))
        whole = _rounded(builder, builder.fmul(given[2], unit), least, most)
        lanes.write(context, builder, out, given[0], given[1], whole)

    return types.void(out, types.int64, values), generate


def _rounded(builder: Any, values: Any, least: Any, most: Any) -> Any:
    values = builder.select(builder.fcmp_ordered(">", values, least), values, least)
    values = builder.select(builder.fcmp_ordered("<", values, most), values, most)
    # This sum has no bits left for a fraction, so its low ones are the nearest whole number.
    values, count = builder.fadd(values, values.type(1.5 * 2**23)), values.type.count
    whole = builder.bitcast(values, ir.VectorType(ir.IntType(32), count))
    return builder.trunc(whole, ir.VectorType(ir.IntType(16), count))
