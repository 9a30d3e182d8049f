"""What a reviewer reads next: the ranker's choice, a sample or a second reading, and never another's card."""

from collections.abc import Callable

import numpy as np

from eigenterm.reports.screening.estimate import Sample, draw
from eigenterm.reports.screening.offers import EARLY_PERIOD, Offer
from eigenterm.reports.screening.state import INTERESTING, State
from eigenterm.store.dealing import dealing


def next_offers(
    latest: Callable[[], State],
    reviewer: str,
    count: int,
    strategy: str,
    passing: np.ndarray | None,
    double: bool,
) -> list[Offer]:
    """`passing` is the mask of a filter. A sample ignores it, as it stands for the whole collection."""
    state = latest()
    if double and strategy != "estimate":
        rows = [row for row in state.read_by_one_other(reviewer) if passing is None or passing[row]]
        if rows:
            return [Offer(row, "second") for row in rows[:count]]
        return _offers(state, count, strategy, passing, [])
    state.chooser.scores  # noqa: B018 (fitted before the deal, which keeps other writers waiting)
    with dealing(state.collection.name, state.question, reviewer) as deal:
        state = latest()
        offers = _offers(state, count, strategy, passing, deal.held_by_others)
        if not offers and deal.held_by_others:  # the last cards need not wait for someone who may have left
            offers = _offers(state, count, strategy, passing, [])
        deal.dealt = [state.features.ids[row].as_py() for row, _ in offers]
    return offers


def _offers(
    state: State, count: int, strategy: str, passing: np.ndarray | None, held: list[str]
) -> list[Offer]:
    features = state.features
    if strategy == "estimate" and state.sample:
        waiting = [id for id in state.sample.report_ids if not state.was_read(id) and id not in held]
        return [Offer(int(row), "estimate") for row in features.rows_of(waiting[:count]) if row >= 0]
    unread = state.unread if passing is None else state.unread & passing
    # Cards read under a filter say nothing of the reports outside it, so the stopping rule must know.
    is_filtered = not np.array_equal(unread, state.unread)
    if held:
        rows = features.rows_of(list(set(held)))
        unread = unread & ~np.isin(features.cards, features.cards[rows[rows >= 0]])
    offers = state.chooser.offers(
        unread, strategy, count, len(state.cards_read) if count < EARLY_PERIOD else 0
    )
    return [Offer(row, "filtered" if is_filtered and how != "exploration" else how) for row, how in offers]


def new_sample(state: State, size: int) -> Sample:
    """It is drawn from every report that nobody has read itself, so it checks near-duplicates' labels too."""
    features = state.features
    was_read = np.zeros(len(features), bool)
    was_read[[row for report_id, row in state.row_of.items() if state.was_read(report_id)]] = True
    drawn = draw(
        np.flatnonzero(features.has_text & ~was_read), state.chooser.scores, size, state.stored.revision
    )
    return Sample(
        contents=state.contents,
        found_before=int((was_read & (state.codes == INTERESTING)).sum()),
        report_ids=features.ids.take(drawn.rows).to_pylist(),
        strata=drawn.strata.tolist(),
        sizes=drawn.sizes.tolist(),
    )
