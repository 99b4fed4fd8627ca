"""Tell the rounds from the other rows: blank ones, units, footnotes, totals and averages."""

import re

import numpy as np

from arena.errors import BadInput
from arena.tables.cells.numbers import is_mistyped, is_number, parse, parse_all
from arena.tables.cells.words import SUMMARY, TOTAL, TRUTHS, is_blank
from arena.tables.grid.grid import as_table, filled_rows, is_word, look_like_values, without_numbers
from arena.tables.grid.reading import Column, Reading, cells_of
from arena.tables.messages import listed, option, place, rows_named
from arena.tables.names import folded
from arena.tables.table import Key
from arena.tables.texts import matches, take


def find_rounds(reading: Reading, has_time: np.ndarray | None, keep_derived: bool) -> np.ndarray:
    """A mask of the rows that are rounds. A row with a valid time always is one."""
    is_round = np.ones(len(reading), bool)
    if not reading.is_frame and reading.columns and (has_time is None or not has_time.all()):
        numeric = reading.having("target", "experts", "value") + reading.free()
        numeric = [column for column in numeric if column.numbers]
        is_round = _plain_rounds(reading) if has_time is None else has_time.copy()
        skipped = _sort_out(reading, is_round, numeric, has_time is not None)
        last = np.flatnonzero(is_round)[-1:].tolist()
        could_be_total = last and not keep_derived and (has_time is None or not has_time[last])
        if could_be_total and _ends_in_total(reading, numeric, is_round, has_time is not None):
            is_round[last], skipped = False, sorted(skipped + last)
        if skipped:
            rows = rows_named(reading.lines[skipped])
            reading.notes.append(f"Skipped {rows}: totals or remarks.")
    _check_widths(reading, is_round)
    return is_round & _of_one_output_type(reading, is_round)


def _plain_rounds(reading: Reading) -> np.ndarray:
    """With no times to go by, the rows that have a number and are not labelled as a summary."""
    is_round = np.ones(len(reading), bool)
    is_round[list(without_numbers(as_table([column.cells for column in reading.columns])))] = False
    for column in {reading.columns[0], *reading.having("time")} - set(reading.having("by")):
        words = np.flatnonzero(~look_like_values(column.cells))
        is_round[words[matches(take(column.cells, words), SUMMARY)]] = False
    return is_round


def _sort_out(
    reading: Reading, is_round: np.ndarray, numeric: list[Column], is_timed: bool
) -> list[int]:
    """Mark the other rows that are rounds, if perhaps mistyped. Return the rest, unless blank."""
    doubtful, sure = np.flatnonzero(~is_round), np.flatnonzero(is_round)
    first, last = (sure[0], sure[-1]) if sure.size else (len(reading), len(reading))
    outcomes, names = classes_in(reading) | set(TRUTHS), [folded(c.heading) for c in numeric]
    rows = filled_rows(as_table([column.cells for column in reading.columns]), doubtful)
    for index, row in rows.items():
        of_column = dict(zip(reading.columns, row, strict=True))
        cells = [of_column[column] for column in numeric]
        summary = SUMMARY if is_timed or index > last else TOTAL  # "Max" could be a row's name
        is_header = any(names) and list(map(folded, cells)) == names
        if is_header or any(re.match(summary, cell) for cell in row):
            continue
        is_round[index] = any(is_number(cell) or is_mistyped(cell) for cell in cells)
        if not is_timed:  # a round may have no number, if every expert is asleep
            has_outcome = any(folded(of_column[c]) in outcomes for c in reading.having("target"))
            is_heading = not (any(row[1:]) or reading.having("time")) and len(numeric) > 1
            is_among_rounds = first < index < last and not is_heading
            is_asleep = not any(map(is_word, row)) or all(c and is_blank(c) for c in cells or [""])
            is_round[index] |= has_outcome or is_among_rounds or is_asleep
    return [index for index in rows if not is_round[index]]


def classes_in(reading: Reading) -> set[str]:
    """The outcomes that the header names, as in `expert:outcome`."""
    return {folded(c.heading.rpartition(":")[2]) for c in reading.columns if ":" in c.heading}


def _ends_in_total(
    reading: Reading, numeric: list[Column], is_round: np.ndarray, lacks_time: bool
) -> bool:
    """Whether the last round, with no label to say so, sums up the rest."""
    if not numeric or is_round.sum() < (3 if lacks_time else 4):
        return False
    # With nothing else to show it, only a row that stands out can be a total.
    decimal, latest = reading.schema.decimal, np.flatnonzero(is_round)[-1000:]
    sizes = np.abs(parse_all(cells_of(numeric, latest).columns, decimal, ()))
    if not lacks_time and (sizes[:, -1] > np.fmax.reduce(sizes[:, :-1], axis=1)).sum() < 2:
        return False
    table = np.array([parse(column.cells, decimal)[is_round] for column in numeric])
    last, rest = table[:, -1], table[:, :-1]
    return sums_up(last, rest) or (lacks_time and sums_up(last, rest, mean=True))


def sums_up(own: np.ndarray, others: np.ndarray, mean: bool = False) -> bool:
    """Whether each of `own` is, but for rounding, the sum or the mean of its row of `others`."""
    counts = (~np.isnan(others)).sum(axis=1)
    known = ~np.isnan(own) & (counts > 0)
    with np.errstate(all="ignore"):
        expected = (np.nansum(others, axis=1) / (counts if mean else 1))[known]
        digits = next((d for d in range(9) if (own.round(d) == own)[known].all()), 9)
        rounding = 10.0**-digits * (1 if mean else others.shape[1])
        slack = min(rounding, 0.02 * np.abs(expected).max(initial=0))
        return bool(known.any()) and np.allclose(own[known], expected, rtol=1e-9, atol=slack)


def _check_widths(reading: Reading, is_round: np.ndarray) -> None:
    widths, most = reading.widths, reading.header_width
    if widths is None:
        return
    for column in reading.columns:
        if column.number > most and (is_long := is_round & matches(column.cells, r"\S")).any():
            row = is_long.argmax()
            raise BadInput(
                f"{place(reading.path, reading.lines[row])} has {widths[row]} cells, but the "
                f"header has {most}. Put quotes round a cell that holds the separator."
            )
    named = max((column.number for column in reading.columns if column.heading), default=0)
    if (short := reading.lines[is_round & (widths < named)]).size:
        reading.notes.append(f"Took the cells missing at the end of {rows_named(short)} as blank.")


def _of_one_output_type(reading: Reading, is_round: np.ndarray) -> np.ndarray | bool:
    """A hub's table may hold quantiles, means, samples and more, of which one kind is read."""
    column = next((c for c in reading.free() if c.kind == "output_type"), None)
    if column is None or not is_round.any():
        return True
    reading.roles[column], key = "output_type", Key("", column.cells, form=folded)
    labels, codes = list(map(folded, key.labels)), key.codes
    types = [labels[code] for code in np.flatnonzero(np.bincount(codes[is_round]))]
    readable = [name for name in ("quantile", "median", "mean") if name in types]
    chosen = reading.schema.output_type or next(iter(readable), "quantile")
    if chosen not in readable:
        advice = f"Use {option('output_type', *readable)}." if readable else "Give it quantiles."
        raise BadInput(
            f"{reading.path} has {listed(types)}, and arena cannot read {chosen}. {advice}"
        )
    reading.settle(output_type=chosen)
    if len(types) > 1:
        reading.notes.append(f"Of the output types {listed(types)}, read only {chosen}.")
    return codes == labels.index(chosen)
