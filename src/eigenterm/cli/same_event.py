"""`eigenterm same-event`."""

from dataclasses import asdict
from typing import Annotated

import typer

from eigenterm.cli.output import Format, FormatOption, emit
from eigenterm.cli.report_options import Experiment, Name, Question, Reviewer, Where, own_name
from eigenterm.core.progress import say

Ids = tuple[str, str] | None


def same_event(
    name: Name,
    where: Where = None,
    confirm: Annotated[Ids, typer.Option(metavar="ID ID", help="Count these two as one event.")] = None,
    reject: Annotated[Ids, typer.Option(metavar="ID ID", help="These two are different events.")] = None,
    withdraw: Annotated[Ids, typer.Option(metavar="ID ID", help="Take back a verdict.")] = None,
    reviewer: Reviewer = None,
    question: Question = None,
    experiment: Experiment = None,
    format: FormatOption = Format.table,
) -> None:
    """List the pairs of reports that may tell of one event, or give a verdict on a pair."""
    from eigenterm.reports.events.verdicts import State
    from eigenterm.reports.search.event_links import LINK_COLUMNS, event_links, judge_link
    from eigenterm.reports.search.results import opened, search

    collection = opened(name, experiment)
    verdicts: dict[State, Ids] = {"suggested": withdraw, "confirmed": confirm, "rejected": reject}
    for state, ids in verdicts.items():
        if ids:
            judge_link(collection, *ids, state, own_name(reviewer))
            say(f"The link of {' and '.join(ids)} is {'open again' if state == 'suggested' else state}.")
    if not any(verdicts.values()):
        links = event_links(search(collection, where or "", question=question))
        emit(LINK_COLUMNS, map(asdict, links), format)
