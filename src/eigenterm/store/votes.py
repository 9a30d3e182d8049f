"""Which label stands on a report, when several reviewers may have labelled it or its near-duplicates."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

# When reviewers differ, the first of these that any of them gave stands, so that no find is lost.
LABELS = ("interesting", "unsure", "uninteresting")


class Vote(NamedTuple):
    """One reviewer's label on one report."""

    label: str
    text_hash: int | None  # None if the collection lacked the report
    decision: int
    reviewer: str
    read_on: str | None  # the near-duplicate that was shown in its place; None for a label of its own
    settles: bool


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """Names of reviewers, questions and tags that differ only in letter case are one name."""
    return unicodedata.normalize("NFKC", name).casefold()


def by_reviewer(votes: Iterable[Vote]) -> dict[str, Vote]:
    """Each reviewer's latest vote, by `name_key`. A group's label never replaces a report's own."""
    latest: dict[str, Vote] = {}
    for vote in votes:
        earlier = latest.get(key := name_key(vote.reviewer))
        if not (earlier and vote.read_on and not earlier.read_on):
            latest[key] = vote
    return latest


def open_votes(votes: Sequence[Vote]) -> list[Vote]:
    """The votes that still count: the last settlement, and whatever was said after it."""
    settled_at = max((place for place, vote in enumerate(votes) if vote.settles), default=0)
    return list(by_reviewer(votes[settled_at:]).values())


def is_disputed(votes: Sequence[Vote]) -> bool:
    return len(votes) > 1 and len({vote.label for vote in open_votes(votes)}) > 1


def standing(votes: Sequence[Vote]) -> Vote:
    """The vote whose label stands, with the hash of the text that was read last."""
    if len(votes) == 1:
        return votes[0]
    winner = min(open_votes(votes), key=lambda vote: (LABELS.index(vote.label), bool(vote.read_on)))
    return winner._replace(text_hash=votes[-1].text_hash)
