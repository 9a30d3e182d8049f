"""Where the screening of one question stands, worked out once for each change to its labels."""

import hashlib
import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenterm.reports.features import Examples
from eigenterm.reports.rankers.ranking import RankedCollection
from eigenterm.reports.screening.estimate import Estimate, Sample, judge_sample
from eigenterm.reports.screening.offers import Chooser
from eigenterm.reports.screening.stopping import Stopping, StoppingRule, chance_of_escape
from eigenterm.store.labels import SETTLED, LabelDecision, LabelLog, Snapshot
from eigenterm.store.votes import LABELS, by_reviewer, name_key, open_votes

INTERESTING, UNSURE, UNINTERESTING, UNLABELLED = range(4)
_CODES = {label: code for code, label in enumerate(LABELS)}


@dataclass(frozen=True)
class Progress:
    reports: int
    interesting: int  # these three count reports, duplicates included
    uninteresting: int
    unsure: int
    without_text: int  # never offered, and outside the claim on recall, as the unsure are
    changed: int  # labelled reports whose text has changed since
    unseen: int  # reports labelled through another that no longer shares their card
    disputed: int  # reports on which reviewers differ
    found: int  # these three count cards
    read: int
    unread: int
    curve: list[tuple[int, int]]  # cards read in the loop, and how many were interesting
    stopping: Stopping
    estimate: Estimate | None  # None until a sample is drawn


class Question:
    """A question's log and its latest state, which its reviewers and their threads share."""

    def __init__(self, collection: RankedCollection, name: str) -> None:
        self.collection, self.name, self.log = collection, name, LabelLog(collection.name, name)
        self._lock = threading.Lock()
        self._known: State | None = None

    def state(self) -> "State":
        with self._lock:
            stored = self.log.read(self._known.stored if self._known else None)
            if self._known is None or stored is not self._known.stored:
                self._known = State(self, stored)
            return self._known

    @cached_property
    def contents(self) -> str:
        """A digest of the reports. Evidence from reading other reports says nothing of these."""
        return hashlib.sha256(np.sort(self.collection.features.text_hashes).tobytes()).hexdigest()[:16]


class State:
    def __init__(self, question: Question, stored: Snapshot) -> None:
        self.collection, self.features = question.collection, question.collection.features
        self.question, self.contents, self.stored = question.name, question.contents, stored
        self.labels = self.collection.labels(question.name, stored)
        self._rows = self.features.rows_of(list(self.labels))
        self.codes = np.full(len(self.features) + 1, UNLABELLED, np.int8)
        self.codes[self._rows] = [_CODES[label] for label in self.labels.values()]
        self.codes = self.codes[:-1]  # the spare place took the reports that the collection lacks
        self.unread = self.features.has_text & (self.codes == UNLABELLED)

    @cached_property
    def row_of(self) -> dict[str, int]:
        """The row of each labelled report that the collection has."""
        return {id: row for id, row in zip(self.labels, self._rows.tolist(), strict=True) if row >= 0}

    @cached_property
    def chooser(self) -> Chooser:
        rows = self._rows[self._rows >= 0]
        rows = rows[self.features.has_text[rows] & (self.codes[rows] != UNSURE)]
        examples = Examples(rows, self.codes[rows] == INTERESTING, *self.collection.hints(self.stored))
        return Chooser(self.collection.trainer, examples)

    @cached_property
    def cards_read(self) -> list[LabelDecision]:
        """The first decision on each card that still has one."""
        first: dict[str, LabelDecision] = {}
        for made in self.stored.decisions:
            if made.report_id and not made.undone_at and made.how != SETTLED:
                first.setdefault(made.report_id, made)
        return list(first.values())

    @cached_property
    def changed(self) -> list[str]:
        return self.collection.changed(stored=self.stored)

    @cached_property
    def unseen(self) -> list[str]:
        """Reports whose label came from one that they now differ from, after a rebuild or an upgrade."""
        cards, row_of = self.features.cards, self.row_of
        passed = ((id, kept.read_on) for id, kept in self.stored.labels.items() if kept.read_on in row_of)
        apart = (
            id for id, shown in passed if id in row_of and cards[row_of[id]] != cards[row_of[str(shown)]]
        )
        return [id for id in apart if not self.was_read(id)]

    @cached_property
    def sample(self) -> Sample | None:
        """The latest sample, unless the reports have changed since it was drawn."""
        sample = Sample.model_validate_json(self.stored.sample) if self.stored.sample else None
        return sample if sample and sample.contents == self.contents else None

    def was_read(self, report_id: str) -> bool:
        """Whether a report has a label of its own, and not only that of a near-duplicate."""
        votes = self.stored.votes.get(report_id)
        return not all(vote.read_on for vote in votes) if votes else report_id in self.labels

    def is_replaced(self, made: LabelDecision) -> bool:
        """Whether its reviewer has since given the card another label, or a settlement has."""
        if made.undone_at or made.report_id is None:
            return False
        return all(vote.decision != made.id for vote in open_votes(self.stored.votes[made.report_id]))

    def cards_in(self, mask: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.features.cards[mask])))

    def reach(self, row: int, reviewer: str) -> np.ndarray:
        """The other reports that a reviewer's label on this one goes to.

        They share its card, nobody has read them, and the reviewer has not labelled them through another.
        """
        features, key = self.features, name_key(reviewer)
        rows = np.flatnonzero(features.cards == features.cards[row])
        rows, shown = rows[rows != row], features.ids[row].as_py()

        def follows(report_id: str) -> bool:
            votes = self.stored.votes.get(report_id, ())
            own = by_reviewer(votes).get(key)
            is_free = own is None or own.read_on == shown or report_id in self.stored.disputed
            return is_free and not self.was_read(report_id)

        return rows[np.array(list(map(follows, features.ids.take(rows).to_pylist())), bool)]

    def read_by_one_other(self, reviewer: str) -> list[int]:
        """The rows that await a second reader, in the order in which the first read them."""
        rows = []
        for report_id, votes in self.stored.votes.items():
            voters = by_reviewer(votes)
            is_once = len(voters) == 1 and name_key(reviewer) not in voters
            if is_once and report_id in self.row_of and self.was_read(report_id):
                rows.append(self.row_of[report_id])
        return rows

    def progress(self, rule: StoppingRule) -> Progress:
        counts = np.bincount(self.codes, minlength=UNLABELLED).tolist()
        found, unread = self.cards_in(self.codes == INTERESTING), self.cards_in(self.unread)
        finds = [self.labels[str(made.report_id)] == "interesting" for made in self.cards_read]
        return Progress(
            reports=len(self.features),
            interesting=counts[INTERESTING],
            uninteresting=counts[UNINTERESTING],
            unsure=counts[UNSURE],
            without_text=int((~self.features.has_text).sum()),
            changed=len(self.changed),
            unseen=len(self.unseen),
            disputed=len(self.stored.disputed & self.row_of.keys()),
            found=found,
            read=self.cards_in(self.codes != UNLABELLED),
            unread=unread,
            curve=list(enumerate(np.cumsum([0, *finds]).tolist())),
            stopping=rule.judge(found, unread, chance_of_escape(self._barren_run(unread))),
            estimate=self._estimate(counts[INTERESTING]),
        )

    def _estimate(self, found: int) -> Estimate | None:
        if self.sample is None:
            return None
        answers = [self.labels[id] if self.was_read(id) else None for id in self.sample.report_ids]
        return judge_sample(self.sample, answers, found)

    def _barren_run(self, unread: int) -> list[int]:
        """The unread count at each uninteresting card that came by relevance since the last find.

        Only those are evidence of what is left, and only if they were drawn from today's reports.
        """
        read = {made.id for made in self.cards_read if self.labels[str(made.report_id)] == "uninteresting"}
        run: list[int] = []
        for made in reversed(self.stored.decisions):
            if made.undone_at:
                continue
            if made.label == "interesting" or made.contents != self.contents:
                break
            if made.id in read and made.how == "relevance":
                # The same reports may since have been cut into more cards.
                run.append(max(made.unread, unread + len(run) + 1))
        return run
