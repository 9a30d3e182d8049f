"""Language models of two subsets of a collection: their n-grams, and their perplexities."""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Literal, get_args

import numpy as np
from fastapi import APIRouter, Depends, Form, Response

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.ngrams.settings import MAX_ORDER, LmSettings, Smoothing
from eigenterm.ngrams.settings import Form as FormName
from eigenterm.ngrams.vocabulary import TokenForm
from eigenterm.reports.language_models.explorer import ReportModels
from eigenterm.reports.language_models.occurrences import places_in
from eigenterm.reports.language_models.texts import CLASSES
from eigenterm.reports.screening.loop import Screening
from eigenterm.reports.search.enrichment import over_represented
from eigenterm.store import catalog
from eigenterm.web import library
from eigenterm.web.forms import ChosenScreening, Phrase, Text, choices
from eigenterm.web.marking import mark
from eigenterm.web.rendering import render

LISTED = 30
REPORTS = 10

router = APIRouter(prefix="/models")


def _chosen_models(screening: ChosenScreening) -> ReportModels:
    return library.report_models(screening.collection.build, screening.question)


def _chosen_settings(
    order: Annotated[int, Form(ge=1, le=MAX_ORDER)] = 3,
    smoothing: Annotated[Smoothing, Form()] = "kneser-ney",
    token_form: Annotated[FormName, Form()] = "words",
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
    view: Annotated[Literal["frequent", "contrast", "concepts", "perplexity"], Form()],
    held_out: Annotated[Literal["quarter", "subset"], Form()] = "quarter",
    sentence: Phrase = "",
    a: Text = "",
    b: Text = "",
    held: Text = "",
) -> Response:
    in_a, in_b = _matching(screening, a, "A"), _matching(screening, b, "B")
    if view == "perplexity":
        comparison = models.compare({"A": a, "B": b}, held if held_out == "subset" else None, settings)
        surprise = comparison.surprise(sentence) if sentence.strip() else {}
        return render(
            "models/perplexity.html",
            rows=comparison.perplexities.to_pylist(),
            notes=comparison.notes,
            surprise={name: table.to_pylist() for name, table in surprise.items()},
        )

    @progress.listening()  # the notes on the queries have been said
    def listed(own: str, other: str) -> list[dict[str, Any]] | str:
        """The rows, or why there are none: one side may be empty while the other has an answer."""
        try:
            if view == "concepts":
                return over_represented(screening.collection, own, other, LISTED, screening.question)
            if view == "contrast":
                return models.contrast(own, other, settings.order, LISTED, settings).to_pylist()
            return models.frequent(own, settings.order, LISTED, settings).to_pylist()
        except UserError as error:
            return str(error)

    with ThreadPoolExecutor(2) as threads:
        lists = threads.map(listed, [a] if (in_a == in_b).all() else [a, b], [b, a])
    shown = {"lists": dict(zip("AB", lists, strict=False)), "shared": int((in_a & in_b).sum())}
    return render("models/lists.html", **shown, view=view)


def _matching(screening: Screening, query: str, side: str) -> np.ndarray:
    try:
        return screening.collection.matching(query, screening.question)
    except UserError as error:
        raise UserError(f"Subset {side}: {error}") from None


@router.post("/reports")
def holding(
    screening: ChosenScreening,
    models: Models,
    settings: ChosenSettings,
    ngram: Phrase,
    side: Annotated[Literal["A", "B"], Form()],
    start: Annotated[int, Form(ge=0, lt=2**31)] = 0,
    a: Text = "",
    b: Text = "",
) -> Response:
    table = models.holding(ngram, a if side == "A" else b, settings)
    rows = table[start : start + REPORTS].to_pylist()
    for row in rows:
        places = places_in(ngram, row["description"], TokenForm.of(settings))
        row["pieces"] = mark(row["description"], [(start, end, 1.0) for start, end in places])
    shown = {"rows": rows, "total": len(table), "ngram": ngram, "side": side, "start": start}
    return render("models/reports.html", **shown, **choices(screening))
