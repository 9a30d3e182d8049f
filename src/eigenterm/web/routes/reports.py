"""The Reports page: a query, and views of its matches. What it shows follows from its one form alone."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Form, Response

from eigenterm.core.errors import UserError
from eigenterm.reports.events.verdicts import State
from eigenterm.reports.query.names import NAMES, OWN
from eigenterm.reports.query.phrases import places_of
from eigenterm.reports.query.syntax import all_of, any_value, no_value
from eigenterm.reports.search.counts import FACETS
from eigenterm.reports.search.event_links import LINK_COLUMNS, event_links, judge_link
from eigenterm.reports.search.excerpts import TEXTS, excerpt_of
from eigenterm.reports.search.export import records
from eigenterm.reports.search.related import named_in_fields, related_words, with_alternative
from eigenterm.reports.search.results import Matches, rename_maker, row_of, search
from eigenterm.reports.themes.clusters import find_themes, themed_reports
from eigenterm.store import catalog
from eigenterm.web import library
from eigenterm.web.forms import ChosenScreening, Text, choices
from eigenterm.web.marking import Stretch, mark
from eigenterm.web.rendering import FileFormat, download, render
from eigenterm.web.routes.report_patterns import links_tab, themes_tab

PAGE_REPORTS, EXCERPT_CHARACTERS, FACET_VALUES = 20, 320, 6
MOST_GROUPS, MOST_SPELLINGS, MOST_MONTHS, MOST_DOWNLOADED = 500, 400, 600, 100_000
# What the page calls a field, where its name alone would not do.
TITLES = {"event": "Event type", "code": "Product code", "problem": "Device problem"}
TITLES |= {"manufacturer": "Maker as filed", "events": "Number of events", "date": "Day received"}

router = APIRouter(prefix="/reports")


@dataclass
class Asked:
    """The page's form."""

    screening: ChosenScreening
    query: Text = ""
    like: Text = ""
    about: Text = ""
    view: Text = "list"
    by: Text = "maker"
    then_by: Text = ""
    start: Annotated[int, Form(ge=0, lt=2**31)] = 0
    report: Text = ""  # the one whose record is open

    def matches(self) -> Matches:
        collection, question = self.screening.collection, self.screening.question
        return search(collection, self.query, like=self.like, about=self.about, question=question)

    @property
    def count_fields(self) -> list[str]:
        return [self.by] if self.then_by in ("", self.by) else [self.by, self.then_by]

    def narrowed(self, values: dict[str, str | None]) -> dict[str, str]:
        """How to change the form so that it lists the matches with these values."""
        terms = (any_value(name, [value]) if value else no_value(name) for name, value in values.items())
        return {"query": all_of(self.query, *terms), "view": "list"}

    def only(self, report_ids: list[str], view: str) -> dict[str, str]:
        return {"query": any_value("id", report_ids), "like": "", "about": "", "view": view}

    def with_word(self, word: str) -> dict[str, str]:
        return {"query": all_of(self.query, f'"{word}"'), "view": "list"}


Posted = Annotated[Asked, Depends()]


def _title(field: str) -> str:
    if field.startswith(OWN):
        return field.removeprefix(OWN)
    return TITLES.get(field) or field.replace("_", " ").capitalize()


def _list(asked: Asked, matches: Matches) -> dict[str, Any]:
    start = asked.start if asked.start < len(matches) else 0
    rows = list(matches[start : start + PAGE_REPORTS])
    for row in rows:
        excerpt = excerpt_of(row, matches.phrases, EXCERPT_CHARACTERS)
        row["excerpt"] = {"field": excerpt.field, "marked": _marked(excerpt.text, excerpt.places)}
    facets = {field: _facet(matches, field) for field in FACETS}
    return {"rows": rows, "start": start, "step": PAGE_REPORTS, "facets": facets, "months": _months(matches)}


def _facet(matches: Matches, field: str) -> list[dict[str, Any]]:
    counts = matches.count_by(field, top=FACET_VALUES + 1).to_pylist()
    return [row for row in counts if row[field] not in (None, "unlabelled")][:FACET_VALUES]


def _months(matches: Matches) -> dict[str, int]:
    """Reports by month received, with the empty months between."""
    counted = {row["month"]: row["reports"] for row in matches.count_by("month").to_pylist() if row["month"]}
    if not counted:
        return {}
    every = np.arange(np.datetime64(min(counted)), np.datetime64(max(counted)) + 1)[-MOST_MONTHS:]
    return {month: counted.get(month, 0) for month in map(str, every)}


def _counts(asked: Asked, matches: Matches) -> dict[str, Any]:
    counts = matches.count_by(*asked.count_fields)
    groups = [list(row.values()) for row in counts[:MOST_GROUPS].to_pylist()]
    return {"groups": groups, "group_count": len(counts)}


def _makers(asked: Asked, matches: Matches) -> dict[str, Any]:
    spellings = matches.makers()
    makers: dict[str, list[dict[str, Any]]] = {
        name: [] for name in spellings["maker"].to_pylist()[:MOST_SPELLINGS]
    }
    for row in spellings.to_pylist():
        makers.get(row["maker"], []).append(row)
    return {"makers": makers, "maker_count": len(spellings["maker"].unique())}


# Each tab has its words, a function for its values, and the template reports/VIEW.html.
VIEWS: dict[str, tuple[str, Callable[[Asked, Matches], dict[str, Any]]]] = {
    "list": ("Reports", _list),
    "counts": ("Counts", _counts),
    "makers": ("Makers", _makers),
    "themes": ("Themes", lambda asked, matches: themes_tab(matches)),
    "links": ("Same event", lambda asked, matches: links_tab(matches, asked.start)),
}


def _record(asked: Asked, matches: Matches) -> dict[str, Any]:
    row = row_of(matches.collection, asked.report)
    (record,) = records(matches.collection, np.array([row]), matches.marks)
    texts = {field: text for field in (*TEXTS, "form_answers") if (text := record[field])}
    marked = {field: _marked(text, places_of(matches.phrases, text)) for field, text in texts.items()}
    return record | {"row": row, "texts": marked}


def _marked(text: str, places: list[tuple[int, int]]) -> list[Stretch]:
    return mark(text, [(start, end, 1.0) for start, end in places])


@router.get("")
def page(collection: str = "", experiment: str = "", question: str = "") -> Response:
    if not catalog.names("collection"):
        return render("nothing_built.html", kind="collection", section="reports")
    screening = library.page_screening(collection, experiment, question)
    own = [OWN + name for name in screening.collection.matcher.fields.own_names]
    fields = {
        field: _title(field) for field in [*NAMES, *own] if field not in ("id", "report_number", "note")
    }
    views = {view: words for view, (words, _) in VIEWS.items()}
    return render("reports/page.html", **choices(screening), fields=fields, views=views)


@router.post("")
def show(asked: Posted) -> Response:
    if asked.view not in VIEWS:
        raise UserError(f"The views are {', '.join(VIEWS)}.")
    matches = asked.matches()
    ids = (
        matches.collection.features.ids.take(matches.rows).to_pylist() if asked.like or asked.about else None
    )
    return render(
        "reports/results.html",
        **VIEWS[asked.view][1](asked, matches),
        **choices(asked.screening),
        asked=asked,
        matches=matches,
        title=_title,
        same_reports=any_value("id", ids) if ids else asked.query,
        record=_record(asked, matches) if asked.report else None,
    )


@router.post("/related")
def related(asked: Posted) -> Response:
    collection, query = asked.screening.collection, asked.query
    terms = named_in_fields(collection, query)
    for word, others in related_words(collection, query).items():
        terms.setdefault(word, []).extend(f'"{other}"' for other in others)
    offers = {word: {term: with_alternative(query, word, term) for term in terms[word]} for word in terms}
    return render("reports/related.html", offers=offers)


@router.post("/rename")
def rename(
    asked: Posted, old: Text, new: Text = "", one_spelling: Annotated[bool, Form()] = False
) -> Response:
    rename_maker(asked.screening.collection, old, new, one_spelling=one_spelling)
    return show(asked)


@router.post("/judge-link")
def judge(asked: Posted, one_id: Text, other_id: Text, state: Annotated[State, Form()]) -> Response:
    judge_link(asked.screening.collection, one_id, other_id, state, asked.screening.reviewer)
    return show(asked)


@router.post("/download.{format}")
def export(asked: Posted, format: FileFormat) -> Response:
    matches = asked.matches()
    name = f"{matches.collection.name}-{'reports' if asked.view == 'list' else asked.view}"
    if asked.view in ("counts", "makers"):
        table = matches.count_by(*asked.count_fields) if asked.view == "counts" else matches.makers()
        return download(name, format, table.column_names, table.to_pylist())
    if asked.view == "links":
        return download(name, format, LINK_COLUMNS, map(asdict, event_links(matches)))
    if len(matches) > MOST_DOWNLOADED:
        raise UserError(
            f"A download holds at most {MOST_DOWNLOADED:,} reports. Narrow the query, or use "
            "`eigenterm search --output FILE`."
        )
    if asked.view == "themes":
        return download(name, format, *themed_reports(matches, find_themes(matches)))
    return download(name, format, *matches.table())
