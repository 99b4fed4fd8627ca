"""The stand-ins for numbers and arrays. They behave as Python's and NumPy's do, or they refuse."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from arena.native.tracing import arithmetic, errors, indexing
from arena.native.tracing.graph import BOOL, FLOAT, INT, NUMPY_TYPES, Node, Shape
from arena.native.tracing.indexing import Part, Row, Slices
from arena.native.tracing.recording import graph, players_line, recording, refuse

DTYPES = {name: np.dtype(kind) for name, kind in NUMPY_TYPES.items()}
_GIVE_FLOATS = ("divide", "sqrt", "exp", "exp2", "log", "log1p")
TWO_NAMES = "it changes an array that may have two names: give one a .copy()"
_ELEMENTS = "a loop goes over the elements of an array: use operations on whole arrays"
_MOST_UNPACKED, _MOST_GATHERED = 4, 32
_MAY_BE_INT = "a number that may be an integer or a float decides a dtype: use float()"


def _operator(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    def operate(*operands: Any) -> Value:
        return _operate(name, *(operands[::-1] if is_reflected else operands))

    return operate


class Value:
    """`may_be_int` marks a float that plain Python may hold as an integer, such as `max(x, 0)`."""

    __array_ufunc__ = None  # so that NumPy's own numbers leave their operators to these
    __hash__ = None  # type: ignore[assignment]
    is_numpys = True
    may_be_int = False

    @property
    def node(self) -> Node:
        raise NotImplementedError

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _operator("floor_divide", True)
    __mod__, __rmod__ = _operator("remainder"), _operator("remainder", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __and__ = __rand__ = _operator("bitwise_and")
    __or__ = __ror__ = _operator("bitwise_or")
    __xor__ = __rxor__ = _operator("bitwise_xor")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")
    __neg__, __abs__, __invert__ = _operator("negative"), _operator("absolute"), _operator("invert")

    def __bool__(self) -> bool:
        if self.node.shape:
            refuse("it asks whether a whole array is true: use .any() or .all()")
        return recording().ask(arithmetic.truth(self.node))

    def __repr__(self) -> NoReturn:
        refuse("it turns a number of the game into text")

    def __format__(self, _: str) -> str:
        return repr(self)

    def __getattr__(self, name: str) -> Any:
        if name in METHODS and self.is_numpys:
            return METHODS[name].__get__(self)
        if name.startswith("__"):
            raise AttributeError(name)
        return refuse(f"a trace lacks `.{name}`")


METHODS: dict[str, Any] = {}  # those of arrays, which `numpy_functions` adds


class Number(Value):
    """One of NumPy's follows NumPy's rules: 1 / 0 is infinite, where Python's raises."""

    def __init__(self, node: Node, is_numpys: bool = True, may_be_int: bool = False) -> None:
        self._node, self.is_numpys, self.may_be_int = node, is_numpys, may_be_int

    @property
    def node(self) -> Node:
        return self._node

    def __index__(self) -> int:
        facts = recording().facts
        if self._node.dtype != INT or not facts.can_settle(self._node):
            refuse("a size, a slice, a range or a list's index depends on the game")
        return facts.settle(self._node)


class Storage:
    """The memory of one array. What it holds is in the recording's state, or else is `first`.

    After a branch it may be the memory of other arrays, which are its `origins`.
    """

    def __init__(self, first: Node, origins: frozenset[Storage] | None = None) -> None:
        self.first, self.origins = first, frozenset([self]) if origins is None else origins
        recording().storages += 1
        self.number = recording().storages
        self.heirs: list[Storage] = []  # those that may be this one
        for origin in self.origins:
            origin.heirs.append(self)


UNKNOWN = object()  # in the state, for a storage that may have been changed under another name


def _in_place(name: str) -> Callable[[Array, Any], Array]:
    def operate(array: Array, operand: Any) -> Array:
        return array.take_result(elementwise(name, array, operand))

    return operate


class Array(Value):
    """A whole storage, or a part of its `parent`. It changes in place, as NumPy's arrays do."""

    def __init__(
        self,
        storage: Storage,
        is_writable: bool = True,
        may_be_int: bool = False,
        within: tuple[Array, Part] | None = None,
    ) -> None:
        self.storage, self.is_writable, self.may_be_int = storage, is_writable, may_be_int
        self.within = within

    @property
    def node(self) -> Node:
        if self.within:
            parent, part = self.within
            return part.read(parent.node)
        node = recording().state.get(self.storage, self.storage.first)
        if node is UNKNOWN:
            lines = filter(None, map(recording().written.get, self.storage.origins))
            refuse(TWO_NAMES, next(lines, None))
        return node

    def write(self, node: Node) -> None:
        if not self.is_writable:
            refuse("it writes to an array that is read-only; copy the array first")
        if self.may_be_int:
            refuse(_MAY_BE_INT)
        if self.within:
            parent, part = self.within
            parent.write(part.write(parent.node, node))
            return
        trace, origins = recording(), self.storage.origins
        for origin in origins:
            trace.state.update(dict.fromkeys(origin.heirs, UNKNOWN))
        trace.state[self.storage] = node
        trace.written |= dict.fromkeys(origins, players_line())

    def take_result(self, result: Value) -> Array:
        """As the `out` of a ufunc does."""
        ranks = [BOOL, INT, FLOAT]
        if ranks.index(result.node.dtype) > ranks.index(self.node.dtype):
            refuse("the result has a dtype that the array on the left cannot take")
        self[...] = result
        return self

    __iadd__, __isub__ = _in_place("add"), _in_place("subtract")
    __imul__, __itruediv__ = _in_place("multiply"), _in_place("divide")
    __ifloordiv__, __imod__ = _in_place("floor_divide"), _in_place("remainder")
    __ipow__, __ixor__ = _in_place("power"), _in_place("bitwise_xor")
    __iand__, __ior__ = _in_place("bitwise_and"), _in_place("bitwise_or")

    @property
    def shape(self) -> Shape:
        return self.node.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype:
        return refuse(_MAY_BE_INT) if self.may_be_int else DTYPES[self.node.dtype]

    @property
    def T(self) -> Array:
        return self.part(Slices(np.transpose))

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Value]:
        if len(self) > _MOST_UNPACKED:
            refuse(_ELEMENTS)
        return (self.part(Row(graph().constant(at))).as_item() for at in range(len(self)))

    def __matmul__(self, other: Any) -> Value:
        return METHODS["dot"](self, other)

    def __rmatmul__(self, other: Any) -> Value:
        return METHODS["dot"](other, self)

    def __imatmul__(self, other: Any) -> NoReturn:
        refuse("a trace lacks @=")

    def part(self, part: Part) -> Array:
        return Array(self.storage, self.is_writable, self.may_be_int, (self, part))

    def as_item(self) -> Value:
        return self if self.shape else Number(self.node, may_be_int=self.may_be_int)

    def __getitem__(self, index: Any) -> Value:
        if not isinstance(index, Array | list):
            return self._find(index).as_item()
        positions = lift(index).node
        if positions.dtype == BOOL:
            refuse("the length of x[mask] depends on the game: use np.where(mask, x, 0)")
        if positions.dtype != INT or self.ndim > 1:
            refuse("a trace picks elements by integers, and from vectors only: use np.where")
        return wrap(indexing.take(self.node, indexing.within(positions, len(self))), self)

    def __setitem__(self, index: Any, value: Any) -> None:
        node, g = lift(value).node, graph()
        node = errors.to_integer(node) if self.node.dtype == INT else node
        node = g.convert(node, self.node.dtype)
        if not isinstance(index, Array | list):
            target = self._find(index)
            target.write(g.broadcast(node, target.shape) if target.shape else _single(node))
            return
        mask = lift(index).node
        if (mask.dtype, mask.shape, node.shape) != (BOOL, self.shape, ()):
            refuse("a trace assigns one number to the elements under a mask: use np.where")
        self.write(g.where(mask, node, self.node))

    def _find(self, index: Any) -> Array:
        """Single positions are taken first, so that a row of a large table is all that is read."""
        parts = list(index) if isinstance(index, tuple) else [index]
        found = self
        if len(parts) == 2 and isinstance(parts[0], slice) and _is_position(parts[1]):
            found, parts = self.T, parts[::-1]
        if parts and _is_position(parts[0]):
            recording().only_once(_ELEMENTS)
        while parts and _is_position(parts[0]):
            position = lift(parts.pop(0)).node
            if position.dtype != INT:
                refuse("an index must be an integer")
            found = found.part(Row(indexing.within(position, len(found))))
        if any(not (part is None or part is ... or isinstance(part, slice)) for part in parts):
            refuse("a trace lacks this kind of index")
        if all(part is ... or part == slice(None) for part in parts) and len(parts) <= found.ndim:
            return found
        return found.part(Slices(lambda array: array[tuple(parts)]))


def _is_position(index: object) -> bool:
    return isinstance(index, int | np.integer | np.bool_ | float | Number)


def _single(node: Node) -> Node:
    return refuse("it stores an array as a single element") if node.shape else node


def wrap(node: Node, *sources: Value) -> Value:
    """A result of NumPy's. It is a new array or a number, made by arithmetic on the sources."""
    doubtful = [source.may_be_int for source in sources if source.node.dtype == FLOAT]
    may_be_int = node.dtype == FLOAT and bool(doubtful) and all(doubtful)
    if len(node.shape) > 2 or 0 in node.shape:
        refuse("a trace takes arrays of one or two axes, none of them empty")
    if not node.shape:
        return Number(node, True, may_be_int)
    return Array(Storage(node), may_be_int=may_be_int)


def lift(value: Any) -> Value:
    if isinstance(value, Value):
        return value
    if isinstance(value, list | tuple | range):
        return _gather([lift(item) for item in value])
    if isinstance(value, np.ndarray) and value.dtype in DTYPES.values() and value.ndim:
        return wrap(graph().table(value))
    if type(value) is int and not -(2**63) <= value < 2**63:
        refuse(errors.TOO_LARGE)
    if type(value) not in (bool, int, float, np.bool_, np.int64, np.float64):
        refuse(f"a trace computes in float64, int64 and bool, not {type(value).__name__}")
    return Number(graph().constant(value), isinstance(value, np.generic))


def _gather(items: list[Value]) -> Value:
    """The array that NumPy would make of a list."""
    g, nodes = graph(), arithmetic.common(*(item.node for item in items))
    if len({node.shape for node in nodes}) != 1:
        refuse("it makes an array of nothing, or of rows that differ in length")
    if all(node.is_constant for node in nodes):
        return wrap(g.table(np.array([node.detail for node in nodes])))
    if len(nodes) > _MOST_GATHERED:
        refuse("it makes an array of a long list: use operations on whole arrays")
    gathered = g.broadcast(nodes[0], (len(nodes), *nodes[0].shape))
    for at, node in enumerate(nodes[1:], 1):
        gathered = g.put(gathered, g.constant(at), node)
    return wrap(gathered, *items)


def elementwise(name: str, *operands: Any) -> Value:
    """NumPy's ufunc of this name."""
    values = [lift(operand) for operand in operands]
    nodes = [value.node for value in values]
    recording().check_size()
    may_be_whole = all(value.may_be_int or value.node.dtype != FLOAT for value in values)
    is_square = name == "power" and nodes[1] is graph().constant(2)
    needs_dtype = name in ("floor_divide", "power") and not is_square
    if needs_dtype and may_be_whole and any(value.may_be_int for value in values):
        refuse(_MAY_BE_INT)
    if all(node.dtype == BOOL for node in nodes) and name not in arithmetic.ON_BOOLEANS:
        refuse("it does arithmetic on booleans alone: convert one with int()")
    return wrap(arithmetic.apply(name, *nodes), *(() if name in _GIVE_FLOATS else values))


def _operate(name: str, *operands: Any) -> Value:
    """An operator, which follows Python's rules if no operand is NumPy's."""
    if any(operand is None or isinstance(operand, str) for operand in operands):
        return NotImplemented
    if any(isinstance(x, list | tuple) for x in operands) and not any(
        isinstance(x, Array) for x in operands
    ):
        refuse("it combines a number of the game with a list")
    values = [lift(operand) for operand in operands]
    result = elementwise(name, *values)
    if not any(value.is_numpys for value in values):
        if name == "invert":
            refuse("it uses ~ on a Python boolean, which gives -1 or -2: use `not`")
        errors.check_operator(name, [value.node for value in values], result.node)
        result.is_numpys = False
    return result
