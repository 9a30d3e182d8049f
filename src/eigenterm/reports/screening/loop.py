"""The screening loop that the terminal, the workbench and Python programs share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.reports.collection import Labels, as_label
from eigenterm.reports.folders import ReportVectors
from eigenterm.reports.screening import agreement, transfer
from eigenterm.reports.screening.cards import OF_UNREAD, REASONS, Card, CardMaker
from eigenterm.reports.screening.estimate import SAMPLE_SIZE
from eigenterm.reports.screening.queue import new_sample, next_offers
from eigenterm.reports.screening.record import ScreeningRecord, make_record
from eigenterm.reports.screening.state import Progress, Question
from eigenterm.reports.screening.stopping import StoppingRule
from eigenterm.reports.screening.tags import TagSpeller, tags_in_use, tidy_note
from eigenterm.sources.labels import split_tags
from eigenterm.store.label_database import reviewer_name
from eigenterm.store.labels import SETTLED, LabelDecision, NewLabel
from eigenterm.store.remarks import Remark
from eigenterm.store.votes import by_reviewer, name_key

MAX_SENTENCE_CHARACTERS, MAX_MARK_CHARACTERS = 20_000, 200
MAX_CARDS = 200


class Screening:
    """One reviewer's work on one question. Threads may share it, and others' labels show at once."""

    def __init__(self, question: Question, cards: CardMaker, reviewer: str | None = None) -> None:
        self.collection, self.question = question.collection, question.name
        self.reviewer = reviewer_name(reviewer)
        self._features, self._log, self._cards = self.collection.features, question.log, cards
        self.state = question.state

    # What the analyst says of the question

    @property
    def sentence(self) -> str:
        return self.state().stored.sentence

    def start_from(self, sentence: str) -> None:
        """Describe what is interesting, for all of the question's reviewers. A blank sentence clears it."""
        if len(sentence := sentence.strip()) > MAX_SENTENCE_CHARACTERS:
            raise UserError(f"A starting sentence may have at most {MAX_SENTENCE_CHARACTERS:,} characters.")
        if sentence and not self.collection.marker.weights({}, sentence).any():
            raise UserError("No report uses any word of that sentence, other than stop words. Try others.")
        self._log.set_sentence(sentence)

    def start_like(self, report_id: str) -> LabelDecision:
        """Start from an example, by labelling it interesting."""
        return self.label(report_id, "interesting", how="example")

    def marked_words(self) -> dict[str, int]:
        return dict(self.state().stored.remarks.words)

    def mark(self, word: str, sign: int = 1) -> None:
        """Mark a word or a phrase as speaking for (1) or against (-1), or take the mark off (0)."""
        word = " ".join(word.lower().split())
        if sign not in (-1, 0, 1) or not 0 < len(word) <= MAX_MARK_CHARACTERS:
            raise UserError(
                f"Give a word of up to {MAX_MARK_CHARACTERS} characters, and a sign of 1, -1 or 0."
            )
        if sign and not self.collection.marker.weights({word: sign}).any():
            raise UserError("That cannot be marked: no report uses it, or it is a stop word or a number.")
        self._log.remark([Remark("word", None, word, sign, self.reviewer)])

    # Cards

    def next_card(
        self, strategy: str = "relevance", subset: str | None = None, double: bool = False
    ) -> Card | None:
        """The next report to read, or None when all have been. It stays the same until a label changes.

        It is not one that another reviewer has in hand. With `double`, what another has read comes first.
        """
        return next(iter(self.next_cards(1, strategy, subset, double)), None)

    def next_cards(
        self, count: int, strategy: str = "relevance", subset: str | None = None, double: bool = False
    ) -> list[Card]:
        """A batch of cards. One of five or more always holds some exploration."""
        if not 1 <= count <= MAX_CARDS:
            raise UserError(f"A batch has from 1 to {MAX_CARDS} cards.")
        if strategy == "estimate" and self.state().sample is None:
            self.draw_sample()
        passing = self.collection.matching(subset, self.question) if subset else None
        offers = next_offers(self.state, self.reviewer, count, strategy, passing, double)
        return [self._cards.make(self.state(), row, how, self.reviewer) for row, how in offers]

    def card(self, report_id: str, how: str | None = None) -> Card:
        """The card of any report, labelled or not. `how` shows it again as it was first offered."""
        state = self.state()
        reviews = {"changed": state.changed, "unseen": state.unseen, "disputed": state.stored.disputed}
        how = how or next((how for how, ids in reviews.items() if report_id in ids), "chosen")
        return self._cards.make(state, self._row(report_id), _known_reason(how), self.reviewer)

    def draw_sample(self, size: int = SAMPLE_SIZE) -> None:
        """Draw a new sample for the strategy `estimate`. Once it is read, `progress` has the estimate."""
        self._log.set_sample(new_sample(self.state(), size).model_dump_json())

    # Labels

    def label(
        self, card: Card | str, label: Any, how: str = "chosen", duplicates: bool = True
    ) -> LabelDecision:
        """Label a card, or a report by id, and its near-duplicates. The label is on disk when this returns.

        With an id, pass the card's `how`: only cards offered by relevance count towards stopping.
        """
        report_id, how = _id_of(card), card.how if isinstance(card, Card) else _known_reason(how)
        rows, said = self._with_duplicates(report_id, duplicates), as_label(label)
        ids, hashes = self._features.ids.take(rows).to_pylist(), self._features.text_hashes[rows].tolist()
        labels = [NewLabel(id, said, hash, self.reviewer) for id, hash in zip(ids, hashes, strict=True)]
        return self._record(labels, report_id, how)

    def was_labelled_meanwhile(self, report_id: str, how: str) -> bool:
        """Whether a card that was dealt unread has since been labelled under this reviewer's own name."""
        votes = by_reviewer(self.state().stored.votes.get(report_id, ()))
        return how in OF_UNREAD and name_key(self.reviewer) in votes

    def settle(self, card: Card | str, label: Any) -> LabelDecision:
        """End a disagreement with this label. The reviewers' own labels stay in the history and in kappa."""
        return self.label(_id_of(card), label, how=SETTLED)

    def undo(self, decision_id: int | None = None) -> LabelDecision | None:
        """Take back a decision, or else this reviewer's latest. None if there is none."""
        if decision_id is None:
            decision_id = next((made.id for made in self.own_decisions()), None)
        return None if decision_id is None else self._log.undo(decision_id, self.reviewer)

    def own_decisions(self) -> list[LabelDecision]:
        """This reviewer's decisions that have not been undone, newest first."""
        key = name_key(self.reviewer)
        return [made for made in self.history() if not made.undone_at and name_key(made.reviewer) == key]

    def labels(self) -> dict[str, str]:
        return dict(self.state().labels)

    def history(self, limit: int | None = None) -> list[LabelDecision]:
        """The decisions, newest first, those undone among them."""
        return self.state().stored.decisions[::-1][:limit]

    def changed(self) -> list[str]:
        """The labelled reports whose text has changed since. Labelling one again clears it."""
        return list(self.state().changed)

    def conflicts(self) -> list[agreement.Conflict]:
        state = self.state()
        return [found for found in agreement.conflicts(state.stored) if found.report_id in state.row_of]

    def agreement(self) -> list[agreement.Agreement]:
        """Cohen's kappa for each pair of reviewers who labelled the same reports."""
        return agreement.agreements(self.state().stored)

    # Tags and notes

    def tags(self) -> list[str]:
        return tags_in_use(self.state())

    def tag(
        self, card: Card | str, tags: str | Iterable[str], remove: bool = False, duplicates: bool = True
    ) -> None:
        """Tag a report, and the near-duplicates that its label goes to. In one string, commas part tags."""
        state, rows = self.state(), self._with_duplicates(_id_of(card), duplicates)
        spelled = TagSpeller(state)(split_tags(tags) if isinstance(tags, str) else tags)
        ids = self._features.ids.take(rows).to_pylist()
        self._log.remark(
            [Remark("tag", id, tag, int(not remove), self.reviewer) for id in ids for tag in spelled]
        )

    def note(self, card: Card | str, note: str) -> None:
        """Write this reviewer's note on a report. A blank one removes it."""
        self._row(report_id := _id_of(card))
        if (note := tidy_note(note)) != self.state().stored.remarks.note_by(self.reviewer, report_id):
            self._log.remark([Remark("note", report_id, note, int(bool(note)), self.reviewer)])

    # Files and figures

    def import_labels(
        self, labels: Labels, settle: bool = False, reviewer: str | None = None, or_else: str | None = None
    ) -> LabelDecision | None:
        """Store the labels, tags and notes of a file or a mapping as one decision. None if nothing is new.

        They are the `reviewer`'s. Failing that they are whoever's the file says, `or_else` this reviewer's.
        With `settle`, the labels end the disagreements on their reports, and change no others.
        """
        found = transfer.read_import(self.state(), labels, reviewer, or_else or self.reviewer, settle)
        how, is_new = SETTLED if settle else "import", found.labels or found.remarks
        made = self._record(found.labels, None, how, found.remarks) if is_new else None
        progress.say(found.message)
        return made

    def export(self) -> list[dict[str, Any]]:
        """A row for each report with a label, tag or note. `import_labels` reads such a table back."""
        return transfer.export_labels(self.state())

    def export_with_reports(self) -> transfer.Rows:
        """The columns and rows of `export`, with each report's texts and fields."""
        return transfer.with_reports(self.collection, self.question, self.export())

    def progress(self, recall: float = 0.95, confidence: float = 0.95) -> Progress:
        return self.state().progress(StoppingRule(recall, confidence))

    def record(self, recall: float = 0.95, confidence: float = 0.95) -> ScreeningRecord:
        """The flow of counts, the agreement and the recall curve, as `.table()` or `.html()`."""
        state = self.state()
        return make_record(state, self.question, state.progress(StoppingRule(recall, confidence)))

    def _record(
        self, labels: list[NewLabel], shown: str | None, how: str, remarks: Iterable[Remark] = ()
    ) -> LabelDecision:
        build, state = self.collection.build, self.state()
        return self._log.record(
            labels,
            shown=shown,
            how=how,
            reviewer=self.reviewer,
            remarks=remarks,
            model=f"{build.experiment}@{build.open(ReportVectors).folder.name[:12]}",
            contents=state.contents,
            unread=state.cards_in(state.unread),
        )

    def _with_duplicates(self, report_id: str, duplicates: bool) -> np.ndarray:
        row = self._row(report_id)
        return np.append(row, self.state().reach(row, self.reviewer) if duplicates else np.zeros(0, int))

    def _row(self, report_id: str) -> int:
        row = int(self._features.rows_of([_id_of(report_id)])[0])
        if row < 0:
            raise UserError(f"The collection {self.collection.name} has no report with that id.")
        return row


def _id_of(card: Card | str) -> str:
    return card.report_id if isinstance(card, Card) else str(card).strip()


def _known_reason(how: str) -> str:
    if how not in REASONS:
        raise UserError(f"`how` must be one of {', '.join(REASONS)}.")
    return how
