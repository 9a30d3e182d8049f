"""The options that the commands on reports share."""

import os
from typing import Annotated

import typer

QUERY_HELP = "A query, such as '(fire OR burn*) -stapler \"air in line\" event:Death since:2020-01-01'."

Name = Annotated[str, typer.Option("--collection", help="A collection that `build reports` made.")]
Experiment = Annotated[str | None, typer.Option(help="Which of the collection's experiments to use.")]
Question = Annotated[str | None, typer.Option(help="A name for one set of labels among several.")]
Where = Annotated[str | None, typer.Option(help=f"Only these reports. {QUERY_HELP}")]
Reviewer = Annotated[str | None, typer.Option(help="Your name, if not EIGENTERM_REVIEWER.")]


def own_name(reviewer: str | None) -> str | None:
    return reviewer or os.environ.get("EIGENTERM_REVIEWER")
