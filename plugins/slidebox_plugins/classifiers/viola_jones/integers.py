"""What a cascade needs of lanes beyond floats, which cannot hold an integral image exactly."""

from typing import Any

from llvmlite import ir

from slidebox import lanes

_INTEGERS = ir.VectorType(ir.IntType(32), lanes.COUNT)


@lanes.operation
def rectangle_sum(_: Any, table: Any, at: Any, corners: Any) -> Any:
    """The sums between four corners of an integral image, for the windows from `at` on."""
    from numba import types

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first, second, third, fourth = (
            lanes.read(
                context, builder, table, values[0], builder.add(place, values[1]), lanes.COUNT
            )
            for place in (builder.extract_value(values[2], index) for index in range(4))
        )
        total = builder.sub(builder.sub(first, second), builder.sub(third, fourth))
        return builder.sitofp(total, lanes.LANES.llvm)

    return lanes.LANES(table, types.int64, types.UniTuple(types.int64, 4)), generate


@lanes.operation
def in_subset(_: Any, subsets: Any, node: Any, codes: Any) -> Any:
    """Whether the bit of each code, from 0 to 255, is set in the eight words `subsets[node]`."""
    from numba import types

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = builder.mul(values[1], values[1].type(8))
        words = lanes.read(context, builder, subsets, values[0], first, 8)
        whole = builder.fptosi(values[2], _INTEGERS)
        places = builder.and_(builder.lshr(whole, _INTEGERS(5)), _INTEGERS(7))
        words = builder.shuffle_vector(words, words, _INTEGERS([i % 8 for i in range(lanes.COUNT)]))
        chosen = _INTEGERS(None)
        for lane in map(ir.IntType(32), range(lanes.COUNT)):  # compiles to one shuffle
            word = builder.extract_element(words, builder.extract_element(places, lane))
            chosen = builder.insert_element(chosen, word, lane)
        shifted = builder.lshr(chosen, builder.and_(whole, _INTEGERS(31)))
        return builder.trunc(shifted, lanes.MASK.llvm)

    return lanes.MASK(subsets, types.int64, lanes.LANES), generate


@lanes.operation
def as_bits(_: Any, mask: Any) -> Any:
    """A comparison as a number, with the first lane in the lowest bit."""
    from numba import types

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(lanes.COUNT)), ir.IntType(64))

    return types.int64(lanes.MASK), generate


@lanes.operation
def trailing_zeros(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return bits(bits), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(0))
