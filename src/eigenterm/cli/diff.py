"""`eigenterm diff`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from eigenterm.cli.output import Format, FormatOption, emit, refuse_to_replace
from eigenterm.core.errors import UserError
from eigenterm.core.progress import say
from eigenterm.files.export import Row, write_file
from eigenterm.files.writing import whole_file
from eigenterm.terms.diff.kinds import Change

ROWS_IN_TABLE = 20  # of each kind of change
VERDICT_COLUMNS = ("change", "action", "new_concept_id", "suggested_id", "reason")


def diff(
    old: Annotated[str, typer.Argument(help="The earlier edition.")],
    new: Annotated[str, typer.Argument(help="The later edition, of the same family.")],
    mappings: Annotated[
        Path | None, typer.Option(help="Your table of phrase and concept_id: list the rows that change.")
    ] = None,
    id_column: Annotated[str | None, typer.Option(help="The mappings' column of concept ids.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    change: Annotated[list[Change] | None, typer.Option(help="List only this kind. Repeatable.")] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="Write the changes, or all your mappings, to a .xlsx, .csv, .tsv or .jsonl file; "
            "or write a report of the changes to an .html file.",
        ),
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """List the concepts added, removed, merged, reidentified, renamed and moved between two editions."""
    if mappings is None:
        if id_column or sheet:
            raise UserError("--id-column and --sheet need --mappings.")
        _list_changes(old, new, change or [], output, format)
    elif change:
        raise UserError("Give either --change or --mappings.")
    else:
        refuse_to_replace(mappings, "--mappings", output)
        _list_mappings(old, new, mappings, id_column, sheet, output, format)


def _list_changes(old: str, new: str, wanted: list[Change], output: Path | None, format: Format) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc

    from eigenterm.sources.vocabularies.thesaurus import Thesaurus
    from eigenterm.terms.diff.changes import count_changes, find_changes, summary
    from eigenterm.terms.diff.editions import open_pair
    from eigenterm.terms.diff.report import render

    before, after = open_pair(old, new)
    changes, notes = find_changes(before.open(Thesaurus), after.open(Thesaurus))
    counts = count_changes(changes)
    if output and output.suffix.lower() == ".html":
        with whole_file(output) as stream:
            stream.write(render(changes, old, new, notes).encode())
    else:
        # A table is for reading, and a release of the UMLS has some hundred thousand changes.
        limit = ROWS_IN_TABLE if format is Format.table and not output else None
        kinds = [kind for kind in counts if not wanted or kind in wanted]
        shown = pa.concat_tables(changes.filter(pc.field("change") == kind).slice(0, limit) for kind in kinds)
        rows = (row for batch in shown.to_batches(8192) for row in batch.to_pylist())
        if output:
            write_file(output, shown.column_names, rows)
        elif format is Format.table:
            emit(("change", "concept_id", "name", "now"), map(_for_reading, rows))
        else:
            emit(shown.column_names, rows, format)
        if len(shown) < sum(counts[kind] for kind in kinds):
            notes.append(
                f"Showing the first {limit} of each kind. For all, add --format csv or --output FILE."
            )
    say(" ".join([f"{old} to {new}: {summary(counts)}.", *notes, *([f"Wrote {output}."] if output else [])]))


def _for_reading(row: Row) -> Row:
    """The new id, the new name and the detail in one cell, leaving out what has not changed."""
    new = [row[f"new_{column}"] for column in ("concept_id", "name") if row[f"new_{column}"] != row[column]]
    detail = f"(inferred: {row['detail']})" if row["inferred"] else row["detail"] and f"({row['detail']})"
    return {**row, "now": " ".join(filter(None, [*new, detail]))}


def _list_mappings(
    old: str, new: str, path: Path, column: str | None, sheet: str | None, output: Path | None, format: Format
) -> None:
    from eigenterm.terms.diff.mappings import review_mappings

    reviewed = review_mappings(old, new, path, column, sheet)
    if output:
        own = list(reviewed[0].cells)
        added = {name: name for name in VERDICT_COLUMNS}
        while not set(own).isdisjoint(added.values()):
            added = {name: f"diff_{heading}" for name, heading in added.items()}
        rows = ({**row.cells, **{added[name]: getattr(row, name) for name in added}} for row in reviewed)
        write_file(output, [*own, *added.values()], rows)
    else:
        columns = ("line", "phrase", "concept_id", *VERDICT_COLUMNS)
        changed = ({name: getattr(row, name) for name in columns} for row in reviewed if row.change)
        emit(columns, changed, format)
    actions = Counter(row.action for row in reviewed)
    say(
        f"{len(reviewed):,} mappings from {old} to {new}: {actions['keep']:,} unchanged, "
        f"{actions['carried']:,} carried forward, {actions['review']:,} to review."
        + (f" Wrote {output}." if output else "")
    )
