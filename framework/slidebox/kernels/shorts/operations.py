"""What kernels can do with shorts. Use each as `shorts.NAME`, which imports this file late."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from slidebox.kernels import lanes
from slidebox.kernels.shorts import COUNT

_SHORTS = ir.VectorType(ir.IntType(16), COUNT)
_BYTES = ir.VectorType(ir.IntType(8), COUNT)
SHORTS = lanes.Vector("shorts", _SHORTS)

_SHUFFLE = None
"""The instruction that reorders 16 bytes, in an order that is not known while compiling."""
if binding.get_process_triple().startswith(("aarch64", "arm64")):
    _SHUFFLE = "llvm.aarch64.neon.tbl1.v16i8"
elif "+ssse3" in lanes.FEATURES or "+avx" in lanes.FEATURES:
    _SHUFFLE = "llvm.x86.ssse3.pshuf.b.128"


@lanes.operation
def load(_: Any, array: Any, index: Any) -> Any:
    """array.flat[index : index + COUNT], of a contiguous uint8 or uint16 array."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        read = lanes.read(context, builder, array, values[0], values[1], COUNT)
        return builder.zext(read, _SHORTS)

    return SHORTS(array, types.int64), generate


@lanes.operation
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """array.flat[index : index + COUNT] = the low bytes."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        lanes.write(context, builder, array, values[0], values[1], builder.trunc(values[2], _BYTES))

    return types.void(array, types.int64, SHORTS), generate


@lanes.operation
def full(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return lanes.spread(builder, context.cast(builder, values[0], number, types.uint16), COUNT)

    return SHORTS(number), generate


@lanes.operation
def high(_: Any, value: Any) -> Any:
    """The high byte of each."""
    return SHORTS(SHORTS), lambda _, builder, __, values: builder.lshr(values[0], _SHORTS(8))


@lanes.operation
def blend(_: Any, first: Any, second: Any, share: Any, more: Any) -> Any:
    """first * (256 - share) + second * share + more."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        first, second, share, more = values
        own = builder.mul(first, builder.sub(_SHORTS(256), share))
        return builder.add(builder.add(own, builder.mul(second, share)), more)

    return SHORTS(SHORTS, SHORTS, SHORTS, SHORTS), generate


@lanes.operation
def mean_of_squares(_: Any, array: Any, upper: Any, lower: Any) -> Any:
    """The rounded mean of each 2x2 bytes, along two rows that start at `upper` and `lower`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        total = _SHORTS(2)
        for start in values[1:]:
            row = lanes.read(context, builder, array, values[0], start, 2 * COUNT)
            total = builder.add(total, builder.add(*_bytes_of(builder, row)))
        return builder.lshr(total, _SHORTS(2))

    return SHORTS(array, types.int64, types.int64), generate


@lanes.operation
def gather_pairs(_: Any, array: Any, first: Any, second: Any, order: Any) -> Any:
    """Two bytes for each lane, from the places that the low and the high byte of its `order` give.

    Places are below 16. They count from `first` in half of the lanes, and then from `second`.
    A shuffle does this in a fraction of the time that a gather instruction takes.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        def part(vector: Any, other: Any, places: range) -> Any:
            mask = ir.VectorType(cgutils.int32_t, len(places))(list(places))
            return builder.shuffle_vector(vector, other, mask)

        places = builder.bitcast(values[3], ir.VectorType(ir.IntType(8), 2 * COUNT))
        halves = [
            _shuffled(
                builder,
                lanes.read(context, builder, array, values[0], start, COUNT),
                part(places, places, range(half * COUNT, (half + 1) * COUNT)),
            )
            for half, start in enumerate(values[1:3])
        ]
        pairs = part(halves[0], halves[1], range(2 * COUNT))
        return cgutils.pack_array(builder, _bytes_of(builder, pairs))

    return types.UniTuple(SHORTS, 2)(array, types.int64, types.int64, SHORTS), generate


def _bytes_of(builder: Any, pairs: Any) -> list[Any]:
    """The first and the second of each pair."""
    pairs = builder.bitcast(pairs, _SHORTS)
    return [builder.and_(pairs, _SHORTS(255)), builder.lshr(pairs, _SHORTS(8))]


def _shuffled(builder: Any, values: Any, places: Any) -> Any:
    if _SHUFFLE:
        kind = ir.FunctionType(_BYTES, [_BYTES, _BYTES])
        shuffle = cgutils.get_or_insert_function(builder.module, kind, _SHUFFLE)
        return builder.call(shuffle, [values, places])
    result = _BYTES(None)
    for lane in map(cgutils.int32_t, range(COUNT)):
        value = builder.extract_element(values, builder.extract_element(places, lane))
        result = builder.insert_element(result, value, lane)
    return result
