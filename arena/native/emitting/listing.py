"""What a program's machine code is given, and the text that names that code in the cache.

The code takes one table of 64-bit words: `HEADER`, and then the addresses of the fields. Constants
are read from memory, so programs that differ only in those, as in a horizon, share their code.
"""

import hashlib
import math
from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from arena.native.survey import ARRAY, GENERATOR, LINK, NUMBER, STREAM
from arena.native.tracing.graph import (
    BOOL,
    FLOAT,
    INT,
    REDUCTIONS,
    SMALL_INT,
    Node,
    Repeat,
    inputs_first,
    is_row_of_turn,
    size_of,
)
from arena.native.tracing.program import Program
from arena.native.tracing.recording import Failure
from arena.native.vectors import aligned

# A loop goes on to the table at NEXT, unless that is 0. The last three are for a `Summary`.
FAILURE, TURNS, CONSTANTS, SCRATCH, NEXT, ENDS, STRETCHES, POINTS = HEADER = range(8)
CALL_FAILED = -1  # in place of a failure's number, which counts from 1
SMALL = 256  # the most bytes of an array that is kept in registers
Stream = TypeVar("Stream", str, int)  # a name, or a place


class Summary(NamedTuple, Generic[Stream]):
    """Two streams of single numbers that are summarised, and so get no row for each turn.

    The turns fall into so many STRETCHES, whose ENDS count from the first turn. A game's `curve`
    has three rows of so many POINTS: the last, lowest and highest number of each stretch. The first
    stretch goes on from the extremes that it finds there. A game's `total` is one number, which
    grows by the sum over the turns, taken in their order.
    """

    curve: Stream
    total: Stream


class Listing:
    """`kinds` has each field's kind."""

    def __init__(
        self,
        program: Program,
        kinds: list[str],
        games: int,
        summary: Summary[int] | None = None,
    ) -> None:
        self.program, self.games, self.summary = program, games, summary
        self.failures: list[Failure] = []
        self.entries: dict[int | tuple[int, str], int] = {}  # in the table, by place or by call
        self.length = len(HEADER)
        self.loads: dict[int, Node] = {}  # one of each number's or array's, by place
        self.stored: set[int] = set()
        self.constants: dict[Node, int] = {}  # the byte at which each lies
        self.kinds = kinds
        self._read_anywhere: set[int] = set()  # the places of which more is read than a turn's row
        self._numbers: dict[Node, int] = {}
        self._lines: list[object] = [games, program.takes_turn]
        self._data = bytearray()
        for name, blocks in program.methods.items():
            for block in blocks:
                self._list(block.roots)
                self.failures += block.failures.values()
                for store in block.stores:
                    self.loads[store.place] = store.old
                    self.stored.add(store.place)
                stores = [
                    (self._entry(s.place), self._name(s.row), self._name(s.value), s.value.shape)
                    for s in block.stores
                ]
                failures = list(map(self._name, block.failures))
                call = block.call and self._entry(block.call)
                ends = self._name(block.last_draw), call, self._name(block.goes_on)
                self._lines.append((name, stores, failures, *ends))
        are_bytes = (at for at, load in self.loads.items() if load.dtype == SMALL_INT)
        self.tiled = [at for at in are_bytes if games > 1 and at not in self._read_anywhere]
        self.small_fields = self._small_fields()
        self._lines.append(summary and list(map(self._entry, summary)))
        self._lines.append([(self._entry(at), size) for at, size in self.small_fields.items()])
        self.digest = hashlib.sha256(repr(self._lines).encode()).hexdigest()
        self.data = aligned(len(self._data))
        self.data[:] = np.frombuffer(self._data, np.uint8)

    def _small_fields(self) -> dict[int, int]:
        """The sizes, by place, of those that a loop can keep to itself until it ends.

        Arrays of integers are not among them, since others watch the round's number in one.
        """
        has_calls = any(block.call for blocks in self.program.methods.values() for block in blocks)
        if has_calls or not self.program.takes_turn:
            return {}
        wanted = (ARRAY, FLOAT), (NUMBER, FLOAT), (NUMBER, INT)
        loads = ((at, x) for at, x in self.loads.items() if (self.kinds[at], x.dtype) in wanted)
        sizes = {at: 8 * self.games * size_of(load) for at, load in loads}
        return {at: size for at, size in sizes.items() if size <= SMALL}

    def _name(self, node: Node | None) -> int | None:
        return None if node is None else self._numbers[node]

    def _entry(self, key: int | tuple[int, str]) -> tuple[int, str]:
        kind = self.kinds[key] if isinstance(key, int) else LINK
        if key not in self.entries:
            self.entries[key] = self.length
            self.length += {LINK: 2, STREAM: self.games, GENERATOR: self.games}.get(kind, 1)
        return self.entries[key], kind

    def _list(self, roots: Iterable[Node]) -> None:
        for node in inputs_first(roots, self._numbers):
            operation, detail, shape = node.operation, node.detail, node.shape
            if operation in ("load", "draw"):
                if operation == "load":
                    self.loads[detail[0]] = node
                    shape = shape[1:]  # whatever takes all of it has a shape of its own
                detail = self._entry(detail[0]), detail[1]
            elif operation == "table" or (node.is_constant and not is_literal(node)):
                operation, detail = "table", self._set_aside(node)
            elif operation == "carried":
                detail = None
            elif isinstance(detail, Repeat):
                parts = [*detail.carried, *detail.following, detail.is_done]
                self._list(parts)
                detail = list(map(self._name, parts))
            if not is_row_of_turn(node):
                self._read_anywhere |= {x.detail[0] for x in node.inputs if x.operation == "load"}
            sources = [self._numbers[source] for source in node.inputs]
            # These have a shape that does not show how long their source is.
            lengths = node.inputs[0].shape if operation in REDUCTIONS else ()
            self._numbers[node] = len(self._numbers)
            self._lines.append((operation, sources, shape, lengths, node.dtype, repr(detail)))

    def _set_aside(self, node: Node) -> int:
        values = node.detail if node.is_constant else self.program.arrays[node.detail]
        dtype = {FLOAT: float, BOOL: bool}.get(node.dtype, np.int64)
        self._data += bytes(-len(self._data) % 8)
        self.constants[node] = len(self._data)
        self._data += np.repeat(np.asarray(values, dtype), self.games).tobytes()
        return self.constants[node]


def is_literal(constant: Node) -> bool:
    """The commonest constants are written into the code, where LLVM can make use of them."""
    return constant.detail in (0, 1, 2, 3, -1, 0.5) or not math.isfinite(constant.detail)
