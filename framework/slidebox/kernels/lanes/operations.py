"""What kernels can do with lanes. Use each as `lanes.NAME`, which imports this file late."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from slidebox.kernels.lanes import COUNT, FEATURES, Lanes, operation

_FLOATS = ir.VectorType(ir.FloatType(), COUNT)
_INTEGERS = ir.VectorType(ir.IntType(32), COUNT)
_SHUFFLED_STRIDES = (1, 2, 3, 4, 6, 8)

_PERMUTE = None
"""The instruction that reorders lanes, in an order that is not known while compiling."""
if COUNT == 16 and "-avx512f" not in FEATURES:
    _PERMUTE = "llvm.x86.avx512.permvar.sf.512"
elif COUNT == 8 and "+avx2" in FEATURES:
    _PERMUTE = "llvm.x86.avx2.permps"


class Vector(types.Type):  # type: ignore[misc]  # Numba has no types
    """For writing an `operation`: the Numba type of an LLVM vector."""

    def __init__(self, name: str, llvm: ir.VectorType) -> None:
        self.llvm = llvm
        super().__init__(name)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


LANES = Vector("lanes", _FLOATS)
MASK = Vector("lane_mask", ir.VectorType(ir.IntType(1), COUNT))


def _as_lanes(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A number is spread over all the lanes."""
    if isinstance(kind, Vector):
        return value
    return spread(builder, context.cast(builder, value, kind, types.float32), COUNT)


def spread(builder: Any, number: Any, count: int) -> Any:
    """For writing an `operation`: an LLVM vector with the number in every lane."""
    first = ir.VectorType(number.type, count)(None)
    first = builder.insert_element(first, number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, count)(None))


def _lanewise(result: Vector, kinds: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *pair) for pair in pairs))

    return result(*kinds), generate


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: Any) -> Any:
    """Of `count` elements from `index` on, counted through the whole array whatever its shape."""
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, builder.sub(count, index.type(1)))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.gep(array.data, [index])


def read(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    """For writing an `operation`: `count` elements from `index` on, as an LLVM vector."""
    vector = ir.VectorType(context.get_data_type(kind.dtype), count)
    address = _address(context, builder, kind, array, index, index.type(count))
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1)


def write(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> None:
    """The inverse of `read`."""
    address = _address(context, builder, kind, array, index, index.type(vector.type.count))
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)


def _read_every(
    context: Any, builder: Any, kind: Any, array: Any, index: Any, step: Any, element: Any
) -> Any:
    """`COUNT` values of the type `element`, which start `step` of the array's own apart."""
    width = context.get_abi_sizeof(element) // context.get_abi_sizeof(
        context.get_data_type(kind.dtype)
    )
    vector = ir.VectorType(element, COUNT)
    result = cgutils.alloca_once(builder, vector)
    one_by_one, done = builder.append_basic_block(), builder.append_basic_block()
    # A stride that is known while compiling takes a shuffle instead of single loads.
    switch = builder.switch(step, one_by_one)
    for known in (stride for stride in _SHUFFLED_STRIDES if stride % width == 0):
        builder.position_at_end(case := builder.append_basic_block())
        switch.add_case(step.type(known), case)
        values = read(context, builder, kind, array, index, COUNT * known)
        values = builder.bitcast(values, ir.VectorType(element, COUNT * known // width))
        chosen = _INTEGERS([lane * known // width for lane in range(COUNT)])
        builder.store(builder.shuffle_vector(values, values, chosen), result)
        builder.branch(done)
    builder.position_at_end(one_by_one)
    gathered = vector(None)
    for lane in range(COUNT):
        at = builder.add(index, builder.mul(step, step.type(lane)))
        value = builder.bitcast(read(context, builder, kind, array, at, width), element)
        gathered = builder.insert_element(gathered, value, cgutils.int32_t(lane))
    builder.store(gathered, result)
    builder.branch(done)
    builder.position_at_end(done)
    return builder.load(result)


def _as_floats(builder: Any, values: Any) -> Any:
    return values if values.type == _FLOATS else builder.uitofp(values, _FLOATS)


def _holds_lanes(array: Any) -> bool:
    return array.layout == "C" and array.dtype in (types.float32, types.uint8)


@operation
def load(_: Any, array: Any, index: Any) -> Any:
    """array.flat[index : index + COUNT], of a contiguous float32 or uint8 array."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _as_floats(builder, read(context, builder, array, values[0], values[1], COUNT))

    return (LANES(array, types.int64), generate) if _holds_lanes(array) else None


@operation
def load_every(_: Any, array: Any, index: Any, stride: Any) -> Any:
    """array.flat[index : index + COUNT * stride : stride]. All of that range must exist."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        (source, start, step), element = values, context.get_data_type(array.dtype)
        chosen = _read_every(context, builder, array, source, start, step, element)
        return _as_floats(builder, chosen)

    return (LANES(array, types.int64, types.int64), generate) if _holds_lanes(array) else None


@operation
def load_four(_: Any, array: Any, index: Any, stride: Any) -> Any:
    """`load_every` from each of four neighbouring indices. Four bytes are read as one word."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        source, start, step = values
        if array.dtype == types.uint8:
            words = _read_every(context, builder, array, source, start, step, cgutils.int32_t)
            shifted = (builder.lshr(words, _INTEGERS(8 * byte)) for byte in range(4))
            four = [builder.and_(each, _INTEGERS(255)) for each in shifted]
        else:
            four = [
                _read_every(context, builder, array, source, at, step, ir.FloatType())
                for at in (builder.add(start, start.type(further)) for further in range(4))
            ]
        return cgutils.pack_array(builder, [_as_floats(builder, each) for each in four])

    signature = types.UniTuple(LANES, 4)(array, types.int64, types.int64)
    return (signature, generate) if _holds_lanes(array) else None


@operation
def gather_pairs(_: Any, array: Any, start: Any, pitch: Any, rows: Any, columns: Any) -> Any:
    """For each lane, the byte at array.flat[start + row * pitch + column], and the next one."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        source, start, pitch = values[:3]
        rows, columns = (builder.fptosi(each, _INTEGERS) for each in values[3:])
        pitch = spread(builder, builder.trunc(pitch, cgutils.int32_t), COUNT)
        places = builder.add(builder.mul(rows, pitch), columns)
        pairs = ir.VectorType(ir.IntType(16), COUNT)(None)
        for lane in map(cgutils.int32_t, range(COUNT)):
            at = builder.add(start, builder.zext(builder.extract_element(places, lane), start.type))
            pair = builder.bitcast(read(context, builder, array, source, at, 2), ir.IntType(16))
            pairs = builder.insert_element(pairs, pair, lane)
        pairs = builder.zext(pairs, _INTEGERS)
        both = builder.and_(pairs, _INTEGERS(255)), builder.lshr(pairs, _INTEGERS(8))
        return cgutils.pack_array(builder, [_as_floats(builder, each) for each in both])

    return types.UniTuple(LANES, 2)(array, types.int64, types.int64, LANES, LANES), generate


def _as_stored(builder: Any, array: Any, value: Any) -> Any:
    if array.dtype != types.uint8:
        return value
    return builder.trunc(builder.fptosi(value, _INTEGERS), ir.VectorType(ir.IntType(8), COUNT))


@operation
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """array.flat[index : index + COUNT] = value. For uint8, fractions are cut off."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        write(context, builder, array, values[0], values[1], _as_stored(builder, array, values[2]))

    return (types.void(array, types.int64, LANES), generate) if _holds_lanes(array) else None


@operation
def store_some(_: Any, array: Any, index: Any, value: Any, count: Any) -> Any:
    """`store` for the first `count` lanes alone. It is slow."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(context, builder, array, values[0], values[1], values[3])
        with cgutils.for_range(builder, values[3]) as loop:
            lane = builder.extract_element(_as_stored(builder, array, values[2]), loop.index)
            builder.store(lane, builder.gep(address, [loop.index]))

    return types.void(array, types.int64, LANES, types.int64), generate


@operation
def transpose(_: Any, source: Any, at: Any, pitch: Any, out: Any, to: Any, out_pitch: Any) -> Any:
    """Copy 4x4 floats so that rows become columns. Each side has an index, and a pitch of rows."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        def starts(first: Any, pitch: Any) -> list[Any]:
            return [builder.add(first, builder.mul(pitch, pitch.type(row))) for row in range(4)]

        def zipped(first: Any, second: Any) -> list[Any]:
            orders = (ir.VectorType(cgutils.int32_t, 4)([i, i + 4, i + 1, i + 5]) for i in (0, 2))
            return [builder.shuffle_vector(first, second, order) for order in orders]

        rows = [read(context, builder, source, values[0], i, 4) for i in starts(*values[1:3])]
        for _ in range(2):
            rows = zipped(rows[0], rows[2]) + zipped(rows[1], rows[3])
        for index, row in zip(starts(*values[4:]), rows, strict=True):
            write(context, builder, out, values[3], index, row)

    return types.void(source, types.int64, types.int64, out, types.int64, types.int64), generate


@operation
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring array.flat[index] into the cache. It need not exist."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, soon, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.void(array, types.int64), generate


@operation
def full(_: Any, number: Any) -> Any:
    """The number in every lane."""
    return _lanewise(LANES, (number,), lambda _, value: value)


@operation
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes where a comparison holds, and `other` in the rest."""
    return _lanewise(LANES, (mask, chosen, other), lambda builder, *values: builder.select(*values))


@operation
def choose(_: Any, array: Any, index: Any, masks: Any) -> Any:
    """For each lane, one of the 2 ** len(masks) floats from `index` on.

    Each mask in turn halves them: where it holds, the first half is left.
    """

    def chosen(context: Any, builder: Any, table: Any, start: Any, masks: list[Any]) -> Any:
        count = 2 ** len(masks)
        if not masks:
            number = read(context, builder, array, table, start, 1)
            return spread(builder, builder.extract_element(number, cgutils.int32_t(0)), COUNT)
        if not _PERMUTE or not 2 < count <= COUNT:
            starts = start, builder.add(start, start.type(count // 2))
            halves = (chosen(context, builder, table, at, masks[1:]) for at in starts)
            return builder.select(masks[0], *halves)
        # A mask that holds is -1, so each later one is added as often as its place is worth.
        places = builder.select(masks[0], _INTEGERS(count // 2 - 1), _INTEGERS(count - 1))
        for power, mask in enumerate(masks[:0:-1]):
            places = builder.add(
                places, builder.shl(builder.sext(mask, _INTEGERS), _INTEGERS(power))
            )
        values = read(context, builder, array, table, start, count)
        repeats = _INTEGERS([lane % count for lane in range(COUNT)])
        kind = ir.FunctionType(_FLOATS, [_FLOATS, _INTEGERS])
        permute = cgutils.get_or_insert_function(builder.module, kind, _PERMUTE)
        return builder.call(permute, [builder.shuffle_vector(values, values, repeats), places])

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        table, start, masks = values
        return chosen(context, builder, table, start, cgutils.unpack_tuple(builder, masks))

    return LANES(array, types.int64, masks), generate


@operation
def minimum(_: Any, first: Any, second: Any) -> Any:
    """The lesser in each lane."""

    def emit(builder: Any, first: Any, second: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", first, second), first, second)

    return _lanewise(LANES, (first, second), emit)


@operation
def times_sign(_: Any, value: Any, other: Any) -> Any:
    """`value`, negated in the lanes where `other` is negative."""

    def emit(builder: Any, *values: Any) -> Any:
        value, other = (builder.bitcast(each, _INTEGERS) for each in values)
        return builder.bitcast(builder.xor(value, builder.and_(other, _INTEGERS(1 << 31))), _FLOATS)

    return _lanewise(LANES, (value, other), emit)


@operation
def any_of(_: Any, mask: Any) -> Any:
    """Whether a comparison holds in any lane."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(COUNT))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(MASK), generate


@operation
def bits(_: Any, mask: Any) -> Any:
    """A comparison as an integer, with a bit for each lane and the first lane lowest."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(COUNT)), ir.IntType(64))

    return types.int64(MASK), generate


def _function(name: str) -> Callable[..., Lanes]:
    def emit(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{COUNT}f32")
        return builder.call(function, [value])

    return operation(lambda _, value: _lanewise(LANES, (value,), emit))


absolute, floor, sqrt = _function("fabs"), _function("floor"), _function("sqrt")
rounded = _function("arithmetic.fence")
"""The value as it is: a product that is not to be fused into the sum that follows."""


def _define(symbols: tuple[Any, ...], result: Vector, emit: Callable[..., Any]) -> None:
    """Not by `overload`, which would compile a function for each pair of types."""
    _, generate = _lanewise(result, (), emit)
    for symbol in symbols:
        type_callable(symbol)(lambda _: lambda a, b: result if LANES in (a, b) else None)
        for kinds in (Vector, Vector), (Vector, types.Any), (types.Any, Vector):
            lower_builtin(symbol, *kinds)(generate)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, *values: getattr(builder, instruction)(*values, flags=["contract"])


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, *values: builder.fcmp_ordered(sign, *values)


_define((operator.add, operator.iadd), LANES, _arithmetic("fadd"))
_define((operator.sub, operator.isub), LANES, _arithmetic("fsub"))
_define((operator.mul, operator.imul), LANES, _arithmetic("fmul"))
_define((operator.truediv,), LANES, _arithmetic("fdiv"))
_define((operator.lt,), MASK, _comparison("<"))
_define((operator.gt,), MASK, _comparison(">"))
_define((operator.eq,), MASK, _comparison("=="))
