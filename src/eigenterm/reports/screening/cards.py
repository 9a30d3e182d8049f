"""A report as the analyst sees it, with the reasons for showing it."""

import re
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from eigenterm.reports.folders import ReportTokens
from eigenterm.reports.rankers.ranking import RankedCollection
from eigenterm.reports.screening.agreement import labels_by_name
from eigenterm.reports.screening.differences import Difference, differences, other_words
from eigenterm.reports.screening.offers import Chooser
from eigenterm.reports.screening.state import State
from eigenterm.reports.screening.tags import suggested_tags
from eigenterm.reports.search.export import fda_link
from eigenterm.store.labels import SETTLED
from eigenterm.store.votes import name_key

if TYPE_CHECKING:
    from eigenterm.text.tokens import Rule

TEXTS = ("description", "manufacturer_narrative")
WORDS_FOR, WORDS_AGAINST = 6, 3
UBIQUITOUS_SHARE = 0.9  # a word in more of the descriptions than this explains nothing
PIECE = re.compile(r"[^\W_]+")
REAL_WORD = re.compile(r"[^\W\d_]{3,}")  # not the b of (B)(4), the re of re-use, or a model number

OF_UNREAD = {
    "relevance": "It has the highest score of the unread reports.",
    "uncertainty": "The model is least sure of this one.",
    "nearest": "It is the nearest to a report that you labelled.",
    "exploration": "It is unlike what you have read, in case another kind of report is interesting.",
    "filtered": "It comes first among the reports that pass your filter.",
}
REASONS = OF_UNREAD | {
    "estimate": "It was drawn at random, to estimate how many reports are interesting.",
    "second": "Another reviewer has read it. What they said is hidden until you answer.",
    "changed": "Its text has changed since it was labelled.",
    "unseen": "It took its label from a report that it differs from, and nobody has read it.",
    "disputed": "Reviewers differ on it.",
    SETTLED: "Reviewers differ on it, and your answer settles it.",
    "example": "It is an example of what you are looking for.",
    "chosen": "You asked for it.",
}


class WordSpan(NamedTuple):
    field: str  # description or manufacturer_narrative
    start: int
    end: int


@dataclass(frozen=True)
class Word:
    word: str
    weight: float  # above 0, it speaks for interesting
    spans: list[WordSpan]


@dataclass(frozen=True)
class Card:
    report_id: str
    report: dict[str, Any]  # the report's row of the `reports` table
    how: str  # pass it to `Screening.label`
    reason: str
    score: float | None  # None while there is nothing to learn from
    words: list[Word]  # the heaviest first
    nearest: list[dict[str, Any]]  # report_id, label, similarity, description
    duplicates: list[str]  # the other reports that a label on this card goes to
    variants: list[str]  # words and numbers in the duplicates that this report lacks
    differences: list[Difference]  # the fields in which the duplicates differ from it
    url: str | None
    label: str | None
    votes: dict[str, str]  # each reviewer's label
    tags: list[str]
    suggested_tags: list[str]
    note: str  # this reviewer's
    other_notes: dict[str, str]
    text_changed: bool
    calibrated: bool = False  # a score orders reports, and is never a probability

    @property
    def count(self) -> int:
        return 1 + len(self.duplicates)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"count": self.count}


class CardMaker:
    def __init__(self, collection: RankedCollection) -> None:
        self.collection, self.features = collection, collection.features

    def make(self, state: State, row: int, how: str, reviewer: str) -> Card:
        """A second reader sees nothing that the first one's label has shaped."""
        reports, remarks, chooser = self.features.reports, state.stored.remarks, state.chooser
        (report,) = reports.slice(row, 1).to_pylist(maps_as_pydicts="lossy")
        report_id, is_open = report["report_id"], how != "second"
        ranker = chooser.ranker if is_open and self.features.has_text[row] else None
        duplicates = state.reach(row, reviewer)
        shows_labels = is_open and how != "estimate" and report_id in state.labels
        notes = remarks.notes.get(report_id, {}) if is_open else {}
        return Card(
            report_id=report_id,
            report=report,
            how=how,
            reason=REASONS[how],
            score=round(float(chooser.scores[row]), 5) if ranker else None,
            words=self._telling_words(report, ranker.word_weights(row)) if ranker else [],
            nearest=self._nearest(chooser, row) if is_open else [],
            duplicates=self.features.ids.take(duplicates).to_pylist(),
            variants=other_words(reports.select(TEXTS), row, duplicates),
            differences=differences(reports.drop_columns(list(TEXTS)), row, duplicates),
            url=fda_link(report),
            label=state.labels[report_id] if shows_labels else None,
            votes=labels_by_name(state.stored.votes.get(report_id, ())) if shows_labels else {},
            tags=list(remarks.tags.get(report_id, ())) if is_open else [],
            suggested_tags=suggested_tags(state, row) if is_open else [],
            note=remarks.note_by(reviewer, report_id),
            other_notes={
                note.reviewer: note.text for key, note in notes.items() if key != name_key(reviewer)
            },
            text_changed=shows_labels and report_id in state.changed,
        )

    @cached_property
    def _vocabulary(self) -> tuple[pa.Array, np.ndarray, "Rule"]:
        """The model's words, which of them nearly every report holds, and the rule that made them."""
        from eigenterm.reports.vectors.tokens import read_rule  # it loads numba, which `rank` does without

        tokens = self.collection.build.open(ReportTokens)
        words = tokens.words()
        everywhere = words["reports"].to_numpy() > UBIQUITOUS_SHARE * self.features.has_text.sum()
        return words["word"].combine_chunks(), everywhere, read_rule(tokens.folder)

    def _telling_words(self, report: dict[str, Any], weights: dict[int, float]) -> list[Word]:
        vocabulary, everywhere, rule = self._vocabulary
        spans, words = _spans(report, rule), []
        for word_id, lemma in zip(
            weights, vocabulary.take(np.array(list(weights), int)).to_pylist(), strict=True
        ):
            if lemma in spans and not everywhere[word_id]:
                field, start, end = spans[lemma][0]
                written = report[field][start:end].lower()
                # A lemma may be no word, as "develope" for "developed". Only a plural's is safe to show.
                word = lemma if written == f"{lemma}s" else written
                if REAL_WORD.fullmatch(word):
                    words.append(Word(word, round(weights[word_id], 4), spans[lemma]))
        words.sort(key=lambda word: -abs(word.weight))
        chosen = [word for word in words if word.weight > 0][:WORDS_FOR]
        chosen += [word for word in words if word.weight < 0][:WORDS_AGAINST]
        return [word for word in words if word in chosen]

    def _nearest(self, chooser: Chooser, row: int) -> list[dict[str, Any]]:
        others = chooser.examples.take(chooser.examples.rows != row)
        found = next(self.collection.nearest_labelled(np.array([row]), others))[0].as_py()
        places = self.features.rows_of([near["report_id"] for near in found])
        return [
            near | {"description": self.features.text_of(place)}
            for near, place in zip(found, places, strict=True)
        ]


def _spans(report: dict[str, Any], rule: "Rule") -> dict[str, list[WordSpan]]:
    """Where each word of the model stands in the report, in whatever form."""
    from eigenterm.text.tokens import tokenise

    pieces = [(field, piece) for field in TEXTS for piece in PIECE.finditer(report[field] or "")]
    words, (ids, offsets) = tokenise(pa.array([piece[0] for _, piece in pieces], pa.string()), rule)
    spelled = words.to_pylist()
    spans: dict[str, list[WordSpan]] = {}
    for word, place in zip(ids, np.repeat(np.arange(len(pieces)), np.diff(offsets)), strict=True):
        field, piece = pieces[place]
        spans.setdefault(spelled[word], []).append(WordSpan(field, *piece.span()))
    return spans
