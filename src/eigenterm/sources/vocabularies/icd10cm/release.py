"""Finding ICD-10-CM's parts among some files, and reading them as one release."""

import datetime
import re
from collections.abc import Sequence

from eigenterm.core.errors import UserError
from eigenterm.core.home import CONF
from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import SourceFile, walk
from eigenterm.files.decoding import opening, text_lines
from eigenterm.sources.vocabularies.documents import has_root
from eigenterm.sources.vocabularies.draft import Draft, Origin
from eigenterm.sources.vocabularies.icd10cm.codes import Claim, Code, CodeList
from eigenterm.sources.vocabularies.icd10cm.index import read_index
from eigenterm.sources.vocabularies.icd10cm.keys import SEVEN, dotted
from eigenterm.sources.vocabularies.icd10cm.tabular_list import read_tabular
from eigenterm.sources.vocabularies.identity import Identity, release_of

# CMS's files have columns of fixed width. The order file lists every code, the codes file the assignable.
_KEY = r"(?=[A-Z][0-9A-Z]{2})(?P<key>[0-9A-Z ]{7})"
_ORDER_LINE = re.compile(rf"\d{{5}} {_KEY} (?P<assignable>[01]) (?P<short>.{{60}}) (?P<title>\S.*)")
_CODES_LINE = re.compile(rf"(?=.\d|QA){_KEY} (?P<title>\S[^\t]*)")
FEWEST_IN_WHOLE_RELEASE = 50_000  # codes; a shorter list is an extract, with only the names that it gives


def _with_root(files: Sequence[SourceFile], root: str) -> list[SourceFile]:
    return [file for file in files if has_root(file, root) and "addend" not in file.name.lower()]


def _with_lines(files: Sequence[SourceFile], line: re.Pattern) -> list[SourceFile]:
    openings = {file: opening(file).rstrip().splitlines()[:3] for file in files}
    return [file for file, lines in openings.items() if lines and all(map(line.fullmatch, lines))]


def _lists(files: Sequence[SourceFile]) -> list[SourceFile]:
    """The files that list the codes, of the fullest kind that is there."""
    return (
        _with_root(files, "ICD10CM.tabular")
        or _with_lines(files, _ORDER_LINE)
        or _with_lines(files, _CODES_LINE)
    )


def find(files: Sequence[SourceFile]) -> list[SourceFile]:
    return _lists(files) or _with_root(files, "ICD10CM.index")[:1]


def identify(files: Sequence[SourceFile]) -> Identity:
    """A fiscal year starts on 1 October of the year before. Only a path tells April's update from it."""
    file = find(files)[0]
    stated = re.search(r"<version>\s*(\d{4})", opening(file))
    years = [stated[1]] if stated else re.findall(r"(?<!\d)20\d\d(?!\d)", file.label)
    if not years:
        return Identity(family="icd10cm")
    year = int(years[-1])
    if re.search(r"(?<![a-z])apr(?:il)?(?![a-z])|(?<!\d)04-?01", file.label, re.IGNORECASE):
        return release_of("icd10cm", f"{year}-april", datetime.date(year, 4, 1))
    return release_of("icd10cm", str(year), datetime.date(year - 1, 10, 1))


def read(files: Sequence[SourceFile], draft: Draft) -> None:
    if not _lists(files):
        raise UserError(
            f"{find(files)[0].label} is an index of ICD-10-CM, which does not list the codes. "
            "Give it with the tabular list, or give the CDC's whole zip."
        )
    codes, file = CodeList(), _lists(files)[0]
    if has_root(file, "ICD10CM.tabular"):
        read_tabular(file, codes, draft)
    else:
        _read_lines(file, codes, draft)
    indexes = _with_root(files, "ICD10CM.index")
    for index in indexes:
        read_index(index, codes, draft.ledger)
    if not indexes:
        _make_up_for_index(codes, draft)
    codes.write_titles(draft)
    codes.write_rules(draft)


def _make_up_for_index(codes: CodeList, draft: Draft) -> None:
    """Only the index says that "hypertension" alone is I10, of all the titles with that word."""
    if len(codes.codes) < FEWEST_IN_WHOLE_RELEASE:
        draft.notes.append("There is no alphabetic index. Add the CDC's, and many more wordings are found.")
        return
    for index in _with_root(list(walk([CONF / "vocabularies" / "icd10cm"])), "ICD10CM.index"):
        read_index(index, codes, Ledger())  # the accounting is of the user's own lines
    draft.notes.append("There is no alphabetic index, so the bundled one lends its wordings to these codes.")


def _read_lines(file: SourceFile, codes: CodeList, draft: Draft) -> None:
    for number, line in enumerate(text_lines(file), start=1):
        if found := _ORDER_LINE.fullmatch(line.rstrip()) or _CODES_LINE.fullmatch(line.rstrip()):
            cells, key = found.groupdict(), found["key"].strip()
            codes.codes[key] = Code(dotted(key), found["title"], cells.get("assignable", "1") == "1")
            if "short" in cells and len(key) < SEVEN:
                codes.claim(key, cells["short"].strip(), Claim.SHORT_TITLE)
            Origin(file.label).keep(draft.ledger, 1, number)
        elif line.strip():
            draft.ledger.add(file.label, "set_aside", "not a code and its title", first_line=number)
        else:
            draft.ledger.add(file.label, "filtered_out", "empty row", first_line=number)
