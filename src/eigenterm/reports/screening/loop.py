"""The screening loop that the terminal, the workbench and Python programs share."""

import hashlib
import threading
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from eigenterm.core.errors import UserError
from eigenterm.reports.collection import Labels, as_label
from eigenterm.reports.folders import ReportVectors
from eigenterm.reports.rankers.ranking import RankedCollection
from eigenterm.reports.screening.cards import REASONS, Card, CardMaker
from eigenterm.reports.screening.offers import EARLY_PERIOD
from eigenterm.reports.screening.state import Progress, State
from eigenterm.reports.screening.stopping import StoppingRule
from eigenterm.store.label_database import UNNAMED, question_name
from eigenterm.store.labels import LabelDecision, LabelLog, NewLabel

MAX_SENTENCE_CHARACTERS = 20_000
MAX_CARDS = 200
EXPORT_COLUMNS = ("report_id", "label", "how", "duplicate_of", "decided_at", "model", "text_changed")


class Screening:
    """One question about one collection. Threads may share it, and other processes' labels show at once."""

    def __init__(self, collection: RankedCollection, question: str | None = None) -> None:
        self.collection, self.question = collection, question_name(question)
        self._features = collection.features
        self._log = LabelLog(collection.name, self.question)
        self._lock = threading.Lock()
        self._known: State | None = None
        self._embed = lru_cache(maxsize=2)(collection.embed_sentence)

    @property
    def sentence(self) -> str:
        return self._state().stored.sentence

    def start_from(self, sentence: str) -> None:
        """Describe what is interesting. It counts as a label or two; a blank one clears it."""
        if len(sentence := sentence.strip()) > MAX_SENTENCE_CHARACTERS:
            raise UserError(f"A starting sentence may have at most {MAX_SENTENCE_CHARACTERS:,} characters.")
        if sentence and not self._embed(sentence).has_words.any():
            raise UserError("No report uses any word of that sentence, other than stop words. Try others.")
        self._log.set_sentence(sentence)

    def start_like(self, report_id: str) -> LabelDecision:
        """Start from an example, by labelling it interesting."""
        return self.label(report_id, "interesting", how="example")

    def next_card(self, strategy: str = "relevance", subset: str | None = None) -> Card | None:
        """The next report to read, or None when all have been. It stays the same until a label changes."""
        return next(iter(self.next_cards(1, strategy, subset)), None)

    def next_cards(self, count: int, strategy: str = "relevance", subset: str | None = None) -> list[Card]:
        """A batch of cards. One of five or more always holds some exploration."""
        if not 1 <= count <= MAX_CARDS:
            raise UserError(f"A batch has from 1 to {MAX_CARDS} cards.")
        state = self._state()
        unread = state.unread & self.collection.matching(subset, self.question) if subset else state.unread
        reads = len(state.cards_read) if count < EARLY_PERIOD else 0
        offers = state.chooser.offers(unread, strategy, count, reads)
        # Cards read under a filter say nothing of the reports outside it, so the stopping rule must know.
        filtered = not np.array_equal(unread, state.unread)
        return [
            self._card(state, row, "filtered" if filtered and how != "exploration" else how)
            for row, how in offers
        ]

    def card(self, report_id: str) -> Card:
        """The card of any report, labelled or not."""
        state = self._state()
        return self._card(state, self._row(report_id), "changed" if report_id in state.changed else "chosen")

    def label(
        self, card: Card | str, label: Any, how: str = "chosen", duplicates: bool = True
    ) -> LabelDecision:
        """Label a card, or a report by id, and its near-duplicates. The label is on disk when this returns.

        With an id, pass the card's `how`: only cards offered by relevance count towards stopping.
        """
        report_id, how = (card.report_id, card.how) if isinstance(card, Card) else (str(card).strip(), how)
        if how not in REASONS:
            raise UserError(f"`how` must be one of {', '.join(REASONS)}.")
        said, row, state = as_label(label), self._row(report_id), self._state()
        rows = np.append(row, state.duplicates(row) if duplicates else np.zeros(0, int))
        ids, hashes = self._features.ids.take(rows).to_pylist(), self._features.text_hashes[rows].tolist()
        labels = [(id, said, text_hash) for id, text_hash in zip(ids, hashes, strict=True)]
        return self._record(state, labels, report_id, how)

    def undo(self, decision_id: int | None = None) -> LabelDecision | None:
        """Take back a decision, or else the question's latest, whoever made it. None if there is none."""
        latest = next((made.id for made in self.history() if not made.undone_at), 0)
        return self._log.undo(latest if decision_id is None else decision_id)

    def import_labels(self, labels: Labels) -> LabelDecision | None:
        """Store the labels of a file or a mapping as one decision. None if they change nothing.

        Labels of reports that the collection lacks are kept, in case a later build brings them.
        """
        state = self._state()
        stored, given = state.stored.labels, self.collection.read_labels(labels)
        new = {id: label for id, label in given.items() if id not in stored or stored[id].label != label}
        rows = self._features.rows_of(list(new))
        hashes = [int(self._features.text_hashes[row]) if row >= 0 else None for row in rows]
        labelled = list(zip(new, new.values(), hashes, strict=True))
        return self._record(state, labelled, None, "import") if new else None

    def labels(self) -> dict[str, str]:
        return dict(self._state().labels)

    def export(self) -> list[dict[str, Any]]:
        """A row of `EXPORT_COLUMNS` for each labelled report. `import_labels` reads such a table back."""
        state = self._state()
        decisions, changed = {made.id: made for made in state.stored.decisions}, set(state.changed)
        rows = []
        for report_id, label in state.labels.items():
            origin: tuple = ("build", None, None, None)
            if kept := state.stored.labels.get(report_id):
                made = decisions[kept.decision]
                duplicate_of = made.report_id if made.report_id != report_id else None
                origin = (made.how, duplicate_of, made.decided_at, made.model)
            values = (report_id, label, *origin, report_id in changed)
            rows.append(dict(zip(EXPORT_COLUMNS, values, strict=True)))
        return rows

    def history(self, limit: int | None = None) -> list[LabelDecision]:
        """The decisions, newest first, those undone among them."""
        return self._state().stored.decisions[::-1][:limit]

    def changed(self) -> list[str]:
        """The labelled reports whose text has changed since. Labelling one again clears it."""
        return list(self._state().changed)

    def progress(self, recall: float = 0.95, confidence: float = 0.95) -> Progress:
        return self._state().progress(StoppingRule(recall, confidence), self._contents)

    def _state(self) -> State:
        with self._lock:
            known = self._known
            stored = self._log.read(known.stored if known else None)
            if known is None or stored is not known.stored:
                sentences = self._embed(stored.sentence) if stored.sentence else None
                known = self._known = State(self.collection, self.question, stored, sentences)
            return known

    def _record(self, state: State, labels: list, shown: str | None, how: str) -> LabelDecision:
        build = self.collection.build
        model = f"{build.experiment}@{build.open(ReportVectors).folder.name[:12]}"
        unread = state.cards_in(state.unread)
        return self._log.record(
            [NewLabel(*label, UNNAMED) for label in labels],
            shown=shown,
            how=how,
            model=model,
            contents=self._contents,
            unread=unread,
        )

    def _card(self, state: State, row: int, how: str) -> Card:
        report_id = self._features.ids[row].as_py()
        label = state.labels.get(report_id)
        changed = label is not None and report_id in state.changed
        return self._cards.make(state.chooser, row, how, state.duplicates(row), label, changed)

    def _row(self, report_id: str) -> int:
        row = int(self._features.rows_of([str(report_id).strip()])[0])
        if row < 0:
            raise UserError(f"The collection {self.collection.name} has no report with that id.")
        return row

    @cached_property
    def _cards(self) -> CardMaker:
        return CardMaker(self.collection)

    @cached_property
    def _contents(self) -> str:
        return hashlib.sha256(np.sort(self._features.text_hashes).tobytes()).hexdigest()[:16]
