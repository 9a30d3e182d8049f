"""Which reports of a collection match a query."""

import operator
import re
from collections.abc import Callable
from datetime import date
from functools import cached_property, lru_cache, reduce

import numpy as np
import pyarrow.compute as pc

from eigenterm.reports.query.fields import ReportFields
from eigenterm.reports.query.index import ReportIndex
from eigenterm.reports.query.makers import MakerNames
from eigenterm.reports.query.names import MARKED, NAMES, UNMARKED, Marks
from eigenterm.reports.query.phrases import phrase_of
from eigenterm.reports.query.syntax import (
    TEXT_FIELDS,
    AllOf,
    Node,
    Not,
    Term,
    Value,
    parse,
    refusal,
    terms_of,
)
from eigenterm.reports.query.values import FieldValues
from eigenterm.sources.reports.dates import read_date
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store.catalog import Build

CHOICES = {
    "label": ("interesting", "uninteresting", "unsure", "unlabelled"),
    "event": ("death", "injury", "malfunction", "other"),
}
_WHOLE_VALUES = ("id", "report_number", "tag")  # `id:12` is not report 12-3
_DATE_LIMITS = ("since", "until")
_COMPARISONS: dict[str, Callable] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMBER = r"-?\d+(?:\.\d+)?"


class Matcher:
    """Keep one for as long as the build is in use, as it keeps the fields that it has read."""

    def __init__(self, build: Build, collection: str) -> None:
        self._build, self.reports = build, build.open(ReportTable)
        self.fields = ReportFields(self.reports, MakerNames(collection))
        self._with_concepts = lru_cache(maxsize=16)(self._read_concepts)

    @cached_property
    def index(self) -> ReportIndex:
        return self._build.open(ReportIndex)

    def mask(self, query: str | None, marks: Marks = UNMARKED) -> np.ndarray:
        """Whether each report matches, by row."""
        return self._mask(parse(query or ""), marks)

    def notes(self, query: str | None) -> list[str]:
        """Why the query may not find what its writer expects."""
        notes = []
        for term, _ in terms_of(parse(query or "")):
            if term.field in TEXT_FIELDS:
                words = [text for text, quoted in term.values if not quoted]
                notes += [
                    f"“{word}” is searched for as a word. The operator is {word.upper()}."
                    for word in words
                    if word.lower() in ("and", "or", "not")
                ]
            elif term.field != "concept":
                name = self._name_of(term)
                if name not in MARKED and not self.fields.values(name).filled.any():
                    notes.append(f"No report of this collection has a value for {name.replace('_', ' ')}.")
        return list(dict.fromkeys(notes))

    def _mask(self, node: Node, marks: Marks) -> np.ndarray:
        if isinstance(node, Term):
            return self._term(node, marks)
        if isinstance(node, Not):
            return ~self._mask(node.part, marks)
        join = np.logical_and if isinstance(node, AllOf) else np.logical_or
        mask = np.full(len(self.reports), isinstance(node, AllOf))
        for part in node.parts:
            join(mask, self._mask(part, marks), out=mask)
        return mask

    def _term(self, term: Term, marks: Marks) -> np.ndarray:
        if term.field in TEXT_FIELDS:
            texts = {"description": [0], "narrative": [1]}.get(term.field, [0, 1])
            found = reduce(np.logical_or, (self._in_texts(value, term) for value in term.values))
            return np.logical_or.reduce(found[texts])
        if term.field == "concept":
            return self._with_concepts(tuple(value.text for value in term.values)).copy()
        name = self._name_of(term)
        # A report is known by its id or its number, and a maker by its gathered or its filed name.
        other = "report_number" if name == "id" else None
        if name == "maker" and not term.whole and term.values[0].text != "*":
            other = "manufacturer"
        fields = [self.fields.values(each, marks) for each in (name, other) if each]
        return np.any([values.reports_with(_wanted(name, values, term)) for values in fields], axis=0)

    def _in_texts(self, value: Value, term: Term) -> np.ndarray:
        return self.index.filled if value.text == "*" else self.index.holding(phrase_of(value, term))

    def _name_of(self, term: Term) -> str:
        name = "date" if term.field in _DATE_LIMITS else self.fields.name_of(term.field)
        if name is None:
            known = ", ".join([*NAMES, *_DATE_LIMITS, "concept", *TEXT_FIELDS[2:]])
            raise refusal(
                term.place,
                f"there is no such field. The fields are {known}, and a table's own columns. "
                "To search for text that holds a colon, put it in double quotes",
            )
        return name

    def _read_concepts(self, concepts: tuple[str, ...]) -> np.ndarray:
        from eigenterm.reports.concepts.filter import reports_with  # slow to import

        return reports_with(self._build, concepts)


def _wanted(name: str, values: FieldValues, term: Term) -> np.ndarray:
    """Which of a field's distinct values meet the term."""
    wanted, whole = np.zeros(len(values.names), bool), []
    for value in term.values:
        if value == Value("*", quoted=False):
            wanted |= values.filled
        elif name in (*CHOICES, "code") and not value.text.endswith("*"):
            whole += _choices(name, value, term)
        elif name in ("date", "event_date", "month"):
            wanted |= _in_period(values, value, term)
        elif term.whole or (name in _WHOLE_VALUES and not value.text.endswith("*")):
            whole.append(value.text)
        elif name in _WHOLE_VALUES:
            begins = pc.starts_with(values.names, value.text[:-1], ignore_case=True)
            wanted |= np.asarray(begins.fill_null(False))
        elif name == "age" and re.fullmatch(r"\d+", value.text):
            wanted |= values.years == int(value.text)
        elif not value.quoted and re.search(r"^[<>]|\.\.", value.text):
            wanted |= _in_range(values.years if name == "age" else values.numbers, value, term)
        else:
            wanted |= values.holding(phrase_of(value, term))
    return wanted | values.equal_to(whole) if whole else wanted


def _choices(name: str, value: Value, term: Term) -> list[str]:
    words = re.findall(r"[^,;\s]+", value.text.lower().replace("unlabeled", "unlabelled"))
    if name in CHOICES and not (words and set(words) <= set(CHOICES[name])):
        raise refusal(term.place, f"{name}: takes {', '.join(CHOICES[name])}")
    return words


def _limits(text: str) -> list[tuple[str, str]]:
    """`>=5` or `5..9` as comparisons. A plain value is a range of one."""
    if compared := re.fullmatch(r"([<>]=?)(.*)", text):
        return [(compared[1], compared[2])]
    low, high = text.split("..", 1) if ".." in text else (text, text)
    return [(sign, limit) for sign, limit in ((">=", low), ("<=", high)) if limit] or [(">=", "")]


def _in_range(numbers: np.ndarray, value: Value, term: Term) -> np.ndarray:
    limits = _limits(value.text)
    if not all(re.fullmatch(_NUMBER, limit) for _, limit in limits):
        raise refusal(term.place, "a comparison takes numbers, as in age:>65 or age:18..64")
    return np.all([_COMPARISONS[sign](numbers, float(limit)) for sign, limit in limits], axis=0)


def _in_period(dates: FieldValues, value: Value, term: Term) -> np.ndarray:
    """Dates are compared as text, as far as the limit goes, so that `until:2024` takes in the whole year."""
    wanted = dates.filled
    for sign, written in _limits({"since": ">=", "until": "<="}.get(term.field, "") + value.text):
        if (limit := _iso_period(written)) is None:
            raise refusal(term.place, f"{term.field}: takes a date such as 2024-12-31, 2024-12 or 2024")
        beginnings = np.array(dates.names.fill_null("").to_pylist(), f"U{len(limit)}")
        wanted &= _COMPARISONS[sign](beginnings, limit)
    return wanted


def _iso_period(text: str) -> str | None:
    if re.fullmatch(r"\d{4}(-(0[1-9]|1[0-2]))?", text):
        return text
    day: date | None = read_date(text) if re.match(r"\d{4}[-/.]|\d{8}$", text) else None  # 01/02 is ambiguous
    return day.isoformat() if day else None
