import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from arena.errors import BadInput
from arena.tables import read_table, spreadsheet_safe, write_table

TEXTS = ["=A1", "+x", "-x", "@NOW()", "'=x", 'say "hi", then', "a;=b", "two\nlines", "é"]


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=20))
def test_floats_read_back_exactly(tmp_path_factory, floats):
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    write_table(path, {"round": np.arange(len(floats)), "a": np.array(floats)})
    assert_array_equal(read_table(path).values[:, 0], floats)


@pytest.mark.parametrize("text", TEXTS)
def test_text_starts_no_formula_and_reads_back(tmp_path, text):
    path = tmp_path / "out.csv"
    write_table(path, {"day": [text], "y": [text], text: [0.5]})
    with path.open(encoding="utf-8", newline="") as file:
        assert not any(cell[0] in "=+-@" for row in csv.reader(file) for cell in row)
    table = read_table(path, target="y")
    assert (table.names, list(table.times), table.target.tolist()) == ((text,), [text], [text])


def test_only_formulas_are_marked():
    assert [spreadsheet_safe(text) for text in (" =x", "\tx", "-1.5", "a=b")] == [
        "' =x",
        "'\tx",
        "-1.5",
        "a=b",
    ]


def test_times_are_written_back_as_they_were(read, tmp_path):
    table = read("date;a\n30/01/2024;1,5\n31/01/2024;\n")
    write_table(tmp_path / "out.csv", {"date": table.times[1:], "a": table.values[1:, 0]})
    assert (tmp_path / "out.csv").read_text() == "date,a\n31/01/2024,\n"
    write_table(tmp_path / "out.csv", {"date": table.times[:0], "a": []})
    assert (tmp_path / "out.csv").read_text() == "date,a\n"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(ValueError, match="length"):
        write_table(path, {"a": [1, 2], "b": [1]})
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
    with pytest.raises(BadInput, match="Cannot write"):
        write_table(tmp_path / "nowhere" / "out.csv", {"a": [1]})
