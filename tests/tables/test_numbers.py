import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arena.errors import BadInput

SPELLINGS = {
    "1,234.5": 1234.5,
    "1.234,5": 1234.5,
    "1\u202f234,5": 1234.5,
    "1\u00a0234,5": 1234.5,
    "\u00a01234.5\u00a0": 1234.5,
    "\u00a012\u00a0%": 0.12,
    "2,50\u00a0€": 2.5,
    "1'234.5": 1234.5,
    "1,234,567": 1234567,
    "1.234.567": 1234567,
    "12,34,567.5": 1234567.5,
    "0,125": 0.125,
    "1,5E-3": 0.0015,
    "7.3%": 0.073,
    "7,3 %": 0.073,
    "−2.5": -2.5,
    "+.5": 0.5,
    "(2.5)": -2.5,
    "$-1,000.25": -1000.25,
    "-$3": -3,
    "2,50 €": 2.5,
    " 4 ": 4,
}


@pytest.mark.parametrize(("cell", "number"), SPELLINGS.items())
def test_a_number_is_read_as_people_spell_it(read, cell, number):
    assert read(f"a;b\n{cell};1\n2;3\n").values.tolist() == [[number, 1], [2, 3]]


@pytest.mark.parametrize("cell", ["", " ", "NA", "n/a", "N.A.", "#N/A", "NaN", "null", "None", "-"])
def test_a_blank_is_read_as_people_spell_it(read, cell):
    assert_array_equal(read(f"a,b\n{cell},1\n2,3\n").values, [[np.nan, 1], [2, 3]])


def test_no_break_spaces_count_as_spaces_in_names_keys_and_blanks(read):
    rows = ["unique_id;ds;real load;a", "New York;1;5;\u00a0", "New\u00a0York;2;6;\u00a0n/a"]
    rows[0] = rows[0].replace(" ", "\u00a0")
    table = read("\n".join([*rows, "New York\u00a0;\u00a03;7;7,5\u00a0"]), target="real load")
    assert (table.series_labels, table.time.values.tolist()) == ([("New York",)], [1, 2, 3])
    assert_array_equal(table.values[:, 0], [np.nan, np.nan, 7.5])


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_three_digits_after_the_only_mark_need_an_option(read, cell):
    text = f"a;b\n1;2\n3;{cell}\n"
    with pytest.raises(BadInput, match=f"row 3, column b: '{cell}'.*--decimal"):
        read(text)
    assert read(text, decimal=cell[1]).values[1, 1] == 1.234
    assert read(text, decimal=".,".replace(cell[1], "")).values[1, 1] == 1234


def test_one_clear_number_far_down_settles_the_mark(read):
    table = read("a;b\n" + "1,234;2\n" * 9000 + "1;0,5\n")
    assert (table.decimal, table.values[0, 0]) == (",", 1.234)


def test_a_point_is_decimal_between_commas(read):
    assert read("a,b\n1.234,5.678\n").values.tolist() == [[1.234, 5.678]]


def test_whole_numbers_settle_no_mark(read):
    assert read("date;a\n31.01.2024;2\n").decimal is None


def test_the_other_mark_in_one_cell_is_an_error(read):
    with pytest.raises(BadInput, match=r"row 3, column a: '2.5'.*decimal comma"):
        read("a;b\n1,5;0,5\n2.5;3,5\n")


@pytest.mark.parametrize("cell", ["1O.5", "1.2.3", "oops", "inf", "1e999", "#DIV/0!", "1,23,4"])
def test_a_typo_is_an_error_and_never_drops_the_expert(read, cell):
    with pytest.raises(BadInput, match="row 3, column b"):
        read(f"a;b\n1.5;2\n3;{cell}\n")


@pytest.mark.parametrize("text", ["a,b\n1,12x\n", "b\n1\n2x\n", "b\n1\noops\n2\n", "a,b\n1,5 MW\n"])
def test_a_typo_is_noticed_in_a_single_row_or_column(read, text):
    with pytest.raises(BadInput, match="column b"):
        read(text)


def test_floats_are_correctly_rounded_even_after_many_integers(read):
    rng = np.random.default_rng(0)
    cells = [f"{x:.20e}" for x in rng.normal(size=500) * 10.0 ** rng.integers(-300, 300, 500)]
    table = read("a,b\n" + "1,0\n" * 70_000 + "".join(f"{cell},0.4\n" for cell in cells))
    assert table.values[70_000:].tolist() == [[float(cell), 0.4] for cell in cells]
