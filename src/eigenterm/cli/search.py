"""`search` and `makers`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import eigenterm
from eigenterm.cli.output import Format, FormatOption, emit
from eigenterm.cli.report_options import QUERY_HELP, Experiment, Name, Question, Where
from eigenterm.core.errors import UserError
from eigenterm.core.progress import say
from eigenterm.files.export import Row, write_file

if TYPE_CHECKING:
    from eigenterm.reports.search.results import Matches

TABLE_ROWS = 20
EXCERPT_CHARACTERS = 120


def search(
    name: Name,
    query: Annotated[str, typer.Argument(help=QUERY_HELP, show_default="every report")] = "",
    like: Annotated[str | None, typer.Option(help="Keep the reports most like this report id.")] = None,
    about: Annotated[
        str | None, typer.Option(help="Keep the reports nearest in meaning to this text.")
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(help="Count by this field, such as maker or month. Give one or two.")
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, help=f"How many rows. A table shows {TABLE_ROWS} reports; --like keeps 100."),
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Write a .xlsx, .csv, .tsv or .jsonl file.")] = None,
    question: Question = None,
    experiment: Experiment = None,
    format: FormatOption = Format.table,
) -> None:
    """Find reports by words, fields or meaning, and list, count or export them."""
    if query.startswith("--"):  # unknown options come here, so that a query can begin with a minus
        raise typer.BadParameter("No such option. See --help.")
    if output and format is not Format.table and output.suffix.lower() != f".{format}":
        raise UserError("The ending of --output chooses its format. Leave out --format.")
    kept = {"similar": top} if top and not by else {}
    matches = eigenterm.search(
        name, query, like=like, about=about, question=question, experiment=experiment, **kept
    )
    is_read = format is Format.table and not (by or output)  # by a person, and not a program
    if by:
        counts = matches.count_by(*by, top=top)
        _deliver(counts.column_names, counts.to_pylist(), output, format)
    elif not is_read:
        _deliver(*matches[:top].table(), output, format)
    else:
        _print_page(matches[: top or TABLE_ROWS])
    if is_read or not matches:
        _suggest(matches)
    say(f"Matching reports: {len(matches):,}. Events: {matches.events:,}.")


def _deliver(columns: Sequence[str], rows: Iterable[Row], output: Path | None, format: Format) -> None:
    if output:
        write_file(output, columns, rows)
        say(f"Wrote {output}.")
    else:
        emit(columns, rows, format)


def _print_page(matches: "Matches") -> None:
    from eigenterm.reports.search.excerpts import excerpt_of

    columns = ["report_id", "date_received", "event_type", "maker", "brand", "excerpt"]
    rows = [row | {"excerpt": excerpt_of(row, matches.phrases, EXCERPT_CHARACTERS).text} for row in matches]
    if rows:
        emit([name for name in ["similarity", *columns] if any(row.get(name) for row in rows)], rows)


def _suggest(matches: "Matches") -> None:
    from eigenterm.reports.search.related import named_in_fields, related_words

    for terms in named_in_fields(matches.collection, matches.query).values():
        say(f"Words are looked for in the texts. Other reports match {' or '.join(terms)}.")
    for word, others in related_words(matches.collection, matches.query).items():
        say(f"Related to “{word}”: {', '.join(others)}.")


def makers(
    name: Name,
    where: Where = None,
    rename: Annotated[
        tuple[str, str] | None,
        typer.Option(
            metavar="OLD NEW", help="Count a maker under another name. A NEW of '' takes that back."
        ),
    ] = None,
    spelling: Annotated[
        bool, typer.Option("--spelling", help="Rename only the filed spelling OLD, and not its whole maker.")
    ] = False,
    format: FormatOption = Format.table,
) -> None:
    """List the spellings gathered under each maker's name, or correct them."""
    if rename:
        eigenterm.rename_maker(name, *rename, one_spelling=spelling)
        say("Saved. The reports keep the name that was filed, as `manufacturer`.")
    else:
        table = eigenterm.search(name, where or "").makers()
        emit(table.column_names, table.to_pylist(), format)
