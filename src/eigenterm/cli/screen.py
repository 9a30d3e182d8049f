"""`rank`, `label` and `simulate`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import eigenterm
from eigenterm.cli.output import Format, FormatOption, emit
from eigenterm.cli.query import Where
from eigenterm.core import progress
from eigenterm.core.errors import UserError

if TYPE_CHECKING:
    import pyarrow as pa

    from eigenterm.reports.collection import Collection

TABLE_ROWS = 20


Name = Annotated[str, typer.Option("--collection", help="A collection that `build reports` made.")]
Experiment = Annotated[str | None, typer.Option(help="Which of the collection's experiments to use.")]
Question = Annotated[str | None, typer.Option(help="A name for one set of labels among several.")]
StrategyOption = Annotated[
    Literal["relevance", "uncertainty", "nearest"],
    typer.Option(help="How to choose the next report.", case_sensitive=False),
]
Concepts = Annotated[
    list[str] | None, typer.Option(help="Only reports that mention this concept, or one under it.")
]
Recall = Annotated[float, typer.Option(help="The share of the interesting reports to find before stopping.")]
Confidence = Annotated[float, typer.Option(help="How sure of that to be.")]


def rank(
    name: Name,
    labels: Annotated[
        Path | None, typer.Option(help="Use this table of labels alone, and store nothing.")
    ] = None,
    experiment: Experiment = None,
    question: Question = None,
    where: Where = None,
    concept: Concepts = None,
    top: Annotated[
        int | None, typer.Option(min=1, help=f"How many to print. A table shows {TABLE_ROWS}.")
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """List the unlabelled reports, most interesting first, each with its nearest labelled reports."""
    collection = eigenterm.load_collection(name, experiment)
    top = top or (TABLE_ROWS if format is Format.table else None)
    batches = collection.rank_in_batches(labels, question=question, top=top, subset=_subset(where, concept))
    progress.say(
        f"Ranking {name} with the experiment {collection.build.experiment}. Scores are uncalibrated."
    )
    if labels is None and (changed := collection.changed(question)):
        progress.say(f"{len(changed):,} labelled reports have new text. See `eigenterm label --changed`.")
    if format is Format.jsonl:
        emit([], (row for batch in batches for row in batch.to_pylist()), format)
    elif format is Format.csv:
        emit(["rank", "report_id", "score", "nearest", "nearest_labels"], _flat_rows(batches), format)
    else:
        columns = ["rank", "report_id", "score", "nearest labelled", "description"]
        emit(columns, _table_rows(collection, batches))


def _subset(where: str | None, concepts: list[str] | None) -> str:
    from eigenterm.reports.query.syntax import all_of, any_value

    return all_of(where, any_value("concept", concepts))


def _flat_rows(batches: Iterable["pa.Table"]) -> Iterator[dict[str, Any]]:
    for batch in batches:
        for row in batch.to_pylist():
            nearest = row["nearest"]
            row["nearest"] = "|".join([near["report_id"] for near in nearest])
            row["nearest_labels"] = "|".join([near["label"] for near in nearest])
            yield row


def _table_rows(collection: "Collection", batches: Iterable["pa.Table"]) -> Iterator[dict[str, Any]]:
    from eigenterm.cli.labelling import excerpt

    rows = [row for batch in batches for row in batch.to_pylist()]
    for row, text in zip(rows, collection.descriptions([row["report_id"] for row in rows]), strict=True):
        nearest = ", ".join(f"{near['report_id']} ({near['label']})" for near in row["nearest"])
        yield row | {"nearest labelled": nearest, "description": excerpt(text)}


def label(
    name: Name,
    question: Question = None,
    experiment: Experiment = None,
    start: Annotated[str | None, typer.Option(help='Start from a sentence, such as "air in line".')] = None,
    like: Annotated[list[str] | None, typer.Option(help="Start from this report id, as interesting.")] = None,
    strategy: StrategyOption = "relevance",
    where: Where = None,
    concept: Concepts = None,
    changed: Annotated[
        bool, typer.Option("--changed", help="Review labelled reports whose text changed.")
    ] = False,
    import_from: Annotated[Path | None, typer.Option("--import", help="Store a table of labels.")] = None,
    export: Annotated[
        Path | None, typer.Option(help="Write the labels as .csv, .tsv, .jsonl or .xlsx.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last label or import.")] = False,
    history: Annotated[bool, typer.Option("--history", help="List the decisions, newest first.")] = False,
    status: Annotated[
        bool, typer.Option("--status", help="Show the counts, and whether you can stop.")
    ] = False,
    recall: Recall = 0.95,
    confidence: Confidence = 0.95,
    format: FormatOption = Format.table,
) -> None:
    """Read reports one at a time and label them. Each label is saved at once, and chooses the next report."""
    from eigenterm.cli.labelling import Session, describe_decision, print_status
    from eigenterm.files.export import write_file
    from eigenterm.reports.screening.loop import EXPORT_COLUMNS
    from eigenterm.reports.screening.stopping import StoppingRule

    rule = StoppingRule(recall, confidence)
    screening = eigenterm.load_collection(name, experiment).screen(question)
    if undo:
        undone = screening.undo()
        progress.say(f"Undid {describe_decision(undone)}." if undone else "There is nothing to undo.")
    if import_from:
        imported = screening.import_labels(import_from)
        progress.say(f"Stored {imported.reports if imported else 0:,} new or changed labels.")
    if start is not None:
        screening.start_from(start)
    for report_id in like or ():
        screening.start_like(report_id)
    if export:
        if not (rows := screening.export()):
            raise UserError("There are no labels to export. Check --collection and --question.")
        write_file(export, EXPORT_COLUMNS, rows)
        progress.say(f"Wrote {len(rows):,} labels to {export}.")
    if history:
        columns = ["id", "decided_at", "report_id", "label", "reports", "how", "model", "undone_at"]
        rows = [made._asdict() | ({} if made.report_id else {"label": None}) for made in screening.history()]
        emit(columns, ({column: row[column] for column in columns} for row in rows), format)
    if status:
        print_status(screening.progress(recall, confidence), format)
    if not (undo or import_from or export or history or status):
        Session(screening, strategy, _subset(where, concept), changed, rule).run()


def simulate(
    name: Name,
    labels: Annotated[Path | None, typer.Option(help="The true labels, if not the collection's own.")] = None,
    experiment: Experiment = None,
    question: Question = None,
    strategy: StrategyOption = "relevance",
    runs: Annotated[int, typer.Option(min=1, max=1000, help="How many starting pairs to try.")] = 5,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    recall: Recall = 0.95,
    confidence: Confidence = 0.95,
    refit_share: Annotated[
        float, typer.Option(min=0, max=1, help="Refit after this share of the reads so far; 0 is after each.")
    ] = 0.02,
    format: FormatOption = Format.table,
) -> None:
    """Replay the screening of a fully labelled collection, and log its recall curves to MLflow."""
    import tempfile

    from eigenterm.reports.screening import simulation
    from eigenterm.reports.screening.stopping import StoppingRule
    from eigenterm.resources.tracker import Tracker

    collection = eigenterm.load_collection(name, experiment)
    truth = collection.read_labels(labels) if labels else collection.labels(question)
    options: dict[str, Any] = {"runs": runs, "seed": seed, "strategy": strategy, "refit_share": refit_share}
    replays = simulation.simulate(collection, truth, rule=StoppingRule(recall, confidence), **options)
    rows = [{"seed": seed + run, **replay.summary()} for run, replay in enumerate(replays)]
    emit(list(rows[0]), rows, format)
    parameters = {"collection": name, "experiment": collection.build.experiment, **options}
    with tempfile.TemporaryDirectory() as folder:
        simulation.plot_recall(plot := Path(folder) / "recall.png", replays)
        logged = Tracker().log(
            "simulations",
            f"{name}/{collection.build.experiment}",
            parameters | {"recall": recall, "confidence": confidence},
            simulation.mean_figures(replays),
            curves={f"recall_seed_{seed + run}": replay.curve() for run, replay in enumerate(replays)},
            files=[plot],
        )
    progress.say(f"Logged the recall curves to MLflow. With `eigenterm ui` running, see {logged.url}")
