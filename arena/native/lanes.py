"""Turns a trace into LLVM vector instructions.

Each loop takes eight experts at a time, then four, two and one. Sums therefore add up in one fixed
order, with no fast-math flag: the same bits on every processor, and no NaN optimised away.
"""

import math
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from arena.native.tracing import REDUCTIONS, Step, Trace

DOUBLE, INTEGER, BIT = ir.DoubleType(), ir.IntType(64), ir.IntType(1)
WIDEST = 8
_BINARY = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}
_LOGIC = {"bitwise_and": "and_", "bitwise_or": "or_", "invert": "not_"}
_COMPARE = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "=="}
_START = {"sum": -0.0, "min": math.inf, "max": -math.inf, "first": math.inf}
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k times the first is exact
_ROUNDER = 1.5 * 2**52 + 1023  # adding it rounds to an integer, and leaves an exponent's bits


class Lanes:
    """Arithmetic on `width` doubles at once."""

    def __init__(self, builder: Any, width: int) -> None:
        self.builder, self.width = builder, width
        self.type = ir.VectorType(DOUBLE, width)

    def constant(self, value: float) -> Any:
        return ir.Constant(self.type, [value] * self.width)

    def pick(self, vector: Any, lanes: Sequence[int]) -> Any:
        mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
        return self.builder.shuffle_vector(vector, vector, mask)

    def spread(self, scalar: Any) -> Any:
        single = ir.Constant(ir.VectorType(scalar.type, 1), None)
        return self.pick(self.builder.insert_element(single, scalar, INTEGER(0)), [0] * self.width)

    def number(self, value: Any) -> Any:
        return self.builder.uitofp(value, self.type) if value.type.element == BIT else value

    def call(self, name: str, *values: Any) -> Any:
        signature = ir.FunctionType(self.type, [self.type] * len(values))
        name = f"llvm.{name}.v{self.width}f64"
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, values)

    def prefer(self, comparison: str, challenger: Any, holder: Any) -> Any:
        """One instruction. A NaN holder stays, and a NaN challenger loses."""
        wins = self.builder.fcmp_ordered(comparison, challenger, holder)
        return self.builder.select(wins, challenger, holder)

    def apply(self, operation: str, values: Sequence[Any]) -> Any:
        builder = self.builder
        if operation in _LOGIC:
            return getattr(builder, _LOGIC[operation])(*values)
        if operation == "where":
            return builder.select(values[0], *map(self.number, values[1:]))
        x, *rest = map(self.number, values)
        if operation in _BINARY:
            return getattr(builder, _BINARY[operation])(x, *rest)
        if operation in _COMPARE:
            return builder.fcmp_ordered(_COMPARE[operation], x, *rest)
        if operation == "not_equal":
            return builder.fcmp_unordered("!=", x, *rest)
        if operation in ("minimum", "maximum"):
            return self.prefer("<" if operation == "minimum" else ">", rest[0], x)
        if operation == "negative":
            return builder.fneg(x)
        if operation == "exp":
            return self.exp(x)
        return self.call({"absolute": "fabs", "sqrt": "sqrt"}[operation], x)

    def merge(self, reduction: str, held: Any, new: Any) -> Any:
        if reduction == "sum":
            return self.builder.fadd(held, new)
        return self.prefer(">" if reduction == "max" else "<", new, held)

    def exp(self, x: Any) -> Any:
        """2^k times a Taylor polynomial on |r| ≤ ln 2 / 2; exactly 0 below −708.7."""
        builder, constant = self.builder, self.constant
        x = self.prefer("<", constant(710.0), self.prefer(">", constant(-709.0), x))
        rounded = self.call("fmuladd", x, constant(1 / math.log(2)), constant(_ROUNDER))
        k = builder.fsub(rounded, constant(_ROUNDER))
        r = self.call("fmuladd", k, constant(-_LN2_HIGH), x)
        r = self.call("fmuladd", k, constant(-_LN2_LOW), r)
        terms, power = [constant(1 / math.factorial(n)) for n in range(13)], r
        while len(terms) > 1:  # Estrin's scheme: a short chain of dependent steps
            pairs = zip(terms[::2], terms[1::2], strict=False)
            odd_one = terms[-1:] if len(terms) % 2 else []
            terms = [self.call("fmuladd", high, power, low) for low, high in pairs] + odd_one
            power = builder.fmul(power, power)
        integers = ir.VectorType(INTEGER, self.width)
        shift = ir.Constant(integers, [52] * self.width)
        scale = builder.bitcast(builder.shl(builder.bitcast(rounded, integers), shift), self.type)
        return builder.fmul(terms[0], scale)


class Emitter:
    """Writes a trace's loops. `arguments` are LLVM numbers, and pointers to the vectors' data."""

    def __init__(self, builder: Any, arguments: Sequence[Any], length: Any) -> None:
        self.builder, self.arguments, self.length = builder, arguments, length
        self.reduced: dict[Step, Any] = {}

    def emit(self, trace: Trace) -> list[Any]:
        for steps in trace.loops:
            self._loop(steps)
        return [self._scalar(step) for step in trace.results]

    def _scalar(self, step: Step) -> Any:
        if step in self.reduced:
            return self.reduced[step]
        if step.operation == "argument":
            return self.arguments[step.detail]
        if step.operation == "constant":
            return DOUBLE(step.detail)
        if step.operation == "length":
            return self.builder.sitofp(self.length, DOUBLE)
        one = Lanes(self.builder, 1)
        inputs = [one.spread(self._scalar(source)) for source in step.inputs]
        return self.builder.extract_element(one.apply(step.operation, inputs), INTEGER(0))

    def _loop(self, steps: list[Step]) -> None:
        builder, lanes = self.builder, Lanes(self.builder, WIDEST)
        scalars = {s: self._scalar(s) for step in steps for s in step.inputs if not s.is_vector}
        reductions = [step for step in steps if step.operation in REDUCTIONS]
        held = {step: lanes.constant(_START[step.operation]) for step in reductions}
        while True:
            cells = {step: cgutils.alloca_once_value(builder, held[step]) for step in reductions}
            if lanes.width == WIDEST:
                end = builder.and_(self.length, INTEGER(-WIDEST))
                with cgutils.for_range_slice(builder, INTEGER(0), end, INTEGER(WIDEST)) as (at, _):
                    self._body(lanes, steps, scalars, cells, at)
                _do_not_unroll(builder)
            else:
                left = builder.and_(self.length, INTEGER(lanes.width))
                with builder.if_then(builder.icmp_unsigned("!=", left, INTEGER(0))):
                    at = builder.and_(self.length, INTEGER(-2 * lanes.width))
                    self._body(lanes, steps, scalars, cells, at)
            held = {step: builder.load(cell) for step, cell in cells.items()}
            if lanes.width == 1:
                break
            half = lanes.width // 2
            lanes = Lanes(builder, half)
            for step, wide in held.items():
                halves = lanes.pick(wide, range(half)), lanes.pick(wide, range(half, 2 * half))
                held[step] = lanes.merge(step.operation, *halves)
        for step, single in held.items():
            if step.operation == "first":  # as in NumPy, 0 if the condition never holds
                found = builder.fcmp_ordered("<", single, lanes.constant(math.inf))
                single = builder.select(found, single, lanes.constant(0.0))
            self.reduced[step] = builder.extract_element(single, INTEGER(0))

    def _body(
        self, lanes: Lanes, steps: list[Step], scalars: dict, cells: dict[Step, Any], at: Any
    ) -> None:
        builder = self.builder
        values = {step: lanes.spread(scalar) for step, scalar in scalars.items()}
        for step in steps:
            inputs = [values[source] for source in step.inputs]
            if step.operation == "argument":
                values[step] = self._load(lanes, step, at)
            elif step.operation == "store":
                builder.store(lanes.number(inputs[0]), self._pointer(lanes, step, at), align=8)
            elif step.operation in REDUCTIONS:
                new = lanes.number(inputs[0])
                if step.operation == "first":
                    counting = ir.Constant(lanes.type, [float(n) for n in range(lanes.width)])
                    index = builder.fadd(lanes.spread(builder.sitofp(at, DOUBLE)), counting)
                    new = builder.select(inputs[0], index, lanes.constant(math.inf))
                merged = lanes.merge(step.operation, builder.load(cells[step]), new)
                builder.store(merged, cells[step])
            else:
                values[step] = lanes.apply(step.operation, inputs)

    def _pointer(self, lanes: Lanes, step: Step, at: Any) -> Any:
        data = self.arguments[step.detail]
        vector = ir.VectorType(data.type.pointee, lanes.width)
        return self.builder.bitcast(self.builder.gep(data, [at]), vector.as_pointer())

    def _load(self, lanes: Lanes, step: Step, at: Any) -> Any:
        loaded = self.builder.load(self._pointer(lanes, step, at), align=1)
        if loaded.type == lanes.type:
            return loaded
        if step.is_condition:
            return self.builder.icmp_unsigned("!=", loaded, ir.Constant(loaded.type, None))
        return self.builder.uitofp(loaded, lanes.type)


def _do_not_unroll(builder: Any) -> None:
    """Mark the loop just written: unrolling it only lengthens compiling and short games."""
    module = builder.module
    option = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
    identity = module.add_metadata([ir.MetaDataString(module, module.get_unique_name("")), option])
    identity.operands = (identity, option)
    body = builder.function.blocks[builder.function.blocks.index(builder.block) - 1]
    body.terminator.set_metadata("llvm.loop", identity)
