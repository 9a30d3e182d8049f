"""Which cards each reviewer has in hand, so that people who share a question are dealt different ones."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from eigenterm.store.label_database import open_labels
from eigenterm.store.votes import name_key

HELD_SECONDS = 15 * 60  # then the card of someone who has left goes to another


@dataclass
class Deal:
    held_by_others: list[str]
    dealt: list[str] = field(default_factory=list)


@contextmanager
def dealing(collection: str, question: str, reviewer: str) -> Iterator[Deal]:
    """One deal at a time, across processes. What the block sets as `dealt` replaces the reviewer's hand."""
    key, now = (collection, name_key(question), name_key(reviewer)), time.time()
    of_question = "FROM dealt_cards WHERE collection = ? AND question = ?"
    with open_labels() as database:
        database.execute("BEGIN IMMEDIATE")
        database.execute("DELETE FROM dealt_cards WHERE expires < ?", [now])
        database.execute(f"DELETE {of_question} AND reviewer = ?", key)
        deal = Deal(
            [report_id for (report_id,) in database.execute(f"SELECT report_id {of_question}", key[:2])]
        )
        yield deal
        rows = [(*key, report_id, now + HELD_SECONDS) for report_id in deal.dealt]
        database.executemany("INSERT INTO dealt_cards VALUES (?, ?, ?, ?, ?)", rows)
