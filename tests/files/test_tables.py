import csv
import gzip
import io
import json
import struct
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from eigenterm.core.errors import UserError
from eigenterm.core.progress import listening
from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import MAX_LINE_BYTES, bytes_file
from eigenterm.files.cells import whole_number
from eigenterm.files.export import write_file
from eigenterm.files.tables import Column, read_table

COLUMNS = {"id": Column(("report_id", "id|key"), option="--id-column"), "text": Column(("text",))}
ROWS = [["007", "Ménière’s, 38°"], ["12", "NA"]]
PLAIN = 'report_id,text\n007,"Ménière’s, 38°"\n12,NA\n'


def read(content, name="t.csv", **options):
    table = read_table(
        bytes_file(name, content.encode() if isinstance(content, str) else content), COLUMNS, **options
    )
    return [list(record.values()) for _, record in table.records()]


def workbook(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in cells.items() if isinstance(cells, dict) else enumerate(cells):
                sheet.write_row(number, 0, row)
    return stream.getvalue()


def parquet(**columns):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream)
    return stream.getvalue()


def zipped(name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, content)
    return stream.getvalue()


SAVED = {
    "plain.csv": PLAIN,
    **{f"{name}.csv": PLAIN.encode(name) for name in ("utf-8-sig", "cp1252", "utf-16", "utf-16-be")},
    "crlf.csv": PLAIN.replace("\n", "\r\n"),
    "cr.csv": PLAIN.replace("\n", "\r"),
    "semicolons.csv": "sep=;\nReport ID ;TEXT;\n007;Ménière’s, 38°;\n12;NA;\n;;\n",
    "tabs.txt": "text\tnote\treport-id\nMénière’s, 38°\t\t007\nNA\tx\t12",
    "title.csv": "Pump reports,\n,\n" + PLAIN.replace("\n12", "\n\n12"),
    "spaces.csv": 'report_id, text\n007, "Me\u0301nie\u0300re’s,\xa038°"\n 12 , NA\n',
    "total.csv": PLAIN + "Total:,19\n",
    "fenced.csv": f"```csv\n{PLAIN}```\n",
    "t.csv.gz": gzip.compress(PLAIN.encode()),
    "unpacked.csv.gz": PLAIN,
    "t.zip": zipped("t.csv", PLAIN),
    "t.jsonl": "".join(json.dumps({"report_id": key, "text": text}) + "\n" for key, text in ROWS),
    "t.json": json.dumps([{"report_id": key, "text": text} for key, text in ROWS], indent=2),
    "t.parquet": parquet(report_id=["007", "12"], text=[text for _, text in ROWS]),
    "t.xlsx": workbook(
        About=[["Read me"]], Data=[["Title"], [], ["Report ID", "Text"], ROWS[0], [], [12, "NA"]]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(name):
    assert read(SAVED[name], name) == ROWS


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_a_long_file_of_wide_characters_is_not_cut_inside_one(encoding):
    assert (
        read(("id,text\n" + "1,a 上下上下上\n" * 20_000).encode(encoding)) == [["1", "a 上下上下上"]] * 20_000
    )


def test_the_encoding_is_found_when_the_first_accent_comes_late():
    content = "id,text\n" + "1,plain text\n" * 50_000 + "2,Sjögren\n"
    assert read(content.encode("cp1252"))[-1] == ["2", "Sjögren"]


def test_a_damaged_byte_spoils_only_its_own_character():
    content = "id,text\n1,Ménière\n2,Sj".encode() + b"\xc3" + "gren’s\n3,Behçet\n".encode()
    with listening() as said:
        assert [text for _, text in read(content)] == ["Ménière", "Sj\ufffdgren’s", "Behçet"]
    assert said[1].startswith("Line 3 of t.csv is the first with a damaged character")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252", "mac_roman", "cp850"])
def test_a_table_says_when_its_code_page_is_assumed(encoding):
    with listening() as said:
        read("id,text\n1,fever of 38°\n".encode(encoding))
    assert ("read as Windows-1252" in said[0]) != encoding.startswith("utf")


@pytest.mark.parametrize("text", ["38°", "±", "≥ 3", "a\x1b[2J\x07b"])
def test_short_utf_8_is_not_taken_for_a_code_page(text):
    assert read(f"id,text\n1,{text}") == [["1", text]]


@pytest.mark.parametrize("separator", "\t,|")
def test_a_stray_quote_swallows_no_rows(separator):
    rows = [["1", '"5 IN'], ["2", "fine"], ["3", '"quoted" start']]
    assert read("".join(separator.join(row) + "\n" for row in [["id", "text"], *rows])) == rows


@pytest.mark.parametrize(
    "content", ['id,text\n1,"Stopped\n2,Died\n3,A crack of 2"\n', 'text,id\n"Stopped,1\nOf 2",2\n']
)
def test_a_stray_quote_that_an_inch_mark_closes_is_named(content):
    with pytest.raises(UserError, match="quote on line 2"):
        read(content)


def test_a_quoted_narrative_may_have_commas_on_every_line():
    text = "It stopped\nLater, it leaked\n3 days on, it failed"
    assert read(f'id,text\n1,"{text}"\n') == [["1", text]]


@pytest.mark.parametrize(
    ("value", "format", "text"),
    [
        (38.9, "000.0", "038.9"),
        (250.1, "0.00", "250.10"),
        (250.1, "General", "250.1"),
        (1234, "0000000", "0001234"),
        (0.25, "0%", "25%"),
        (123456789, "000\\-00\\-0000", "123-45-6789"),
        (42, '"C"0000', "C0042"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (0.125, "0.0#", "0.13"),
        (5, "[<10]00;0", "05"),
        (123456789012, "0.00E+00", "123456789012"),
        (10836900000000001, "General", "1.08369E+16"),
    ],
)
def test_a_workbook_gives_numbers_as_it_shows_them(value, format, text):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 27, ["id", "text"])
        sheet.write(3, 27, 1)
        sheet.write(3, 28, value, book.add_format({"num_format": format}))
    assert read(stream.getvalue(), "t.xlsx") == [["1", text]]


@pytest.mark.parametrize("line", [b"1,a\n", b"\n", b'{"id": 1, "text": "a"}\n'])
def test_a_limit_on_rows_is_met_before_the_end_of_the_file(line):
    header = b"" if b"{" in line else b"id,text\n"
    damaged_at_its_end = gzip.compress(header + line * (5_000_000 // len(line)), 1)[:-9]
    with pytest.raises(UserError, match="limit of 10 rows"):
        list(read_table(bytes_file("t.gz", damaged_at_its_end, most_rows=10), COLUMNS).rows())


def test_two_stray_quotes_in_unquoted_tabs_do_not_pair_up():
    assert read('id\ttext\n1\t"5 IN\n2\tfine\n3\ta 6"\n') == [["1", '"5 IN'], ["2", "fine"], ["3", 'a 6"']]


@given(
    st.lists(st.text("ab ,;\"\n\r'é", max_size=8), max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_reads_back(texts, separator, quoting):
    rows = [[str(number), text, "end"] for number, text in enumerate(texts)]
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows([["id", "text", "last"], *rows])
    table = read_table(bytes_file("t.csv", stream.getvalue().encode()), COLUMNS)
    assert [cells for _, cells in table.rows()] == rows


@given(st.lists(st.text('ab ,"', max_size=8), max_size=8))
def test_unquoted_tabs_give_one_row_a_line(texts):
    content = "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
    assert [row[0] for row in read(content)] == [str(number) for number in range(len(texts))]


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".xlsx", ".jsonl"])
def test_what_we_export_reads_back(tmp_path, ending):
    texts = ["=1+1", "-ve troponin", "@home", "'tis", 'say "ah",\tplease']
    path = tmp_path / f"out{ending}"
    write_file(path, ["id", "text"], [{"id": "1", "text": text} for text in texts])
    assert [text for _, text in read(path.read_bytes(), path.name)] == texts


def test_every_row_is_yielded_or_accounted_for():
    ledger = Ledger()
    table = read_table(bytes_file("t.csv", b"Title\nid,text\n1,a\n\n2,b,c\n3\n"), COLUMNS)
    assert [batch.to_pylist() for batch in table.batches(ledger)] == [
        [{"line": 3, "id": "1", "text": "a"}, {"line": 6, "id": "3", "text": ""}]
    ]
    assert [(row["outcome"], row["lines"], row["first_line"]) for row in ledger.rows()] == [
        ("filtered_out", 1, 4),
        ("filtered_out", 2, 1),
        ("set_aside", 1, 5),
    ]


def test_a_sheet_can_be_chosen():
    content = workbook(Jan=[["id", "text"], [1, "a"]], Feb=[["id", "text", "key2"], [2, "b"]])
    with pytest.raises(UserError, match=r"Jan, Feb\. Choose one with --sheet"):
        read(content, sheet_option="--sheet")
    assert read(content, sheet="feb") == [["2", "b"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,text\n1,Ménière\n".encode("mac_roman"), "Line 2 .* neither UTF-8 nor Windows-1252"),
        ("id,text\n1,高血圧症\n".encode("shift_jis"), "Line 2 .* neither UTF-8 nor Windows-1252"),
        ("id,text\n1,a\n".encode("utf-16-le"), "not text in an encoding"),
        ("<html><body><table><tr><th>id</th><th>text</th></tr>", "is markup"),
        ('<?xml version="1.0"?>\n<Workbook>', "is markup"),
        ("id,key,text\n1,2,a\n", r"could be the id: id, key\. Choose one with --id-column"),
        ("number,text\n1,a\n", r"Its columns are: number, text\. Choose one with --id-column"),
        ("id,text\n1,fever, mild\n", "Line 2 .* 3 cells"),
        ('{"id": 1, "text": "a"}\n{"id": 2', "Line 2 .* not one JSON object"),
        (gzip.compress(PLAIN.encode())[:-9], "cut short"),
        (SAVED["t.xlsx"][:-200], "damaged"),
        (SAVED["t.parquet"][:-20], "damaged"),
        (b"id,text\n1," + b"a" * MAX_LINE_BYTES, "limit of 16 MB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_table_gets_a_message_that_names_the_cause(content, message):
    with pytest.raises(UserError, match=message):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        "1234,Jo fainted\n",
        "A-17,Jo fainted\nA-18,Al fell\nA-19,Di slept\n",
        "Al,Jo fainted,showed error code\n",
        "A-17,Jo fainted,text\n",
        "Jo fainted\nAl fell\n",
    ],
)
def test_a_message_does_not_quote_a_row_that_may_be_data(content):
    with pytest.raises(UserError, match="header row") as error:
        read(content)
    assert "fainted" not in str(error.value)


@pytest.mark.parametrize("content", ["Case ID,Story\nx,y\n", "Case_id,Story\nA-17,x\nA-18,y\n"])
def test_a_message_lists_a_plain_header_that_has_none_of_our_names(content):
    with pytest.raises(UserError, match=r"Its columns are: Case.*, Story\."):
        read(content)


def test_files_joined_end_to_end_do_not_make_a_row_of_the_second_header():
    ledger = Ledger()
    table = read_table(bytes_file("t.csv", 2 * PLAIN.encode("utf-8-sig")), COLUMNS)
    assert [cells for _, cells in table.rows(ledger)] == 2 * ROWS
    assert ledger.total("filtered_out") == 2


def opendocument(rows, outside=""):
    spaces = "".join(
        f' xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    table = "".join(
        "<table:table-row>"
        + "".join(
            f"<table:table-cell {value}><text:p>{text}</text:p></table:table-cell>" for value, text in row
        )
        + "</table:table-row>"
        for row in rows
    )
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        body = f'{outside}<table:table table:name="S">{table}</table:table>'
        archive.writestr("content.xml", f"<office:document-content{spaces}>{body}</office:document-content>")
    return stream.getvalue()


@pytest.mark.parametrize("outside", ["", "<table:table-row/>"])
def test_opendocument_gives_numbers_as_it_shows_them(outside):
    word, number = 'office:value-type="string"', 'office:value-type="float" office:value="38.9"'
    rows = [[(word, "id"), (word, "text")], [(number, "038.9"), (word, "sepsis")]]
    assert read(opendocument(rows, outside), "t.ods") == [["038.9", "sepsis"]]


def test_a_binary_workbook_gives_numbers_as_it_shows_them():
    def record(kind, *fields):
        data = b"".join(
            struct.pack("<I", len(it)) + it.encode("utf-16-le") if isinstance(it, str) else it
            for it in fields
        )
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(data)]) + data

    def numbers(*values):
        return struct.pack(f"<{len(values)}I", *values)

    def style(format_id):
        return record(47, struct.pack("<2H", 0, format_id), bytes(12))

    link = '<Relationships><Relationship Id="r" Target="worksheets/s.bin"/></Relationships>'
    parts = {
        "workbook.bin": [record(156, numbers(0, 1), "r", "Codes"), record(144), record(132)],
        "_rels/workbook.bin.rels": [link.encode()],
        "styles.bin": [
            *(record(615, numbers(1)), record(44, b"\xa4\0", "000.0"), style(0)),
            *(record(617, numbers(2)), style(0), style(0xA4)),
        ],
        "worksheets/s.bin": [
            *(record(148, numbers(0, 1, 0, 1)), record(145), record(0, numbers(0))),
            *(record(6, numbers(0, 0), "id"), record(6, numbers(1, 0), "text"), record(0, numbers(1))),
            *(record(5, numbers(0, 1), struct.pack("<d", 38.9)), record(6, numbers(1, 0), "sepsis")),
            record(146),
        ],
    }

    def saved(parts):
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for name, records in parts.items():
                archive.writestr(f"xl/{name}", b"".join(records))
        return stream.getvalue()

    assert read(saved(parts), "t.xlsb") == [["038.9", "sepsis"]]
    for emptied in ("workbook.bin", "worksheets/s.bin"):
        with pytest.raises(UserError, match="damaged"):
            read(saved(parts | {emptied: []}), "t.xlsb")


@pytest.mark.parametrize("changes", [{6: 235}, {9: 8, 46: 0x9F}], ids=["version", "name"])
def test_a_zip_whose_directory_is_damaged_is_named(changes):
    content = bytearray(SAVED["t.zip"])
    for place, byte in changes.items():
        content[content.index(b"PK\x01\x02") + place] = byte
    with pytest.raises(UserError, match="damaged"):
        read(bytes(content), "t.zip")


def test_a_zip_whose_member_starts_before_the_file_is_named():
    content = bytearray(SAVED["t.zip"])
    content[-3] = 0x41
    with pytest.raises(UserError, match="damaged"):
        read(bytes(content), "t.zip")


def test_joined_files_must_have_their_columns_in_one_order():
    assert read("id,text,brand\n1,a,X\n\ufeffID,Text\n2,b\n3,text,Y\n") == [
        ["1", "a"],
        ["2", "b"],
        ["3", "text"],
    ]
    for second in ("id,brand,text", "site,id,text,brand"):
        with pytest.raises(UserError, match=r"Line 3 .* second header"):
            read(f"id,text,brand\n1,a,X\n{second}\n2,Y,b\n")


def test_a_count_reads_the_same_however_it_was_formatted():
    spellings = "1200", "1200.0", "1,200", "1.200", "1\xa0200,00", "1.200E+03", "１２００"
    assert set(map(whole_number, spellings)) == {1200}
    assert set(map(whole_number, ("1.5", "1.25E+01", "1E+99", "twice", ""))) == {None}
