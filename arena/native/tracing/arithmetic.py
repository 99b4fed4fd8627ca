"""NumPy's functions of each element, and its reductions, in terms of a graph's operations."""

import math
from collections.abc import Callable

from arena.native.tracing.graph import BOOL, COMPARISONS, FLOAT, INT, SMALL_INT, Node, is_converted
from arena.native.tracing.recording import graph, recording, refuse

TRIGONOMETRIC = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_ONLY_IN_MATH = ("erf", "erfc", "lgamma", "tgamma")
# NumPy's name for each function that the C library computes, and that library's.
_IN_C = {
    **{name: name for name in (*TRIGONOMETRIC, *_ONLY_IN_MATH)},
    **{f"arc{name}": f"a{name}" for name in (*TRIGONOMETRIC, "tan2")},
    **{name: name for name in ("cbrt", "hypot", "log2", "log10", "expm1", "fmod", "copysign")},
}
_LOGIC = {"bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor", "invert": "not"}
_ROUNDING = ("floor", "ceil", "trunc", "rint")
_FEWEST_SHARES = 5  # with fewer, dividing each is quicker than going by a reciprocal
_MOST_GUESSED = 16
_MULTIPLIED_OUT = 4  # the largest whole exponent, since each product rounds


def floats(node: Node) -> Node:
    return graph().convert(node, FLOAT)


def truth(node: Node) -> Node:
    return graph().convert(node, BOOL)


def common(*nodes: Node) -> list[Node]:
    """In the dtype that NumPy would compute in."""
    dtypes = {node.dtype for node in nodes}
    dtype = FLOAT if FLOAT in dtypes else INT if INT in dtypes else BOOL
    return [graph().convert(node, dtype) for node in nodes]


def apply(name: str, *operands: Node | float) -> Node:
    """The ufunc of this name."""
    g = graph()
    inputs = [x if isinstance(x, Node) else g.constant(x) for x in operands]
    if name in _FORMULAS:
        return _FORMULAS[name](*inputs)
    if name == "less" and _is_never_below(*inputs):
        return g.broadcast(g.false, inputs[0].shape)
    if name == "divide" and _is_share(*inputs):
        return _shares(*inputs)
    if name in COMPARISONS:
        are_floats = all(x.dtype != INT or _is_exact(x) for x in inputs)
        return g.apply(name, *(map(floats, inputs) if are_floats else common(*inputs)))
    if name in _LOGIC:
        if any(x.dtype != BOOL for x in inputs):
            refuse("it uses & | ^ or ~ on numbers, and a trace has them for conditions only")
        return g.apply(_LOGIC[name], *inputs)
    if name in _IN_C:
        return g.apply("call", *map(floats, inputs), detail=_IN_C[name])
    if name in ("divide", "sqrt", "log"):
        return g.apply(name, *map(floats, inputs))
    if name in ("exp", "exp2"):
        return g.apply(name, floats(inputs[0]), detail=recording().is_vectorised)
    inputs = common(*inputs)
    if inputs[0].dtype == BOOL:
        if name != "multiply" or not any(x.shape for x in inputs):
            refuse("it does arithmetic on booleans alone: convert one with int()")
        return g.apply("and", *inputs)
    if name in _ROUNDING and name != "rint" and inputs[0].dtype == INT:
        return inputs[0]
    return g.apply(name, *(map(floats, inputs) if name == "rint" else inputs))


def _is_never_below(x: Node, limit: Node) -> bool:
    return x.has_no_minus and limit.is_constant and limit.detail <= 0


def _is_share(parts: Node, total: Node) -> bool:
    is_their_sum = (total.operation, total.inputs, total.shape) == ("sum", (parts,), ())
    return is_their_sum and parts.has_no_minus and parts.shape[0] >= _FEWEST_SHARES


def _shares(parts: Node, total: Node) -> Node:
    is_odd = apply("bitwise_or", apply("less", total, 2.0**-64), apply("greater", total, 2.0**64))
    return graph().apply("share", parts, total, apply("divide", 1.0, total), is_odd, dtype=FLOAT)


def _is_exact(integer: Node) -> bool:
    """Whether a float can hold it."""
    return integer.operation == "exact_int" or (integer.is_constant and abs(integer.detail) < 2**53)


def where(condition: Node, if_true: Node | float, if_false: Node | float) -> Node:
    g = graph()
    sides = common(*(x if isinstance(x, Node) else g.constant(x) for x in (if_true, if_false)))
    if sides[0].dtype == INT and all(map(_is_exact, sides)):
        return g.integer(g.where(truth(condition), *map(floats, sides)))
    return g.where(truth(condition), *sides)


def prefer(comparison: str, challenger: Node, holder: Node) -> Node:
    """Python's `max` or `min` of two. A NaN holder stays, and a NaN challenger loses."""
    challenger, holder = common(challenger, holder)
    return where(apply(comparison, challenger, holder), challenger, holder)


def is_nan(x: Node) -> Node:
    return apply("not_equal", x, x)


def is_finite(x: Node) -> Node:
    return apply("less", apply("absolute", floats(x)), math.inf)


def _extreme(comparison: str, keeps_nan: bool) -> Callable[[Node, Node], Node]:
    def extreme(one: Node, other: Node) -> Node:
        if one.is_constant:
            one, other = other, one
        if other.dtype != FLOAT or (other.is_constant and not math.isnan(other.detail)):
            return prefer(comparison, *((other, one) if keeps_nan else (one, other)))
        chosen = prefer(comparison, other, one)
        return where(is_nan(other if keeps_nan else one), other, chosen)

    return extreme


def _power(base: Node, exponent: Node) -> Node:
    facts = recording().facts
    known = facts.settle(exponent) if exponent.is_constant else None
    if known is None and facts.can_settle(exponent):  # other objects may have another exponent
        usual = (x for x in (2, -1, -2, 0.5) if facts.settle(apply("equal", exponent, x)))
        known = next(usual, None)
    if FLOAT not in (base.dtype, exponent.dtype):
        if known != 2:
            refuse("it raises an integer to an integer's power: write the base as a float")
        return apply("multiply", base, base)
    base = floats(base)
    if known == 0.5 and base.shape:
        return apply("sqrt", base)  # as NumPy does
    if known is None or known not in range(-_MULTIPLIED_OUT, _MULTIPLIED_OUT + 1) or known == 0:
        return graph().apply("call", base, floats(exponent), detail="pow")
    product = base = base if known > 0 else apply("divide", 1.0, base)
    for _ in range(abs(int(known)) - 1):
        product = apply("multiply", product, base)
    return product


def _remainder(dividend: Node, divisor: Node) -> Node:
    """With the sign of the divisor."""
    dividend, divisor = common(dividend, divisor)
    if dividend.dtype == FLOAT:
        rest = apply("fmod", dividend, divisor)
    else:
        rest = graph().apply("truncated_remainder", dividend, _safe_divisor(divisor))
    signs_differ = apply("bitwise_xor", apply("less", rest, 0), apply("less", divisor, 0))
    rest = where(graph().both(truth(rest), signs_differ), apply("add", rest, divisor), rest)
    return apply("copysign", rest, divisor) if rest.dtype == FLOAT else rest


def _floor_divide(dividend: Node, divisor: Node) -> Node:
    if {dividend.dtype, divisor.dtype} != {INT}:
        refuse("it uses // on floats: use np.floor(a / b), which may round up")
    multiple = apply("subtract", dividend, _remainder(dividend, divisor))
    quotient = graph().apply("truncated_quotient", multiple, _safe_divisor(divisor))
    is_safe = apply("equal", _safe_divisor(divisor), divisor)
    return where(is_safe, quotient, apply("multiply", dividend, divisor))


def _safe_divisor(divisor: Node) -> Node:
    """The processor stops on a division by 0, and on that of the least integer by -1."""
    if divisor.dtype != INT:
        refuse("it does arithmetic on booleans alone: convert one with int()")
    is_unsafe = apply("bitwise_or", apply("equal", divisor, 0), apply("equal", divisor, -1))
    return where(is_unsafe, 1, divisor)


def _log1p(x: Node) -> Node:
    """ln(1 + x), corrected for what was lost in forming 1 + x."""
    rounded = apply("add", floats(x), 1.0)
    lost = apply("divide", apply("subtract", x, apply("subtract", rounded, 1.0)), rounded)
    return apply("add", apply("log", rounded), where(is_finite(lost), lost, 0.0))


def _logaddexp(one: Node, other: Node) -> Node:
    distance = apply("absolute", apply("subtract", floats(one), floats(other)))
    exponent = where(apply("equal", one, other), 0.0, apply("negative", distance))
    return apply("add", apply("maximum", one, other), _log1p(apply("exp", exponent)))


def _sign(x: Node) -> Node:
    return where(apply("greater", x, 0), 1, where(apply("less", x, 0), -1, apply("absolute", x)))


_FORMULAS: dict[str, Callable[..., Node]] = {
    "maximum": _extreme("greater", keeps_nan=True),
    "minimum": _extreme("less", keeps_nan=True),
    "fmax": _extreme("greater", keeps_nan=False),
    "fmin": _extreme("less", keeps_nan=False),
    "power": _power,
    "remainder": _remainder,
    "floor_divide": _floor_divide,
    "log1p": _log1p,
    "logaddexp": _logaddexp,
    "sign": _sign,
    "square": lambda x: apply("multiply", x, x),
    "fabs": lambda x: apply("absolute", floats(x)),
    "isnan": is_nan,
    "isfinite": is_finite,
    "isinf": lambda x: apply("equal", apply("absolute", floats(x)), math.inf),
    "logical_and": lambda *xs: apply("bitwise_and", *map(truth, xs)),
    "logical_or": lambda *xs: apply("bitwise_or", *map(truth, xs)),
    "logical_xor": lambda *xs: apply("bitwise_xor", *map(truth, xs)),
    "logical_not": lambda x: graph().negation(truth(x)),
}
UFUNCS = (
    *(_FORMULAS | _LOGIC),
    *COMPARISONS,
    *_ROUNDING,
    *(name for name in _IN_C if name not in _ONLY_IN_MATH),
    *("add", "subtract", "multiply", "divide", "negative", "absolute"),
    *("sqrt", "exp", "exp2", "log"),
)
# On booleans alone, the others give a small dtype, or differ between Python and NumPy.
ON_BOOLEANS = (
    *COMPARISONS,
    *_LOGIC,
    *(name for name in _FORMULAS if name.startswith(("logical", "is"))),
    *("multiply", "divide", "maximum", "minimum"),
)


def total(x: Node, axis: int | None = None) -> Node:
    g = graph()
    if x.dtype == BOOL:
        return g.integer(g.reduce("sum", floats(x), axis))
    return g.reduce("sum", x, axis)


def extreme(reduction: str, x: Node, axis: int | None = None) -> Node:
    """The `highest` or `lowest`. In a player's code a NaN makes it NaN, as in NumPy."""
    g = graph()
    if x.dtype == BOOL:
        return truth(g.reduce(reduction, floats(x), axis))
    found = g.reduce(reduction, x, axis)
    if x.dtype == INT or is_converted(x, BOOL, INT, SMALL_INT) or not recording().is_checked:
        return found
    return g.apply("rarely", g.reduce("any", is_nan(x), axis), g.constant(math.nan), found)


def first_extreme(reduction: str, x: Node) -> Node:
    """`argmax` or `argmin` of a vector."""
    g = graph()
    if (x.dtype, reduction) == (BOOL, "highest"):
        is_extreme = x
    elif x.dtype == FLOAT:
        is_extreme = apply("bitwise_or", apply("equal", x, extreme(reduction, x)), is_nan(x))
    else:
        is_extreme = apply("equal", x, extreme(reduction, x))
    first = g.reduce("lowest", where(is_extreme, floats(g.positions(x.shape, 0)), math.inf))
    first = g.apply("rarely", apply("equal", first, math.inf), g.constant(0.0), first)
    if x.shape[0] <= _MOST_GUESSED:
        first = g.apply("guessed", first, detail=x.shape[0])
    return g.integer(first)
