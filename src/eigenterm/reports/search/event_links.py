"""Links between reports of one event, as an analyst works through them: suggested, confirmed or rejected."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from eigenterm.core.errors import UserError
from eigenterm.reports.collection import Collection
from eigenterm.reports.events.suggestions import suggest
from eigenterm.reports.events.verdicts import State, VerdictLog, pair_of
from eigenterm.reports.search.results import Matches, opened, row_of
from eigenterm.store.label_database import reviewer_name

LINK_COLUMNS = ("report_id", "other_id", "state", "reasons", "reviewer")


@dataclass(frozen=True)
class EventLink:
    report_id: str
    other_id: str
    state: State
    reasons: list[str]  # none, for a link that an analyst made unprompted
    reviewer: str | None = None


def event_links(matches: Matches) -> list[EventLink]:
    """The links that touch a search's matches. Those with no verdict and most reasons come first."""
    collection, features = matches.collection, matches.collection.features
    chosen = np.zeros(len(collection), bool)
    chosen[matches.rows] = True
    links = {}
    for (first, second), reasons in suggest(collection, chosen).items():
        pair = pair_of(features.ids[first].as_py(), features.ids[second].as_py())
        links[pair] = EventLink(*pair, "suggested", reasons)

    verdicts = VerdictLog(collection.name).standing()
    judged = list({report_id for pair in verdicts for report_id in pair})
    row_by_id = dict(zip(judged, features.rows_of(judged).tolist(), strict=True))
    for pair, verdict in verdicts.items():
        rows = [row_by_id[report_id] for report_id in pair]
        if min(rows) >= 0 and chosen[rows].any():  # a report may have left with its delivery
            reasons = links[pair].reasons if pair in links else []
            links[pair] = EventLink(*pair, verdict.state, reasons, verdict.reviewer)
    return sorted(links.values(), key=lambda link: (link.state != "suggested", -len(link.reasons)))


def judge_link(
    collection: str | Collection, report_id: str, other_id: str, state: State, reviewer: str | None = None
) -> None:
    """Confirm or reject a link between any two reports. The state `suggested` withdraws a verdict."""
    if state not in get_args(State):
        raise UserError(f"A link's state is one of {', '.join(get_args(State))}.")
    collection = opened(collection)
    rows = [row_of(collection, report_id), row_of(collection, other_id)]
    if rows[0] == rows[1]:
        raise UserError("A link needs two different reports.")
    pair = pair_of(*collection.features.ids.take(rows).to_pylist())
    VerdictLog(collection.name).add(pair, state, reviewer_name(reviewer))
