"""`eigenterm link`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from eigenterm.cli.output import Format, FormatOption, emit, refuse_to_replace
from eigenterm.core.errors import UserError
from eigenterm.core.parallel import open_executor
from eigenterm.core.progress import say, track
from eigenterm.files.export import write_file
from eigenterm.terms.linking import sheets
from eigenterm.terms.results import LinkResult

EditionOption = Annotated[str | None, typer.Option(help="The edition. Default: the current one.")]
SheetOption = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]


def link(
    phrases: Annotated[
        list[str] | None, typer.Argument(metavar="[PHRASE]...", help="Phrases, each in quotes.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="A spreadsheet, table or list of phrases; - reads standard input.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The file's column of phrases.")] = None,
    context_column: Annotated[str | None, typer.Option(help="The file's column of surrounding text.")] = None,
    context: Annotated[str | None, typer.Option(help="The text that all the phrases came from.")] = None,
    sheet: SheetOption = None,
    edition: EditionOption = None,
    experiment: Annotated[str | None, typer.Option(help="The experiment. Default: default.")] = None,
    top: Annotated[int, typer.Option(help="Candidates for each phrase.")] = 5,
    semantic_type: Annotated[
        list[str] | None, typer.Option(help="Keep concepts of this type, by id or name. Repeatable.")
    ] = None,
    domain: Annotated[
        list[str] | None, typer.Option(help="Keep OMOP concepts of this domain. Repeatable.")
    ] = None,
    vocabulary: Annotated[
        list[str] | None, typer.Option(help="Keep concepts of this vocabulary, such as SNOMED. Repeatable.")
    ] = None,
    target_source: Annotated[
        str | None, typer.Option(help="Add this vocabulary's codes, such as MSH.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what each score is made of.")] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Write your rows and the answers to a .xlsx, .csv, .tsv or .jsonl file."
        ),
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="Link on the Dask cluster at this address.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """Map phrases to concepts."""
    from eigenterm.terms.linking.linker import load_linker

    if bool(phrases) == bool(file):
        raise UserError("Give either phrases or --file.")
    if not file and (column or context_column or sheet):
        raise UserError("--column, --context-column and --sheet need --file.")
    if context and context_column:
        raise UserError("Give either --context or --context-column.")
    refuse_to_replace(file, "--file", output)
    linker = load_linker(edition, experiment)
    texts, contexts = phrases or [], None
    columns, rows = ["phrase"], [{"phrase": phrase} for phrase in texts]
    if file:
        from eigenterm.sources.phrases import read_phrases

        table = read_phrases(file, column, context_column, sheet)
        texts, contexts, columns, rows = table.phrases, table.contexts, table.columns, table.rows

    wanted = (linker.is_complex, target_source, explain)
    optional = [name for name, present in zip(sheets.OPTIONAL_COLUMNS, wanted, strict=True) if present]
    optional = [*linker.concepts.detail_fields, *optional]
    statuses: Counter[str] = Counter()
    with open_executor(scheduler) if scheduler else nullcontext() as executor:
        found = linker.stream(
            texts,
            context or contexts,
            top,
            semantic_types=semantic_type or (),
            domains=domain or (),
            vocabularies=vocabulary or (),
            target_source=target_source,
            explain=explain,
            executor=executor,
        )
        say(f"Edition {linker.edition}, experiment {linker.build.experiment}.")
        results = _counted(
            track(found, "Linking", len(texts)) if output or format is Format.table else found, statuses
        )
        if output and output.suffix.lower() == ".jsonl":
            write_file(output, [], (result.as_dict() for result in results))
        elif output:
            write_file(output, *sheets.beside(columns, rows, results, optional))
        elif format is Format.jsonl:
            emit([], (result.as_dict() for result in results), format)
        elif format is Format.csv:
            emit(*sheets.beside(columns, rows, results, optional), format)
        else:
            shown = list(results)
            emit(*sheets.for_reading(shown, optional), format)
            if len(shown) == 1 and (best := shown[0].best) and best.path:
                say("\n  ".join([f"{best.concept_id} lies under:", *best.path, *(best.excludes or ())]))
    if file or output:
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common()) or "none linked"
        say(f"{len(texts):,} rows: {counts}." + (f" Wrote {output}." if output else ""))


def _counted(results: Iterator[LinkResult], statuses: Counter[str]) -> Iterator[LinkResult]:
    for result in results:
        statuses[result.status] += 1
        yield result
