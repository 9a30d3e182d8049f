"""Language models of two subsets of a collection: their n-grams, and their perplexities."""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Depends, Form, Response

from eigenterm.core.errors import UserError
from eigenterm.ngrams.settings import MAX_ORDER, LmSettings, Smoothing
from eigenterm.ngrams.settings import Form as TokenForm
from eigenterm.reports.language_models.explorer import ReportModels
from eigenterm.reports.language_models.texts import CLASSES
from eigenterm.reports.search.enrichment import over_represented
from eigenterm.reports.search.subsets import Subset
from eigenterm.store import catalog
from eigenterm.web import library
from eigenterm.web.forms import ChosenScreening, Fields, Phrase, choices, subset_of
from eigenterm.web.marking import mark, occurrences
from eigenterm.web.rendering import render

LISTED = 30
REPORTS = 10

router = APIRouter(prefix="/models")


def _chosen_models(screening: ChosenScreening) -> ReportModels:
    return library.report_models(screening.collection.build, screening.labels())


def _chosen_settings(
    order: Annotated[int, Form(ge=1, le=MAX_ORDER)] = 3,
    smoothing: Annotated[Smoothing, Form()] = "kneser-ney",
    token_form: Annotated[TokenForm, Form()] = "words",
    mix: Annotated[bool, Form()] = False,
) -> LmSettings:
    return LmSettings(order=order, smoothing=smoothing, form=token_form, mix_unlabelled=mix)


Models = Annotated[ReportModels, Depends(_chosen_models)]
ChosenSettings = Annotated[LmSettings, Depends(_chosen_settings)]


@router.get("")
def page(collection: str = "", experiment: str = "", question: str = "") -> Response:
    if not catalog.names("collection"):
        return render("nothing_built.html", kind="collection", section="models")
    screening = library.page_screening(collection, experiment, question)
    return render(
        "models/page.html",
        **choices(screening),
        has_classes=set(CLASSES) <= set(screening.labels().values()),
        orders=range(1, MAX_ORDER + 1),
        smoothings=get_args(Smoothing),
    )


@router.post("")
def explore(
    screening: ChosenScreening,
    models: Models,
    settings: ChosenSettings,
    fields: Fields,
    view: Annotated[Literal["frequent", "contrast", "concepts", "perplexity"], Form()],
    held_out: Annotated[Literal["quarter", "subset"], Form()] = "quarter",
    sentence: Phrase = "",
) -> Response:
    a, b = subset_of(fields, "a_"), subset_of(fields, "b_")
    if view == "perplexity":
        held = subset_of(fields, "held_") if held_out == "subset" else None
        comparison = models.compare({"A": a, "B": b}, held, settings)
        surprise = comparison.surprise(sentence) if sentence.strip() else {}
        return render(
            "models/perplexity.html",
            rows=comparison.perplexities.to_pylist(),
            notes=comparison.notes,
            surprise={name: table.to_pylist() for name, table in surprise.items()},
        )

    def listed(own: Subset, other: Subset) -> list[dict[str, Any]] | str:
        """The rows, or why there are none: one side may be empty while the other has an answer."""
        try:
            if view == "concepts":
                return over_represented(models.build, own, screening.labels(), other, LISTED)
            if view == "contrast":
                return models.contrast(own, other, settings.order, LISTED, settings).to_pylist()
            return models.frequent(own, settings.order, LISTED, settings).to_pylist()
        except UserError as error:
            return str(error)

    with ThreadPoolExecutor(2) as threads:
        lists = threads.map(listed, [a] if a == b else [a, b], [b, a])
    return render("models/lists.html", lists=dict(zip("AB", lists, strict=False)), view=view)


@router.post("/reports")
def holding(
    screening: ChosenScreening,
    models: Models,
    settings: ChosenSettings,
    fields: Fields,
    ngram: Phrase,
    side: Annotated[Literal["A", "B"], Form()],
    start: Annotated[int, Form(ge=0, lt=2**31)] = 0,
) -> Response:
    table = models.holding(ngram, subset_of(fields, f"{side.lower()}_"), settings)
    rows = table[start : start + REPORTS].to_pylist()
    for row in rows:
        row["pieces"] = mark(row["description"], occurrences(ngram, row["description"]))
    shown = {"rows": rows, "total": len(table), "ngram": ngram, "side": side, "start": start}
    return render("models/reports.html", **shown, **choices(screening))
