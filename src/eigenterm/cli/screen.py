"""`rank`, `label` and `simulate`."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import eigenterm
from eigenterm.cli.output import Format, FormatOption, emit, emit_csv, printable, refuse_to_replace
from eigenterm.cli.report_options import Experiment, Name, Question, Reviewer, Where, own_name
from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.files.export import write_file
from eigenterm.files.writing import whole_file

if TYPE_CHECKING:
    import pyarrow as pa

    from eigenterm.reports.collection import Collection
    from eigenterm.reports.screening.loop import Screening
    from eigenterm.reports.screening.record import ScreeningRecord

TABLE_ROWS = 20

StrategyOption = Annotated[
    Literal["relevance", "uncertainty", "nearest", "estimate"],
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
    output: Annotated[Path | None, typer.Option(help="Write it, with texts and fields, to a file.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """List the unlabelled reports, most interesting first, each with its nearest labelled reports."""
    refuse_to_replace(labels, "--labels", output)
    collection = eigenterm.load_collection(name, experiment)
    if labels is None:
        _point_to_other_questions(collection, question)
    top = top or (TABLE_ROWS if format is Format.table and not output else None)
    batches = collection.rank_in_batches(labels, question=question, top=top, subset=_subset(where, concept))
    progress.say(
        f"Ranking {name} with the experiment {collection.build.experiment}. Scores are uncalibrated."
    )
    if labels is None and (changed := collection.changed(question)):
        progress.say(f"{len(changed):,} labelled reports have new text. See `eigenterm label --changed`.")
    if output:
        _write_ranking(output, collection, question, batches)
    elif format is Format.jsonl:
        emit([], (row for batch in batches for row in batch.to_pylist()), format)
    elif format is Format.csv:
        emit_csv(
            ["rank", "report_id", "score", "nearest", "nearest_labels"], map(_with_flat_nearest, batches)
        )
    else:
        columns = ["rank", "report_id", "score", "nearest labelled", "description"]
        emit(columns, _table_rows(collection, batches))


def _point_to_other_questions(collection: "Collection", question: str | None) -> None:
    """A forgotten or misspelt --question would otherwise look like lost work."""
    from eigenterm.store.label_database import question_name

    known = collection.questions()
    if len(known) == 1 or collection.labels(question):
        return
    if labelled := ", ".join(name for name in known if collection.labels(name)):
        notice = f"The question {question_name(question)} has no labels. Try --question with: {labelled}."
        progress.say(printable(notice))


def _write_ranking(
    path: Path, collection: "Collection", question: str | None, batches: Iterable["pa.Table"]
) -> None:
    import pyarrow as pa

    from eigenterm.reports.screening.transfer import ranking_with_reports

    ranked = pa.concat_tables(batches)
    write_file(path, *ranking_with_reports(collection, question, ranked))
    progress.say(f"Wrote {len(ranked):,} reports to {path}.")


def _subset(where: str | None, concepts: list[str] | None) -> str:
    from eigenterm.reports.query.syntax import all_of, any_value

    return all_of(where, any_value("concept", concepts))


def _with_flat_nearest(ranked: "pa.Table") -> "pa.Table":
    import pyarrow as pa
    import pyarrow.compute as pc

    nearest, flat = ranked["nearest"].combine_chunks(), ranked.drop_columns("nearest")
    for column, field in (("nearest", "report_id"), ("nearest_labels", "label")):
        lists = pa.ListArray.from_arrays(nearest.offsets, nearest.values.field(field).cast(pa.string()))
        flat = flat.append_column(column, pc.binary_join(lists, "|"))
    return flat


def _table_rows(collection: "Collection", batches: Iterable["pa.Table"]) -> Iterator[dict[str, Any]]:
    from eigenterm.cli.labelling import excerpt

    rows = [row for batch in batches for row in batch.to_pylist()]
    for row, text in zip(rows, collection.descriptions([row["report_id"] for row in rows]), strict=True):
        nearest = ", ".join(f"{near['report_id']} ({near['label']})" for near in row["nearest"])
        yield row | {"nearest labelled": nearest, "description": excerpt(text)}


def _flag(name: str, help: str) -> Any:
    return typer.Option(f"--{name}", help=help)


def label(
    name: Name,
    question: Question = None,
    experiment: Experiment = None,
    reviewer: Reviewer = None,
    start: Annotated[str | None, typer.Option(help='Start from a sentence, such as "air in line".')] = None,
    like: Annotated[list[str] | None, typer.Option(help="Start from this report id, as interesting.")] = None,
    words_for: Annotated[list[str] | None, _flag("for", "Mark a word as speaking for interesting.")] = None,
    against: Annotated[list[str] | None, typer.Option(help="Mark a word as speaking against.")] = None,
    unmark: Annotated[list[str] | None, typer.Option(help="Take the mark off a word.")] = None,
    strategy: StrategyOption = "relevance",
    sample: Annotated[int | None, typer.Option(help="Draw a new sample of this size, and read it.")] = None,
    where: Where = None,
    concept: Concepts = None,
    double: Annotated[bool, _flag("double", "Double-screen: first read what another reviewer has.")] = False,
    changed: Annotated[bool, _flag("changed", "Review labelled reports whose text changed.")] = False,
    conflicts: Annotated[bool, _flag("conflicts", "List the reports on which reviewers differ.")] = False,
    settle: Annotated[bool, _flag("settle", "Decide those, one by one or by the file of --import.")] = False,
    import_from: Annotated[Path | None, _flag("import", "Store a table of labels, tags and notes.")] = None,
    export: Annotated[Path | None, typer.Option(help="Write them as .csv, .tsv, .jsonl or .xlsx.")] = None,
    record: Annotated[Path | None, typer.Option(help="Write a record of the work: .html or a table.")] = None,
    undo: Annotated[bool, _flag("undo", "Take back your last label or import.")] = False,
    history: Annotated[bool, _flag("history", "List the decisions, newest first.")] = False,
    status: Annotated[bool, _flag("status", "Show the counts, and whether you can stop.")] = False,
    recall: Recall = 0.95,
    confidence: Confidence = 0.95,
    format: FormatOption = Format.table,
) -> None:
    """Read reports one at a time and label them. Each label is saved at once, and chooses the next report."""
    from eigenterm.cli.labelling import Session, describe_decision, print_status
    from eigenterm.reports.screening.stopping import StoppingRule
    from eigenterm.store.labels import SETTLED

    rule = StoppingRule(recall, confidence)
    collection = eigenterm.load_collection(name, experiment)
    screening = collection.screen(question, own_name(reviewer))
    _point_to_other_questions(collection, question)
    if undo:
        undone = screening.undo()
        progress.say(f"Undid {describe_decision(undone)}." if undone else "You have nothing to undo.")
    if import_from:
        # Only the option claims the file: the variable must not put a colleague's labels in your name.
        screening.import_labels(import_from, settle, reviewer)
    if start is not None:
        screening.start_from(start)
    for report_id in like or ():
        screening.start_like(report_id)
    for words, sign in ((words_for, 1), (against, -1), (unmark, 0)):
        for word in words or ():
            screening.mark(word, sign)
    if sample is not None:
        screening.draw_sample(sample)
        strategy = "estimate"
    if export:
        _export(screening, export)
    if record:
        _write_record(screening.record(recall, confidence), record)
    if conflicts:
        _print_conflicts(screening, format)
    if history:
        _print_history(screening, format)
    if status:
        print_status(screening, rule, format)
    if not (undo or import_from or export or record or conflicts or history or status):
        review = SETTLED if settle else "changed" if changed else None
        Session(screening, rule, strategy, _subset(where, concept), double, review).run()


def _export(screening: "Screening", path: Path) -> None:
    if not (count := len(screening.export())):
        raise UserError("There are no labels to export. Check --collection and --question.")
    write_file(path, *screening.export_with_reports())
    progress.say(f"Wrote {count:,} reports to {path}.")


def _write_record(record: "ScreeningRecord", path: Path) -> None:
    if path.suffix.lower() == ".html":
        with whole_file(path) as stream:
            stream.write(record.html().encode())
    else:
        write_file(path, *record.table())
    progress.say(f"Wrote the record to {path}.")


def _print_conflicts(screening: "Screening", format: Format) -> None:
    from eigenterm.reports.screening.transfer import in_words

    rows = [asdict(conflict) for conflict in screening.conflicts()]
    if format is not Format.jsonl:
        rows = [row | {"votes": in_words(row["votes"])} for row in rows]
    emit(["report_id", "label", "votes", "duplicate_of"], rows, format)
    for pair in screening.agreement():
        progress.say(str(pair))


def _print_history(screening: "Screening", format: Format) -> None:
    columns = ["id", "decided_at", "report_id", "label", "reports", "how", "model", "undone_at", "reviewer"]
    state = screening.state()
    rows = (
        {column: getattr(made, column) for column in columns}
        | {"label": made.report_id and made.label, "replaced": state.is_replaced(made)}
        for made in reversed(state.stored.decisions)
    )
    emit([*columns, "replaced"], rows, format)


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
    estimate: Annotated[
        int | None,
        typer.Option(metavar="READS", help="Replay the estimate instead, from a sample this large."),
    ] = None,
    after: Annotated[int, typer.Option(min=2, help="The cards to screen before that sample.")] = 50,
    format: FormatOption = Format.table,
) -> None:
    """Replay the screening of a fully labelled collection, and log its recall curves to MLflow."""
    import tempfile

    from eigenterm.reports.screening import simulation
    from eigenterm.reports.screening.stopping import StoppingRule

    collection = eigenterm.load_collection(name, experiment)
    truth = collection.read_labels(labels) if labels else collection.labels(question)
    options: dict[str, Any] = {"runs": runs, "seed": seed, "strategy": strategy, "refit_share": refit_share}
    if estimate is not None:
        estimates = simulation.simulate_estimates(collection, truth, estimate, after=after, **options)
        rows = [{"seed": seed + run, **counts._asdict()} for run, counts in enumerate(estimates)]
        emit(list(rows[0]), rows, format)
        covered = sum(counts.low <= counts.interesting <= counts.high for counts in estimates)
        progress.say(f"The interval covered the truth in {covered:,} of {runs:,} runs.")
        return
    from eigenterm.resources.tracker import Tracker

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
