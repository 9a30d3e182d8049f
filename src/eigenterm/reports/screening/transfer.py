"""Labels, tags and notes to and from files."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.reports.collection import Collection, Labels, as_label
from eigenterm.reports.given_labels import resolve_ids
from eigenterm.reports.screening.agreement import labels_by_name
from eigenterm.reports.screening.state import State
from eigenterm.reports.screening.tags import TagSpeller, tidy_note
from eigenterm.reports.search.export import report_rows
from eigenterm.sources.labels import LabelRow, read_label_rows
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store.label_database import UNNAMED, reviewer_name
from eigenterm.store.labels import NewLabel
from eigenterm.store.remarks import Remark
from eigenterm.store.votes import by_reviewer, name_key

_OF_THE_LABEL = ("report_id", "label", "how", "duplicate_of", "decided_at", "model", "text_changed")
EXPORT_COLUMNS = (*_OF_THE_LABEL, "reviewer", "disagreement", "tags", "note")

Rows = tuple[list[str], Iterator[dict[str, Any]]]


class Imported(NamedTuple):
    """What a file adds to a question."""

    labels: list[NewLabel]
    remarks: list[Remark]
    message: str


def read_import(state: State, source: Labels, reviewer: str | None, fallback: str, settles: bool) -> Imported:
    """Each row is the `reviewer`'s, or else that of the reviewer whom it names, or else the `fallback`'s."""
    rows = _rows_of(source)
    if not rows:
        raise UserError("That table holds no label, tag or note: those columns are blank.")
    ids, unknown = resolve_ids({row.report_id for row in rows}, state.collection.build.open(ReportTable))

    def whose(row: LabelRow) -> str:
        named = "" if row.reviewer == UNNAMED else row.reviewer  # who is unnamed elsewhere may be anyone
        return reviewer_name(reviewer or named or fallback)

    rows = [row._replace(report_id=ids[row.report_id], reviewer=whose(row)) for row in rows]
    labels, remarks = _new_labels(state, rows, settles), _new_remarks(state, rows)
    counts = {
        "labels": sum(new.report_id not in unknown for new in labels),
        "tags": sum(new.kind == "tag" and new.report_id not in unknown for new in remarks),
        "notes": sum(new.kind == "note" and new.report_id not in unknown for new in remarks),
    }
    stored = ", ".join(f"{count:,} new or changed {kind}" for kind, count in counts.items() if count)
    message = f"Stored {stored}." if stored else "That changes nothing: it is all stored already."
    if unknown:
        message += (
            f" {len(unknown):,} of the ids are not in the collection. They count only if a build brings them."
        )
    return Imported(labels, remarks, message)


def _rows_of(source: Labels) -> list[LabelRow]:
    if isinstance(source, Mapping):
        return [LabelRow(str(report_id), as_label(label)) for report_id, label in source.items()]
    return read_label_rows(source if isinstance(source, SourceFile) else Path(source))


def _new_labels(state: State, rows: list[LabelRow], settles: bool) -> list[NewLabel]:
    given: dict[tuple[str, str], LabelRow] = {}
    for row in rows:
        if row.label and given.setdefault((row.report_id, name_key(row.reviewer)), row).label != row.label:
            raise UserError(f"The table gives report {row.report_id} two different labels from one reviewer.")

    def is_new(row: LabelRow) -> bool:
        if settles and row.report_id in state.stored.disputed:
            return True
        earlier = by_reviewer(state.stored.votes.get(row.report_id, ())).get(name_key(row.reviewer))
        return not settles and (earlier is None or earlier.label != row.label)

    new = list(filter(is_new, given.values()))
    ids = list({row.report_id for row in new})
    places = zip(ids, state.features.rows_of(ids).tolist(), strict=True)
    hashes = {id: int(state.features.text_hashes[place]) for id, place in places if place >= 0}
    return [NewLabel(row.report_id, str(row.label), hashes.get(row.report_id), row.reviewer) for row in new]


def _new_remarks(state: State, rows: list[LabelRow]) -> list[Remark]:
    """A blank cell takes nothing away."""
    stored, spell, new = state.stored.remarks, TagSpeller(state), []
    for report_id, _, tags, note, reviewer in rows:
        added = [tag for tag in spell(tags) if tag not in stored.tags.get(report_id, ())]
        new += [Remark("tag", report_id, tag, 1, reviewer) for tag in added]
        if tidy_note(note) not in ("", stored.note_on(report_id), stored.note_by(reviewer, report_id)):
            new.append(Remark("note", report_id, tidy_note(note), 1, reviewer))
    return new


def export_labels(state: State) -> list[dict[str, Any]]:
    """A row for each report with a label, tag or note. An id that never named a report has none."""
    stored, changed = state.stored, set(state.changed)
    decisions = {made.id: made for made in stored.decisions}
    ids = list(dict.fromkeys(chain(state.labels, stored.remarks.tags, stored.remarks.notes)))
    rows = []
    for report_id, place in zip(ids, state.features.rows_of(ids).tolist(), strict=True):
        kept, label = stored.labels.get(report_id), state.labels.get(report_id)
        if place < 0 and (kept is None or kept.text_hash is None):
            continue
        row: dict[str, Any] = dict.fromkeys(EXPORT_COLUMNS)
        row |= {"report_id": report_id, "label": label, "how": label and "build"}
        if kept:
            made = decisions[kept.decision]
            row |= {"how": made.how, "decided_at": made.decided_at, "model": made.model}
            row |= {"duplicate_of": kept.read_on, "reviewer": kept.reviewer}
        if report_id in stored.disputed:
            row["disagreement"] = in_words(labels_by_name(stored.votes[report_id]))
        row |= {
            "tags": list(stored.remarks.tags.get(report_id, ())),
            "note": stored.remarks.note_on(report_id),
        }
        rows.append(row | {"text_changed": report_id in changed})
    return rows


def in_words(votes: Mapping[str, str]) -> str:
    return "; ".join(f"{reviewer}: {label}" for reviewer, label in votes.items())


def with_reports(collection: Collection, question: str, labelled: list[dict[str, Any]]) -> Rows:
    """Exported labels beside their reports' texts and fields. Reports that a rebuild dropped come last."""
    places = collection.features.rows_of([row["report_id"] for row in labelled])
    present = [row for row, place in zip(labelled, places, strict=True) if place >= 0]
    extra = pa.table({column: [row[column] for row in present] for column in EXPORT_COLUMNS})
    columns, rows = report_rows(collection, places[places >= 0], question, extra)
    return columns, chain(rows, (row for row, place in zip(labelled, places, strict=True) if place < 0))


def ranking_with_reports(collection: Collection, question: str | None, ranked: pa.Table) -> Rows:
    places = collection.features.rows_of(ranked["report_id"].to_pylist())
    return report_rows(collection, places, question, ranked.select(["rank", "report_id", "score"]))
