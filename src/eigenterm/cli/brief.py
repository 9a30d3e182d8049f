"""`eigenterm brief` and `eigenterm ratios`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eigenterm.cli.output import Format, FormatOption, emit, printable
from eigenterm.cli.report_options import Experiment, Name, Where
from eigenterm.core.progress import say
from eigenterm.files.export import write_file
from eigenterm.files.writing import whole_file

if TYPE_CHECKING:
    from eigenterm.reports.brief.monthly import Brief

SHOWN = ("id", "kind", "terms", "device", "maker", "observed", "expected")
COLUMNS = ("rank", "month", *SHOWN, "wordings", "example", "report_ids")


def brief(
    name: Name,
    month: Annotated[str | None, typer.Option(help="YYYY-MM. Default: the newest.")] = None,
    dismiss: Annotated[
        list[str] | None, typer.Option(help="Hide the finding with this id. Repeatable.")
    ] = None,
    restore: Annotated[list[str] | None, typer.Option(help="Show a dismissed finding again.")] = None,
    ask: Annotated[str | None, typer.Option(help="Turn the finding with this id into a question.")] = None,
    experiment: Experiment = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Write the brief as .html, or its findings as .xlsx, .csv or .jsonl."
        ),
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """Tell what is new in a month: rising problems, deaths filed as something else, and what arrived."""
    from eigenterm.reports.brief.document import as_html
    from eigenterm.reports.brief.monthly import load_briefs

    briefs = load_briefs(name, experiment)
    for id in dismiss or ():
        briefs.dismiss(id, month)
    for id in restore or ():
        briefs.dismiss(id, month, restore=True)
    if ask:
        say(
            printable(
                f'Screen it with: eigenterm label --collection {name} --question "{briefs.ask(ask, month)}"'
            )
        )
    found = briefs.of(month)
    for line in (f"Brief on {found.collection}, {found.month}.", *found.notes):
        say(line)
    if output and output.suffix.lower() in (".html", ".htm"):
        with whole_file(output) as stream:
            stream.write(as_html(found).encode())
    elif output:
        write_file(output, COLUMNS, found.rows())
    elif format is Format.table:
        _print_sections(found)
    else:
        emit(COLUMNS, found.rows(), format)
    if output:
        say(f"Wrote {output}.")


def _print_sections(found: "Brief") -> None:
    sections = {
        "Findings": found.findings,
        "Dismissed findings": found.dismissed,
        "Deaths that were filed as something else": found.deaths,
        "What arrived": found.arrivals,
        **{f"Likeliest new reports for the question {name}": own for name, own in found.questions.items()},
        "Changed boilerplate": found.boilerplate,
    }
    if not found.findings:
        print("\nNo findings.")
    for title, items in sections.items():
        if rows := [asdict(item) for item in items]:  # type: ignore[attr-defined]
            print(f"\n{printable(title)}")
            is_finding = "terms" in rows[0]
            shown = (
                [
                    row | {"terms": ", ".join(row["terms"]), "expected": f"{row['expected']:,.1f}"}
                    for row in rows
                ]
                if is_finding
                else rows
            )
            emit(SHOWN if is_finding else list(rows[0]), shown)


def ratios(
    name: Name,
    device: Annotated[str | None, typer.Option(help="code, brand, maker, model or generic.")] = None,
    problem: Annotated[str, typer.Option(help="problem, patient_problem, outcome or event.")] = "problem",
    where: Where = None,
    top: Annotated[
        int | None, typer.Option(help="How many rows. Default: 20 in a terminal's table, else all.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write to .xlsx, .csv or .jsonl.")
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """List the proportional reporting ratio (PRR) and reporting odds ratio (ROR) of devices by problems."""
    from eigenterm.reports.brief.ratios import reporting_ratios

    top = 20 if top is None and format is Format.table and not output else top
    table = reporting_ratios(name, where, device=device, problem=problem, top=top)
    if output:
        write_file(output, table.column_names, table.to_pylist())
    else:
        emit(table.column_names, table.to_pylist(), format)
    say("These compare counts of reports, and are not risks. `low` and `high` bound 95% intervals.")
