"""`eigenterm build`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Build an edition of a vocabulary, or a collection of reports.", no_args_is_help=True)

Experiments = Annotated[
    list[str] | None,
    typer.Option("--experiment", metavar="NAME", help="An experiment's name or YAML file. May be repeated."),
]
Fresh = Annotated[
    bool, typer.Option("--fresh", help="Forget the options that this name was built with before.")
]
TABLES, FILTERS = "Reading a table", "Keeping some reports"


@app.command()
def terms(
    source: Annotated[
        list[Path] | None,
        typer.Argument(
            help="A release of the UMLS, MedGen, ICD-10-CM, OMOP, SNOMED CT or MeSH; an ontology, a FHIR "
            "CodeSystem or your own tables; or the bundled `icd10cm`, `mondo` or `mesh`. "
            "Leave it out to rebuild."
        ),
    ] = None,
    edition: Annotated[
        str | None, typer.Option(help="Its name. By default the files' own, or the folder's.")
    ] = None,
    family: Annotated[str | None, typer.Option(help="The vocabulary that this is an edition of.")] = None,
    experiment: Experiments = None,
    examples: Annotated[
        Path | None, typer.Option(help="A table of phrase and concept_id to learn from.")
    ] = None,
    gold: Annotated[
        Path | None, typer.Option(help="A table of phrase and concept_id to evaluate on.")
    ] = None,
    fresh: Fresh = False,
) -> None:
    """Build an edition of a vocabulary, for `link` and `annotate`."""
    from eigenterm.api.building import build_terms

    build_terms(
        source or (),
        edition=edition,
        family=family,
        experiments=experiment or (),
        examples=examples,
        gold=gold,
        fresh=fresh,
    )


@app.command()
def reports(
    collection: Annotated[str, typer.Option(help="The collection's name.")],
    source: Annotated[
        list[Path] | None,
        typer.Argument(help="FDA's files, openFDA JSON, a web export or any table. Leave it out to rebuild."),
    ] = None,
    experiment: Experiments = None,
    labels: Annotated[Path | None, typer.Option(help="A table of report_id and label.")] = None,
    background: Annotated[
        list[Path] | None, typer.Option(help="A corpus to count words in. May be repeated.")
    ] = None,
    edition: Annotated[
        str | None, typer.Option(help="An edition, or a family, whose concepts to find in the reports.")
    ] = None,
    add: Annotated[bool, typer.Option("--add", help="Add these sources to the collection's.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Allow reports to be dropped, for these sources' alone.")
    ] = False,
    revise: Annotated[
        bool, typer.Option("--revise", help="Add, even if known ids get unrelated texts.")
    ] = False,
    fresh: Fresh = False,
    id_column: Annotated[str | None, typer.Option(help="The column of ids.", rich_help_panel=TABLES)] = None,
    text_column: Annotated[
        str | None, typer.Option(help="The column of descriptions.", rich_help_panel=TABLES)
    ] = None,
    narrative_column: Annotated[
        str | None, typer.Option(help="The column of manufacturers' narratives.", rich_help_panel=TABLES)
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The workbook's sheet.", rich_help_panel=TABLES)] = None,
    date_order: Annotated[
        str | None, typer.Option(help="month-first or day-first, for 01/02/2024.", rich_help_panel=TABLES)
    ] = None,
    product_code: Annotated[
        list[str] | None, typer.Option(help="Such as FRN. May be repeated.", rich_help_panel=FILTERS)
    ] = None,
    event_type: Annotated[
        list[str] | None, typer.Option(help="Death, Injury, Malfunction or Other.", rich_help_panel=FILTERS)
    ] = None,
    since: Annotated[
        str | None, typer.Option(help="Received on or after YYYY-MM-DD.", rich_help_panel=FILTERS)
    ] = None,
    until: Annotated[
        str | None, typer.Option(help="Received on or before YYYY-MM-DD.", rich_help_panel=FILTERS)
    ] = None,
) -> None:
    """Build a collection of reports, for `rank`, `label` and `lm`."""
    from eigenterm.api.building import build_reports
    from eigenterm.core.progress import say

    build_reports(
        source or (),
        collection=collection,
        experiments=experiment or (),
        labels=labels,
        background=background or (),
        edition=edition,
        add=add,
        replace=replace,
        revise=revise,
        fresh=fresh,
        id_column=id_column,
        text_column=text_column,
        narrative_column=narrative_column,
        sheet=sheet,
        date_order=date_order,
        product_codes=product_code,
        event_types=event_type,
        since=since,
        until=until,
    )
    say(f"{collection} is ready. Screen it with `eigenterm label --collection {collection}`.")
