"""Short vectors for kernels, with the usual operators.

numba's own vectoriser gives up on the scoring and search loops. These are LLVM's portable vector types,
so the same code runs on any CPU: a 16-lane vector is one AVX-512 register, two AVX2 or four NEON ones.
Arrays are C-contiguous and indexed as if flat. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from asr.kernels.jit import inlined

WIDE = 16
NARROW = 8

_INT = ir.IntType(32)
_POSITIONS = ir.Constant(ir.VectorType(_INT, WIDE), list(range(WIDE)))
_ELEMENTS = {
    types.float32: ir.FloatType(),
    types.int32: _INT,
    types.int16: ir.IntType(16),
    types.boolean: ir.IntType(1),
}


class _Vector(types.Type):
    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        super().__init__(f"Vector({element}, {width})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, _llvm(vector))


def _llvm(vector: _Vector) -> Any:
    return ir.VectorType(_ELEMENTS[vector.element], vector.width)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(order)), order))


def _spread(builder: Any, scalar: Any, width: int) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, width), None)
    return _shuffle(builder, builder.insert_element(empty, scalar, _INT(0)), [0] * width)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: _Vector) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _llvm(vector).as_pointer())


def _first(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", _POSITIONS, _spread(builder, count, WIDE))


def _loader(width: int) -> Any:
    @intrinsic
    def load(typing: Any, array: Any, index: Any) -> Any:
        vector = _Vector(array.dtype, width)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_address(context, builder, signature, arguments, vector), align=4)

        return vector(array, types.intp), generate

    return load


load_wide = _loader(WIDE)
load_narrow = _loader(NARROW)


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """`array.flat[index : index + width] = vector`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, vector), align=4)

    return types.none(array, types.intp, vector), generate


@intrinsic
def load_first(typing: Any, array: Any, index: Any, count: Any) -> Any:
    """A wide vector of at most `count` floats, then zeros. Memory past them is not touched."""
    vector = _Vector(types.float32, WIDE)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, vector)
        mask, zeros = _first(builder, arguments[2]), ir.Constant(_llvm(vector), None)
        return _call(builder, "llvm.masked.load.v16f32.p0", _llvm(vector), address, _INT(4), mask, zeros)

    return vector(array, types.intp, types.int32), generate


@intrinsic
def store_first(typing: Any, array: Any, index: Any, vector: Any, count: Any) -> Any:
    """Store at most the first `count` floats of a wide vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, vector)
        value, count = arguments[2:]
        # AMD's masked stores are many times slower than plain ones, so whole halves get those.
        for half in range(2):
            lanes = list(range(half * NARROW, (half + 1) * NARROW))
            part, mask = (_shuffle(builder, whole, lanes) for whole in (value, _first(builder, count)))
            place = builder.gep(builder.bitcast(address, part.type.as_pointer()), [_INT(half)])
            with builder.if_else(builder.icmp_signed(">", count, _INT(lanes[-1]))) as (all_lanes, fewer):
                with all_lanes:
                    builder.store(part, place, align=4)
                with fewer, builder.if_then(builder.icmp_signed(">", count, _INT(lanes[0]))):
                    _call(builder, "llvm.masked.store.v8f32.p0", ir.VoidType(), part, place, _INT(4), mask)

    return types.none(array, types.intp, vector, types.int32), generate


@intrinsic
def store_rounded(typing: Any, array: Any, index: Any, vector: Any, count: Any) -> Any:
    """As `store_first`, rounded into an array of 16-bit integers."""
    halves = _Vector(types.int16, WIDE)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, mask = (
            _address(context, builder, signature, arguments, halves),
            _first(builder, arguments[3]),
        )
        nearest = _call(builder, "llvm.rint.v16f32", _llvm(vector), arguments[2])
        value = builder.fptosi(nearest, _llvm(halves))
        _call(builder, "llvm.masked.store.v16i16.p0", ir.VoidType(), value, address, _INT(2), mask)

    return types.none(array, types.intp, vector, types.int32), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array.flat[index]` into the cache. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, _Vector(types.int32, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))

    return types.none(array, types.intp), generate


@intrinsic
def wide(typing: Any, value: Any) -> Any:
    """A wide vector with one float in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(builder, arguments[0], WIDE)

    return _Vector(types.float32, WIDE)(types.float32), generate


@intrinsic
def counting(typing: Any, first: Any, step: Any) -> Any:
    """The wide vector of integers `first + step * arange(WIDE)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        firsts, steps = (_spread(builder, value, WIDE) for value in arguments)
        return builder.add(firsts, builder.mul(steps, _POSITIONS))

    return _Vector(types.int32, WIDE)(types.int32, types.int32), generate


@intrinsic
def leading_true(typing: Any, mask: Any) -> Any:
    """The number of lanes before the first false one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.zext(builder.bitcast(arguments[0], ir.IntType(mask.width)), _INT)
        return builder.cttz(builder.not_(bits), ir.IntType(1)(1))

    return types.int32(mask), generate


@intrinsic
def pairs(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The narrow vector `a a b b c c d d`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.Constant(ir.VectorType(ir.FloatType(), 4), None)
        for index, value in enumerate(arguments):
            vector = builder.insert_element(vector, value, _INT(index))
        return _shuffle(builder, vector, [index // 2 for index in range(NARROW)])

    return _Vector(types.float32, NARROW)(*[types.float32] * 4), generate


@intrinsic
def lane(typing: Any, vector: Any, index: Any) -> Any:
    """`vector[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return vector.element(vector, types.int32), generate


@intrinsic
def any_above(typing: Any, vector: Any, threshold: Any) -> Any:
    """`(vector > threshold).any()`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask = builder.fcmp_ordered(">", arguments[0], _spread(builder, arguments[1], vector.width))
        bits = ir.IntType(vector.width)
        return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))

    return types.boolean(vector, types.float32), generate


@intrinsic
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """As `numpy.where`."""
    return yes(mask, yes, no), lambda context, builder, signature, arguments: builder.select(*arguments)


@intrinsic
def largest(typing: Any, vector: Any) -> Any:
    """The maximum over the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, half = arguments[0], vector.width // 2
        while half:
            swapped = _shuffle(builder, value, [index ^ half for index in range(vector.width)])
            value, half = builder.select(builder.fcmp_ordered(">", value, swapped), value, swapped), half // 2
        return builder.extract_element(value, _INT(0))

    return vector.element(vector), generate


def _choice(comparison: str) -> Any:
    @intrinsic
    def choose(typing: Any, a: Any, b: Any) -> Any:
        common = typing.unify_types(a, b)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            compare = builder.icmp_signed if isinstance(common, types.Integer) else builder.fcmp_ordered
            return builder.select(compare(comparison, *arguments), *arguments)

        return common(common, common), generate

    return choose


# For vectors, and for signed numbers, since numba compiles `max` and `min` anew for each pair of types.
maximum, minimum = _choice(">"), _choice("<")


def _define(symbol: Any, build: Callable[[Any, Any, Any], Any], element: Any = types.float32) -> None:
    """An operator on two like vectors. As an overload, it would be one more function to compile."""

    def result(a: Any, b: Any) -> Any:
        return _Vector(element, a.width) if isinstance(a, _Vector) and a == b else None

    type_callable(symbol)(lambda typing: result)
    lower_builtin(symbol, _Vector, _Vector)(
        lambda context, builder, signature, values: build(builder, *values)
    )


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), types.boolean)


def _on_wide(build: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def operation(typing: Any, vector: Any) -> Any:
        return vector(vector), lambda context, builder, signature, arguments: build(builder, arguments[0])

    return operation


def _integers(value: int) -> Any:
    return ir.Constant(ir.VectorType(_INT, WIDE), [value] * WIDE)


def _build_power_of_two(builder: Any, whole: Any) -> Any:
    biased = builder.add(builder.fptosi(whole, ir.VectorType(_INT, WIDE)), _integers(127))
    return builder.bitcast(builder.shl(biased, _integers(23)), whole.type)


def _build_exponent(builder: Any, positive: Any) -> Any:
    biased = builder.lshr(builder.bitcast(positive, ir.VectorType(_INT, WIDE)), _integers(23))
    return builder.sitofp(builder.sub(biased, _integers(127)), positive.type)


@intrinsic
def add_distances(typing: Any, total: Any, points: Any, location: Any, weight: Any) -> Any:
    """`total + weight * abs(points - location)`, summed over the two 16-bit halves of each 32-bit integer.

    `total` and `points` are wide vectors of integers. LLVM knows this pattern as a multiply-and-add-pairs
    instruction where there is one, and the result is exact on every CPU.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        halves, doubled = ir.VectorType(ir.IntType(16), 2 * WIDE), ir.VectorType(_INT, 2 * WIDE)
        centre, factor = (builder.bitcast(_spread(builder, pair, WIDE), halves) for pair in arguments[2:])
        difference = builder.sub(builder.bitcast(arguments[1], halves), centre)
        distance = _call(builder, "llvm.abs.v32i16", halves, difference, ir.IntType(1)(0))
        products = builder.mul(builder.sext(distance, doubled), builder.sext(factor, doubled))
        even, odd = (_shuffle(builder, products, list(range(half, 2 * WIDE, 2))) for half in (0, 1))
        return builder.add(arguments[0], builder.add(even, odd))

    return total(total, points, types.int32, types.int32), generate


@intrinsic
def integer_zeros(typing: Any) -> Any:
    """A wide vector of integer zeros."""
    return _Vector(types.int32, WIDE)(), lambda context, builder, signature, arguments: _integers(0)


@intrinsic
def as_floats(typing: Any, integers: Any) -> Any:
    """A vector of integers, converted."""
    result = _Vector(types.float32, integers.width)
    return result(integers), lambda context, builder, signature, values: builder.sitofp(
        values[0], _llvm(result)
    )


absolute = _on_wide(lambda builder, vector: _call(builder, "llvm.fabs.v16f32", vector.type, vector))
_nearest = _on_wide(lambda builder, vector: _call(builder, "llvm.rint.v16f32", vector.type, vector))
_power_of_two = _on_wide(_build_power_of_two)
_exponent = _on_wide(_build_exponent)

_LOG_2 = np.log(2.0)


@inlined
def exp(x: Any) -> Any:
    """`e ** x` for a wide vector of values up to 0, within 4 parts in a million down to `e ** -60`."""
    x = maximum(x, wide(-60.0))
    whole = _nearest(x * wide(1 / _LOG_2))
    rest = x - whole * wide(_LOG_2)
    series = wide(1 / 6) + rest * (wide(1 / 24) + rest * wide(1 / 120))
    series = wide(1.0) + rest * (wide(1.0) + rest * (wide(0.5) + rest * series))
    return series * _power_of_two(whole)


@inlined
def log(x: Any) -> Any:
    """The natural logarithm of a wide vector of positive values, within 2e-6."""
    whole = _exponent(x * wide(2**0.5))
    near_one = x * _power_of_two(wide(0.0) - whole)
    ratio = (near_one - wide(1.0)) / (near_one + wide(1.0))
    square = ratio * ratio
    return whole * wide(_LOG_2) + ratio * (wide(2.0) + square * (wide(2 / 3) + square * wide(2 / 5)))
