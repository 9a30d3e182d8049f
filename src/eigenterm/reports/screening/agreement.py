"""Where reviewers differ, and how well they agree."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from eigenterm.store.labels import Snapshot
from eigenterm.store.votes import Vote, by_reviewer, open_votes


@dataclass(frozen=True)
class Conflict:
    report_id: str
    label: str  # the one that stands until the conflict is settled
    votes: dict[str, str]  # by reviewer
    duplicate_of: str | None  # the report that was read in this one's place, if nobody read it


@dataclass(frozen=True)
class Agreement:
    """Of two reviewers, on the reports that both labelled themselves, before any settlement."""

    reviewers: tuple[str, str]
    reports: int
    agreed: int
    kappa: float | None  # None if both gave one and the same label throughout

    def __str__(self) -> str:
        kappa = "is undefined" if self.kappa is None else f"is {self.kappa:.2f}"
        counts = f"{self.agreed:,} of the {self.reports:,} reports that both labelled"
        return f"{' and '.join(self.reviewers)} agree on {counts}. Cohen's kappa {kappa}."


def labels_by_name(votes: Sequence[Vote]) -> dict[str, str]:
    return {vote.reviewer: vote.label for vote in open_votes(votes)}


def conflicts(stored: Snapshot) -> list[Conflict]:
    """In the order of first labelling."""
    disputed = ((id, votes) for id, votes in stored.votes.items() if id in stored.disputed)
    return [
        Conflict(id, stored.labels[id].label, labels_by_name(votes), _read_on(votes))
        for id, votes in disputed
    ]


def _read_on(votes: Sequence[Vote]) -> str | None:
    return votes[-1].read_on if all(vote.read_on for vote in votes) else None


def agreements(stored: Snapshot) -> list[Agreement]:
    names: dict[str, str] = {}
    pairs: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for votes in stored.votes.values():
        own = by_reviewer(vote for vote in votes if not (vote.read_on or vote.settles))
        names |= {key: vote.reviewer for key, vote in own.items()}
        for first, second in combinations(sorted(own), 2):
            pairs[first, second].append((own[first].label, own[second].label))
    return [
        Agreement((names[first], names[second]), len(labels), sum(a == b for a, b in labels), kappa(labels))
        for (first, second), labels in sorted(pairs.items())
    ]


def kappa(labels: Sequence[tuple[str, str]]) -> float | None:
    """Cohen's (p - e) / (1 - e), where p is the share agreed and e the share that chance would give."""
    first, second = (Counter(side) for side in zip(*labels, strict=True))
    observed = sum(a == b for a, b in labels) / len(labels)
    expected = sum(first[label] * second[label] for label in first) / len(labels) ** 2
    return (observed - expected) / (1 - expected) if expected < 1 else None
