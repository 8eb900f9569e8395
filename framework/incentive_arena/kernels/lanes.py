"""`LANES` numbers as one value, which stays in the processor's vector registers.

Numba vectorises only innermost loops, so a matrix product would read and write its result once
for each term. With these, it keeps its sums in registers. Each lane rounds as a lone number would.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from incentive_arena.kernels import LANES

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_intrinsic: Callable[[Any], Any] = extending.intrinsic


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
