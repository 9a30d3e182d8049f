"""`eigenterm themes`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from eigenterm.cli.output import Format, FormatOption, emit
from eigenterm.cli.report_options import Experiment, Name, Question, Where


def themes(
    name: Name,
    where: Where = None,
    count: Annotated[int | None, typer.Option(help="How many themes. By default, up to 12.")] = None,
    output: Annotated[Path | None, typer.Option(help="Also write each report with its theme.")] = None,
    question: Question = None,
    experiment: Experiment = None,
    format: FormatOption = Format.table,
) -> None:
    """Sort reports into themes, each with its size, telling words and typical reports."""
    from eigenterm.files.export import write_file
    from eigenterm.reports.search.results import search
    from eigenterm.reports.themes.clusters import find_themes, themed_reports

    matches = search(name, where or "", question=question, experiment=experiment)
    found = find_themes(matches, count)
    if output:
        write_file(output, *themed_reports(matches, found))
    emit(["theme", "size", "reports", "events", "words", "typical_ids"], map(asdict, found), format)
