import csv
import io
import json

import pytest
from typer.testing import CliRunner

from eigenterm import UserError
from eigenterm.cli.main import app


def annotate(*arguments):
    return CliRunner().invoke(app, ["annotate", *map(str, arguments)], catch_exceptions=False).stdout


def test_negation_shows_in_every_format(edition):
    (printed,) = map(json.loads, annotate("No pain.", "--format", "jsonl").splitlines())
    expected = {"start": 3, "end": 7, "text": "pain", "concept_id": "PAIN", "name": "Pain", "score": 1}
    expected |= dict.fromkeys(("possible", "historical", "hypothetical", "other_person"), False)
    assert printed["mentions"] == [expected | {"negated": True, "cues": ["No"], "matched_name": "Pain"}]
    (row,) = csv.DictReader(io.StringIO(annotate("No pain.", "--format", "csv")))
    assert (row["negated"], row["possible"], row["cues"]) == ("true", "false", "No")
    header, _, line = annotate("No pain.").splitlines()
    assert (header.split()[-1], line.split()[-2:]) == ("assertion", ["negated", "(No)"])


def test_a_table_keeps_its_rows_and_offsets_count_the_cell_as_saved(edition, tmp_path):
    file = tmp_path / "notes.csv"
    file.write_bytes('name,note\nA,"  38°,  pain\nand asthma"\nB,\nC,fine\n'.encode("cp1252"))
    printed = [json.loads(line) for line in annotate("--file", file, "--format", "jsonl").splitlines()]
    assert [[each["start"] for each in row["mentions"]] for row in printed] == [[8, 17], [], []]
    rows = csv.DictReader(io.StringIO(annotate("--file", file, "--column", "note", "--format", "csv")))
    assert [(row["row"], row["input_name"], row["name"]) for row in rows] == [
        ("1", "A", "Pain"),
        ("1", "A", "Asthma"),
        ("2", "B", ""),
        ("3", "C", ""),
    ]


@pytest.mark.parametrize("heading", ["note", "Event Description"])
def test_running_text_is_chosen_before_a_column_of_phrases(edition, tmp_path, heading):
    file = tmp_path / "notes.csv"
    file.write_text(f"diagnosis,{heading}\nasthma,She is in pain.\n")
    (mention,) = json.loads(annotate("--file", file, "--format", "jsonl"))["mentions"]
    assert mention["concept_id"] == "PAIN"


def test_a_note_is_one_text_when_read_whole(edition, tmp_path):
    file, output = tmp_path / "note.txt", tmp_path / "out.jsonl"
    file.write_text("Wilson disease (WD), mild.\nWD is stable.\n")
    annotate("--file", file, "--whole", "-o", output)
    assert [each["start"] for each in json.loads(output.read_text())["mentions"]] == [0, 16, 27]


def test_a_text_or_a_file_is_needed():
    with pytest.raises(UserError, match="either a text or --file"):
        annotate()
