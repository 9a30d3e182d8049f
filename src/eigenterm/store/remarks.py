"""What reviewers say besides labels: tags and notes on reports, and words for or against."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from eigenterm.store.votes import name_key


class Remark(NamedTuple):
    kind: Literal["tag", "note", "word"]
    report_id: str | None  # None for a word
    text: str
    value: int  # 0 takes it away, 1 puts it there, and -1 marks a word as speaking against
    reviewer: str


@dataclass(frozen=True)
class Remarks:
    """Those that stand. Tags and words belong to the question; each reviewer has a note of their own."""

    last_id: int = 0
    tags: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by report
    notes: dict[str, dict[str, Remark]] = field(default_factory=dict)  # by report, and reviewer's `name_key`
    words: dict[str, int] = field(default_factory=dict)

    def after(self, numbered: Iterable[tuple[int, Remark]]) -> "Remarks":
        if not (new := list(numbered)):
            return self
        tags, notes, words = dict(self.tags), dict(self.notes), dict(self.words)
        for _, remark in new:
            report_id, text = remark.report_id or "", remark.text
            if remark.kind == "word":
                words[text] = remark.value
            elif remark.kind == "tag":
                others = [tag for tag in tags.get(report_id, ()) if name_key(tag) != name_key(text)]
                tags[report_id] = (*others, text) if remark.value else tuple(others)
            else:
                written = notes.get(report_id, {}) | {name_key(remark.reviewer): remark}
                notes[report_id] = {key: note for key, note in written.items() if note.value}
        return Remarks(new[-1][0], _filled(tags), _filled(notes), _filled(words))

    def note_by(self, reviewer: str, report_id: str) -> str:
        note = self.notes.get(report_id, {}).get(name_key(reviewer))
        return note.text if note else ""

    def note_on(self, report_id: str) -> str | None:
        """A report's notes as one text. If several reviewers wrote one, each begins with the name."""
        notes = list(self.notes.get(report_id, {}).values())
        if len(notes) == 1:
            return notes[0].text
        return "\n".join(f"{note.reviewer}: {note.text}" for note in notes) or None


def _filled(mapping: dict) -> dict:
    return {key: value for key, value in mapping.items() if value}
