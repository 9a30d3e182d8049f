"""Properties of the parsers that we wrote."""

from datetime import date
from functools import partial
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import bytes_file
from eigenterm.files.decoding import line_blocks
from eigenterm.sources.reports import pipe_records
from eigenterm.sources.reports.dates import read_date
from eigenterm.sources.reports.fda_layouts import Layout
from eigenterm.sources.reports.values import product_codes

TEXT = Layout("text", {}, (6,))
FIXED = Layout("device", {}, (4,))
BLOCK_SIZES = st.integers(1, 200)


def is_bare(text):
    return not text.strip().startswith('"') or not text.strip().endswith('"')


def split(content, layout, block_size):
    """Each record's first line and fields, and how many lines were accounted for."""
    ledger, rows, lines = Ledger(), [], 0
    last = layout.widths[0] - 1
    with patch.object(pipe_records, "line_blocks", partial(line_blocks, size=block_size)):
        for records in pipe_records.read_records(bytes_file("file", content), layout, ledger):
            if len(records):
                fields = [records.field(at, to_end=at == last).to_pylist() for at in range(last + 1)]
                rows += zip(records.line.tolist(), *fields, strict=True)
                lines += records.lines.sum()
    return rows, lines + ledger.total()


@given(st.lists(st.text('AB 07"|\n\\é…', max_size=30).filter(is_bare), max_size=8), BLOCK_SIZES)
def test_narratives_come_back_whatever_they_hold(texts, block_size):
    texts = [text.replace("\n", "\n ZIP") for text in texts]
    content = "".join(f"{key}|{key}|D|1||{text}\r\n" for key, text in enumerate(texts))
    rows, _ = split(content.encode(), TEXT, block_size)
    assert [(row[1], row[6]) for row in rows] == [(str(key), text.strip()) for key, text in enumerate(texts)]


@given(st.lists(st.tuples(*[st.text('A07"\n', max_size=5).filter(is_bare)] * 2), max_size=8), BLOCK_SIZES)
def test_rows_broken_across_lines_come_back(fields, block_size):
    content = "".join(f"{key}|{first}|{second}|END\n" for key, (first, second) in enumerate(fields))
    rows, _ = split(content.encode(), FIXED, block_size)
    assert [row[1:] for row in rows] == [
        (str(key), a.strip(), b.strip(), "END") for key, (a, b) in enumerate(fields)
    ]


@given(
    st.lists(
        st.sampled_from([b"1|2|D|", b"|", b"||", b"\n", b"\n", b"\r\n", b"7", b"A", b"\x81", b" "]),
        min_size=4,
        max_size=60,
    ),
    st.sampled_from([TEXT, FIXED]),
    BLOCK_SIZES,
)
def test_every_line_is_accounted_for_once_wherever_blocks_end(pieces, layout, block_size):
    content = b"".join(pieces) + b"\n"
    rows, lines = split(content, layout, block_size)
    assert lines == content.count(b"\n")
    assert rows == split(content, layout, 1 << 20)[0]


@given(st.dates(date(1970, 1, 1), date(2060, 1, 1)))
def test_dates_come_back_from_every_spelling(day):
    spellings = [
        "%m/%d/%Y",
        "%Y/%m/%d",
        "%Y/%m/%d 00:00:00.000",
        "%d-%b-%y",
        "%Y%m%d",
        "%Y-%m-%dT05:00:00Z",
        "%B %d, %Y",
    ]
    assert {read_date(day.strftime(spelling).upper()) for spelling in spellings} == {day}
    assert read_date(f"{day.day}.{day.month}.{day.year} 5:00", day_first=True) == day


def test_placeholders_are_no_dates():
    assert {read_date(text) for text in ("", "*", "01/01/1900", "00-00-0000", "2024", "02/30/2024")} == {None}


def test_product_codes_as_people_type_them():
    assert (
        product_codes("frn., ＭＥＢ; FPA") == product_codes("['FRN', 'MEB', 'FPA']") == ["FRN", "MEB", "FPA"]
    )
