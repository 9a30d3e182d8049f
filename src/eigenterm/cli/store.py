"""Commands over what is stored: `sql`, `status`, `promote` and `clean`."""

from contextlib import suppress
from typing import Annotated

import typer

from eigenterm.cli.output import Format, FormatOption, emit
from eigenterm.core.errors import UserError
from eigenterm.core.progress import say

TABLE_ROWS = 1000


def sql(
    query: Annotated[str, typer.Argument(help='DuckDB\'s SQL. "SHOW TABLES" lists the views.')],
    format: FormatOption = Format.table,
) -> None:
    """Query every stage of every build."""
    from itertools import islice

    from eigenterm.store.query import distinct_names, stream

    with stream(query) as batches:
        columns = distinct_names(batches.schema.names)
        rows = (row for batch in batches for row in batch.rename_columns(columns).to_pylist())
        emit(columns, islice(rows, TABLE_ROWS) if format is Format.table else rows, format)
        if next(rows, None):
            say(f"These are the first {TABLE_ROWS:,} rows. --format csv prints them all.")


def status(format: FormatOption = Format.table) -> None:
    """Show what is built, current and stale, and its disk use."""
    from dataclasses import asdict, fields

    from eigenterm.builds.cleaning import unreferenced
    from eigenterm.builds.status import BuildStatus, disk_use, readable_size
    from eigenterm.builds.status import status as read_status
    from eigenterm.core.home import home

    entries = read_status()
    if format is not Format.table:
        emit([field.name for field in fields(BuildStatus)], map(asdict, entries), format)
    elif entries:
        shown = [
            {**asdict(entry), "state": entry.state, "disk": readable_size(entry.disk_bytes)}
            for entry in entries
        ]
        emit(["kind", "name", "experiment", "family", "size", "disk", "state"], shown)
    else:
        say("Nothing is built yet. Run `eigenterm demo`, or `eigenterm build --help`.")
    with suppress(UserError):  # a name that cannot be read is listed above
        free = readable_size(sum(map(disk_use, unreferenced())))
        say(f"{home()} holds {readable_size(disk_use(home()))}; `eigenterm clean` would free {free}.")


def promote(edition: str) -> None:
    """Make an edition its family's current one, moving forward or back."""
    from eigenterm.builds.editions import promote as make_current

    family = make_current(edition)
    say(f"{family.current} is the current edition of the family {family.name}.")


def clean(
    edition: Annotated[str | None, typer.Option(help="Also delete this edition and its records.")] = None,
    collection: Annotated[
        str | None, typer.Option(help="Also delete this collection and its deliveries. Labels stay.")
    ] = None,
    experiment: Annotated[str | None, typer.Option(help="Remove only this experiment of it.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how much would be freed.")] = False,
) -> None:
    """Free the stage outputs that no build refers to. Records, labels and decisions stay."""
    from eigenterm.builds import cleaning
    from eigenterm.builds.status import readable_size

    if experiment and not (edition or collection):
        raise UserError("--experiment needs the --edition or --collection to remove it from.")
    if dry_run and (edition or collection):
        raise UserError(
            "--dry-run cannot be combined with a removal. `eigenterm status` shows each build's size."
        )
    if edition:
        cleaning.forget("edition", edition, experiment)
    if collection:
        cleaning.forget("collection", collection, experiment)
    say(f"{'Would free' if dry_run else 'Freed'} {readable_size(cleaning.clean(dry_run))}.")
