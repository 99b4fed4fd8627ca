import datetime
import re
import zipfile

import openpyxl
import pyarrow.csv
import pytest

from arena.errors import BadInput
from arena.tables import files, read_table


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_needs_an_option(read, encoding):
    content = "été\tb\n1\t2\n".encode(encoding)
    with pytest.raises(BadInput, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding).names == ("été", "b")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "is empty"),
        (b"PK\x03\x04 cut short", {}, "as a workbook"),
        (b"a\n1\n", {"encoding": "klingon"}, "no encoding 'klingon'"),
        (b'a,x\n1,"open\n2,b\n3,c\n', {}, "row 2: a quote"),
        (b"a," * 30_000, {}, "20,000 columns"),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_table_is_refused(read, content, options, message):
    with pytest.raises(BadInput, match=message):
        read(content, **options)


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    path = tmp_path / "big.csv"
    with pytest.raises(BadInput, match="No such file"):
        read_table(path)
    with path.open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(BadInput, match="1,000 MB"):
        read_table(path)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("decimal", [None, ".", ","])
def test_a_workbook_keeps_its_numbers_dates_and_rows(tmp_path, decimal):
    day = datetime.datetime(2024, 2, 1, 20)
    rows = [[], [None, "Title"], [None, "date", "y", 7], [None, day, 1.234, 1e-20]]
    path = workbook(tmp_path / "book.xlsx", about=[["Read me"]], data=rows)
    table = read_table(path, target="y", decimal=decimal)
    assert (table.names, table.values.tolist(), table.target.tolist()) == (
        ("7",),
        [[1e-20]],
        [1.234],
    )
    assert (table.instants.tolist(), table.lines.tolist()) == ([day], [4])


def test_two_sheets_of_numbers_need_an_option(tmp_path):
    path = workbook(tmp_path / "book.xlsx", old=[["a"], [1]], new=[["a"], [2], ["#REF!"]])
    with pytest.raises(BadInput, match=r"old, new.*--sheet"):
        read_table(path)
    assert read_table(path, sheet="OLD").values.tolist() == [[1]]
    with pytest.raises(BadInput, match="row 3, column a: '#REF!'"):
        read_table(path, sheet="new")


def test_a_formula_that_was_never_calculated_is_named(tmp_path):
    rows = [["y", "a", "b"], [51, 52, "=B2*1.01"], [55, 54, "=B3*1.01"]]
    path = workbook(tmp_path / "book.xlsx", data=rows)
    with pytest.raises(BadInput, match="row 2, column b: its formula was never calculated"):
        read_table(path, target="y")
    assert read_table(path, target="y", ignore="b").names == ("a",)
    with pytest.raises(BadInput, match="row 2, column b: its formula"):
        read_table(with_results(path, b"0"), target="y")
    assert read_table(with_results(path, b"53"), target="y").values[0, 1] == 53


def with_results(path, result):
    copy = path.with_name("copy.xlsx")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>%s</v>" % result, old.read(name)))
    return copy


def test_a_merged_number_is_named_and_a_merged_label_holds_for_each_row(tmp_path):
    book = openpyxl.Workbook()
    for row in [["unique_id", "ds", "y", "a", "b"], ["N", 1, 51, 52, 49], [None, 2, 55, None, 56]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("D2:D3")
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(BadInput, match="row 3, column a: it is merged"):
        read_table(tmp_path / "book.xlsx", target="y")
    assert read_table(tmp_path / "book.xlsx", target="y", ignore="a").series_labels == [("N",)]


def test_an_inch_mark_and_notes_of_several_lines_in_a_long_file(read):
    notes = {7: '5" of rain'} | dict.fromkeys(range(50, 120_000, 9), '"wet,\nthen dry, 3,\n4"')
    rows = (f"{row},{50 + row % 9}.5,52.25,49.5,{notes.get(row, '')}\n" for row in range(120_000))
    table = read("round,y,a,b,note\n" + "".join(rows), target="y")
    assert table.target.tolist() == [50.5 + row % 9 for row in range(120_000)]


@pytest.mark.parametrize("cell", ['"1204.5"', '"1,204.5"'])
def test_a_quote_may_follow_a_space(read, cell):
    table = read(f'"date", "y", "a"\n"2024-01-01", {cell}, 1200\n"2024-01-02", 1190, {cell}\n')
    assert (table.names, table.values.tolist()) == (("y", "a"), [[1204.5, 1200], [1190, 1204.5]])


def test_a_quote_left_open_in_a_long_file_is_found_where_it_opens(read):
    with pytest.raises(BadInput, match="row 3: a quote"):
        read('y,a,note\n1,2,\n1,2,"open\n' + "1,2,dry\n" * 400_000)


@pytest.mark.parametrize("threads", [1, 3])
def test_each_row_is_split_once_though_some_are_uneven(read, monkeypatch, threads):
    sources, real = [], pyarrow.csv.open_csv

    def open_csv(source, *options):
        sources.append(source.read())
        source.seek(0)
        return real(source, *options)

    monkeypatch.setattr(pyarrow.csv, "open_csv", open_csv)
    monkeypatch.delattr(pyarrow.csv, "read_csv")
    monkeypatch.setattr(pyarrow, "cpu_count", lambda: threads)
    monkeypatch.setattr("arena.tables.grid.text._SMALLEST_PART", 100)
    half = b"51,5;52;49\n" * 50
    content = b"Load\ny;a;b\n" + half + b"55;54\n" + half + b"Source: us\n"
    table = read(content, target="y")
    *parts, filled_out = sources
    assert (len(parts), sum(map(len, parts))) == (threads, len(content))
    assert filled_out == b"Load;;\n55;54;\nSource: us;;\n"  # Arrow had left these unsplit
    assert table.lines[table.target == 55].tolist() == [53]
