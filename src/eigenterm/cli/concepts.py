"""`eigenterm concepts`."""

from pathlib import Path
from typing import Annotated

import typer

from eigenterm.cli.output import Format, FormatOption, emit
from eigenterm.cli.report_options import Experiment, Name, Question, Where


def concepts(
    name: Name,
    product_code: Annotated[
        list[str] | None, typer.Option(help="Take this product code's reports. Repeatable.")
    ] = None,
    where: Where = None,
    against: Annotated[
        str | None, typer.Option(help="Compare with these, such as 'label:uninteresting'. Default: the rest.")
    ] = None,
    labels: Annotated[Path | None, typer.Option(help="Use this table of labels alone.")] = None,
    question: Question = None,
    experiment: Experiment = None,
    top: Annotated[int, typer.Option(help="How many concepts to list.")] = 20,
    format: FormatOption = Format.table,
) -> None:
    """List the conditions that are over-represented in the interesting reports, or in another subset."""
    from eigenterm.core.progress import say
    from eigenterm.reports.query.syntax import all_of, any_value
    from eigenterm.reports.screening.opening import load_collection
    from eigenterm.reports.search.enrichment import compare_concepts

    codes = [code for listed in product_code or () for code in listed.replace(",", " ").split()]
    subset = all_of(any_value("code", codes), where) or "label:interesting"
    collection = load_collection(name, experiment)
    found = compare_concepts(collection, subset, against, labels=labels, question=question, top=top)
    emit(found.column_names, found.to_pylist(), format)
    say(
        "`ratio` is the subset's share over the others'; `low` and `high` bound its 95% interval."
        if len(found)
        else "No concept is over-represented in two or more of the subset's reports."
    )
