import csv
import subprocess
import sys

import pytest
from numpy.testing import assert_array_equal

from arena.tables import read_table


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("electric", "y"),
        ("electric_gaps", "y"),
        ("regional", "y"),
        ("regional_errors", None),
        ("football", "result"),
    ],
)
def test_real_files_need_no_option_but_the_target(shared, name, target):
    path = shared / "data" / f"{name}.csv"
    header, *rows = csv.reader(path.read_text().splitlines())
    start = 2 if target else 1
    table = read_table(path, target=target)
    assert (table.names, list(table.times)) == (tuple(header[start:]), [row[0] for row in rows])
    assert_array_equal(table.values, [[float(c or "nan") for c in row[start:]] for row in rows])
    if target:
        assert table.target.tolist() == [r[1] if target == "result" else float(r[1]) for r in rows]


def test_the_line_that_tells_excel_the_separator_is_obeyed(read):
    assert read("sep=;\n1,5\n2,5\n", header=None).values.tolist() == [[1.5], [2.5]]


def test_arrow_is_imported_only_to_read_and_pandas_never(tmp_path):
    (tmp_path / "a.csv").write_text("Title\ndate;y;a\n31/01/2024 10:00;H;1,5%\nSource: us\n")
    (tmp_path / "plain.csv").write_text("y,a\n" + "0,1\nNA,NA\n" * 30)
    (tmp_path / "empty.csv").write_text("date,y,a\n")
    program = """
import sys
from arena.tables import read_table, write_table
assert "pyarrow" not in sys.modules
table = read_table("a.csv", target="y")
write_table("b.csv", {"date": table.times[[0]], "y": table.target, "a": table.values[:, 0]})
assert len(read_table("plain.csv")) == 60 and len(read_table("empty.csv", target="y")) == 0
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
