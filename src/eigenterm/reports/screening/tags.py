"""Tags and notes: their limits, and which tags to suggest on a card."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from eigenterm.core.errors import UserError
from eigenterm.reports.rankers.neighbours import nearest, similarity_blocks
from eigenterm.reports.screening.state import State
from eigenterm.store.votes import name_key

MAX_TAG_CHARACTERS, MAX_NOTE_CHARACTERS = 200, 10_000
FEWEST_EXAMPLES = 3  # of a tag, before it is suggested
VOTERS, LEAST_SIMILARITY = 3, 0.2
MOST_COMPARED = 2000


def tags_in_use(state: State) -> list[str]:
    """In the order of first use, which gives each a key that stays the same."""
    return list(dict.fromkeys(tag for tags in state.stored.remarks.tags.values() for tag in tags))


class TagSpeller:
    """Gives a tag the letter case in which the question first had it."""

    def __init__(self, state: State) -> None:
        self._known = {name_key(tag): tag for tag in reversed(tags_in_use(state))}

    def __call__(self, tags: Iterable[str]) -> list[str]:
        tags = [" ".join(tag.split()) for tag in tags]
        if any(len(tag) > MAX_TAG_CHARACTERS for tag in tags):
            raise UserError(f"A tag may have at most {MAX_TAG_CHARACTERS} characters. A note holds more.")
        return list(dict.fromkeys(self._known.setdefault(name_key(tag), tag) for tag in tags if tag))


def tidy_note(note: str) -> str:
    if len(note) > MAX_NOTE_CHARACTERS:
        raise UserError(f"A note may have at most {MAX_NOTE_CHARACTERS:,} characters.")
    return note.replace("\r\n", "\n").strip()


def suggested_tags(state: State, row: int) -> list[str]:
    """Those that most of the nearest sorted reports have. A report is sorted once tagged or uninteresting."""
    features, tags = state.features, state.stored.remarks.tags
    if not tags:
        return []
    tags_by_row = dict(zip(features.rows_of(list(tags)).tolist(), tags.values(), strict=True))
    tagged = np.array([place for place in tags_by_row if place >= 0], int)
    dull = state.chooser.examples.rows[~state.chooser.examples.interesting]
    rows = np.concatenate([tagged[::-1], dull[::-1]])
    rows = rows[features.cards[rows] != features.cards[row]]
    rows = rows[np.sort(np.unique(features.cards[rows], return_index=True)[1])]
    examples = Counter(tag for place in rows.tolist() for tag in tags_by_row.get(place, ()))
    rows = rows[:MOST_COMPARED]
    block = next(similarity_blocks(features.descriptions, [row], rows, state.collection.trainer.latent_share))
    columns, similarities = nearest(block, VOTERS)
    voters = rows[columns[similarities > LEAST_SIMILARITY]].tolist()
    votes = Counter(tag for place in voters for tag in tags_by_row.get(place, ()))
    likely = (tag for tag, count in votes.items() if 2 * count > VOTERS and examples[tag] >= FEWEST_EXAMPLES)
    return [tag for tag in likely if tag not in tags_by_row.get(row, ())]
