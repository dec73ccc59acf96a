"""Lanes from scattered places of an array, by shuffling where the places are near each other.

Gather instructions, like single loads, take several times as long as a shuffle.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from slidebox.kernels import lanes
from slidebox.kernels.jit import kernel
from slidebox.support.arrays import Array

CAN_SHUFFLE = "+avx2" in lanes.FEATURES
"""In an order that is not known while compiling."""


@kernel
def plan_picks(places: Array) -> tuple[Array, bool]:
    """The least place of each vector, and whether all lie within two vectors of theirs."""
    starts, near = places.copy(), CAN_SHUFFLE
    for first in range(0, len(places), lanes.COUNT):
        for i in range(first, first + lanes.COUNT):
            starts[first] = min(starts[first], places[i])
        for i in range(first, first + lanes.COUNT):
            near &= places[i] - starts[first] < 2 * lanes.COUNT
    return starts, near


@lanes.operation
def pick(_: Any, array: Any, shift: Any, places: Any, starts: Any, near: Any, at: Any) -> Any:
    """array[shift + places[at : at + COUNT]]. Two vectors must follow each place in the array."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        def floats(place: Any, count: int, further: int = 0) -> Any:
            start = builder.add(values[1], values[1].type(further))
            start = builder.add(start, builder.sext(place, start.type))
            return lanes.read(context, builder, array, values[0], start, count)

        own = lanes.read(context, builder, places, values[2], values[5], lanes.COUNT)
        result = cgutils.alloca_once(builder, lanes.LANES.llvm)
        with builder.if_else(values[4], likely=True) as (together, apart):
            with together:
                least = lanes.read(context, builder, starts, values[3], values[5], 1)
                (start,) = _elements(builder, least)
                offsets = builder.sub(own, _vector(builder, [start] * lanes.COUNT))
                within = _elements(builder, builder.and_(offsets, offsets.type(lanes.COUNT - 1)))
                low, high = (
                    _vector(builder, [builder.extract_element(source, i) for i in within])
                    for source in (floats(start, lanes.COUNT, n * lanes.COUNT) for n in (0, 1))
                )
                is_low = builder.icmp_signed("<", offsets, offsets.type(lanes.COUNT))
                builder.store(builder.select(is_low, low, high), result)
            with apart:
                singles = [_elements(builder, floats(i, 1))[0] for i in _elements(builder, own)]
                builder.store(_vector(builder, singles), result)
        return builder.load(result)

    return lanes.LANES(array, types.int64, places, starts, types.boolean, types.int64), generate


_index = ir.IntType(32)


def _elements(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, _index(i)) for i in range(vector.type.count)]


def _vector(builder: Any, elements: list[Any]) -> Any:
    vector = ir.VectorType(elements[0].type, len(elements))(None)
    for i, element in enumerate(elements):
        vector = builder.insert_element(vector, element, _index(i))
    return vector
