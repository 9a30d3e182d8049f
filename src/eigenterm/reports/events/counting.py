"""Counting an event once, however many confirmed reports tell of it."""

import numpy as np

from eigenterm.reports.collection import Collection
from eigenterm.reports.events.verdicts import VerdictLog


def repeats(collection: Collection, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The places in `rows` whose event another report of the same group already stands for.

    Of an event's reports, the one with the highest Number of Events stands for it.
    """
    events = VerdictLog(collection.name).events()
    if not events:
        return np.empty(0, np.int64)
    linked = collection.features.rows_of([report_id for event in events for report_id in event])
    numbers = np.repeat(np.arange(len(events)), [len(event) for event in events])
    event_of = np.full(len(collection), -1)
    event_of[linked[linked >= 0]] = numbers[linked >= 0]

    places = np.flatnonzero(event_of[rows] >= 0)
    places = places[np.argsort(-collection.matcher.fields.events[rows[places]], kind="stable")]
    group_and_event = np.column_stack([groups[places], event_of[rows[places]]])
    return np.delete(places, np.unique(group_and_event, axis=0, return_index=True)[1])
