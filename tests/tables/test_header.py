import pytest

from arena.errors import BadInput


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1,2\n3,5\n", ("1", "2")),
        ("A game\n\n1,2\n3,5\n", ("1", "2")),
        ("l,r\n1,2\n3,5\n", ("l", "r")),
        (",l,r\nmax,1,2\nmin,3,5\n", ("l", "r")),
        ("up,1,2\ndown,3,5\n", ("2", "3")),
        (",0,1\n0,1,2\n1,3,5\n", ("0", "1")),
        ("1 2\n3 5\n", ("1", "2")),
        ("# l r\n1 2\n3 5\n", ("l", "r")),
        ("# made by us, today\nl,r\n1,2\n3,5\n", ("l", "r")),
    ],
)
def test_a_matrix_may_have_names_and_row_labels(read, text, names):
    table = read(text, header=None)
    assert (table.names, table.values.tolist()) == (names, [[1, 2], [3, 5]])


def test_a_typo_does_not_turn_a_first_row_into_names(read):
    with pytest.raises(BadInput, match="row 1, column 2"):
        read("1,2x,3\n4,5,6\n", header=None)


@pytest.mark.parametrize("text", ["0,1\n1,0\n", "2024-01-01,1,2\n2024-01-02,1,2\n", "x,1,2\ny,3,4"])
def test_a_missing_header_is_an_error_not_a_lost_round(read, text):
    with pytest.raises(BadInput, match="row 1 holds values"):
        read(text)


@pytest.mark.parametrize("above", ["", "Quantiles\n", "Exported,2024-01-01\nRows,1\n\n"])
def test_names_may_be_numbers(read, above):
    table = read(above + "date,y,0.1,0.9\n2024-01-01,2,1,3\n", target="y")
    assert (table.names, table.values.tolist()) == (("0.1", "0.9"), [[1, 3]])


def test_the_row_that_names_the_target_is_the_header(read):
    text = "Period,2023,2024\nTruth,Models,Others\ny,a,b\n1,2,3\n"
    assert read(text, target="y").values.tolist() == [[2, 3]]


def test_one_column_with_decimal_commas_is_one_column(read):
    assert read("a\n0,5\n1,25\n").values.tolist() == [[0.5], [1.25]]
