"""What stands in for NumPy's functions in a trace. Any that is not here cannot be traced."""

import contextlib
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from arena.native.tracing import arithmetic, errors, indexing
from arena.native.tracing.graph import BOOL, INT, Node, Shape
from arena.native.tracing.indexing import Part, Slices
from arena.native.tracing.recording import graph, recording, refuse
from arena.native.tracing.values import (
    DTYPES,
    METHODS,
    Array,
    Number,
    Storage,
    Value,
    elementwise,
    lift,
    wrap,
)

FUNCTIONS: dict[Any, Any] = {}  # each library function's stand-in
ORIGINALS: dict[Any, Any] = {}  # the way back, for those that are also types
Function = Callable[..., Any]
_MOST_SORTED = 256


def is_plain(*values: object) -> bool:
    """Whether these are known now, so that the real function can be called."""
    return all(
        is_plain(*value) if isinstance(value, list | tuple) else not isinstance(value, Value)
        for value in values
    )


def stands_for(*originals: object, method: str = "") -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        FUNCTIONS.update(dict.fromkeys(originals, function))
        if originals and isinstance(originals[0], type):
            ORIGINALS[function] = originals[0]
            vars(function)["dtype"] = np.dtype(originals[0])  # for `x.dtype == float`
        if method:
            METHODS[method] = function
        return function

    return register


class _Ufunc:
    def __init__(self, real: np.ufunc) -> None:
        self._real = real

    def __call__(self, *operands: Any, out: Array | None = None) -> Any:
        if len(operands) > self._real.nin:
            *given, out = operands
            operands = tuple(given)
        if out is None and is_plain(*operands) and not any(map(np.ndim, operands)):
            return self._real(*operands)
        result = elementwise(self._real.__name__, *operands)
        return result if out is None else out.take_result(result)

    def outer(self, one: Any, other: Any) -> Value:
        return self(_vector(one)[:, None], _vector(other))

    def reduce(self, values: Any, initial: float | None = None) -> Value:
        reductions = {np.add: _sum, np.maximum: _max, np.minimum: _min, np.logaddexp: logsumexp}
        if (self._real, initial) == (np.fmin, np.inf):
            return wrap(
                graph().reduce("lowest", arithmetic.apply("fmin", _vector(values).node, np.inf))
            )
        if self._real not in reductions or initial is not None:
            refuse(f"a trace lacks this np.{self._real.__name__}.reduce")
        return reductions[self._real](_vector(values))


FUNCTIONS.update({getattr(np, name): _Ufunc(getattr(np, name)) for name in arithmetic.UFUNCS})
FUNCTIONS[np.finfo] = lambda dtype: np.finfo(DTYPES[_dtype(dtype)])


def _vector(values: Any) -> Array:
    array = lift(values)
    if not isinstance(array, Array) or array.ndim != 1:
        refuse("a trace takes only a vector here")
    return array


def _dtype(given: Any) -> str:
    wanted = np.dtype(ORIGINALS.get(given, given))
    names = [name for name, dtype in DTYPES.items() if dtype == wanted]
    return (
        names[0] if names else refuse(f"a trace computes in float64, int64 and bool, not {wanted}")
    )


def shape_of(given: Any) -> Shape:
    return tuple(map(operator.index, given if isinstance(given, tuple | list) else [given]))


# New arrays


@stands_for(method="astype")
def _astype(values: Any, dtype: Any) -> Value:
    node, wanted = lift(values).node, _dtype(dtype)
    return wrap(errors.to_integer(node) if wanted == INT else graph().convert(node, wanted))


@stands_for(np.array, np.copy, method="copy")
def _array(values: Any, dtype: Any = None) -> Value:
    array = lift(values)
    if not isinstance(array, Array):
        refuse("it makes an array with no axes")
    return wrap(array.node, array) if dtype is None else _astype(array, dtype)


@stands_for(np.asarray)
def _asarray(values: Any, dtype: Any = None) -> Value:
    is_as_wanted = isinstance(values, Array) and (
        not dtype or values.dtype == DTYPES[_dtype(dtype)]
    )
    return values if is_as_wanted else _array(values, dtype)


@stands_for(np.full)
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Value:
    value = lift(fill_value) if dtype is None else _astype(fill_value, dtype)
    return _array(wrap(graph().broadcast(value.node, shape_of(shape)), value))


@stands_for(np.full_like)
def _full_like(values: Array, fill_value: Any, dtype: Any = None) -> Value:
    return _full(values.shape, fill_value, dtype or values.dtype)


for _plain, _like, _value in [
    (np.zeros, np.zeros_like, 0),
    (np.empty, np.empty_like, 0),
    (np.ones, np.ones_like, 1),
]:
    FUNCTIONS[_plain] = lambda shape, dtype=float, *, _value=_value: _full(shape, _value, dtype)
    FUNCTIONS[_like] = lambda like, dtype=None, *, _value=_value: _full_like(like, _value, dtype)


@stands_for(np.arange)
def _arange(*limits: Any, dtype: Any = None, like: object = None) -> Value:
    if len(limits) == 1 and isinstance(limits[0], int):
        return _array(wrap(graph().positions(limits, 0)), dtype)
    return _array(np.arange(*_known(limits)), dtype)


@stands_for(np.linspace)
def _linspace(*arguments: Any, **options: Any) -> Value:
    return lift(np.linspace(*_known(arguments), **options))


def _known(arguments: Sequence[Any]) -> list[Any]:
    nodes, facts = [lift(argument).node for argument in arguments], recording().facts
    if not all(map(facts.can_settle, nodes)):
        refuse("the length of an array depends on the game")
    return list(map(facts.settle, nodes))


class _Identity(Array):
    """A row of it, as in `np.eye(n)[i]`, is made without the rest."""

    def part(self, part: Part) -> Array:
        if not isinstance(part, indexing.Row) or self.node is not self.storage.first:
            return super().part(part)
        is_here = arithmetic.apply("equal", graph().positions(self.shape[1:], 0), part.position)
        return Array(Storage(arithmetic.floats(is_here), self.storage.origins))


@stands_for(np.eye, np.identity)
def _eye(size: Any) -> Array:
    rows, columns = (graph().positions(shape_of((size, size)), axis) for axis in (0, 1))
    return _Identity(Storage(arithmetic.floats(arithmetic.apply("equal", rows, columns))))


# The same numbers in other places


def _rearranged(values: Any, arrange: Function, *arguments: Any) -> Value:
    array = lift(values)
    positions = np.arange(np.prod(array.node.shape, dtype=int)).reshape(array.node.shape)
    wanted = graph().table(arrange(positions, *_known(arguments)))
    return wrap(indexing.take(array.node, wanted), array)


FUNCTIONS[np.roll] = lambda values, shift: _rearranged(values, np.roll, shift)
FUNCTIONS[np.flip] = lambda values: values.part(Slices(np.flip))
FUNCTIONS[np.transpose] = METHODS["transpose"] = lambda values: values.T
FUNCTIONS[np.diff] = lambda values: _vector(values)[1:] - values[:-1]
FUNCTIONS[np.trace] = METHODS["trace"] = lambda values: _sum(values.part(Slices(np.diagonal)))
FUNCTIONS[np.shape] = lambda values: lift(values).node.shape
FUNCTIONS[np.ndim] = lambda values: len(lift(values).node.shape)
METHODS["flatten"] = lambda values: _array(_reshape(values, -1))
METHODS["fill"] = lambda array, value: array.__setitem__(..., value)
METHODS["item"] = lambda number: Number(_scalar(number).node, False, number.may_be_int)
FUNCTIONS[np.ravel] = METHODS["ravel"] = lambda values: _reshape(values, -1)


@stands_for(np.reshape, method="reshape")
def _reshape(array: Array, *shape: Any) -> Array:
    wanted = shape_of(shape[0] if len(shape) == 1 else shape)
    view = array.part(Slices(lambda layout: layout.reshape(wanted)))
    if not array.within:
        return view
    # Of a part, NumPy gives a view or a copy, so a change to either makes the other unknown.
    return Array(Storage(view.node, array.storage.origins), array.is_writable, array.may_be_int)


@stands_for(np.diag)
def _diag(array: Array) -> Value:
    if array.ndim == 1:
        return _where(_eye(len(array)), array, _full((), 0, array.dtype))
    diagonal = array.part(Slices(np.diagonal))
    diagonal.is_writable = False
    return diagonal


@stands_for(np.fill_diagonal)
def _fill_diagonal(matrix: Array, value: Any) -> None:
    matrix[...] = _where(_eye(len(matrix)), value, matrix)


@stands_for(np.concatenate, np.hstack)
def _concatenate(parts: Sequence[Any]) -> Value:
    values = [lift(part) for part in parts]
    nodes = arithmetic.common(*(value.node for value in values))
    lengths = [len(_vector(value)) if value.node.shape else 1 for value in values]
    joined, start = (
        graph().broadcast(graph().convert(graph().false, nodes[0].dtype), (sum(lengths),)),
        0,
    )
    for node, length in zip(nodes, lengths, strict=True):
        part = Slices(operator.itemgetter(slice(start, start + length)))
        joined, start = part.write(joined, graph().broadcast(node, (length,))), start + length
    return wrap(joined, *values)


FUNCTIONS[np.append] = lambda values, more: _concatenate([values, more])


# Functions of each element


def _scalar(value: Any) -> Value:
    return refuse("a trace takes only a number here") if isinstance(value, Array) else lift(value)


@stands_for(np.float64)
def _float64(value: Any) -> Any:
    return np.float64(value) if is_plain(value) else _astype(value, float)


@stands_for(np.int64)
def _int64(value: Any) -> Any:
    return np.int64(value) if is_plain(value) else _astype(value, int)


@stands_for(np.where)
def _where(condition: Any, if_true: Any, if_false: Any) -> Value:
    sides = lift(if_true), lift(if_false)
    return wrap(arithmetic.where(lift(condition).node, *(side.node for side in sides)), *sides)


@stands_for(np.clip, method="clip")
def _clip(values: Any, low: Any = None, high: Any = None, out: Array | None = None) -> Value:
    raised = values if low is None else elementwise("maximum", values, low)
    result = elementwise("minimum", raised, raised if high is None else high)
    return result if out is None else out.take_result(result)


@stands_for(np.isclose)
def _isclose(one: Any, other: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Value:
    distance = abs(elementwise("subtract", one, other))
    is_near = (distance <= atol + rtol * elementwise("fabs", other)) & elementwise(
        "isfinite", other
    )
    return is_near | elementwise("equal", one, other)


FUNCTIONS[np.allclose] = lambda *given, **named: _all(_isclose(*given, **named)).item()


@stands_for(np.errstate)
def _errstate(**actions: str) -> contextlib.nullcontext:
    if not {"ignore", "warn"}.issuperset(actions.values()):
        refuse("a trace cannot raise on NumPy's floating-point errors")
    return contextlib.nullcontext()


# Reductions


def _reduction(reduce: Callable[[Node, int | None], Node]) -> Function:
    def reduced(values: Any, axis: int | None = None, *, keepdims: bool = False) -> Value:
        array = lift(values)
        shape = array.node.shape
        along = None if axis is None else range(len(shape))[axis]
        result = wrap(reduce(array.node, along), array)
        if not keepdims:
            return result
        kept = [1 if along in (None, at) else length for at, length in enumerate(shape)]
        return _reshape(result, kept) if isinstance(result, Array) else _full(kept, result)

    return reduced


def _any_of(node: Node, axis: int | None) -> Node:
    return graph().reduce("any", arithmetic.truth(node), axis)


def _all_of(node: Node, axis: int | None) -> Node:
    return graph().negation(_any_of(graph().negation(arithmetic.truth(node)), axis))


def _product_of(node: Node, axis: int | None) -> Node:
    factors = graph().convert(node, INT) if node.dtype == BOOL else node
    return graph().reduce("product", factors, axis)


def _mean_of(node: Node, axis: int | None) -> Node:
    count = int(np.prod(node.shape)) if axis is None else node.shape[axis]
    return arithmetic.apply("divide", arithmetic.total(arithmetic.floats(node), axis), count)


_sum: Function = stands_for(np.sum, method="sum")(_reduction(arithmetic.total))
_mean: Function = stands_for(np.mean, method="mean")(_reduction(_mean_of))
_any: Function = stands_for(np.any, method="any")(_reduction(_any_of))
_all: Function = stands_for(np.all, method="all")(_reduction(_all_of))
_max: Function = stands_for(np.max, np.amax, method="max")(
    _reduction(functools.partial(arithmetic.extreme, "highest"))
)
_min: Function = stands_for(np.min, np.amin, method="min")(
    _reduction(functools.partial(arithmetic.extreme, "lowest"))
)
stands_for(np.prod, method="prod")(_reduction(_product_of))
FUNCTIONS[np.count_nonzero] = lambda values: _sum(_astype(values, bool))
FUNCTIONS[np.ptp] = lambda values: _max(values) - _min(values)
FUNCTIONS[np.var] = METHODS["var"] = lambda values: _mean((lift(values) - _mean(values)) ** 2)
FUNCTIONS[np.std] = METHODS["std"] = lambda values: elementwise("sqrt", METHODS["var"](values))


@stands_for(np.argmax, method="argmax")
def _argmax(values: Any) -> Value:
    return wrap(arithmetic.first_extreme("highest", _vector(values).node))


@stands_for(np.argmin, method="argmin")
def _argmin(values: Any) -> Value:
    return wrap(arithmetic.first_extreme("lowest", _vector(values).node))


@stands_for(np.cumsum, method="cumsum")
def cumsum(values: Any) -> Value:
    vector = _vector(values)
    node = graph().convert(vector.node, INT) if vector.node.dtype == BOOL else vector.node
    return wrap(graph().add("cumsum", [node], node.shape, node.dtype), vector)


@stands_for(np.sort)
def _sort(values: Any) -> Value:
    """By a bitonic network, whose steps depend on the length alone. NaNs come last."""
    vector = _vector(values)
    if len(vector) > _MOST_SORTED:
        refuse(f"a trace sorts at most {_MOST_SORTED} numbers")
    result, places = _array(vector), np.arange(len(vector))
    for level in range((len(vector) - 1).bit_length()):
        for flipped in 2 ** (level + 1) - 1, *(2**bit for bit in reversed(range(level))):
            partners = np.where(places ^ flipped < len(vector), places ^ flipped, places)
            other = wrap(indexing.take(result.node, graph().table(partners)), result)
            is_first = places < partners
            first, second = _where(is_first, result, other), _where(is_first, other, result)
            result = _where((second < first) | (first != first), other, result)
    return result


@stands_for(np.searchsorted, method="searchsorted")
def _searchsorted(values: Any, wanted: Any, side: str = "left") -> Value:
    vector, number = _vector(values), _scalar(wanted)
    in_order = vector[:-1] <= vector[1:] if len(vector) > 1 else vector == vector
    recording().fail_if((~in_order).node, ValueError, "these numbers must be sorted")
    return _sum({"left": ~(vector >= number), "right": ~(vector > number)}[side])


@stands_for(np.average)
def _average(values: Any, *, weights: Any = None) -> Value:
    if weights is None:
        return _mean(values)
    mass = _sum(weights)
    recording().fail_if((mass == 0).node, ZeroDivisionError, "the weights sum to zero")
    return _dot(_vector(values), _vector(weights)) / mass


@stands_for(np.dot, np.matmul, method="dot")
def _dot(one: Any, other: Any) -> Value:
    left, right = _asarray(one), _asarray(other)
    assert isinstance(left, Array) and isinstance(right, Array)
    if left.shape[-1] != right.shape[0] or left.node.dtype == right.node.dtype == BOOL:
        refuse("the arrays of a product do not fit each other")
    if right.ndim == 1:
        return _sum(left * right, -1)
    return _sum(_vector(left)[:, None] * right, 0)


FUNCTIONS[np.outer] = FUNCTIONS[np.multiply].outer


@stands_for(np.linalg.norm)
def _norm(values: Any, ord: float = 2) -> Value:
    sizes = elementwise("fabs", _vector(values))
    if ord == 2:
        return elementwise("sqrt", _dot(sizes, sizes))
    return {1: _sum, np.inf: _max}[ord](sizes)


def logsumexp(values: Any, axis: int | None = None, b: Any = None, keepdims: bool = False) -> Value:
    exponents = _astype(values, float) if b is None else _where(lift(b) != 0, values, -np.inf)
    largest = _max(exponents, axis, keepdims=axis is not None)
    shift = _where(elementwise("isfinite", largest), largest, 0.0)
    terms = elementwise("exp", exponents - shift)
    total = _sum(terms if b is None else b * terms, axis, keepdims=axis is not None)
    result = elementwise("log", total) + shift
    return _sum(result, axis, keepdims=keepdims)  # which only drops an axis of length 1
