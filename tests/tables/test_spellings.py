"""One table in many spellings, among decoys, gives the clean result or names a decoy."""

import csv
import datetime
import io
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arena.errors import BadInput

START = datetime.datetime(2024, 1, 29, 20)
DAILY = {
    "Date": ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%b %d, %Y", "%Y%m%d", "%d-%b-%y", "%a %d.%m.%Y"],
    "Year|Month|Day": ["%Y|%m|%d", "%Y|%B|%d"],
    "year|doy": ["%Y|%j"],
}
HOURLY = {
    "time": ["%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S GMT", "%m/%d/%Y %I:%M %p", "%Y%m%d%H"],
    "MTU": ["%d.%m.%Y %H:00 - %d.%m.%Y %H:59", "%d.%m.%Y %H:00-%H:59"],
    "Date|Time": ["%d/%m/%Y|%H:%M", "%Y-%m-%d|%H:00 - %H:59"],
    "Hour|Date": ["%H|%Y-%m-%d"],
}
WEEKLY = {"week": ["%G-W%V"], "year|week": ["%G|%V", "%G|W%V"]}
DECOYS = {
    "id": lambda rng, row: rng.randrange(999),
    "X": lambda rng, row: row + 1,
    "origin": lambda rng, row: 700 + row,
    "HR": lambda rng, row: rng.randrange(2),
    "weekday": lambda rng, row: row % 7,
    "station": lambda rng, row: 1_038_200,
    "rain": lambda rng, row: rng.randrange(9),
    "weather": lambda rng, row: rng.choice(["dry", 'wet, "cold"', "fog;\nice", '5" of rain']),
    "checked": lambda rng, row: rng.choice(["TRUE", "FALSE"]),
}


def some(rng, *items):
    return [item for item in items if rng.random() < 0.3]


def messy_table(rng):
    """A random table's text, its numbers (the target first), and its times."""
    count, names = rng.randint(6, 14), ["Y", *"abc"[: rng.randint(2, 3)]]
    truth = [rng.uniform(4000, 6000) for _ in range(count)]
    numbers = np.array([[y + rng.gauss(0, 99 * at) for at in range(len(names))] for y in truth])
    numbers = numbers.round(2)
    for row in numbers[1:]:
        row[rng.randrange(len(names))] *= rng.choice([1, 1, np.nan])
    blank = rng.choice(["", "NA", "n.a.", " ", "ND", "-999", "-"])
    marks = str.maketrans(".,", rng.choice([".,", ",.", ", ", ".'"]))
    number = rng.choice(["{:.2f}", "{:,.2f}"])

    def spelt(row):
        return [blank if np.isnan(x) else number.format(x).translate(marks) for x in row]

    layouts, hours = rng.choice([(DAILY, 24), (HOURLY, 1), (WEEKLY, 168)])
    start = START if hours == 1 else START.replace(hour=0)
    times = [start + datetime.timedelta(hours=hours * row) for row in range(count)]
    time_names = rng.choice(list(layouts))
    spelling = rng.choice(layouts[time_names])
    keys = [time.strftime(spelling).split("|") for time in times]
    header, is_long = time_names.split("|"), rng.random() < 0.2
    if is_long:
        header += ["model", "Y", "forecast"]
        rounds = [
            [*key, name, *spelt(row[[0, at]])]
            for key, row in zip(keys, numbers, strict=True)
            for at, name in enumerate(names[1:], 1)
        ]
    else:
        header += names
        rounds = [key + spelt(row) for key, row in zip(keys, numbers, strict=True)]
    for name in some(rng, *DECOYS):
        at = rng.randint(0, len(header))
        header.insert(at, name)
        for index, row in enumerate(rounds):
            row.insert(at, str(DECOYS[name](rng, index)))
    rounds = rng.choice([rounds, rounds, rounds[::-1], rng.sample(rounds, len(rounds))])
    rows = [*some(rng, ["Load, by day"], ["Exported", "2024-03-01"], ["Rows", "12"], []), header]
    for row in rounds:
        rows += [*some(rng, []), row]
    total = ["99" if name in names else "" for name in header]
    total[header.index(time_names.split("|")[0])] = "Total"
    rows += some(rng, total, [], ["Source: our own meters"])
    if rng.random() < 0.5:  # as a spreadsheet saves it
        margin = [""] * rng.randint(0, 1)
        rows = [margin + row + [""] * (len(header) - len(row)) + margin for row in rows]
    text = io.StringIO(newline="")
    ending, quoting = rng.choice(["\n", "\r\n"]), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=rng.choice(",;\t|"), lineterminator=ending, quoting=quoting)
    writer.writerows(rows)
    return rng.choice(["", "\ufeff"]) + text.getvalue(), numbers, times


@pytest.mark.parametrize("batch", range(4))
def test_no_spelling_and_no_decoy_changes_the_result(read, monkeypatch, batch):
    monkeypatch.setattr("arena.tables.cells.bulk._BLOCK_CELLS", 100 if batch == 0 else 10**6)
    monkeypatch.setattr("arena.tables.grid.text._SMALLEST_PART", 50 if batch == 1 else 10**6)
    monkeypatch.setattr("pyarrow.cpu_count", lambda: 3)
    refused = 0
    for seed in range(60 * batch, 60 * batch + 60):
        text, numbers, times = messy_table(random.Random(seed))
        try:
            table = read(text, target="y")
        except BadInput as refusal:
            assert any(f"column {name} " in str(refusal) for name in DECOYS), text
            refused += 1
            continue
        experts = table.values[:, np.argsort(table.names)]
        assert_array_equal(np.column_stack([table.target, experts]), numbers, text)
        assert table.instants.tolist() == times, text
        assert table.values.flags.c_contiguous
    assert refused < 6


def test_a_damaged_file_gives_a_table_or_a_message(read):
    for seed in range(200):
        rng = random.Random(seed)
        text = messy_table(rng)[0]
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text) + 1)
            piece = rng.choice([*'",;\n\r.-:e9é ', "", "Total", "1e999"])
            text = text[:at] + piece + text[at + rng.choice([0, 1, 30, 999]) :]
        options = {"target": rng.choice(["y", None]), "header": rng.choice([True, None, False])}
        try:
            table = read(text, **options)
        except BadInput as error:
            assert "table.csv" in str(error)
        else:
            assert table.values.shape == (len(table.lines), len(table.names))
            assert not np.isinf(table.values).any()
