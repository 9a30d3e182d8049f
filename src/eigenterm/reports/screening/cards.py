"""A report as the analyst sees it, with the reasons for showing it."""

import re
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.reports.folders import ReportTokens
from eigenterm.reports.rankers.ranking import RankedCollection
from eigenterm.reports.screening.offers import Chooser
from eigenterm.reports.settings import TokenSettings
from eigenterm.reports.vectors.tokens import read_rule, word_rule
from eigenterm.text.tokens import tokenise

FDA_RECORD = "https://www.accessdata.fda.gov/scripts/cdrh/cfdocs/cfmaude/detail.cfm?mdrfoi__id={}"
TEXTS = ("description", "manufacturer_narrative")
WORDS_FOR, WORDS_AGAINST, MOST_VARIANTS, DUPLICATES_COMPARED = 6, 3, 12, 200
UBIQUITOUS_SHARE = 0.9  # a word in more of the descriptions than this explains nothing
PIECE = re.compile(r"[^\W_]+")

REASONS = {
    "relevance": "It has the highest score of the unread reports.",
    "uncertainty": "The model is least sure of this one.",
    "nearest": "It is the nearest to a report that you labelled.",
    "exploration": "It is unlike what you have read, in case another kind of report is interesting.",
    "filtered": "It comes first among the reports that pass your filter.",
    "changed": "Its text has changed since it was labelled.",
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
    variants: list[str]  # words in the duplicates that this report lacks
    url: str | None
    label: str | None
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
        tokens = collection.build.open(ReportTokens)
        words, self._rule = tokens.words(), read_rule(tokens.folder)
        self._vocabulary = words["word"]
        self._everywhere = words["reports"].to_numpy() > UBIQUITOUS_SHARE * self.features.has_text.sum()

    def make(
        self, chooser: Chooser, row: int, how: str, duplicates: np.ndarray, label: str | None, changed: bool
    ) -> Card:
        report = self.features.reports.slice(row, 1).to_pylist()[0]
        ranker = chooser.ranker if self.features.has_text[row] else None
        report_id = report["report_id"]
        is_at_fda = report["origin"] == "maude" and report_id.isdecimal()
        return Card(
            report_id=report_id,
            report=report,
            how=how,
            reason=REASONS[how],
            score=round(float(chooser.scores[row]), 5) if ranker else None,
            words=self._telling_words(report, ranker.word_weights(row)) if ranker else [],
            nearest=self._nearest(chooser, row),
            duplicates=self.features.ids.take(duplicates).to_pylist(),
            variants=self._variants(row, duplicates),
            url=FDA_RECORD.format(report_id) if is_at_fda else None,
            label=label,
            text_changed=changed,
        )

    def _telling_words(self, report: dict[str, Any], weights: dict[int, float]) -> list[Word]:
        ordered = sorted((word for word in weights if not self._everywhere[word]), key=weights.__getitem__)
        chosen = [word for word in ordered[::-1][:WORDS_FOR] if weights[word] > 0]
        chosen += [word for word in ordered[:WORDS_AGAINST] if weights[word] < 0]
        spans = self._spans(report)
        spelled = zip(chosen, self._vocabulary.take(np.array(chosen, int)).to_pylist(), strict=True)
        words = [Word(word, round(weights[id], 4), spans.get(word, [])) for id, word in spelled]
        return sorted(words, key=lambda word: -abs(word.weight))

    def _spans(self, report: dict[str, Any]) -> dict[str, list[WordSpan]]:
        """Where each word of the model stands in the report, in whatever form."""
        pieces = [(field, piece) for field in TEXTS for piece in PIECE.finditer(report[field] or "")]
        words, (ids, offsets) = tokenise(pa.array([piece[0] for _, piece in pieces], pa.string()), self._rule)
        spelled = words.to_pylist()
        spans: dict[str, list[WordSpan]] = {}
        for word, place in zip(ids, np.repeat(np.arange(len(pieces)), np.diff(offsets)), strict=True):
            field, piece = pieces[place]
            spans.setdefault(spelled[word], []).append(WordSpan(field, *piece.span()))
        return spans

    def _nearest(self, chooser: Chooser, row: int) -> list[dict[str, Any]]:
        others = chooser.examples.take(chooser.examples.rows != row)
        found = next(self.collection.nearest_labelled(np.array([row]), others))[0].as_py()
        places = self.features.rows_of([near["report_id"] for near in found])
        texts = self.features.reports["description"]
        return [
            near | {"description": texts[place].as_py()} for near, place in zip(found, places, strict=True)
        ]

    def _variants(self, row: int, duplicates: np.ndarray) -> list[str]:
        if not len(duplicates):
            return []
        column = self.features.reports["description"]
        texts = pa.array([column[place].as_py() for place in [row, *duplicates[:DUPLICATES_COMPARED]]])
        words, (ids, offsets) = tokenise(texts, word_rule(TokenSettings()))
        others = words.take(np.setdiff1d(ids, ids[: offsets[1]]))
        return others.filter(pc.utf8_is_alpha(others)).to_pylist()[:MOST_VARIANTS]
