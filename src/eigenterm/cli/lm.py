"""`eigenterm lm`: n-gram language models of a collection's reports or of a plain corpus."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigenterm.cli.output import Format, FormatOption, emit
from eigenterm.cli.report_options import QUERY_HELP
from eigenterm.core.errors import UserError
from eigenterm.core.progress import say
from eigenterm.ngrams.settings import MAX_ORDER, Form, LmSettings, ModelSettings, Smoothing

if TYPE_CHECKING:
    import pyarrow as pa

    from eigenterm.ngrams.model import Scorer
    from eigenterm.reports.language_models.explorer import ReportModels

app = typer.Typer(help="Build, explore and score n-gram language models.", no_args_is_help=True)

Collection = Annotated[str | None, typer.Option(help="The collection whose reports to use.")]
Experiment = Annotated[str | None, typer.Option(help="Which of the collection's builds to read.")]
Labels = Annotated[Path | None, typer.Option(help="Use this table of labels, and not the collection's own.")]
SubsetOption = Annotated[str, typer.Option(help=f"Which reports. {QUERY_HELP}", show_default="all")]
Order = Annotated[int, typer.Option(min=1, max=MAX_ORDER, help="The longest n-gram.")]
SmoothingOption = Annotated[Smoothing, typer.Option(help="How unseen n-grams get their probability.")]
FormOption = Annotated[Form, typer.Option(help="The token form.")]
KeepCase = Annotated[bool, typer.Option("--keep-case", help="Tell PUMP from pump.")]
Top = Annotated[int, typer.Option(min=1, help="How many to list.")]
Out = Annotated[Path, typer.Option("--output", "-o", help="A .arpa or .arpa.gz file, or else a folder.")]


@app.command()
def train(
    output: Out,
    corpus: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[CORPUS]...", help="Files or folders; one sentence a line."),
    ] = None,
    collection: Collection = None,
    subset: SubsetOption = "",
    labels: Labels = None,
    experiment: Experiment = None,
    order: Order = 3,
    smoothing: SmoothingOption = "kneser-ney",
    form: FormOption = "words",
    keep_case: KeepCase = False,
    scheduler: Annotated[
        str | None, typer.Option(help="Count a corpus on the Dask cluster at this address.")
    ] = None,
) -> None:
    """Train a model on a corpus or on reports. An interrupted corpus resumes when you run it again."""
    from eigenterm.core.site_settings import site_settings
    from eigenterm.ngrams.api import check_destination, save_model, train_corpus_model

    _one_source({"a corpus": corpus, "--collection": collection}, subset, labels)
    settings = ModelSettings(order=order, smoothing=smoothing, form=form, keep_case=keep_case)
    check_destination(output)
    if corpus:
        model = train_corpus_model(corpus, output, settings, scheduler or site_settings().scheduler)
    else:
        save_model(model := _open(collection, experiment, labels).model(subset, settings), output)
    sizes = ", ".join(f"{size:,} {n}-grams" for n, size in enumerate(model.sizes, start=1))
    say("\n".join([*model.notes, f"Wrote {output}: {sizes}."]))


@app.command()
def score(
    model: Annotated[
        str,
        typer.Argument(
            help="A model's folder or ARPA file; or with --collection, a model that its build stored: "
            "interesting, uninteresting or unlabelled."
        ),
    ],
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]...", help="Texts, each in quotes.")
    ] = None,
    file: Annotated[
        list[Path] | None, typer.Option(help="A corpus of one sentence a line. Repeatable.")
    ] = None,
    collection: Collection = None,
    subset: SubsetOption = "",
    labels: Labels = None,
    experiment: Experiment = None,
    words: Annotated[bool, typer.Option("--words", help="Print each word's surprise.")] = False,
    summary: Annotated[bool, typer.Option("--summary", help="Print only the totals.")] = False,
    format: FormatOption = Format.table,
) -> None:
    """Score texts, a corpus or reports: perplexity for each, or surprise for each word."""
    from eigenterm.ngrams.api import corpus_lines, load_model
    from eigenterm.ngrams.model import as_array, summarise

    if words and summary:
        raise UserError("Give either --words or --summary.")
    stored = (
        collection and model in ("interesting", "uninteresting", "unlabelled") and not Path(model).exists()
    )
    sources = {
        "texts": texts,
        "--file": file,
        "--collection": not (stored and (texts or file)) and collection,
    }
    _one_source(sources, subset, labels)
    reports = _open(collection, experiment or ("ngram" if stored else None), labels) if collection else None
    scorer = reports.built_model(model) if reports and stored else load_model(model)
    ids = None
    if reports and not (texts or file):
        ids, descriptions = reports.descriptions(subset).columns
        batches: Iterable[pa.Array] = [as_array(descriptions)]
    else:
        batches = corpus_lines(file) if file else [as_array(texts or [])]
    if summary:
        totals = summarise(scorer.score_batches(batches))
        emit(list(totals), [totals], format)
    else:
        rows = _scores(scorer, batches, ids, words)
        if (first := next(rows, None)) is None:
            raise UserError("There are no words to score.")
        emit(list(first), chain([first], rows), format)


@app.command()
def ngrams(
    collection: Collection = None,
    subset: SubsetOption = "",
    against: Annotated[
        str | None,
        typer.Option(help="List what sets the subset apart from this one; '' is all other reports."),
    ] = None,
    model: Annotated[Path | None, typer.Option(help="List those of a corpus model's folder.")] = None,
    labels: Labels = None,
    experiment: Experiment = None,
    order: Annotated[int, typer.Option(min=1, max=MAX_ORDER, help="The n-grams' length.")] = 3,
    form: FormOption = "words",
    keep_case: KeepCase = False,
    top: Top = 30,
    format: FormatOption = Format.table,
) -> None:
    """List n-grams by frequency, or by how far they set one subset apart from another."""
    from eigenterm.ngrams.api import load_counts
    from eigenterm.ngrams.listing import most_frequent

    _one_source({"--model": model, "--collection": collection}, subset or against, labels)
    settings = ModelSettings(form=form, keep_case=keep_case)
    if model:
        table = most_frequent(load_counts(model), order, top)
    elif against is None:
        table = _open(collection, experiment, labels).frequent(subset, order, top, settings)
    else:
        table = _open(collection, experiment, labels).contrast(subset, against, order, top, settings)
    _print(table, format)


@app.command()
def find(
    ngram: Annotated[str, typer.Argument(help="An n-gram in quotes, as `lm ngrams` lists it.")],
    collection: Collection = None,
    subset: SubsetOption = "",
    labels: Labels = None,
    experiment: Experiment = None,
    form: FormOption = "words",
    keep_case: KeepCase = False,
    top: Top = 30,
    format: FormatOption = Format.table,
) -> None:
    """List the reports whose description holds an n-gram, whatever the punctuation."""
    settings = ModelSettings(form=form, keep_case=keep_case)
    table = _open(collection, experiment, labels).holding(ngram, subset, settings)
    say(f"Reports that hold it: {len(table):,}.")
    _print(table.select(["report_id", "count", "description"])[:top], format)


@app.command()
def compare(
    collection: Collection = None,
    subset: Annotated[
        list[str] | None,
        typer.Option(help=f"A model's reports. Repeatable. {QUERY_HELP}", show_default="the two classes"),
    ] = None,
    held_out: Annotated[
        str | None, typer.Option(help="The subset to score.", show_default="a quarter of each subset")
    ] = None,
    labels: Labels = None,
    experiment: Experiment = None,
    order: Order = 3,
    smoothing: SmoothingOption = "kneser-ney",
    form: FormOption = "words",
    keep_case: KeepCase = False,
    mix: Annotated[bool, typer.Option("--mix", help="Mix in a model of the unlabelled reports.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the held-out quarter.")] = 0,
    by_report: Annotated[
        bool, typer.Option("--by-report", help="Print each held-out report's scores.")
    ] = False,
    format: FormatOption = Format.table,
) -> None:
    """Compare models of subsets by perplexity on held-out reports, over one shared vocabulary."""
    settings = LmSettings(
        order=order, smoothing=smoothing, form=form, keep_case=keep_case, mix_unlabelled=mix, seed=seed
    )
    subsets = {written or "all": written for written in subset or []}
    comparison = _open(collection, experiment, labels).compare(subsets, held_out, settings)
    for note in comparison.notes:
        say(note)
    _print(comparison.reports if by_report else comparison.perplexities, format)


@app.command()
def convert(
    model: Annotated[Path, typer.Argument(help="A model's folder or ARPA file.")], output: Out
) -> None:
    """Write a model as ARPA, or an ARPA file as a folder that loads at once."""
    from eigenterm.ngrams.api import check_destination, load_model, save_model

    if check_destination(output).resolve() == model.resolve():
        raise UserError("--output names the model itself. Choose another name.")
    save_model(load_model(model), output)
    say(f"Wrote {output}.")


def _one_source(sources: dict[str, Any], subset: str | None, labels: Path | None) -> None:
    if sum(map(bool, sources.values())) != 1:
        raise UserError(f"Give one of: {', '.join(sources)}.")
    if (subset or labels) and not sources["--collection"]:
        raise UserError(
            "Subsets and labels choose among the reports of a --collection, and apply to nothing else."
        )


def _open(collection: str | None, experiment: str | None, labels: Path | None) -> "ReportModels":
    from eigenterm.reports.language_models.explorer import load_report_models

    if collection is None:
        raise UserError("Name the reports with --collection.")
    return load_report_models(collection, experiment, labels)


def _scores(
    scorer: "Scorer", batches: Iterable["pa.Array"], ids: "pa.Array | None", words: bool
) -> Iterator[dict]:
    """Rows that begin with the report's id, or else with the text's number from 1."""
    done = 0
    for texts in batches:
        table = scorer.surprise(texts) if words else scorer.score(texts)
        for place, row in enumerate(row for batch in table.to_batches(10_000) for row in batch.to_pylist()):
            text = done + row.pop("text", place)
            yield ({"text": text + 1} if ids is None else {"report_id": ids[text].as_py()}) | row
        done += len(texts)


def _print(table: "pa.Table", format: Format) -> None:
    emit(table.column_names, table.to_pylist(), format)
