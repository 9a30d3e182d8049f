"""`eigenterm annotate`."""

from pathlib import Path
from typing import Annotated

import typer

from eigenterm.cli.link import EditionOption, SheetOption
from eigenterm.cli.output import Format, FormatOption, emit, printable, refuse_to_replace
from eigenterm.core.errors import UserError
from eigenterm.core.progress import say, track
from eigenterm.files.export import write_file


def annotate(
    text: Annotated[str | None, typer.Argument(help="The text, in quotes.")] = None,
    file: Annotated[
        Path | None, typer.Option(help="A spreadsheet, a table, or one text a line; - reads standard input.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The file's column of text.")] = None,
    sheet: SheetOption = None,
    whole: Annotated[
        bool, typer.Option("--whole", help="Read the file as one text, such as a note.")
    ] = False,
    edition: EditionOption = None,
    experiment: Annotated[str | None, typer.Option(help="The experiment. Default: default.")] = None,
    semantic_type: Annotated[
        list[str] | None, typer.Option(help="Keep concepts of this type, by id or name. Repeatable.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write to a .xlsx, .csv, .tsv or .jsonl file.")
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """Find the concepts that running text mentions, and whether it denies them."""
    from eigenterm.terms.annotation import sheets
    from eigenterm.terms.annotation.annotator import load_annotator

    if (text is None) == (file is None):
        raise UserError("Give either a text or --file.")
    if not file and (column or sheet or whole):
        raise UserError("--column, --sheet and --whole need --file.")
    if whole and (column or sheet):
        raise UserError("--whole reads a plain text file, which has no --column or --sheet.")
    refuse_to_replace(file, "--file", output)
    annotator = load_annotator(edition, experiment)
    given = sheets.read_texts(file, column, sheet, whole) if file else sheets.Texts([text or ""], [], [{}])
    found = annotator.stream(given.texts, semantic_types=semantic_type or ())
    chosen = f" Reading the column {given.column}." if given.columns and not column else ""
    say(printable(f"Edition {annotator.edition}, experiment {annotator.build.experiment}.{chosen}"))
    if output:
        found = track(found, "Annotating", len(given.texts))
    as_objects = output.suffix.lower() == ".jsonl" if output else format is Format.jsonl
    columns: list[str] = []
    if as_objects:
        rows = sheets.objects(annotator.edition, found)
    elif output or format is Format.csv:
        columns, rows = sheets.beside(given, found)
    else:
        columns, rows = sheets.for_reading(found, numbered=len(given.texts) > 1)
    if output:
        write_file(output, columns, rows)
        say(f"Wrote {output}.")
    else:
        emit(columns, rows, format)
