"""Writes the loop over a program's turns, which also moves its streams in and its summary out."""

import math
from collections.abc import Callable

from llvmlite import ir

from arena.native.emitting import listing as table
from arena.native.emitting.cells import Cells, interleaved
from arena.native.emitting.lanes import BYTE, DOUBLE, INTEGER, ZERO, Lanes, Value, Values, count_up
from arena.native.emitting.memory import Memory
from arena.native.tracing.graph import size_of

Turn = Callable[[Value], dict[int, Value]]  # gives the number for each stream that is summarised
_CHUNK = 16  # bytes of each game that are interleaved by one set of shuffles
_TILE = _CHUNK  # turns that are interleaved at one time, and so make whole chunks


def take_turns(memory: Memory, turn: Turn) -> None:
    listing = memory.listing
    tiles = {
        at: memory.scratch(_TILE * listing.games * _row_size(memory, at)) for at in listing.tiled
    }

    def tiled_turn(index: Value) -> dict[int, Value]:
        for place, tile in tiles.items():
            _read_from_tile(memory, place, tile, index)
        return turn(index)

    def plain_turn(index: Value, _: Values) -> Values:
        tiled_turn(index)
        return []

    if listing.summary:
        _summarise(memory, tiled_turn, listing.summary)
    else:
        count_up(memory.builder, memory.word(table.TURNS), [], plain_turn)


def _summarise(memory: Memory, turn: Turn, summary: table.Summary[int]) -> None:
    builder, lanes = memory.builder, Lanes(memory.builder, memory.games)
    curve, totals = (
        Cells(builder, memory.games, memory.starts_of(place), DOUBLE, DOUBLE) for place in summary
    )
    ends = builder.inttoptr(memory.word(table.ENDS), INTEGER.as_pointer())
    rows = [builder.mul(memory.word(table.POINTS), INTEGER(row)) for row in range(3)]

    def one_turn(index: Value, so_far: Values) -> Values:
        (_, lowest, highest, total), numbers = so_far, turn(index)
        last = numbers[summary.curve]
        lowest, highest = lanes.merge("lowest", lowest, last), lanes.merge("highest", highest, last)
        return last, lowest, highest, builder.fadd(total, numbers[summary.total])

    def stretch(number: Value, before: Values) -> Values:
        start, lowest, highest, total = before
        end = builder.load(builder.gep(ends, [number]))
        *point, total = count_up(builder, end, [total, lowest, highest, total], one_turn, start)
        for row, values in zip(rows, point, strict=True):
            curve.store(builder.add(row, number), [values])
        return end, lanes.constant(math.inf), lanes.constant(-math.inf), total

    start = [ZERO, *curve.load(rows[1], 1), *curve.load(rows[2], 1), lanes.constant(0.0)]
    *_, total = count_up(builder, memory.word(table.STRETCHES), start, stretch)
    totals.store(ZERO, [builder.fadd(*totals.load(ZERO, 1), total)])


def _row_size(memory: Memory, place: int) -> int:
    return size_of(memory.listing.loads[place])


def _read_from_tile(memory: Memory, place: int, tile: Value, turn: Value) -> None:
    """The tile has a few turns of a stream, with the games' values of each element together."""
    builder, row = memory.builder, INTEGER(_row_size(memory, place))
    first_turn = builder.and_(turn, INTEGER(-_TILE))
    first = builder.mul(first_turn, row)
    start = builder.gep(tile, [builder.mul(first, INTEGER(-memory.games))])
    memory.stand_ins[place] = start
    with builder.if_then(builder.icmp_signed("==", turn, first_turn), likely=False):
        after, turns = builder.add(turn, INTEGER(_TILE)), memory.word(table.TURNS)
        end = builder.mul(builder.select(builder.icmp_signed("<", after, turns), after, turns), row)
        rest = builder.and_(end, INTEGER(-_CHUNK))
        _interleave(memory, place, start, first, rest, _CHUNK)
        _interleave(memory, place, start, rest, end, 1)


def _interleave(
    memory: Memory, place: int, target: Value, first: Value, end: Value, step: int
) -> None:
    """The elements from `first` up to `end`, so many at a time."""
    builder, kind = memory.builder, ir.VectorType(BYTE, step).as_pointer()

    def move(at: Value, _: Values) -> Values:
        sources = (builder.bitcast(builder.gep(x, [at]), kind) for x in memory.starts_of(place))
        mixed = interleaved(builder, [builder.load(source, align=1) for source in sources])
        place_in_tile = builder.gep(target, [builder.mul(at, INTEGER(memory.games))])
        builder.store(mixed, builder.bitcast(place_in_tile, mixed.type.as_pointer()), align=1)
        return []

    with builder.if_then(builder.icmp_signed("<", first, end)):
        count_up(builder, end, [], move, first, step)
