"""`LANES` numbers as one value, which stays in the processor's vector registers.

Numba vectorises only innermost loops, so a matrix product would read and write its result once
for each term. With these, it keeps its sums in registers. Each lane rounds as a lone number would.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen

from incentive_arena.kernels import LANES

_processor: Callable[[], str] = codegen.get_host_cpu_features
SUMS_AT_ONCE = 4 if "+avx512f" in _processor() else 2
"""How many sums of lanes the registers can hold beside their terms. No result depends on it."""
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_intrinsic: Callable[[Any], Any] = extending.intrinsic
_declared: Callable[..., Any] = cgutils.get_or_insert_function
_item: Callable[..., Any] = cgutils.get_item_pointer


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")
_model: Any = extending.models.PrimitiveModel
extending.register_model(_Lanes)(lambda manager, kind: _model(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


def _in_every_lane(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


@_intrinsic
def zeros(_: Any) -> Any:
    return _lanes(), lambda *_: _VECTOR(None)


@_intrinsic
def load(_: Any, vector: Any, start: Any) -> Any:
    """vector[start : start + LANES]"""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _lanes(vector, types.intp), code


@_intrinsic
def store(_: Any, vector: Any, start: Any, lanes: Any) -> Any:
    """vector[start : start + LANES] = lanes"""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(vector, types.intp, lanes), code


@_intrinsic
def prefetch(_: Any, vector: Any, start: Any) -> Any:
    """Start to bring vector[start : start + LANES] into the cache. It may lie past the end."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 2, 1)]  # to read, second level, data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (first, *hints)])
        function = _declared(builder.module, kind, "llvm.prefetch.p0")
        for byte in range(0, 8 * LANES, 64):
            builder.call(function, [builder.gep(first, [cgutils.int32_t(byte)]), *hints])

    return types.void(vector, types.intp), code


@_intrinsic
def transpose_tile(_: Any, out: Any, matrix: Any, row: Any, column: Any) -> Any:
    """out[column : column + 4, row : row + 4] = matrix[row : row + 4, column : column + 4]'"""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def tile(argument: int, row: Any, column: Any) -> list[Any]:
            kind, four = signature.args[argument], ir.VectorType(ir.DoubleType(), 4).as_pointer()
            array = context.make_array(kind)(context, builder, values[argument])
            places = ([builder.add(row, row.type(k)), column] for k in range(4))
            starts = (_item(context, builder, kind, array, at) for at in places)
            return [builder.bitcast(start, four) for start in starts]

        rows = [builder.load(address, align=8) for address in tile(1, values[2], values[3])]
        halves = [ir.VectorType(cgutils.int32_t, 4)([k, k + 4, k + 1, k + 5]) for k in (0, 2)]
        for _ in range(2):  # interleaving twice transposes
            rows = [builder.shuffle_vector(*rows[k::2], half) for k in (0, 1) for half in halves]
        for value, address in zip(rows, tile(0, values[3], values[2]), strict=True):
            builder.store(value, address, align=8)

    return types.void(out, matrix, types.intp, types.intp), code


@_intrinsic
def sum_of(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, added by halves."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, width = values[0], LANES
        while width := width // 2:
            places = ir.VectorType(cgutils.int32_t, width)
            halves = (places(list(range(start, start + width))) for start in (0, width))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, half) for half in halves))
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float64(lanes), code


@_intrinsic
def add_product(_: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """total + factor * lanes, where the factor is lanes too, or one number."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        product = builder.fmul(_in_every_lane(builder, values[1]), values[2], flags=["contract"])
        return builder.fadd(values[0], product, flags=["contract"])

    return _lanes(total, factor, lanes), code
