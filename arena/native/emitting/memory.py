"""Where the code of one method finds its fields, its constants and room to work in."""

from collections.abc import Sequence

from llvmlite import ir

from arena.native.emitting import listing as table
from arena.native.emitting.cells import Cells
from arena.native.emitting.lanes import BIT, BYTE, DOUBLE, INTEGER, Builder, Value, call_c
from arena.native.emitting.listing import Listing
from arena.native.survey import STREAM
from arena.native.tracing.graph import BOOL, FLOAT, INT, SMALL_INT, Node, size_of
from arena.native.vectors import CACHE_LINE

HELD = {FLOAT: DOUBLE, INT: INTEGER, BOOL: BIT, SMALL_INT: BYTE}
_STORED = HELD | {BOOL: BYTE}


class Memory:
    """`stand_ins` has the start of each field that the code has a copy of, by place."""

    def __init__(self, builder: Builder, listing: Listing) -> None:
        self.builder, self.listing, self.games = builder, listing, listing.games
        self.stand_ins: dict[int, Value] = {}
        self.scratch_size = 0
        self._words = [builder.load(self.slot(INTEGER(at))) for at in range(listing.length)]
        self._copied: list[tuple[Value, Value, int]] = []

    def slot(self, index: Value) -> Value:
        """The address of a word in the table."""
        return self.builder.gep(self.builder.function.args[0], [index])

    def word(self, index: int) -> Value:
        return self._words[index]

    def scratch(self, size: int) -> Value:
        start = self.scratch_size
        self.scratch_size += size + -size % CACHE_LINE
        return self._pointer(table.SCRATCH, start)

    def room_for(self, node: Node) -> Cells:
        size = 8 * self.games * size_of(node)
        return self._cells(node, [self._bytes(size) if size <= table.SMALL else self.scratch(size)])

    def cells_of(self, node: Node) -> Cells:
        """Those of a field or a constant."""
        listing = self.listing
        if node.operation != "load":
            return self._cells(node, [self._pointer(table.CONSTANTS, listing.constants[node])])
        place = node.detail[0]
        pointers = [self.stand_ins[place]] if place in self.stand_ins else self.starts_of(place)
        return self._cells(node, pointers)

    def starts_of(self, place: int) -> list[Value]:
        """A stream has a table for each game, while any other field holds all of them."""
        count = self.games if self.listing.kinds[place] == STREAM else 1
        return [self._pointer(self.listing.entries[place] + game) for game in range(count)]

    def copy_small_fields(self) -> None:
        """So that a turn need not wait for what the turn before it stored."""
        for place, size in self.listing.small_fields.items():
            (field,), copy = self.starts_of(place), self._bytes(size)
            self._copy(copy, field, size)
            self.stand_ins[place] = copy
            if place in self.listing.stored:
                self._copied.append((field, copy, size))

    def write_back(self) -> None:
        for field, copy, size in self._copied:
            self._copy(field, copy, size)

    def _copy(self, target: Value, source: Value, size: int) -> None:
        arguments = target, source, INTEGER(size), BIT(0)
        call_c(self.builder, "llvm.memcpy.p0.p0.i64", ir.VoidType(), *arguments)

    # Pointers are made at the function's start, so that they hold on every way through it.

    def _bytes(self, size: int) -> Value:
        """LLVM keeps them in registers, unless they are indexed by what only the game knows."""
        with self.builder.goto_entry_block():
            room = self.builder.alloca(ir.ArrayType(DOUBLE, size // 8))
            room.align = CACHE_LINE
            return self.builder.bitcast(room, BYTE.as_pointer())

    def _pointer(self, entry: int, offset: int = 0) -> Value:
        with self.builder.goto_entry_block():
            start = self.builder.inttoptr(self._words[entry], BYTE.as_pointer())
            return self.builder.gep(start, [INTEGER(offset)])

    def _cells(self, node: Node, pointers: Sequence[Value]) -> Cells:
        return Cells(self.builder, self.games, pointers, _STORED[node.dtype], HELD[node.dtype])
