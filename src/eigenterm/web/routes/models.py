"""Language models of two subsets of a collection: their n-grams, and their perplexities."""

from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Depends, Form, Response

from eigenterm.errors import UserError
from eigenterm.reports.concepts.enrichment import over_represented
from eigenterm.reports.lm.explorer import ReportModels
from eigenterm.reports.lm.settings import MAX_ORDER, LmSettings, Smoothing
from eigenterm.reports.lm.settings import Form as TokenForm
from eigenterm.store import catalog
from eigenterm.web import library
from eigenterm.web.forms import Fields, Phrase, Text, subset_of
from eigenterm.web.marking import mark, occurrences
from eigenterm.web.rendering import render

LISTED = 30
REPORTS = 10

router = APIRouter(prefix="/models")


def _chosen_models(collection: Text, experiment: Text = "") -> ReportModels:
    return library.report_models(collection, experiment)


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
def page(collection: str = "", experiment: str = "") -> Response:
    if not (names := catalog.names("collection")):
        return render("nothing_built.html", kind="collection", section="models")
    build = library.page_build("collection", collection, experiment)
    labels = library.collection(build.name, build.experiment).labels()
    return render(
        "models.html",
        build=build,
        names=names,
        experiments=catalog.experiments("collection", build.name),
        has_classes={"interesting", "uninteresting"} <= set(labels.values()),
        orders=range(1, MAX_ORDER + 1),
        smoothings=get_args(Smoothing),
    )


@router.post("")
def explore(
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
            "models_perplexity.html",
            rows=comparison.perplexities.to_pylist(),
            notes=comparison.notes,
            surprise={name: table.to_pylist() for name, table in surprise.items()},
        )
    lists: dict[str, dict[str, Any]] = {}
    for side, own, other in (("A", a, b), ("B", b, a)):
        try:
            if view == "contrast":
                rows = models.contrast(own, other, settings.order, LISTED, settings).to_pylist()
            elif view == "frequent":
                rows = models.frequent(own, settings.order, LISTED, settings).to_pylist()
            else:
                labels = library.collection(models.build.name, models.build.experiment).labels()
                rows = over_represented(models.build, own, labels, other, LISTED)
            lists[side] = {"rows": rows, "problem": None}
        except UserError as error:  # the other side may still have an answer
            lists[side] = {"rows": [], "problem": str(error)}
    return render("models_lists.html", lists=lists, view=view)


@router.post("/reports")
def holding(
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
    return render(
        "models_reports.html",
        rows=rows,
        total=len(table),
        ngram=ngram,
        side=side,
        start=start,
        build=models.build,
    )
