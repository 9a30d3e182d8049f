import csv
import io
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from eigenterm.cli.output import emit_csv, printable
from eigenterm.core.errors import UserError
from eigenterm.files.export import write_csv, write_csv_tables, write_file

TEXTS = ["=1+1", "{=SUM(A1)}", "@cmd", "+a", "-b", "-1.5", "http://example.org", "a\rb", "007"]


def test_no_csv_cell_starts_a_formula_and_numbers_stay_numbers(tmp_path):
    write_file(tmp_path / "out.csv", ["text"], [{"text": text} for text in TEXTS])
    with (tmp_path / "out.csv").open(newline="") as stream:
        cells = [row["text"] for row in csv.DictReader(stream)]
    assert cells == [
        "'=1+1",
        "{=SUM(A1)}",
        "'@cmd",
        "'+a",
        "'-b",
        "-1.5",
        "http://example.org",
        "a\rb",
        "007",
    ]


def test_csv_made_by_columns_is_that_made_by_rows():
    texts = [*TEXTS, "", None, " =1", "\t1", 'say "no"', "a,b", "a\n", "1\n=2", "é", "1|2"]
    scores = [1.0, -0.5, 1e-05, None, 0.0, 123456.789]
    rows = [
        {"=text": text, "rank": place or None, "score": scores[place % 6], "seen": place % 2 == 0}
        for place, text in enumerate(texts)
    ]
    table = pa.Table.from_pylist(rows)
    write_csv(by_rows := io.StringIO(), table.column_names, rows)
    write_csv_tables(by_columns := io.StringIO(), table.column_names, [table[:4], table[:0], table[4:]])
    assert by_columns.getvalue() == by_rows.getvalue()


@given(st.lists(st.floats() | st.floats(-10, 10).map(lambda number: round(number, 5)), min_size=1))
def test_floats_are_spelt_alike_by_columns_and_by_rows(scores):
    table = pa.table({"score": scores, "again": scores})
    write_csv(by_rows := io.StringIO(), table.column_names, table.to_pylist())
    write_csv_tables(by_columns := io.StringIO(), table.column_names, [table])
    assert by_columns.getvalue() == by_rows.getvalue()


def first_sheet(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


def test_every_xlsx_text_is_stored_as_text(tmp_path):
    texts = [text for text in TEXTS if "\r" not in text]
    write_file(tmp_path / "out.xlsx", ["text"], [{"text": text} for text in texts])
    rows = first_sheet(tmp_path / "out.xlsx")
    assert [row[0] for row in rows[1:]] == texts
    sheet = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet


def test_text_too_long_for_a_cell_goes_on_in_another_column(tmp_path):
    write_file(tmp_path / "out.xlsx", ["text", "id"], [{"text": "x" * 32_767 + "=1", "id": "a"}])
    rows = first_sheet(tmp_path / "out.xlsx")
    assert rows == [["text", "id", "text (part 2)"], ["x" * 32_767, "a", "=1"]]


def test_too_many_rows_for_excel_are_refused_and_the_old_file_stays(tmp_path, monkeypatch):
    monkeypatch.setattr("eigenterm.files.export.XLSX_ROWS", 1)
    (tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(UserError, match="worksheet holds"):
        write_file(tmp_path / "out.xlsx", ["text"], [{"text": "x"}] * 2)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.xlsx", "old")]


def test_escape_codes_do_not_reach_the_terminal(capsys):
    emit_csv(["id", "text"], [pa.table({"id": [1, 2], "text": ["a\x1b[2J", "b\x9b"]})])
    assert capsys.readouterr().out == "id,text\n1,a [2J\n2,b \n"
    assert printable("a\x1b[2Jb\nc") == "a [2Jb c"
