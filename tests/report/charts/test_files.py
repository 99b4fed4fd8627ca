import subprocess
import sys

import pytest

import arena
from arena.report.charts import check_plot_path, save


@pytest.fixture(scope="module")
def chart():
    return arena.play("ewa", "greedy", rounds=20).plot()


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<svg"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.html", b"<!doctype html")],
)
def test_the_suffix_names_the_format(chart, tmp_path, name, start):
    save(chart, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_another_suffix_is_refused_and_the_file_is_left_alone(chart, tmp_path):
    (data := tmp_path / "losses.csv").write_text("1,2")
    with pytest.raises(arena.BadInput, match=r"\.svg, \.png, \.pdf or \.html"):
        save(chart, data)
    assert data.read_text() == "1,2"


def test_a_missing_folder_is_found_before_any_drawing(tmp_path):
    with pytest.raises(arena.BadInput, match="there is no folder"):
        check_plot_path(tmp_path / "absent" / "a.svg")


def test_checking_a_path_imports_no_library_for_drawing():
    code = (
        "import sys; from arena.report.charts import check_plot_path; check_plot_path('a.svg');"
        "print(sys.modules.keys() & {'altair', 'vl_convert', 'jinja2'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
