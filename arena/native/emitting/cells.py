"""Reads and writes an array's memory, for one game or for a game in each lane.

A group of neighbouring elements is a list of vectors. For one game that is one vector, with the
elements across its lanes. For several games it is a vector for each element.
"""

from typing import NamedTuple

from llvmlite import ir

from arena.native.emitting.lanes import BIT, BYTE, INTEGER, Builder, Lanes, Value, Values


class Cells(NamedTuple):
    """With one pointer, the games' values of each element lie together. Otherwise each has one."""

    builder: Builder
    games: int
    pointers: Values  # to bytes
    stored: Value  # the type of an element in memory
    held: Value  # and in a vector

    def load(self, position: Value, count: int, stride: int = 1) -> list[Value]:
        """`position` is a number, or a vector with a position for each game."""
        lanes = Lanes(self.builder, count)
        if count > 1 and (stride != 1 or self._lie_together):
            singles = [self.load(self._moved(position, at * stride), 1)[0] for at in range(count)]
            return singles if self.games > 1 else [joined(self.builder, singles)]
        if isinstance(position.type, ir.VectorType):
            return [self.gather(position)]
        if len(self.pointers) == 1:
            return [self._as_held(self._read(0, self._scaled(position), count * self.games))]
        rows = joined(
            self.builder, [self._read(game, position, count) for game in range(self.games)]
        )
        columns = (range(at, count * self.games, count) for at in range(count))
        return [self._as_held(lanes.pick(rows, column)) for column in columns]

    def store(self, position: Value, vectors: Values) -> None:
        builder, lanes = self.builder, Lanes(self.builder, self.games)
        vectors = [self._as_stored(vector) for vector in vectors]
        if len(self.pointers) > 1:
            columns = joined(builder, vectors)
            for game in range(self.games):
                row = lanes.pick(columns, range(game, columns.type.count, self.games))
                self._write(game, position, row)
            return
        for at, vector in enumerate(vectors):
            place = self._moved(position, at)
            if not isinstance(place.type, ir.VectorType):
                self._write(0, self._scaled(place), vector)
                continue
            for game, cell in enumerate(self._cells(place)):
                self._write(0, cell, lanes.pick(vector, [game]))

    def gather(self, positions: Value) -> Value:
        singles = [self._read(0, cell, 1) for cell in self._cells(positions)]
        return self._as_held(joined(self.builder, singles))

    def pointer(self, index: Value, kind: Value, game: int = 0) -> Value:
        """To the element that lies so far on in memory."""
        start = self.builder.bitcast(self.pointers[game], self.stored.as_pointer())
        return self.builder.bitcast(self.builder.gep(start, [index]), kind.as_pointer())

    @property
    def _lie_together(self) -> bool:
        return self.games > 1 and len(self.pointers) == 1

    def _cells(self, positions: Value) -> list[Value]:
        each = enumerate(Lanes(self.builder, 1).each(positions))
        return [self._moved(self._scaled(position), lane % self.games) for lane, position in each]

    def _scaled(self, position: Value) -> Value:
        return position if self.games == 1 else self.builder.mul(position, INTEGER(self.games))

    def _moved(self, position: Value, by: int) -> Value:
        return self.builder.add(position, position.type(by)) if by else position

    def _read(self, game: int, index: Value, count: int) -> Value:
        return self.builder.load(
            self.pointer(index, ir.VectorType(self.stored, count), game), align=1
        )

    def _write(self, game: int, index: Value, vector: Value) -> None:
        self.builder.store(vector, self.pointer(index, vector.type, game), align=1)

    def _as_held(self, vector: Value) -> Value:
        if self.held == BIT:
            return self.builder.icmp_unsigned("!=", vector, ir.Constant(vector.type, None))
        return vector

    def _as_stored(self, vector: Value) -> Value:
        is_bits = self.held == BIT
        return (
            self.builder.zext(vector, ir.VectorType(BYTE, vector.type.count)) if is_bits else vector
        )


def joined(builder: Builder, vectors: Values) -> Value:
    """One vector of them all. Their number is a power of two."""
    if len(vectors) == 1:
        return vectors[0]
    half = len(vectors) // 2
    first, second = joined(builder, vectors[:half]), joined(builder, vectors[half:])
    return Lanes(builder, 1).pick(first, range(2 * first.type.count), second)


def interleaved(builder: Builder, vectors: Values) -> Value:
    """The first element of each, then the second of each, and so on."""
    if len(vectors) == 1:
        return vectors[0]
    even, odd = interleaved(builder, vectors[::2]), interleaved(builder, vectors[1::2])
    count = even.type.count
    order = [at + side for at in range(count) for side in (0, count)]
    return Lanes(builder, 1).pick(even, order, odd)
