"""`eigenterm map`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import eigenterm
from eigenterm.cli.link import EditionOption, SheetOption
from eigenterm.cli.output import Format, FormatOption, emit, printable
from eigenterm.core.errors import UserError
from eigenterm.core.progress import say
from eigenterm.store.mapping_records import Relation, State
from eigenterm.terms.results import Status

app = typer.Typer(
    help="Map a list of local codes as a team, and hand the mapping over.", no_args_is_help=True
)

Name = Annotated[str, typer.Argument(help="The project.")]
Code = Annotated[str, typer.Argument(help="The row's code, or its number if the list has no codes.")]
Column = Annotated[str | None, typer.Option(help="The column of phrases.")]
CodeColumn = Annotated[str | None, typer.Option(help="The column of local codes.")]
FrequencyColumn = Annotated[str | None, typer.Option(help="The column that says how often a code is used.")]
ContextColumn = Annotated[str | None, typer.Option(help="The column of surrounding text.")]
Reviewer = Annotated[str | None, typer.Option(help="Your name. Default: EIGENTERM_REVIEWER, or your login.")]
Search = Annotated[
    str, typer.Option(help="Only rows with these words in their code, phrase, concepts or comment.")
]
RowNumber = Annotated[int | None, typer.Option(help="The row's number, where several have the code.")]


def _tell(*lines: str) -> None:
    for line in lines:
        say(printable(line))


@app.command()
def new(
    name: Name,
    file: Annotated[Path, typer.Option(help="A table or list of phrases, or a Usagi or SSSOM file.")],
    edition: EditionOption = None,
    experiment: Annotated[str | None, typer.Option(help="The experiment. Default: default.")] = None,
    column: Column = None,
    code_column: CodeColumn = None,
    frequency_column: FrequencyColumn = None,
    context_column: ContextColumn = None,
    sheet: SheetOption = None,
) -> None:
    """Start a project from a list of codes."""
    progress = eigenterm.new_project(
        name,
        file,
        edition,
        experiment,
        column=column,
        code_column=code_column,
        frequency_column=frequency_column,
        context_column=context_column,
        sheet=sheet,
    ).progress()
    states = ", ".join(
        f"{count:,} {state.replace('_', ' ')}" for state, count in progress.states.most_common()
    )
    say(f"The project {name} maps {progress.rows:,} rows to {progress.record.edition}: {states}.")


@app.command("list")
def list_rows(
    name: Annotated[
        str | None, typer.Argument(help="The project. Without one, the projects are listed.")
    ] = None,
    state: Annotated[State | None, typer.Option(help="Only rows in this state.")] = None,
    status: Annotated[Status | None, typer.Option(help="Only rows whose suggestion has this status.")] = None,
    search: Search = "",
    format: FormatOption = Format.table,
) -> None:
    """Show a project's rows. Unless a row is approved, its concepts are only suggested."""
    from eigenterm.terms.mapping import progress

    if name is None:
        return emit(progress.COLUMNS, (each.as_dict() for each in progress.list_projects()), format)
    from eigenterm.terms.mapping.rows import COLUMNS

    rows = eigenterm.load_project(name).rows(state, status, search)
    return emit(COLUMNS, (row.as_dict() for row in rows), format)


@app.command()
def decide(
    name: Name,
    code: Code,
    concept_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[CONCEPT_ID]...", help="Default: those suggested.")
    ] = None,
    none: Annotated[bool, typer.Option("--none", help="No concept fits.")] = False,
    flag: Annotated[bool, typer.Option("--flag", help="Leave it for a colleague.")] = False,
    relation: Annotated[Relation | None, typer.Option(help="The concept is ... than the phrase.")] = None,
    assertion: Annotated[
        list[str] | None,
        typer.Option(
            help="negated, possible, historical, hypothetical, other_person or none. Repeatable. "
            "Default: what the phrase says."
        ),
    ] = None,
    comment: Annotated[str, typer.Option(help="Why, for whoever reads the decision later.")] = "",
    assign_to: Annotated[str, typer.Option(help="Flag it for this colleague.")] = "",
    reviewer: Reviewer = None,
    same_phrase: Annotated[bool, typer.Option("--same-phrase", help="For all rows with the phrase.")] = False,
    alias: Annotated[
        bool, typer.Option("--alias", help="Also link the phrase so in the whole family.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a colleague's decision.")] = False,
    row: RowNumber = None,
) -> None:
    """Approve a row, give it no concept, or flag it."""
    from eigenterm.terms.mapping.deciding import in_words

    project = eigenterm.load_project(name)
    outcome = project.decide(
        code,
        concept_ids or (),
        none=none,
        flag=flag,
        relation=relation,
        assertions=[each.replace("-", "_") for each in assertion if each != "none"] if assertion else None,
        comment=comment,
        assign_to=assign_to,
        reviewer=reviewer,
        same_phrase=same_phrase,
        alias=alias,
        replace=replace,
        row=row,
    )
    rows = f"{outcome.rows:,} rows are" if outcome.rows > 1 else "The row is"
    _tell(f"{rows} {in_words(project.find(code, row)[0].decision)}.", *outcome.notes)


@app.command()
def approve(name: Name, search: Search = "", reviewer: Reviewer = None) -> None:
    """Approve every unreviewed row whose suggestion is matched."""
    say(f"Rows approved: {eigenterm.load_project(name).approve_matched(search, reviewer).rows:,}.")


@app.command()
def undo(
    name: Name,
    step: Annotated[int | None, typer.Option(help="A step of `map history`. Default: your latest.")] = None,
    reviewer: Reviewer = None,
) -> None:
    """Take back a step, and bring back what stood before it."""
    outcome = eigenterm.load_project(name).undo(reviewer, step)
    _tell(f"Step {outcome.step} is undone. Rows restored: {outcome.rows:,}.", *outcome.notes)


@app.command()
def history(
    name: Name,
    code: Annotated[str | None, typer.Argument(help="Only this row's.")] = None,
    row: RowNumber = None,
    format: FormatOption = Format.table,
) -> None:
    """Show who changed what, oldest first."""
    from eigenterm.terms.mapping.rows import LOG_COLUMNS

    emit(LOG_COLUMNS, eigenterm.load_project(name).history(code, row), format)


@app.command()
def export(
    name: Name,
    file: Path,
    format: Annotated[
        Literal["table", "usagi", "stcm", "sssom", "conceptmap"] | None,
        typer.Option(
            "--as", help="Default: your table, as .xlsx, .csv, .tsv or .jsonl.", case_sensitive=False
        ),
    ] = None,
    approved_only: Annotated[
        bool, typer.Option("--approved-only", help="Leave out unreviewed and flagged rows.")
    ] = False,
    source_vocabulary: Annotated[
        str | None, typer.Option(help="The name of your codes' system. Default: the project's name.")
    ] = None,
) -> None:
    """Write the mapping for another system."""
    notes = eigenterm.load_project(name).export(file, format, approved_only, source_vocabulary)
    _tell(f"Wrote {file}.", *notes)


@app.command()
def update(
    name: Name,
    edition: Annotated[
        str | None, typer.Option(help="Without this or --file, the family's current one.")
    ] = None,
    file: Annotated[Path | None, typer.Option(help="A longer list.")] = None,
    column: Column = None,
    code_column: CodeColumn = None,
    frequency_column: FrequencyColumn = None,
    context_column: ContextColumn = None,
    sheet: SheetOption = None,
) -> None:
    """Take a newer edition or a longer list. What needs a person is flagged, with the reason."""
    project = eigenterm.load_project(name)
    done = project.update(
        edition,
        file,
        column=column,
        code_column=code_column,
        frequency_column=frequency_column,
        context_column=context_column,
        sheet=sheet,
    )
    say(f"The project {name} is on {project.record.edition}. Rows: {done}.")
    if done.flagged:
        say(f"`eigenterm map list {name} --state flagged` shows those flagged.")


@app.command()
def remove(
    name: Name, yes: Annotated[bool, typer.Option("--yes", help="It cannot be undone.")] = False
) -> None:
    """Delete a project with all its decisions."""
    project = eigenterm.load_project(name)
    if not yes:
        raise UserError(
            f"This deletes {name} for good, with {project.progress().done:,} settled rows. Add --yes."
        )
    project.remove()
    say(f"The project {name} is removed.")
