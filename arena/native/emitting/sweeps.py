"""Writes the instructions for the elements of arrays, and for single numbers.

Elements are taken eight at a time, then four, two and one. So sums add up in one order, whether
the lanes hold the experts of one game or one expert of several games.
"""

import contextlib
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from llvmlite import ir

from arena.native.emitting.cells import Cells
from arena.native.emitting.lanes import (
    DOUBLE,
    INTEGER,
    WIDEST,
    ZERO,
    Lanes,
    Value,
    Values,
    call_at,
    call_c,
    count_up,
)
from arena.native.emitting.memory import HELD, Memory
from arena.native.emitting.schedule import Sweep
from arena.native.tracing.graph import BOOL, FLOAT, INT, READS, SMALL_INT, Node, size_of

Totals = list[list[Value]]  # for each reduction, its partial results as a group of elements
_IDENTITIES: dict[str, dict[str, float]] = {
    FLOAT: {"sum": -0.0, "product": 1.0, "highest": -math.inf, "lowest": math.inf},
    INT: {"sum": 0, "product": 1, "highest": -(2**63), "lowest": 2**63 - 1},
    BOOL: {"any": False},
    SMALL_INT: {"highest": 0, "lowest": 255},
}


class Group(NamedTuple):
    """Neighbouring elements of one row, and their values so far."""

    row: Value
    start: Value
    size: int
    values: dict[Node, list[Value]]


class Sweeper:
    def __init__(self, memory: Memory) -> None:
        self.builder, self.games = memory.builder, memory.games
        self.room_for, self.cells_of = memory.room_for, memory.cells_of
        self.numbers: dict[Node, Value] = {}  # each as a vector with a lane for each game
        self.homes: dict[Node, Cells] = {}
        # A short vector has no loop, so its values are still at hand in the next sweep.
        self._short: dict[tuple[int, int], dict[Node, list[Value]]] = defaultdict(dict)
        self._longest_unrolled = 31 if self.games == 1 else 15

    @contextlib.contextmanager
    def forgetting(self) -> Iterator[None]:
        """What is computed within is not at hand afterwards."""
        numbers, homes, short = dict(self.numbers), dict(self.homes), self._short
        self._short = defaultdict(dict)
        yield
        self.numbers.clear()
        self.numbers.update(numbers)
        self.homes, self._short = homes, short

    def home_of(self, node: Node) -> Cells:
        return self.homes[node] if node in self.homes else self.cells_of(node)

    def number(self, node: Node) -> None:
        (self.numbers[node],) = self._compute(node, Group(None, ZERO, 1, {}))

    def sweep(self, sweep: Sweep) -> None:
        shape, self._before_sweep = sweep.shape, self.builder.block
        is_short = len(shape) < 2 and math.prod(shape) <= self._longest_unrolled
        is_short &= not sweep.guard  # what a branch may skip must be left in memory
        stored = {s.value: self.cells_of(s.old) for s in sweep.stores if s.row is None}
        wanted = [*sweep.kept, *([] if is_short else sweep.reused)]
        kept = {node: self.room_for(node) for node in wanted if node not in stored}
        results = {node: self.room_for(node) for node in sweep.reductions if node.shape}
        columns = [node for node in results if node.detail == 0]
        rows = [node for node in sweep.reductions if node not in columns]

        def visit(group: Group, totals: Totals) -> Totals:
            values = {node: self._value(node, group) for node in sweep.needed + list(kept)}
            position = self._position(shape, group)
            for node, cells in kept.items():
                cells.store(position, values[node])
            for store in sweep.stores:
                at = (
                    position
                    if store.row is None
                    else self._in_row(store.row, store.value, position)
                )
                self.cells_of(store.old).store(at, values[store.value])
            for node in columns:
                so_far = results[node].load(group.start, group.size)
                results[node].store(group.start, self._merge(node, so_far, values[node.inputs[0]]))
            pairs = zip(rows, totals, strict=True)
            return [self._add_group(node, held, values[node.inputs[0]]) for node, held in pairs]

        def along(row: Value, _: Values = ()) -> Values:
            length = shape[-1] if shape else 1
            totals = self._each_group(row, length, rows, visit, is_short and bool(shape))
            for node, total in zip(rows, totals, strict=True):
                if node.shape:
                    results[node].store(row, total)
                else:
                    (self.numbers[node],) = total
            return []

        for node in columns:
            self._clear(node, results[node])
        if len(shape) == 2:
            count_up(self.builder, INTEGER(shape[0]), [], along)
        else:
            along(None)
        self.homes |= kept | results | {node: stored[node] for node in wanted if node in stored}

    def _clear(self, reduction: Node, cells: Cells) -> None:
        def clear(at: Value, _: Values) -> Values:
            cells.store(at, self._identity(reduction, 1))
            return []

        count_up(self.builder, INTEGER(size_of(reduction)), [], clear)

    def _each_group(
        self,
        row: Value,
        length: int,
        reductions: list[Node],
        visit: Callable[[Group, Totals], Totals],
        is_short: bool,
    ) -> Totals:
        totals: Totals = [[] for _ in reductions]
        done = 0
        if length > self._longest_unrolled:
            totals = [self._add_group(x, [], self._identity(x, WIDEST)) for x in reductions]
            sizes = list(map(len, totals))

            def split(flat: Values) -> Totals:
                vectors = iter(flat)
                return [list(itertools.islice(vectors, size)) for size in sizes]

            def turn(index: Value, flat: Values) -> Values:
                group = Group(row, self.builder.mul(index, INTEGER(WIDEST)), WIDEST, {})
                return [vector for total in visit(group, split(flat)) for vector in total]

            start = [vector for total in totals for vector in total]
            totals = split(count_up(self.builder, INTEGER(length // WIDEST), start, turn))
            done = length - length % WIDEST
        count = WIDEST
        while True:
            while length - done >= count:
                values = self._short[length, done] if is_short else {}
                totals, done = visit(Group(row, INTEGER(done), count, values), totals), done + count
            if count == 1:
                return totals
            count //= 2
            totals = [self._halved(*pair) for pair in zip(reductions, totals, strict=True)]

    def _lanes(self, count: int) -> tuple[Lanes, int]:
        """Those of each vector in a group of so many elements, and how many vectors it has."""
        width, vectors = (count, 1) if self.games == 1 else (self.games, count)
        return Lanes(self.builder, width), vectors

    def _identity(self, reduction: Node, count: int) -> list[Value]:
        lanes, vectors = self._lanes(count)
        kind = ir.VectorType(HELD[reduction.dtype], lanes.width)
        return [kind(_IDENTITIES[reduction.dtype][reduction.operation])] * vectors

    def _merge(self, reduction: Node, held: Values, new: Values) -> list[Value]:
        if not held:
            return list(new)
        lanes = Lanes(self.builder, new[0].type.count)
        return [lanes.merge(reduction.operation, *pair) for pair in zip(held, new, strict=True)]

    def _add_group(self, reduction: Node, held: Values, new: Values) -> list[Value]:
        """Only floats have to be taken in one order. Others are merged first, to save registers."""
        while reduction.dtype != FLOAT and len(new) > 1:
            new = self._halved(reduction, new)
        return self._merge(reduction, held, new)

    def _halved(self, reduction: Node, total: Values) -> list[Value]:
        if not total or (self.games > 1 and len(total) == 1):
            return list(total)
        if self.games > 1:
            return self._merge(reduction, total[: len(total) // 2], total[len(total) // 2 :])
        half, lanes = total[0].type.count // 2, Lanes(self.builder, 1)
        first, second = (lanes.pick(total[0], range(at, at + half)) for at in (0, half))
        return self._merge(reduction, [first], [second])

    def _position(self, shape: tuple[int, ...], group: Group) -> Value:
        """Of the group's first element, in an array of this shape."""
        if len(shape) < 2:
            return group.start
        return self.builder.add(self.builder.mul(group.row, INTEGER(shape[1])), group.start)

    def _in_row(self, index: Node, row: Node, position: Value) -> Value:
        """The position in a table, which differs from game to game if the row's index does."""
        builder, rows = self.builder, self.numbers[index]
        if self.games == 1 or index.operation in ("constant", "turn", "common"):
            rows = builder.extract_element(rows, ZERO)
        else:
            position = Lanes(builder, self.games).spread(position)
        return builder.add(builder.mul(rows, rows.type(size_of(row))), position)

    def _value(self, node: Node, group: Group) -> list[Value]:
        pending = [node]
        while pending:  # not by recursion, since a chain of operations can be long
            last = pending[-1]
            is_read = last in self.homes or not last.shape
            sources = () if is_read else last.inputs[last.operation in READS :]
            if last in group.values:
                pending.pop()
            elif missing := [source for source in sources if source not in group.values]:
                pending += missing
            else:
                group.values[last] = (
                    self._read(last, group) if is_read else self._compute(last, group)
                )
        return group.values[node]

    def _read(self, node: Node, group: Group) -> list[Value]:
        if node.shape:
            return self.home_of(node).load(self._position(node.shape, group), group.size)
        lanes, vectors = self._lanes(group.size)
        number = self.numbers[node]
        if number.type.count == lanes.width:
            return [number] * vectors
        with self.builder.goto_block(self._before_sweep):  # LLVM would leave some in the loop
            return [lanes.spread(*lanes.each(number))]

    def _compute(self, node: Node, group: Group) -> list[Value]:
        builder, operation = self.builder, node.operation
        lanes, vectors = self._lanes(group.size)
        if operation in ("load", "table", "constant"):
            return self.cells_of(node).load(self._position(node.shape, group), group.size)
        if operation == "view":
            offset, strides = node.detail
            position = INTEGER(offset)
            for index, stride in zip((group.start, group.row), reversed(strides), strict=False):
                position = builder.add(position, builder.mul(index, INTEGER(stride)))
            return self.home_of(node.inputs[0]).load(
                position, group.size, strides[-1] if strides else 1
            )
        if operation == "row":
            position = self._in_row(node.inputs[1], node, self._position(node.shape, group))
            return self.home_of(node.inputs[0]).load(position, group.size)
        if operation == "take":
            return list(
                map(self.home_of(node.inputs[0]).gather, self._value(node.inputs[1], group))
            )
        if operation == "position":
            if node.detail < len(node.shape) - 1:
                return [lanes.spread(builder.sitofp(group.row, DOUBLE))] * vectors
            if self.games == 1:
                return [lanes.indices(group.start)]
            each = (builder.add(group.start, INTEGER(at)) for at in range(vectors))
            return [lanes.spread(builder.sitofp(index, DOUBLE)) for index in each]
        inputs = [self._value(source, group) for source in node.inputs]
        if operation == "share":
            return lanes.shares(inputs[0], *(number[0] for number in inputs[1:]))
        return [_apply(lanes, node, values) for values in zip(*inputs, strict=True)]


def _apply(lanes: Lanes, node: Node, values: Values) -> Value:
    builder, operation, x = lanes.builder, node.operation, values[0]
    if operation in ("same", "common"):
        return x
    if operation == "guessed":
        return lanes.guessed(x, node.detail) if lanes.width == 1 else x
    if operation in ("convert", "exact_int"):
        return lanes.floats(x) if node.dtype == FLOAT else builder.fptosi(x, lanes.integers)
    if operation in ("exp", "exp2"):
        return lanes.power(x, operation == "exp", is_quick=node.detail)
    if operation not in ("call", "cython_call"):
        return lanes.apply(operation, *values)
    results = []
    for arguments in zip(*map(lanes.each, values), strict=True):
        if operation == "call":
            results.append(call_c(builder, node.detail, DOUBLE, *arguments))
        else:
            results.append(
                call_at(builder, arguments[0], DOUBLE, *arguments[1:], ir.IntType(32)(0))
            )
    return lanes.gathered(results)
