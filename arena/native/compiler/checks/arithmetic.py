"""Stops a player where arithmetic on numbers would raise in Python, or pass 64 bits."""

import math
import sys

import attrs
from numba import types

from arena.native.compiler.checks.guards import BAD_SHIFT
from arena.native.compiler.checks.operations import Operation
from arena.native.compiler.codegen.aliases import Context, Type
from arena.native.compiler.codegen.basics import fail_if
from arena.native.emitting.lanes import (
    BIT,
    DOUBLE,
    INTEGER,
    Builder,
    Value,
    Values,
    call_c,
    keep_apart,
)
from arena.native.tracing.errors import INEXACT, NOT_WHOLE, OUTSIDE_DOMAIN, TOO_LARGE

_OVERFLOWING = {"operator.add": "sadd", "operator.sub": "ssub", "operator.mul": "smul"}
_DIVIDING = ("operator.truediv", "operator.floordiv", "operator.mod", "divmod")
_COMPARING = tuple(f"operator.{name}" for name in ("lt", "le", "eq", "ne", "ge", "gt"))
_TO_INTEGER = ("int", "round", "math.floor", "math.ceil", "math.trunc", "np.int64")
_HAVE_A_DOMAIN = tuple(f"math.{name}" for name in OUTSIDE_DOMAIN)
_EXPONENTIALS = ("math.exp", "math.expm1")
_LARGEST_EXPONENT = math.log(sys.float_info.max)
_NEVER_INFINITE = ("math.sin", "math.cos", "math.tan")
_NEVER_RAISE = ("math.fabs", "math.copysign", "math.hypot", "math.erf", "math.erfc", "math.tanh")
_NEED_NO_LATER_CHECK = _NEVER_RAISE + _HAVE_A_DOMAIN + _EXPONENTIALS


def is_arithmetic(operation: Operation) -> bool:
    name = operation.name
    is_listed = name in _TO_INTEGER + _DIVIDING + _COMPARING
    is_known = is_listed or bool(operation.ufunc) or name.startswith("math.")
    return is_known and operation.is_on_numbers


@attrs.frozen
class Arithmetic:
    """The checks of one operation whose operands, `values`, are all numbers."""

    context: Context
    builder: Builder
    operation: Operation
    values: Values
    is_numpys: bool

    def check_operands(self) -> None:
        name, builder = self.operation.name, self.builder
        kinds = [operand.kind for operand in self.operation.operands]
        if name in _DIVIDING and not (self.is_numpys and name == "operator.truediv"):
            is_zero = builder.fcmp_ordered("==", self._as(types.float64)[1], DOUBLE(0))
            fail_if(builder, is_zero, ZeroDivisionError, "division by zero")
        if name in _HAVE_A_DOMAIN:
            comparison, limit = OUTSIDE_DOMAIN[name.removeprefix("math.")]
            sign = {"less": "<", "less_equal": "<="}[comparison]
            is_outside = builder.fcmp_ordered(sign, self._as(types.float64)[0], DOUBLE(limit))
            fail_if(builder, is_outside, ValueError, "math domain error")
        if name in _EXPONENTIALS:
            (x,) = self._as(types.float64)
            with builder.if_then(builder.fcmp_ordered(">", x, DOUBLE(_LARGEST_EXPONENT)), False):
                fail_if(builder, self._is_finite(x), ArithmeticError, "the result is infinite")
        if name in _COMPARING and set(kinds) == {types.int64, types.float64}:
            whole = self._as(types.float64)[kinds.index(types.int64)]
            _require_below(builder, whole, 2.0**53, INEXACT)
        if self.operation.result != types.int64:
            return
        if name in _TO_INTEGER and kinds[:1] == [types.float64]:
            require_whole(builder, self.values[0])
        elif name in _OVERFLOWING:
            self._require_no_overflow(_OVERFLOWING[name], *self._as(types.int64))
        elif name in ("operator.neg", "abs", "operator.floordiv"):
            self._require_no_overflow("ssub", INTEGER(0), self._as(types.int64)[0])
        elif name in ("operator.lshift", "operator.rshift"):
            self._check_shift(*self._as(types.int64))
        elif name in ("operator.pow", "np.power"):
            self._check_whole_power(self._as(types.float64)[1])

    def check_result(self, result: Value) -> None:
        """Python's `math` and `**` raise where C makes a NaN or an infinity of ordinary numbers."""
        name, builder = self.operation.name, self.builder
        is_math = name.startswith("math.") and name not in _NEED_NO_LATER_CHECK
        is_power = name == "operator.pow" and not self.is_numpys
        if self.operation.result != types.float64 or not (is_math or is_power):
            return
        # LLVM tests for infinity itself in four instructions, and for a large number in one.
        is_large = builder.fcmp_unordered(">", _size(builder, result), DOUBLE(1e308))
        is_nan = builder.fcmp_unordered("uno", result, result)
        with builder.if_then(is_nan if name in _NEVER_INFINITE else is_large, likely=False):
            keep_apart(builder)
            all_numbers, all_finite = BIT(1), builder.not_(self._is_finite(result))
            for value in self._as(types.float64):
                all_numbers = builder.and_(all_numbers, builder.fcmp_ordered("ord", value, value))
                all_finite = builder.and_(all_finite, self._is_finite(value))
            fail_if(builder, builder.and_(is_nan, all_numbers), ValueError, "math domain error")
            fail_if(builder, all_finite, ArithmeticError, "the result is infinite")

    def float_power(self) -> Value:
        """numba multiplies out a whole exponent, and a large one loses many bits that way."""
        return call_c(self.builder, "llvm.pow.f64", DOUBLE, *self._as(types.float64))

    def _as(self, kind: Type) -> list[Value]:
        pairs = zip(self.values, self.operation.operands, strict=True)
        return [self.context.cast(self.builder, value, x.kind, kind) for value, x in pairs]

    def _is_finite(self, value: Value) -> Value:
        return self.builder.fcmp_ordered("<", _size(self.builder, value), DOUBLE(math.inf))

    def _require_no_overflow(self, instruction: str, left: Value, right: Value) -> None:
        pair = getattr(self.builder, f"{instruction}_with_overflow")(left, right)
        fail_if(self.builder, self.builder.extract_value(pair, 1), OverflowError, TOO_LARGE)

    def _check_shift(self, value: Value, count: Value) -> None:
        builder = self.builder
        is_outside = builder.icmp_unsigned(">", count, INTEGER(63))
        fail_if(builder, is_outside, ValueError, BAD_SHIFT)
        if self.operation.name == "operator.lshift":
            restored = builder.ashr(builder.shl(value, count), count)
            fail_if(builder, builder.icmp_signed("!=", restored, value), OverflowError, TOO_LARGE)

    def _check_whole_power(self, exponent: Value) -> None:
        is_negative = self.builder.fcmp_ordered("<", exponent, DOUBLE(0))
        message = "a negative power of an integer would be 0: write the base as 2.0"
        fail_if(self.builder, is_negative, ValueError, message)
        power = self.float_power()
        _require_below(self.builder, power, 2.0**63, TOO_LARGE)
        taken_as_float = power if self.operation.name == "np.power" else exponent
        _require_below(self.builder, taken_as_float, 2.0**53, INEXACT)


def require_whole(builder: Builder, value: Value) -> None:
    """Stop unless this float can be cut to an integer of 64 bits."""
    _require_below(builder, value, 2.0**63, NOT_WHOLE)


def _require_below(builder: Builder, value: Value, limit: float, message: str) -> None:
    is_outside = builder.fcmp_unordered(">=", _size(builder, value), DOUBLE(limit))
    fail_if(builder, is_outside, OverflowError, message)


def _size(builder: Builder, value: Value) -> Value:
    return call_c(builder, "llvm.fabs.f64", DOUBLE, value)
