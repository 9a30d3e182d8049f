"""What the formats' readers and writers share."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, TypeVar

from eigenterm.core.errors import UserError
from eigenterm.files.cells import unguarded, whole_number
from eigenterm.files.export import write_csv
from eigenterm.files.headers import header_key
from eigenterm.files.tables import Table
from eigenterm.store.mapping_records import ProjectRecord, Target
from eigenterm.terms.mapping.formats.code_systems import CodeSystems
from eigenterm.terms.mapping.rows import MappedRow
from eigenterm.text.assertion.flags import NOT_THE_PATIENTS
from eigenterm.text.assertion.phrases import without_cues

T = TypeVar("T")

_UNKNOWN = frozenset({"", "na", "null", "none", "nan"})


@dataclass
class Handover:
    """What a writer is given. It adds to `notes` whatever the user should know about the file."""

    project: ProjectRecord
    rows: Sequence[MappedRow]
    systems: CodeSystems
    source_vocabulary: str
    is_finished: bool  # whether every row of the project is settled
    notes: list[str] = field(default_factory=list)


def is_denied(target: Target) -> bool:
    """Not if the concept says so itself: "mother had a stroke" does map to "Family history of stroke"."""
    denials = set(target.assertions).intersection(NOT_THE_PATIENTS)
    return bool(denials and denials.difference(without_cues(target.name)[1].flags))


def count_in(cell: str) -> int | None:
    return whole_number(cell.strip().lstrip("<≤="))  # a small count may be hidden as "<5"


def parse_frequency(cell: str, where: str) -> int | None:
    if header_key(cell) in _UNKNOWN:
        return None
    if (frequency := count_in(cell)) is None:
        raise UserError(f"{where} has a frequency that is not a whole number.")
    return None if frequency == -1 else frequency  # Usagi's mark for an unknown one


def named_lines(table: Table, known: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each line's place, for messages, and its cells. Known columns get their standard spelling."""
    spellings = {header_key(name): name for name in known}
    header = [spellings.get(header_key(name), name) for name in table.header]
    for line, cells in table.rows():
        yield f"Line {line:,} of {table.label}", dict(zip(header, map(unguarded, cells), strict=True))


def invert(table: Mapping[str, T], preferred: Iterable[str]) -> dict[T, str]:
    """From our word to a format's, where several of theirs mean one of ours."""
    return {table[word]: word for word in preferred}


def write_lines(
    stream: IO[bytes],
    columns: Sequence[str],
    lines: Iterable[Mapping[str, Any]],
    delimiter: str = ",",
) -> None:
    """For a program to load: UTF-8 with no byte-order mark."""
    text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
    write_csv(text, columns, lines, delimiter)
    text.detach()
