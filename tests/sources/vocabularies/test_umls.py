import datetime
import gzip
import io
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.support.generated_umls import write_edition
from eigenterm.core.errors import UserError
from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import bytes_file
from eigenterm.sources.vocabularies.identify import identify
from eigenterm.sources.vocabularies.rrf import read_rrf
from eigenterm.sources.vocabularies.umls import expression_words


def atom(cui, name, status="P|L1|PF|S1|Y", source="MSH|MH|D01", language="ENG", suppress="N"):
    return f"{cui}|{language}|{status}|A1||||{source}|{name}|0|{suppress}||\n"


def link(first, relation, second, suppress="N"):
    return f"{first}|A1|AUI|{relation}|{second}|A2|AUI||R1||MSH|MSH|||{suppress}||\n"


SYNONYM = "S|L2|PF|S2|Y"
META = {
    "MRCONSO.RRF": atom("C1", "Heart attack", SYNONYM)
    + atom("C1", "Infarto de miocardio", language="SPA")
    + atom("C1", "Myocardial Infarction", source="MSH2026|MH|D009203")
    + atom("C2", "Cardiopathy", SYNONYM, "MSH|ET|007")
    + atom("C2", "Heart Diseases", SYNONYM, "MSH|MH|007")
    + atom("C2", "A bad heart", SYNONYM, "MTH|PN|NOCODE", suppress="O")
    + atom("C3", '"Ménière')
    + atom("C4", "NA"),
    "MRREL.RRF": link("C1", "PAR", "C2")
    + link("C2", "CHD", "C1")
    + link("C2", "RN", "C3")
    + link("C4", "RO", "C3")
    + link("C3", "RO", "C4")
    + link("C1", "PAR", "C9")
    + link("C1", "PAR", "C4", suppress="O")
    + link("C1", "RB", "C1")
    + link("C3", "SIB", "C1")
    + link("C1", "AQ", "C3"),
    "MRSTY.RRF": "C1|T047|B2|Disease or Syndrome|AT1||\nC9|T047|B2|Disease or Syndrome|AT2||\n",
    "MRRANK.RRF": "0300|MTH|PN|N|\n0200|MSH|MH|N|\n0100|MSH|ET|N|\n",
    "MRSAB.RRF": "C7|C8|MSH2026|MSH|" + "|" * 21 + "\n",
    "MRCUI.RRF": "C5|2020AA|SY|||C1|Y|\nC6|2020AA|DEL|||||\nC7|2020AA|RB|||C2|Y|\n",
    "MRMAP.RRF": "C8|MTH|||AT1||C1||C1|CUI|||SY||1||<Heart> AND <Infarction>|B|||||ATX||||\n",
}
MRDOC = "RELEASE|umls.release.date|release_info|20261102|\nRELEASE|umls.release.name|release_info|2026AB|\n"


def folder(path, files):
    path.mkdir(parents=True)
    for name, content in files.items():
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def full_release(cuts=("aa", "ab", "ac")):
    """MRCONSO is cut inside a row and inside a character, and its parts are in two archives."""
    names = META["MRCONSO.RRF"].encode()
    middle = names.index("é".encode()) + 1
    parts = dict(zip(("aa", "ab", "ac"), (names[:100], names[100:middle], names[middle:]), strict=True))
    first = {f"2026AB/META/{n}.gz": gzip.compress(t.encode()) for n, t in META.items() if n != "MRCONSO.RRF"}
    second = {}
    for cut in cuts:
        (second if cut == "aa" else first)[f"2026AB/META/MRCONSO.RRF.{cut}.gz"] = gzip.compress(parts[cut])
    return zipped(
        {
            "2026AB-full/2026ab-1-meta.nlm": zipped(first),
            "2026AB-full/2026ab-2-meta.nlm": zipped(second),
            "2026AB-full/mmsys.zip": zipped({"config/MRRANK.RRF": "0001|X|Y|N|\n"}),
        }
    )


@pytest.fixture(scope="module")
def edition(ingest, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EIGENTERM_HOME", str(tmp_path_factory.mktemp("home")))
        return ingest(folder(tmp_path_factory.mktemp("umls") / "META", META))


def test_a_concept_is_named_by_its_preferred_english_row_or_else_by_rank(edition):
    assert edition.rows("concepts") == [
        ("C1", "Myocardial Infarction"),
        ("C2", "Heart Diseases"),
        ("C3", '"Ménière'),
        ("C4", "NA"),
    ]


def test_names_keep_their_source_codes_and_gain_expressions(edition):
    names = edition.rows("names", "name", "kind", "source", "code")
    assert ("Heart attack", "synonym", "MSH", "D01") in names
    assert ("Myocardial Infarction", "preferred", "MSH", "D009203") in names
    assert ("Cardiopathy", "synonym", "MSH", "007") in names
    assert ("Heart; Infarction", "expression", "MTH", "") in names


def test_each_link_is_stored_once_and_upward_even_if_given_one_way(edition):
    assert edition.rows("relations") == [
        ("C1", "C2", "parent"),
        ("C1", "C3", "sibling"),
        ("C3", "C2", "broader"),
        ("C3", "C4", "related"),
    ]
    assert (edition.facts["dangling_relations"], edition.facts["dangling_share"]) == (1, 1 / 7)


def test_types_and_retired_ids(edition):
    assert edition.rows("semantic_types") == [("C1", "T047", "Disease or Syndrome")]
    assert edition.rows("retired") == [
        ("C5", "C1", "merged"),
        ("C6", None, "deleted"),
        ("C7", "C2", "broader"),
    ]


def test_every_line_is_accounted_for(edition):
    for name, text in META.items():
        lines = [
            count for file, count in edition.rows("accounting", "file", "lines") if file == f"META/{name}"
        ]
        assert sum(lines) == text.count("\n"), name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("umls-2026AB-full.zip", full_release()),
        ("umls-2026AB-metathesaurus-full.zip", zipped({f"2026AB/META/{n}": t for n, t in META.items()})),
        (
            "2026AB.zip",
            zipped({n.lower(): "\ufeff" + t.replace("\n", "\r\n").strip() for n, t in META.items()}),
        ),
    ],
    ids=["full release", "metathesaurus", "saved on Windows"],
)
def test_every_packaging_gives_the_same_edition(ingest, edition, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    packed = ingest(tmp_path / name)
    for table in ("concepts", "names", "relations", "semantic_types", "retired"):
        assert packed.rows(table) == edition.rows(table)
    assert identify([tmp_path / name]) == ("2026AB", "umls", datetime.date(2026, 11, 1))


def test_mrconso_alone_says_what_it_lacks(ingest, tmp_path):
    path = tmp_path / "umls-2025AA-mrconso.zip"
    path.write_bytes(zipped({"MRCONSO.RRF": META["MRCONSO.RRF"]}))
    facts = ingest(path).facts
    assert facts["concepts"] == 4 and "no semantic types" in facts["notes"][0]
    assert identify([path]).edition == "2025AA"


def test_the_name_in_the_files_beats_the_folders(tmp_path):
    source = folder(tmp_path / "2020AA", {**META, "MRDOC.RRF": MRDOC})
    assert identify([source]) == ("2026AB", "umls", datetime.date(2026, 11, 2))


def test_a_cycle_finishes_and_is_counted(ingest, tmp_path):
    links = link("C1", "PAR", "C2") + link("C2", "PAR", "C1") + link("C3", "PAR", "C1")
    facts = ingest(folder(tmp_path / "META", {**META, "MRREL.RRF": links})).facts
    assert (facts["relations"], facts["cycles"], facts["concepts_in_cycles"]) == (3, 1, 2)


def test_odd_lines_are_repaired_or_set_aside_but_never_shifted(ingest, tmp_path):
    odd = [
        atom("C5", "No final pipe").replace("||\n", "|\n"),
        atom("C6", "Bare\rreturn"),
        "\n",
        atom("C7", "A|pipe"),
        atom("C8", "One field short").replace("A1|", ""),
        atom("C9", ""),
    ]
    found = ingest(folder(tmp_path / "META", {"MRCONSO.RRF": META["MRCONSO.RRF"] + "".join(odd)}))
    assert found.rows("concepts")[4:] == [("C5", "No final pipe"), ("C6", "Bare return")]
    assert [found.facts[f"lines_{o}"] for o in ("kept", "repaired", "filtered_out", "set_aside")] == [
        8,
        2,
        1,
        3,
    ]
    assert ("not 18 fields", 12) in found.rows("accounting", "reason", "first_line")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"MRRANK.RRF": META["MRRANK.RRF"]}, "no MRCONSO.RRF"),
        ({"MRCONSO.RRF": ""}, "no concepts"),
        ({"MRCONSO.RRF": "C1|ENG|P|L1|PF|S1|Y|A1||||MSH|MH|D1|Name\n"}, "15 fields, where .* has 18"),
        ({"MRCONSO.RRF": META["MRCONSO.RRF"][:-12]}, "cut short at line 8"),
        ({"umls.zip": full_release()[:-300]}, "cut short"),
        ({"umls.zip": full_release(("aa", "ac"))}, r"part \.ab is missing"),
        ({"umls.zip": full_release(("aa", "ab"))}, "cut short at line 7"),
        ({"a.zip": zipped(META), "b.zip": zipped(META)}, "more than once"),
        ({"notes.pdf": "", "more.pdf": ""}, "no vocabulary"),
    ],
)
def test_a_wrong_or_damaged_source_names_its_fault(ingest, tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        ingest(folder(tmp_path / "source", files))


def test_medgen(ingest, tmp_path):
    files = {
        "MGCONSO.RRF": "#CUI|TS|STT|ISPREF|AUI|SAUI|SCUI|SDUI|SAB|TTY|CODE|STR|SUPPRESS|\n"
        "C1|P|PF|Y|A1||||MSH|MH|D1|Marfan Syndrome|N|\nCN2|P|PF|Y|A2||||GTR|PT|G2|Fibrillinopathy|N|\n",
        "NAMES.RRF": "#CUI|name|source|SUPPRESS|\nC1|Marfan syndrome|GTR|N|\n",
        "MGREL.RRF": "#CUI1|AUI1|STYPE1|REL|CUI2|AUI2|RELA|RUI|SAB|SL|SUPPRESS|\n"
        "CN2|A2|AUI|CHD|C1|A1||R|G|G|N|\n",
        "MGSTY.RRF": "#CUI|TUI|STN|STY|ATUI|\nC1|T047|B2|Disease or Syndrome|AT1|\n",
        "MERGED.RRF": "#CUI|to CUI|\nC3|C1|\n",
        "MedGen_CUI_history.txt": "#Previous_CUI\tCurrent_CUI\tDate_Of_Action\nCN4\tC1\t2020\n",
    }
    source = folder(
        tmp_path / "medgen", {f"{name}.gz": gzip.compress(text.encode()) for name, text in files.items()}
    )
    found = ingest(source)
    assert found.rows("concepts") == [("C1", "Marfan syndrome"), ("CN2", "Fibrillinopathy")]
    assert found.rows("relations") == [("C1", "CN2", "parent")]
    assert found.rows("retired") == [("C3", "C1", "merged"), ("CN4", "C1", "merged")]
    assert found.facts["lines"] == sum(text.count("\n") for text in files.values())
    assert identify([source]).family == "medgen"


def test_an_expression_loses_its_operators_and_negated_headings():
    assert expression_words("(<Lung>/<surgery> OR <Pleura>) AND NOT <Heart>") == "Lung surgery; Pleura"


def test_an_edition_of_many_blocks_agrees_with_a_plain_reading(ingest, tmp_path):
    lines = write_edition(tmp_path / "META", 9000)
    found = ingest(tmp_path / "META")
    atoms, links = (
        [line.split("|") for line in (tmp_path / f"META/{n}.RRF").read_text().splitlines()]
        for n in ("MRCONSO", "MRREL")
    )
    assert found.rows("concepts") == [(row[0], row[14]) for row in atoms if row[2] == "P"]
    parents = {(row[0], row[4], "parent") for row in links if row[3] == "PAR" and row[0] != row[4]}
    assert {row for row in found.rows("relations") if row[2] == "parent"} == parents
    assert found.facts["lines"] == sum(lines.values()) + 6  # MRRANK


FIELD = st.text('aé" \\\x85', min_size=1, max_size=4)


@given(st.lists(st.lists(FIELD, max_size=4), max_size=8), st.sampled_from(["\n", "\r\n"]))
def test_the_parser_yields_each_whole_record_and_accounts_for_the_rest(rows, end):
    rows = [["a", "b", "c"]] * len(rows) + rows
    ledger, found = Ledger(), {}
    content = "".join("".join(f"{field}|" for field in row) + end for row in rows).encode()
    for records in read_rrf([bytes_file("X.RRF", content)], "A B C", "A B C", ledger):
        found |= {row.pop("line"): list(row.values()) for row in records.table.to_pylist()}
    whole = {line: row for line, row in enumerate(rows, start=1) if len(row) == 3}
    assert found == {line: [field.strip(" \t") for field in row] for line, row in whole.items()}
    assert len(found) + ledger.total() == len(rows)


@settings(max_examples=4)
@given(st.permutations(META["MRCONSO.RRF"].splitlines(keepends=True)))
def test_the_order_of_rows_does_not_change_a_name(ingest, edition, lines):
    with tempfile.TemporaryDirectory() as scratch:
        source = folder(Path(scratch) / "META", {**META, "MRCONSO.RRF": "".join(lines)})
        assert ingest(source).rows("concepts") == edition.rows("concepts")


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (' C1 | Wide\xa0"a" wave |\n', 'Wide "a" wave'),
        ('C1|"Wide ""a"" wave"|\n', 'Wide "a" wave'),
        ('"C1"|"Gout"|""\n', "Gout"),
        ('"C1|Gout, acute|"\n', "Gout, acute"),
        ('C1|"Floppy baby"|\n', '"Floppy baby"'),
    ],
)
def test_quotes_and_spaces_that_another_program_added_are_removed(line, name):
    [rows] = read_rrf([bytes_file("A.RRF", line.encode())], "CUI STR", "CUI STR", Ledger())
    assert rows.table.to_pylist() == [{"CUI": "C1", "STR": name, "line": 1}]


def test_a_misspelt_language_is_counted(ingest, tmp_path):
    atoms = atom("C1", "Gout") + atom("C2", "Acne", language="eng")
    found = ingest(folder(tmp_path / "META", {"MRCONSO.RRF": atoms}))
    assert "Set aside 1 in META/MRCONSO.RRF: LAT is not a language code" in found.facts["notes"][0]
