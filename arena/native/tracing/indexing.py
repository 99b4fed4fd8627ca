"""The parts of an array that an index names: how to read each, and how to write to it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from arena.native.tracing import arithmetic
from arena.native.tracing.arithmetic import apply
from arena.native.tracing.graph import Node, size_of
from arena.native.tracing.recording import graph, recording, refuse


class Part(Protocol):
    def read(self, array: Node) -> Node: ...

    def write(self, array: Node, value: Node) -> Node:
        """The whole array afterwards. The value has the part's shape and dtype."""


class Row(NamedTuple):
    """`array[i]`."""

    position: Node

    def read(self, array: Node) -> Node:
        return graph().row(array, self.position)

    def write(self, array: Node, value: Node) -> Node:
        return graph().put(array, self.position, value)


class Slices(NamedTuple):
    """A part that is the same in every round. `cut` makes a view of it from an array."""

    cut: Callable[[np.ndarray], np.ndarray]

    def read(self, array: Node) -> Node:
        layout = np.empty(array.shape, np.uint8)
        part = self.cut(layout)
        if not part.size or part.ndim > 2:
            refuse("a trace takes arrays of one or two axes, none of them empty")
        return graph().view(array, layout, part)

    def write(self, array: Node, value: Node) -> Node:
        g = graph()
        if self.read(array) is array:
            return value
        sources = np.full(array.shape, -1)
        self.cut(sources)[...] = np.arange(size_of(value)).reshape(value.shape)
        moved = take(value, g.table(np.maximum(sources, 0)))
        return g.where(g.table(sources >= 0), moved, array)


def take(array: Node, positions: Node) -> Node:
    """Elements by their positions in the flattened array, all of which lie within it."""
    if array.operation == "same" or not array.shape:
        return graph().broadcast(array.inputs[0] if array.shape else array, positions.shape)
    return graph().add("take", [array, positions], positions.shape, array.dtype)


def within(index: Node, length: int) -> Node:
    """The index counted from the start. One outside fails, and meanwhile reads the first place."""
    trace = recording()
    if index.operation in ("turn", "each", "common"):  # the caller sees to it that these fit
        return index
    if index.is_constant and -length <= index.detail < length:
        return trace.graph.constant(index.detail % length)
    index = arithmetic.where(apply("less", index, 0), apply("add", index, length), index)
    is_inside = trace.graph.both(apply("greater_equal", index, 0), apply("less", index, length))
    trace.fail_if(trace.graph.negation(is_inside), IndexError, "index is out of bounds")
    return arithmetic.where(is_inside, index, 0)
