"""Choosing a format for a project's file, and writing it."""

from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.export import write_file
from eigenterm.files.writing import whole_file
from eigenterm.terms.mapping.formats import concept_map, sssom, stcm, usagi, user_table
from eigenterm.terms.mapping.formats.cells import Handover


class Standard(NamedTuple):
    write: Callable[[IO[bytes], Handover], None]
    ending: str
    media_type: str
    has_unsettled_rows: bool


STANDARDS = {
    "usagi": Standard(usagi.write, ".csv", "text/csv", True),
    "stcm": Standard(stcm.write, ".csv", "text/csv", False),
    "sssom": Standard(sssom.write, ".tsv", "text/tab-separated-values", True),
    "conceptmap": Standard(concept_map.write, ".json", "application/fhir+json", False),
}
FORMATS = ("table", *STANDARDS)


def format_of(path: Path, asked: str | None) -> str:
    """Unless one is asked for, the one that the file's name tells, or else the user's table."""
    if asked is None:
        name = path.name.lower()
        return "conceptmap" if name.endswith(".json") else "sssom" if name.endswith(".sssom.tsv") else "table"
    if asked.lower() not in FORMATS:
        raise UserError(f"{option('as')} is one of {', '.join(FORMATS)}.")
    standard = STANDARDS.get(asked.lower())
    if standard and path.suffix.lower() in (".xlsx", ".jsonl"):
        raise UserError(f"The format {asked} is a {standard.ending} file, not {path.suffix}.")
    return asked.lower()


def write_export(path: Path, format: str, handover: Handover) -> None:
    if format == "table":
        write_file(path, *user_table.table(handover))
    else:
        with whole_file(path) as stream:
            STANDARDS[format].write(stream, handover)
