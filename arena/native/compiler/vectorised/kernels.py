"""Gives numba the `vectorised` functions, and the same loops for `+=` and its kin on fields."""

import inspect
import operator
from collections.abc import Callable, Sequence

import numpy as np
from numba import TypingError, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

from arena.native.compiler.codegen.aliases import Context, Signature, Type
from arena.native.compiler.codegen.basics import fail_if
from arena.native.compiler.codegen.memory import Memory
from arena.native.compiler.vectorised.lanes import Emitter
from arena.native.compiler.vectorised.tracing import StandIn, Step, Trace, trace
from arena.native.emitting.lanes import INTEGER, Builder, Value, Values

_SEQUENCES = (types.Array, types.List, types.UniTuple)
_DOUBLES = types.Array(types.float64, 1, "C")


class VectorType(types.Array):
    """A field that holds doubles. Its own type lets arena speed it up and leave others' code be.

    Two of these are the same memory or none of it, so they need no check for overlap.
    """

    def __init__(self, readonly: bool) -> None:
        name = "readonly vector" if readonly else "vector"
        super().__init__(types.float64, 1, "C", readonly=readonly, name=name)


@register_model(VectorType)
class _VectorModel(models.ArrayModel):
    def traverse(self, builder: Builder) -> list:
        """The parts whose references are counted: none, since Python owns the memory."""
        return []


@lower_cast(types.Array, VectorType)
@lower_cast(VectorType, VectorType)
@lower_cast(VectorType, types.Array)
def _cast(context: Context, builder: Builder, given: Type, wanted: Type, value: Value) -> Value:
    """A variable may hold a field and then another array. That one needs its reference count."""
    if isinstance(wanted, VectorType) and not isinstance(given, VectorType):
        raise TypingError("this list holds a field's array, so it cannot take another: use .copy()")
    return value


def are_whole_fields(*kinds: Type) -> bool:
    return all(isinstance(kind, VectorType) for kind in kinds)


def _is_ready(kind: Type) -> bool:
    dtypes = (types.float64, types.boolean, types.uint8)
    return isinstance(kind, types.Array) and kind.layout == "C" and kind.dtype in dtypes


def _trace(function: Callable, kinds: Sequence[Type]) -> Trace:
    described = []
    for at, kind in enumerate(kinds):
        is_vector = isinstance(kind, _SEQUENCES)
        element = kind.dtype if is_vector else getattr(kind, "type", kind)
        if getattr(kind, "ndim", 1) != 1 or not isinstance(element, types.Number | types.Boolean):
            raise TypingError(f"expected a number or a vector, not {kind}")
        is_condition = isinstance(element, types.Boolean) and (_is_ready(kind) or not is_vector)
        is_integer = isinstance(element, types.Integer)
        described.append(Step("argument", (), at, is_vector, is_condition, is_integer))
    try:
        traced = trace(function, described)
    except (TypeError, AttributeError) as error:
        raise TypingError(str(error)) from None
    for kind in (kinds[at] for at in traced.stored):
        if not (_is_ready(kind) and kind.dtype == types.float64 and kind.mutable):
            raise TypingError(f"a vectorised function writes to contiguous floats only, not {kind}")
    return traced


def _type_of(step: Step) -> Type:
    if step.is_integer:
        return types.int64
    return types.boolean if step.is_condition else types.float64


def _check_vectors(builder: Builder, traced: Trace, kinds: tuple, values: Values) -> None:
    """Stop where NumPy would, and where one fused loop would read what it has just written."""
    vectors = {
        at: Memory(builder, kind, value)
        for at, (kind, value) in enumerate(zip(kinds, values, strict=True))
        if isinstance(kind, types.Array)
    }
    for at in sorted(set(traced.stored)):
        target = vectors[at]
        target.require_writable()
        for other in vectors.values():
            if other is target or are_whole_fields(target.kind, other.kind):
                continue
            with cgutils.if_unlikely(builder, target.overlaps(other)):
                # A vector that is not ready is read from a copy, which no store changes.
                is_safe = target.is_same(other) if _is_ready(other.kind) else cgutils.false_bit
                message = "a vectorised function cannot write to a part of what it reads: copy it"
                fail_if(builder, builder.not_(is_safe), ValueError, message)


def _emit(
    context: Context, builder: Builder, traced: Trace, kinds: tuple, values: Values, checked: bool
) -> Values:
    if checked:
        _check_vectors(builder, traced, kinds, values)
    arguments, lengths, copies = [], [], []
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, types.Boolean):
            arguments.append(value)
        elif isinstance(kind, types.Number | types.Optional):
            arguments.append(context.cast(builder, value, kind, types.float64))
        else:
            if not _is_ready(kind):
                value = context.compile_internal(builder, _as_doubles, _DOUBLES(kind), [value])
                kind = _DOUBLES
                copies.append(value)
            array = Memory(builder, kind, value)
            arguments.append(array.part("data"))
            lengths.append(array.part("nitems"))
    for length in lengths[1:]:
        differs = builder.icmp_signed("!=", length, lengths[0])
        fail_if(builder, differs, ValueError, "vectors differ in length")
    if checked and traced.operations & {"min", "max", "first"}:
        is_empty = cgutils.is_null(builder, lengths[0])
        fail_if(builder, is_empty, ValueError, "an empty vector has no least or largest")
    results = Emitter(builder, arguments, lengths[0], checked).emit(traced)
    for copy in copies:
        context.nrt.decref(builder, _DOUBLES, copy)
    return [
        builder.fptosi(result, INTEGER) if step.is_integer else result
        for step, result in zip(traced.results, results, strict=True)
    ]


def _as_doubles(values: Sequence[float]) -> np.ndarray:
    return np.asarray(values).astype(np.float64)


def _require_usual_dtypes(kinds: Sequence[Type]) -> None:
    """The loops compute in doubles, where NumPy would keep to the vector's own dtype."""
    for kind in (kind for kind in kinds if isinstance(kind, _SEQUENCES)):
        is_mask = kind.dtype == types.boolean and _is_ready(kind)
        if not (is_mask or kind.dtype in (types.float64, types.int64)):
            raise TypingError(f"a vectorised function cannot take a {kind}: convert it to float64")


def kernel(function: Callable, checked: bool) -> Callable:
    """The native form of a `vectorised` function.

    A player's is `checked`, and does as NumPy does. In the engine's, `.min()` and `.max()` pass
    over a NaN, which is how it finds the extremes of the forecasts that are not blank.
    """
    parameters = inspect.signature(function)

    def typer(typing_context: Context, *given: Type, **named: Type) -> tuple[Signature, Callable]:
        kinds = [types.unliteral(kind) for kind in parameters.bind(*given, **named).args]
        traced = _trace(function, kinds)
        if checked and traced.operations - {"argument", "store"}:  # it does more than copy
            _require_usual_dtypes(kinds)
        results = [_type_of(step) for step in traced.results]
        returns = results[0] if results else types.none
        if traced.returns_tuple:
            returns = types.Tuple(results)

        def generate(context: Context, builder: Builder, call: Signature, values: Values) -> Value:
            results = _emit(context, builder, traced, call.args, values, checked)
            if traced.returns_tuple:
                return context.make_tuple(builder, returns, results)
            return results[0] if results else context.get_dummy_value()

        return returns(*kinds), generate

    first = inspect.Parameter("typing_context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    typer.__signature__ = inspect.Signature([first, *parameters.parameters.values()])  # type: ignore[attr-defined]
    typer.__name__ = function.__name__
    return intrinsic(typer)


def _lower_in_place(operation: Callable) -> None:
    def assign(target: StandIn, operand: StandIn) -> None:
        operation(target, operand)

    def lower(context: Context, builder: Builder, call: Signature, values: Values) -> Value:
        _emit(context, builder, _trace(assign, call.args), call.args, values, checked=False)
        return values[0]

    for operand in (types.Array, types.Number):
        lower_builtin(operation, VectorType, operand)(lower)


for _operation in (operator.iadd, operator.isub, operator.imul, operator.itruediv):
    _lower_in_place(_operation)


@lower_builtin(operator.setitem, VectorType, types.slice2_type, VectorType)
def _lower_copy(context: Context, builder: Builder, call: Signature, values: Values) -> None:
    """numba's own `a[:] = b` takes seconds to compile, for the sake of its error message."""
    slicing = _DOUBLES(_DOUBLES, types.slice2_type)
    field, where, source = values
    target = context.get_function(operator.getitem, slicing)(builder, [field, where])
    to, of = Memory(builder, _DOUBLES, target), Memory(builder, _DOUBLES, source)
    length = to.part("nitems")
    differs = builder.icmp_signed("!=", length, of.part("nitems"))
    fail_if(builder, differs, ValueError, "vectors differ in length")
    cgutils.raw_memmove(builder, to.part("data"), of.part("data"), length, 8)
    context.nrt.decref(builder, _DOUBLES, target)
