"""Lanes from scattered places of an array, by shuffling where the places are near each other.

Gather instructions, like single loads, take several times as long as a shuffle.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.config import CPU_FEATURES

from slidebox.kernels import lanes
from slidebox.kernels.jit import kernel
from slidebox.support.arrays import Array

_FEATURES = get_host_cpu_features() if CPU_FEATURES is None else CPU_FEATURES
GROUP = 16 if "+avx512f" in _FEATURES else 8 if "+avx2" in _FEATURES else 1
"""How many floats this processor shuffles at once, in an order that is not known beforehand."""


@kernel
def plan_picks(places: Array) -> tuple[Array, bool]:
    """The least place of each group, and whether all lie within two groups' length of theirs."""
    starts, near = places.copy(), GROUP > 1
    for first in range(0, len(places), GROUP):
        for i in range(first, first + GROUP):
            starts[first] = min(starts[first], places[i])
        for i in range(first, first + GROUP):
            near &= places[i] - starts[first] < 2 * GROUP
    return starts, near


@lanes.operation
def pick(_: Any, array: Any, shift: Any, places: Any, starts: Any, near: Any, at: Any) -> Any:
    """array[shift + places[at : at + COUNT]]. Two vectors must follow each place in the array."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        def read(which: int, index: Any, count: int) -> Any:
            kind = (array, shift, places, starts)[which]
            return lanes.read(context, builder, kind, values[which], index, count)

        def place(which: int, lane: int) -> Any:
            index = builder.add(values[5], values[5].type(lane))
            return builder.extract_element(read(which, index, 1), _index(0))

        def floats(position: Any, count: int, further: int = 0) -> Any:
            start = builder.add(values[1], values[1].type(further))
            return read(0, builder.add(start, builder.sext(position, start.type)), count)

        def shuffled(first: int) -> list[Any]:
            start = place(3, first)
            own = read(2, builder.add(values[5], values[5].type(first)), GROUP)
            offsets = builder.sub(own, _vector(builder, [start] * GROUP))
            within = _elements(builder, builder.and_(offsets, offsets.type(GROUP - 1)))
            low, high = (
                _vector(builder, [builder.extract_element(source, i) for i in within])
                for source in (floats(start, GROUP), floats(start, GROUP, GROUP))
            )
            is_low = builder.icmp_signed("<", offsets, offsets.type(GROUP))
            return _elements(builder, builder.select(is_low, low, high))

        result = cgutils.alloca_once(builder, lanes.LANES.llvm)
        with builder.if_else(values[4], likely=True) as (together, apart):
            with together:
                picked = [x for first in range(0, lanes.COUNT, GROUP) for x in shuffled(first)]
                builder.store(_vector(builder, picked), result)
            with apart:
                singles = [floats(place(2, lane), 1) for lane in range(lanes.COUNT)]
                picked = [builder.extract_element(single, _index(0)) for single in singles]
                builder.store(_vector(builder, picked), result)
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
