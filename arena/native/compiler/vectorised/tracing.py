"""Records what a `vectorised` function does, as a few loops over its vectors.

The function runs once on stand-ins. A new loop starts only where a value needs the result of a
sum, minimum or maximum in the current one.

`native.tracing` cannot do this job. It needs each length, and has memory to keep a vector in. These
loops have neither, and two of their vectors may be the same memory, so reads and stores must stay
in the order in which they are written.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from numbers import Integral
from types import FunctionType
from typing import Any, NoReturn

import attrs
import numpy as np

from arena.native.tracing.graph import COMPARISONS

REDUCTIONS = ("sum", "min", "fmin", "max", "first")
LOGIC = ("bitwise_and", "bitwise_or", "invert")
ARITHMETIC = ("add", "subtract", "multiply", "divide", "negative", "absolute")
FUNCTIONS = ("maximum", "minimum", "sqrt", "exp", "exp2")
_KEEP_INTEGERS = {*REDUCTIONS, *ARITHMETIC, "maximum", "minimum", "where"} - {"divide"}
_UFUNCS = ARITHMETIC + FUNCTIONS + COMPARISONS + LOGIC


@attrs.define(eq=False)
class Step:
    """One operation. `ready` is the first loop that can use its result."""

    operation: str
    inputs: tuple[Step, ...] = ()
    position: int = 0  # of the argument that it reads or stores to
    is_vector: bool = False
    is_condition: bool = False
    is_integer: bool = False  # the loops hold it as a double all the same
    constant: float = 0.0
    ready: int = 0
    stores_before: int = 0

    @property
    def takes_integers(self) -> bool:
        return all(source.is_integer or source.is_condition for source in self.inputs)

    @property
    def may_be_pythons(self) -> bool:
        """Whether plain Python may compute this on its own numbers, with no help from NumPy."""
        if self.is_vector or self.operation in (*REDUCTIONS, *FUNCTIONS, "where"):
            return False
        return all(source.may_be_pythons for source in self.inputs)


@attrs.define
class Trace:
    loops: list[list[Step]] = attrs.Factory(lambda: [[]])
    stored: list[int] = attrs.Factory(list)
    results: tuple[Step, ...] = ()
    returns_tuple: bool = False

    @property
    def operations(self) -> set[str]:
        return {step.operation for loop in self.loops for step in loop}

    def record(self, operation: str, *operands: Input, position: int = 0) -> StandIn:
        inputs = tuple(self.step_of(operand) for operand in operands)
        step = Step(operation, inputs, position, ready=max((i.ready for i in inputs), default=0))
        _check_conditions(step)
        step.is_condition = operation in COMPARISONS + LOGIC
        step.is_integer = operation in _KEEP_INTEGERS and step.takes_integers
        if operation == "store" or any(source.is_vector for source in inputs):
            if step.ready == len(self.loops):
                self.loops.append([])
            self._schedule(step)
            step.is_vector = operation not in REDUCTIONS
            step.ready = len(self.loops) - 1 if step.is_vector else len(self.loops)
        return StandIn(self, step)

    def _schedule(self, step: Step) -> None:
        for source in step.inputs:
            if source.is_vector and source not in self.loops[-1]:
                if source.operation != "index" and source.stores_before != len(self.stored):
                    raise TypeError("a vector is used again after an assignment: compute it anew")
                self._schedule(source)
        step.stores_before = len(self.stored)
        self.loops[-1].append(step)

    def step_of(self, operand: Input) -> Step:
        if isinstance(operand, Argument):
            return attrs.evolve(operand.step, stores_before=len(self.stored))
        if isinstance(operand, StandIn):
            return operand.step
        if isinstance(operand, bool | np.bool_):
            return Step("constant", constant=float(operand), is_condition=True)
        return Step("constant", constant=float(operand), is_integer=isinstance(operand, Integral))


def _check_conditions(step: Step) -> None:
    """The loops hold a condition as a bit, and any other value as a double."""
    operation, conditions = step.operation, [source.is_condition for source in step.inputs]
    if (operation in LOGIC and not all(conditions)) or (operation == "where" and not conditions[0]):
        raise TypeError("a vectorised function takes only conditions in & | ~ and np.where")
    if operation == "where":
        conditions = conditions[1:]
    if operation in (*ARITHMETIC, *FUNCTIONS, "where", "min", "fmin", "max") and all(conditions):
        raise TypeError("a vectorised function combines conditions with & | ~, not arithmetic")
    if operation == "invert" and step.may_be_pythons:
        raise TypeError("a vectorised function cannot use ~ on a Python boolean: it gives -1 or -2")


class StandIn(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands in for a number or a vector."""

    def __init__(self, trace: Trace, step: Step) -> None:
        self.trace, self.step = trace, step

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Input, **options: Any
    ) -> StandIn:
        if (ufunc, method, options) == (np.fmin, "reduce", {"initial": math.inf}):
            return self.trace.record("fmin", *inputs)  # a minimum that passes over a NaN
        if method != "__call__" or ufunc.__name__ not in _UFUNCS:
            raise TypeError(f"a vectorised function cannot use np.{ufunc.__name__}")
        (out,) = options.pop("out", (None,))
        if options:
            raise TypeError(f"a vectorised function cannot use {', '.join(options)}=")
        result = self._apply(ufunc.__name__, *inputs)
        if isinstance(out, Argument):
            out[:] = result
        elif out is not None and out.step.is_vector:
            out.step = result.step
        else:
            return result  # a number is never changed in place
        return out

    def _apply(self, operation: str, *inputs: Input) -> StandIn:
        if operation not in ("maximum", "minimum"):
            return self.trace.record(operation, *inputs)
        # The instruction keeps a NaN only in its first operand.
        first, second = sorted(inputs, key=lambda operand: not isinstance(operand, StandIn))
        result = self.trace.record(operation, first, second)
        if not isinstance(second, StandIn):
            return result + second if math.isnan(second) else result
        return self.trace.record("where", second == second, result, second)

    def __array_function__(self, func: Callable, _: tuple, inputs: tuple, __: dict) -> StandIn:
        if func is np.arange and [self.trace.step_of(n).operation for n in inputs] == ["length"]:
            return StandIn(self.trace, Step("index", is_vector=True, is_integer=True))
        if func is not np.where:
            raise TypeError(f"a vectorised function cannot use np.{func.__name__}")
        return self.trace.record("where", *inputs)

    def __bool__(self) -> bool:
        raise TypeError("a vectorised function cannot branch: use np.where")

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a vectorised function cannot use .{name}")

    def sum(self) -> StandIn:
        return self.trace.record("sum", self)

    def min(self) -> StandIn:
        return self.trace.record("min", self)

    def max(self) -> StandIn:
        return self.trace.record("max", self)

    def argmax(self) -> StandIn:
        if not self.step.is_condition:
            raise TypeError("a vectorised function takes argmax of a condition only")
        return self.trace.record("first", self)


Input = StandIn | float


class Argument(StandIn):
    """Stands in for a vector that was passed in, and so can be assigned to."""

    def __setitem__(self, where: slice, value: Input) -> None:
        if not (isinstance(where, slice) and where == slice(None)):
            raise TypeError("a vectorised function assigns to whole vectors only: out[:] = ...")
        self.trace.record("store", value, position=self.step.position)
        self.trace.stored.append(self.step.position)


def trace(function: Callable[..., Any], arguments: Sequence[Step]) -> Trace:
    """Run `function` on a stand-in for each argument."""
    record = Trace()
    stand_ins = [(Argument if step.is_vector else StandIn)(record, step) for step in arguments]
    length = StandIn(record, Step("length", is_integer=True))
    space = {**inspect.unwrap(function).__globals__, "len": lambda _: length}
    result = FunctionType(function.__code__, space, closure=function.__closure__)(*stand_ins)
    record.returns_tuple = isinstance(result, tuple)
    if result is not None:
        record.results = tuple(map(record.step_of, result if record.returns_tuple else [result]))
    if any(step.is_vector for step in record.results):
        raise TypeError("a vectorised function returns numbers only: assign vectors to `out[:]`")
    return record
