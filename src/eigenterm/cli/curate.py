"""`eigenterm curate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import eigenterm
from eigenterm.cli.link import EditionOption, SheetOption
from eigenterm.cli.output import Format, FormatOption, emit, printable
from eigenterm.core.progress import say
from eigenterm.files.export import write_file

if TYPE_CHECKING:
    from eigenterm.store.curation import Action

app = typer.Typer(
    help="Record aliases, preferred names and vetoes. They apply at once, to every edition of the family.",
    no_args_is_help=True,
)
Note = Annotated[str, typer.Option(help="Why, for whoever reads the decision later.")]


def _decide(action: "Action", phrase: str, concept_id: str, note: str, edition: str | None) -> None:
    curator = eigenterm.load_curator(edition)
    recorded = curator.decide(action, phrase, concept_id, note)
    say(f"Recorded for {concept_id} in the family {curator.family}.")
    for old in recorded.replaced:
        say(printable(f"It replaces the decision of {old.decided_at[:10]} that {old}."))


@app.command()
def alias(phrase: str, concept_id: str, note: Note = "", edition: EditionOption = None) -> None:
    """Always link PHRASE to a concept."""
    _decide("alias", phrase, concept_id, note, edition)


@app.command()
def prefer(name: str, concept_id: str, note: Note = "", edition: EditionOption = None) -> None:
    """Show a concept under NAME."""
    _decide("prefer", name, concept_id, note, edition)


@app.command()
def veto(phrase: str, concept_id: str, note: Note = "", edition: EditionOption = None) -> None:
    """Never link PHRASE to a concept."""
    _decide("veto", phrase, concept_id, note, edition)


@app.command()
def remove(
    phrase: str, concept_id: Annotated[str | None, typer.Argument()] = None, edition: EditionOption = None
) -> None:
    """Withdraw the decisions on PHRASE, or only those about one concept."""
    say(f"Decisions withdrawn: {eigenterm.load_curator(edition).withdraw(phrase, concept_id)}.")


@app.command("list")
def list_decisions(edition: EditionOption = None, format: FormatOption = Format.table) -> None:
    """Show the decisions, and whether each one's concept is still in the edition."""
    from eigenterm.store.curation import COLUMNS

    emit(COLUMNS, eigenterm.load_curator(edition).rows(), format)


@app.command()
def export(file: Path, edition: EditionOption = None) -> None:
    """Write the decisions to a .csv, .tsv, .xlsx or .jsonl file."""
    from eigenterm.store.curation import COLUMNS

    rows = eigenterm.load_curator(edition).rows()
    write_file(file, COLUMNS, rows)
    say(f"Decisions written to {file}: {len(rows):,}.")


@app.command("import")
def import_decisions(file: Path, sheet: SheetOption = None, edition: EditionOption = None) -> None:
    """Add the decisions in a table of phrase, concept_id and action (alias if there is no such column)."""
    curator = eigenterm.load_curator(edition)
    done = curator.import_table(file, sheet)
    say(f"Decisions imported into the family {curator.family}: {done.stored:,}.")
    remarks = {
        f"Of those, orphaned, as {curator.edition} lacks their concept": done.orphaned,
        "Rows left out, as they are not approved or have no concept": done.not_approved,
        "Rows left out, as their phrase has several concepts": done.several_concepts,
        "Rows that another row repeats or replaces": done.repeats,
    }
    for remark, count in remarks.items():
        if count:
            say(f"{remark}: {count:,}.")
