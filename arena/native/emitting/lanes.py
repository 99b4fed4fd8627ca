"""Arithmetic on several numbers at once. Each lane gets the same bits, however many there are.

No fast-math flag is used, so no NaN is optimised away. Only `exp` and `log` depend on the
processor: they multiply and add in one rounding where it has that instruction (FMA), and in two
where it has not, which can change their last bits.
"""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir

from arena.native.object_code import host

Builder: TypeAlias = Any  # writes LLVM instructions; llvmlite has no annotations
Value: TypeAlias = Any  # an LLVM value, or an LLVM type
Values: TypeAlias = Sequence[Value]

DOUBLE, INTEGER, BIT, BYTE = ir.DoubleType(), ir.IntType(64), ir.IntType(1), ir.IntType(8)
ZERO = INTEGER(0)
WIDEST = 8  # so many elements are taken at a time, and then four, two and one
_ON_FLOATS = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}
_ON_INTEGERS = {
    **{"add": "add", "subtract": "sub", "multiply": "mul", "negative": "neg"},
    **{"and": "and_", "or": "or_", "xor": "xor", "not": "not_"},
    **{"truncated_quotient": "sdiv", "truncated_remainder": "srem"},
}
_COMPARE = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "=="}
_LN2 = 0.6931471803691238, 1.9082149292705877e-10  # in two parts; k times the first is exact
# 2^r for |r| ≤ 1/2, to 1e-17: one, plus r times the Chebyshev interpolant of (2^r − 1) / r.
_EXP2 = (
    *(1.0, 0.6931471805599453, 0.24022650695910097, 0.0555041086648216, 0.009618129107606888),
    *(0.0013333558146416936, 0.0001540353044173605, 1.525273382983612e-05, 1.321544258792169e-06),
    *(1.0178062445845774e-07, 7.072585949269223e-09, 4.4549605981865186e-10),
)
_ATANH = tuple(2 / (2 * n + 3) for n in range(10))  # (2 atanh(s) − 2s) / s³, in powers of s²
_ROUNDER = 1.5 * 2**52 + 1023  # adding it rounds to an integer, and leaves an exponent's bits
_ROOT_HALF = 0x3FE6A09E667F3BCD  # the bits of √½


def call_c(builder: Builder, name: str, returns: Value, *arguments: Value) -> Value:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    if not name.startswith("llvm."):
        function.attributes.add("nobuiltin")  # or LLVM may call another, which rounds differently
    return builder.call(function, arguments)


def call_at(builder: Builder, address: Value, returns: Value, *arguments: Value) -> Value:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(address, signature.as_pointer()), arguments)


def loop(builder: Builder, start: Values, body: Callable[[Values], tuple[Value, Values]]) -> Values:
    """Of at least one turn. `body` says whether to go on, and gives the next turn's values."""
    before, turn = builder.block, builder.append_basic_block()
    builder.branch(turn)
    builder.position_at_end(turn)
    carried = [either(builder, (value, before)) for value in start]
    goes_on, following = body(carried)
    for held, later in zip(carried, following, strict=True):
        held.add_incoming(later, builder.block)
    after = builder.append_basic_block()
    builder.cbranch(goes_on, turn, after)
    builder.position_at_end(after)
    return following


def count_up(
    builder: Builder,
    end: Value,
    start: Values,
    body: Callable[[Value, Values], Values],
    first: Value = ZERO,
    step: int = 1,
) -> Values:
    """A `loop` whose body is given an index too."""

    def turn(carried: Values) -> tuple[Value, Values]:
        results, following = body(carried[0], carried[1:]), builder.add(carried[0], INTEGER(step))
        return builder.icmp_signed("<", following, end), (following, *results)

    return loop(builder, [first, *start], turn)[1:]


def either(builder: Builder, *choices: tuple[Value, Value]) -> Value:
    """The value that goes with the block from which the code has come."""
    result = builder.phi(choices[0][0].type)
    for value, block in choices:
        result.add_incoming(value, block)
    return result


def keep_apart(builder: Builder) -> None:
    """Stop LLVM from moving this rare block's work into the path that leads to it."""
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)


class Lanes:
    def __init__(self, builder: Builder, width: int) -> None:
        self.builder, self.width = builder, width
        self.type, self.integers = ir.VectorType(DOUBLE, width), ir.VectorType(INTEGER, width)

    def constant(self, value: float) -> Value:
        element = {bool: BIT, int: INTEGER, float: DOUBLE}[type(value)]
        return ir.Constant(ir.VectorType(element, self.width), [element(value)] * self.width)

    def pick(self, vector: Value, lanes: Sequence[int], more: Value = None) -> Value:
        mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
        return self.builder.shuffle_vector(vector, vector if more is None else more, mask)

    def spread(self, scalar: Value) -> Value:
        if scalar.type == BIT:  # LLVM would copy it a bit at a time
            bits = self.builder.sext(scalar, ir.IntType(self.width))
            return self.builder.bitcast(bits, ir.VectorType(BIT, self.width))
        return self.pick(self.gathered([scalar]), [0] * self.width)

    def gathered(self, scalars: Values) -> Value:
        vector = ir.Constant(ir.VectorType(scalars[0].type, len(scalars)), ir.Undefined)
        for lane, scalar in enumerate(scalars):
            vector = self.builder.insert_element(vector, scalar, INTEGER(lane))
        return vector

    def each(self, vector: Value) -> list[Value]:
        return [
            self.builder.extract_element(vector, INTEGER(at)) for at in range(vector.type.count)
        ]

    def any(self, conditions: Value) -> Value:
        bits = self.builder.bitcast(conditions, ir.IntType(self.width))
        return self.builder.icmp_unsigned("!=", bits, bits.type(0))

    def pinned(self, conditions: Value) -> Value:
        """The same, computed here. LLVM would compare afresh wherever they are used."""
        builder, bits = self.builder, ir.IntType(self.width)
        word = builder.zext(builder.bitcast(conditions, bits), INTEGER)
        word = builder.asm(ir.FunctionType(INTEGER, [INTEGER]), "", "=r,0", [word], False)
        return builder.bitcast(builder.trunc(word, bits), conditions.type)

    def indices(self, first: Value) -> Value:
        counting = ir.Constant(self.type, [float(n) for n in range(self.width)])
        return self.builder.fadd(self.spread(self.builder.sitofp(first, DOUBLE)), counting)

    def floats(self, value: Value) -> Value:
        if value.type.element == BIT:
            return self.builder.select(value, self.constant(1.0), self.constant(0.0))
        if value.type.element == BYTE:
            return self.builder.uitofp(value, self.type)
        return value if value.type == self.type else self.builder.sitofp(value, self.type)

    def call(self, name: str, *values: Value) -> Value:
        return call_c(self.builder, f"llvm.{name}.v{self.width}f64", self.type, *values)

    def prefer(self, comparison: str, challenger: Value, holder: Value) -> Value:
        """One instruction. A NaN holder stays, and a NaN challenger loses."""
        return self.builder.select(self.compare(comparison, challenger, holder), challenger, holder)

    def compare(self, comparison: str, one: Value, other: Value) -> Value:
        if one.type.element == BYTE:
            return self.builder.icmp_unsigned(_COMPARE[comparison], one, other)
        if one.type.element != DOUBLE:
            return self.builder.icmp_signed(_COMPARE.get(comparison, "!="), one, other)
        if comparison == "not_equal":
            return self.builder.fcmp_unordered("!=", one, other)
        return self.builder.fcmp_ordered(_COMPARE[comparison], one, other)

    def apply(self, operation: str, *values: Value) -> Value:
        builder, x = self.builder, values[0]
        if operation == "where":
            return builder.select(*values)
        if operation == "rarely":
            return self._rarely(x, lambda: values[1:2], values[2:])[0]
        if operation in _COMPARE or operation == "not_equal":
            return self.compare(operation, *values)
        if x.type.element != DOUBLE:
            if operation == "absolute":
                return self.prefer("greater", builder.neg(x), x)
            return getattr(builder, _ON_INTEGERS[operation])(*values)
        if operation in _ON_FLOATS:
            return getattr(builder, _ON_FLOATS[operation])(*values)
        if operation == "negative":
            return builder.fneg(x)
        if operation == "log":
            return self.log(x)
        return self.call("fabs" if operation == "absolute" else operation, *values)

    def _rarely(
        self, condition: Value, if_true: Callable[[], Values], if_false: Values
    ) -> list[Value]:
        """A `where` by a branch, so that what follows need not wait for the condition."""
        builder, before = self.builder, self.builder.block
        with builder.if_then(self.any(condition), likely=False):
            keep_apart(builder)
            sides = zip(if_true(), if_false, strict=True)
            chosen, rare = [builder.select(condition, *pair) for pair in sides], builder.block
        pairs = zip(if_false, chosen, strict=True)
        return [either(builder, (usual, before), (other, rare)) for usual, other in pairs]

    def guessed(self, index: Value, count: int) -> Value:
        """The same index, by a jump that the processor predicts, so that nothing waits for it."""
        builder, after = self.builder, self.builder.append_basic_block()
        cases = [builder.append_basic_block() for _ in range(count)]
        jump = builder.switch(builder.fptosi(*self.each(index), INTEGER), cases[0])
        for at, case in enumerate(cases):
            jump.add_case(at, case)
            builder.position_at_end(case)
            keep_apart(builder)
            builder.branch(after)
        builder.position_at_end(after)
        return either(builder, *((self.constant(float(at)), case) for at, case in enumerate(cases)))

    def shares(self, parts: Values, total: Value, reciprocal: Value, is_odd: Value) -> list[Value]:
        """Each part over the total, which none exceeds, at a third of the cost of dividing.

        A product with the reciprocal, corrected by its remainder, is rounded as the quotient is,
        unless the part is below 1e-280. That needs FMA, and a total that is not oddly far from 1.
        """
        builder, quick = self.builder, []
        if "+fma" not in host()[1].split(","):
            return [builder.fdiv(part, total) for part in parts]
        for part in parts:
            near = builder.fmul(part, reciprocal)
            rest = self.call("fma", builder.fneg(near), total, part)
            quick.append(self.call("fma", rest, reciprocal, near))
        return self._rarely(is_odd, lambda: [builder.fdiv(part, total) for part in parts], quick)

    def merge(self, reduction: str, held: Value, new: Value) -> Value:
        if operation := {"sum": "add", "product": "multiply", "any": "or"}.get(reduction):
            return self.apply(operation, held, new)
        return self.prefer("greater" if reduction == "highest" else "less", new, held)

    def polynomial(self, x: Value, coefficients: Sequence[float]) -> Value:
        """For an even number of coefficients, in two short chains and not one long one."""
        square = self.builder.fmul(x, x)
        even, odd = map(self.constant, coefficients[-2:])
        for at in range(len(coefficients) - 4, -1, -2):
            even = self.call("fmuladd", even, square, self.constant(coefficients[at]))
            odd = self.call("fmuladd", odd, square, self.constant(coefficients[at + 1]))
        return self.call("fmuladd", odd, x, even)

    def power(self, x: Value, of_e: bool, is_quick: bool) -> Value:
        """2^x or e^x, as 2^k times a polynomial in the rest. If quick, it is 0 below 2^−1022.5."""
        builder, constant = self.builder, self.constant
        unit = math.log(2) if of_e else 1.0
        least, most = (-1023, 1024) if is_quick else (-1077, 1025)
        x = self.prefer(
            "less", constant(most * unit), self.prefer("greater", constant(least * unit), x)
        )
        rounded = self.call("fmuladd", x, constant(1 / unit), constant(_ROUNDER))
        k = builder.fsub(rounded, constant(_ROUNDER))
        for part in _LN2 if of_e else [1.0]:
            x = self.call("fmuladd", k, constant(-part), x)
        mantissa = self.polynomial(x, [term / unit**power for power, term in enumerate(_EXP2)])
        exponent = builder.bitcast(rounded, self.integers)
        if is_quick:
            return builder.fmul(mantissa, self._two_to(exponent))
        if self.width == 8 and "+avx512f" in host()[1].split(","):  # the same in one instruction
            every_lane, usual_rounding = BYTE(-1), ir.IntType(32)(4)
            arguments = mantissa, k, mantissa, every_lane, usual_rounding
            return call_c(builder, "llvm.x86.avx512.mask.scalef.pd.512", self.type, *arguments)
        # In two factors, since 2^k itself may be out of range. The first multiplies exactly.
        half = builder.fmul(k, constant(0.5))
        half = builder.bitcast(builder.fadd(half, constant(_ROUNDER)), self.integers)
        other_half = builder.add(builder.sub(exponent, half), constant(1023))
        return builder.fmul(builder.fmul(mantissa, self._two_to(half)), self._two_to(other_half))

    def _two_to(self, biased: Value) -> Value:
        return self.builder.bitcast(self.builder.shl(biased, self.constant(52)), self.type)

    def log(self, x: Value) -> Value:
        """k ln 2 + ln m, where x = 2^k m, and m lies between √½ and √2."""
        builder, constant = self.builder, self.constant
        is_tiny = self.compare("less", x, constant(sys.float_info.min))
        normal = builder.select(is_tiny, builder.fmul(x, constant(2.0**54)), x)
        bits = builder.bitcast(normal, self.integers)
        exponent = builder.ashr(builder.sub(bits, constant(_ROOT_HALF)), constant(52))
        m = builder.bitcast(builder.sub(bits, builder.shl(exponent, constant(52))), self.type)
        k = builder.sitofp(
            builder.trunc(exponent, ir.VectorType(ir.IntType(32), self.width)), self.type
        )
        k = builder.select(is_tiny, builder.fsub(k, constant(54.0)), k)
        f = builder.fsub(m, constant(1.0))
        s = builder.fdiv(f, builder.fadd(m, constant(1.0)))
        square = builder.fmul(s, s)
        correction = self.call("fmuladd", square, self.polynomial(square, _ATANH), builder.fneg(f))
        result = self.call("fmuladd", s, correction, f)  # since 2s = f − s f
        for part in reversed(_LN2):
            result = self.call("fmuladd", k, constant(part), result)
        at_zero = self.compare("equal", x, constant(0.0))
        undefined = builder.select(at_zero, constant(-math.inf), constant(math.nan))
        result = builder.select(self.compare("less", x, constant(math.inf)), result, x)
        return builder.select(self.compare("greater", x, constant(0.0)), result, undefined)
