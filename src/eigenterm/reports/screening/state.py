"""Where the screening of one question stands, worked out once for each change to its labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenterm.reports.features import Examples
from eigenterm.reports.rankers.ranking import RankedCollection
from eigenterm.reports.screening.offers import Chooser
from eigenterm.reports.screening.stopping import Stopping, StoppingRule, chance_of_escape
from eigenterm.reports.vectors.space import Vectors
from eigenterm.store.labels import LabelDecision, Snapshot

LABELS = ("interesting", "uninteresting", "unsure")
INTERESTING, UNINTERESTING, UNSURE, UNLABELLED = range(4)
_CODES = {label: code for code, label in enumerate(LABELS)}


@dataclass(frozen=True)
class Progress:
    reports: int
    interesting: int  # these three count reports, duplicates included
    uninteresting: int
    unsure: int
    without_text: int  # never offered, and outside the claim on recall, as the unsure are
    changed: int  # labelled reports whose text has changed since
    found: int  # these three count cards
    read: int
    unread: int
    curve: list[tuple[int, int]]  # cards read in the loop, and how many were interesting
    stopping: Stopping


class State:
    def __init__(
        self, collection: RankedCollection, question: str, stored: Snapshot, sentences: Vectors | None
    ) -> None:
        self.collection, self.features = collection, collection.features
        self.stored, self.sentences = stored, sentences
        self.labels = collection.labels(question, stored)
        self._rows = self.features.rows_of(list(self.labels))
        self.codes = np.full(len(self.features) + 1, UNLABELLED, np.int8)
        self.codes[self._rows] = [_CODES[label] for label in self.labels.values()]
        self.codes = self.codes[:-1]  # the spare place took the reports that the collection lacks
        self.unread = self.features.has_text & (self.codes == UNLABELLED)

    @cached_property
    def chooser(self) -> Chooser:
        rows = self._rows[self._rows >= 0]
        rows = rows[self.features.has_text[rows] & (self.codes[rows] != UNSURE)]
        examples = Examples(rows, self.codes[rows] == INTERESTING, self.sentences)
        return Chooser(self.collection.trainer, examples)

    @cached_property
    def cards_read(self) -> list[LabelDecision]:
        """The decisions on single cards that still give the card its label."""
        labels = self.stored.labels
        standing = (made for made in self.stored.decisions if made.report_id and not made.undone_at)
        return [made for made in standing if labels[str(made.report_id)].decision == made.id]

    @cached_property
    def changed(self) -> list[str]:
        return self.collection.changed(stored=self.stored)

    def cards_in(self, mask: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.features.groups[mask])))

    def duplicates(self, row: int) -> np.ndarray:
        """The rest of a report's group, less those that were labelled in their own right."""
        features, labels = self.features, self.stored.labels
        rows = np.flatnonzero(features.groups == features.groups[row])
        rows = rows[rows != row]
        follows = self.codes[rows] == UNLABELLED
        own = labels.get(features.ids[row].as_py())
        if own and any(made.report_id for made in self.stored.decisions if made.id == own.decision):
            ids = features.ids.take(rows).to_pylist()
            follows |= np.array([id in labels and labels[id].decision == own.decision for id in ids], bool)
        return rows[follows]

    def progress(self, rule: StoppingRule, contents: str) -> Progress:
        counts = np.bincount(self.codes, minlength=UNLABELLED).tolist()
        found, unread = self.cards_in(self.codes == INTERESTING), self.cards_in(self.unread)
        hits = np.cumsum([0, *(made.label == "interesting" for made in self.cards_read)]).tolist()
        return Progress(
            reports=len(self.features),
            interesting=counts[INTERESTING],
            uninteresting=counts[UNINTERESTING],
            unsure=counts[UNSURE],
            without_text=int((~self.features.has_text).sum()),
            changed=len(self.changed),
            found=found,
            read=self.cards_in(self.codes != UNLABELLED),
            unread=unread,
            curve=list(enumerate(hits)),
            stopping=rule.judge(found, unread, chance_of_escape(self._barren_run(contents))),
        )

    def _barren_run(self, contents: str) -> list[int]:
        """The unread count at each uninteresting card that came by relevance since the last find.

        Only those are evidence of what is left, and only if they were drawn from today's reports.
        """
        read, run = {made.id for made in self.cards_read}, []
        for made in reversed(self.stored.decisions):
            if made.undone_at:
                continue
            if made.label == "interesting" or made.contents != contents:
                break
            if made.id in read and made.how == "relevance" and made.label == "uninteresting":
                run.append(made.unread)
        return run
