"""The operations that a trace consists of. Each is on numbers, or on arrays of a fixed shape."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

FLOAT, INT, BOOL = "float", "int", "bool"
SMALL_INT = "byte"  # only of a stream, whose rows become floats as they are read
NUMPY_TYPES: dict[str, type] = {FLOAT: np.float64, INT: np.int64, BOOL: np.bool_}
Shape = tuple[int, ...]

COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
# Of an array with a NaN in it, `highest` and `lowest` may give any element.
REDUCTIONS = ("sum", "product", "highest", "lowest", "any")
# These read their first input from memory, at other places than the one that they give.
READS = ("view", "row", "take")
# These read all their inputs from memory, and run as steps of their own.
STEPS = ("cumsum", "draw", "repeat")
_KEEP_SIGN = ("add", "multiply", "divide", "share", "sqrt", "where", "same", "sum", "lowest")


class Node:
    """`detail` is whatever else decides the operation, such as a constant's value or an axis."""

    __slots__ = ("detail", "dtype", "has_no_minus", "inputs", "operation", "shape")

    def __init__(
        self, operation: str, inputs: tuple[Node, ...], shape: Shape, dtype: str, detail: Any
    ) -> None:
        self.operation, self.inputs, self.shape = operation, inputs, shape
        self.dtype, self.detail = dtype, detail
        self.has_no_minus = _has_no_minus(self)

    @property
    def is_constant(self) -> bool:
        return self.operation == "constant"


def _has_no_minus(node: Node) -> bool:
    """Whether every element is certain to be 0.0, a positive float or a NaN."""
    operation, sources = node.operation, node.inputs
    if node.dtype != FLOAT:
        return False
    if operation == "constant":
        return math.copysign(1, node.detail) > 0
    if operation == "convert":
        return sources[0].dtype != INT
    if operation in _KEEP_SIGN:
        return all(source.has_no_minus for source in sources if source.dtype != BOOL)
    return operation in ("exp", "exp2", "absolute")


class Repeat(NamedTuple):
    """The detail of a loop. Its first inputs are the starting values of `carried`."""

    carried: tuple[Node, ...]
    following: tuple[Node, ...]  # their values after one turn
    is_done: Node


def dtype_of(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return BOOL
    return INT if isinstance(value, int | np.integer) else FLOAT


def inputs_first(roots: Iterable[Node], known: Iterable[Node] = ()) -> Iterator[Node]:
    """Every node that the roots need, each after its inputs, short of the `known` ones."""
    seen = set(known)
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            yield node
        elif node not in seen:
            seen.add(node)
            pending.append((node, True))
            pending += [(source, False) for source in reversed(node.inputs)]


class Graph:
    """Equal operations are one node, so that work which is written twice is done once."""

    def __init__(self) -> None:
        self.nodes: dict[Hashable, Node] = {}
        self.arrays: list[np.ndarray] = []  # the constant ones, which `table` nodes count into
        self.true, self.false = self.constant(True), self.constant(False)

    def add(
        self, operation: str, inputs: Iterable[Node], shape: Shape, dtype: str, detail: Any = None
    ) -> Node:
        key = operation, tuple(map(self.whole, inputs)), shape, dtype, detail
        return self.nodes.get(key) or self.nodes.setdefault(key, Node(*key))

    def constant(self, value: Any) -> Node:
        value = value.item() if isinstance(value, np.generic) else value
        key = repr(value)  # which tells 0, 0.0, -0.0 and False apart
        node = self.nodes.get(key)
        return node or self.nodes.setdefault(key, Node("constant", (), (), dtype_of(value), value))

    def table(self, array: np.ndarray) -> Node:
        dtype = {"b": BOOL, "i": INT, "f": FLOAT}[array.dtype.kind]
        key = array.shape, dtype, array.tobytes()
        if key not in self.nodes:
            self.nodes[key] = Node("table", (), array.shape, dtype, len(self.arrays))
            self.arrays.append(array.copy())
        return self.nodes[key]

    def positions(self, shape: Shape, axis: int) -> Node:
        """Each element's index along one axis."""
        return self.integer(self.add("position", (), shape, FLOAT, axis))

    def integer(self, whole_float: Node) -> Node:
        """Counting in floats is quicker, and most counts go straight back into floats."""
        return self.add("exact_int", [whole_float], whole_float.shape, INT)

    def convert(self, node: Node, dtype: str) -> Node:
        if node.dtype == dtype:
            return node
        if node.is_constant and node.dtype != FLOAT:
            return self.constant({FLOAT: float, INT: int, BOOL: bool}[dtype](node.detail))
        if dtype == BOOL:
            return self.apply("not_equal", node, self.convert(self.false, node.dtype))
        if node.operation == "exact_int":
            return node.inputs[0]
        if (node.dtype, dtype) == (BOOL, INT):
            return self.integer(self.convert(node, FLOAT))
        return self.add("convert", [node], node.shape, dtype)

    def apply(self, operation: str, *inputs: Node, dtype: str = "", detail: Any = None) -> Node:
        """An operation on each element. The result has the dtype of the last input by default."""
        shapes = {node.shape for node in inputs} - {()}
        shape = np.broadcast_shapes(*shapes) if len(shapes) > 1 else next(iter(shapes), ())
        stretched = [self.broadcast(node, shape) if node.shape else node for node in inputs]
        dtype = BOOL if operation in COMPARISONS else dtype or inputs[-1].dtype
        return self.add(operation, stretched, shape, dtype, detail)

    def where(self, condition: Node, if_true: Node, if_false: Node) -> Node:
        if if_true.shape == if_false.shape and condition.shape in ((), if_true.shape):
            if condition is self.true or if_true is if_false:
                return if_true
            if condition is self.false:
                return if_false
            if not condition.shape and "put" in (if_true.operation, if_false.operation):
                return self._either_put(condition, if_true, if_false)
        return self.apply("where", condition, if_true, if_false)

    def both(self, one: Node, other: Node) -> Node:
        if self.true in (one, other):
            return other if one is self.true else one
        return self.apply("and", one, other)

    def negation(self, condition: Node) -> Node:
        if condition.is_constant:
            return self.constant(not condition.detail)
        return condition.inputs[0] if condition.operation == "not" else self.apply("not", condition)

    def reduce(self, operation: str, node: Node, axis: int | None = None) -> Node:
        if axis is None and len(node.shape) == 2:
            return self.reduce(operation, self.reduce(operation, node, 1))
        axis = axis or 0
        shape = node.shape[:axis] + node.shape[axis + 1 :]
        if operation in ("lowest", "highest") and is_converted(node, SMALL_INT):  # it is quicker
            return self.convert(self.reduce(operation, node.inputs[0], axis), FLOAT)
        return self.add(operation, [node], shape, node.dtype, axis) if node.shape else node

    def broadcast(self, node: Node, shape: Shape) -> Node:
        if not node.shape and shape:
            return self.add("same", [node], shape, node.dtype)
        if node.shape == shape:
            return node
        layout = np.empty(node.shape, np.uint8)
        return self.view(node, layout, np.broadcast_to(layout, shape))

    def view(self, node: Node, layout: np.ndarray, part: np.ndarray) -> Node:
        """`layout` is an array of bytes of the node's shape, and `part` is NumPy's view of it."""
        offset = part.ctypes.data - layout.ctypes.data
        if (offset, part.shape, part.strides) == (0, layout.shape, layout.strides):
            return node
        if node.operation == "same":
            return self.broadcast(node.inputs[0], part.shape)
        return self.add("view", [node], part.shape, node.dtype, (offset, part.strides))

    # A row is read or written without touching the rest, which may be a whole game's table.

    def row(self, node: Node, index: Node) -> Node:
        """`node[index]`, for an index that lies within it."""
        if node.operation == "put":
            before, written, value = node.inputs
            if written is index:
                return value
            if written.is_constant and index.is_constant:
                return self.row(before, index)
            return self.where(self.apply("equal", written, index), value, self.row(before, index))
        if node.operation == "same":
            return self.broadcast(node.inputs[0], node.shape[1:])
        row = self.add("row", [node, index], node.shape[1:], node.dtype)
        return self.convert(row, FLOAT) if row.dtype == SMALL_INT else row

    def put(self, node: Node, index: Node, value: Node) -> Node:
        """The array after `node[index] = value`."""
        if node.operation == "put" and node.inputs[1] is index:
            node = node.inputs[0]
        key = "put", (node, index, self.whole(value)), node.shape, node.dtype, None
        return self.nodes.get(key) or self.nodes.setdefault(key, Node(*key))

    def whole(self, node: Node) -> Node:
        """The same array, in a form that can be computed element by element."""
        if node.operation != "put":
            return node
        before, index, value = node.inputs
        here = self.add("position", (), node.shape, FLOAT, 0)
        return self.apply(
            "where", self.apply("equal", here, self.convert(index, FLOAT)), value, before
        )

    def _either_put(self, condition: Node, if_true: Node, if_false: Node) -> Node:
        (base, ours), (other_base, theirs) = puts_of(if_true), puts_of(if_false)
        if base is not other_base:
            return self.apply("where", condition, if_true, if_false)
        while ours and theirs and ours[0] is theirs[0]:
            base, *ours = ours
            theirs = theirs[1:]
        for applies, puts in ((condition, ours), (self.negation(condition), theirs)):
            for _, index, value in (put.inputs for put in puts):
                base = self.put(base, index, self.where(applies, value, self.row(base, index)))
        return base


def puts_of(node: Node) -> tuple[Node, list[Node]]:
    """The array before any row was written, and the writes in their order."""
    puts: list[Node] = []
    while node.operation == "put":
        puts.insert(0, node)
        node = node.inputs[0]
    return node, puts


def size_of(node: Node) -> int:
    return math.prod(node.shape)


def is_converted(node: Node, *dtypes: str) -> bool:
    return node.operation == "convert" and node.inputs[0].dtype in dtypes


def is_row_of_turn(node: Node) -> bool:
    return node.operation == "row" and node.inputs[1].operation == "turn"
