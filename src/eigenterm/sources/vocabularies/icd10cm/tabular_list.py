"""The CDC's tabular list: the codes in their chapters and blocks, with their notes."""

import re

from lxml import etree

from eigenterm.files.archives import SourceFile
from eigenterm.sources.vocabularies.documents import text_of, xml_elements
from eigenterm.sources.vocabularies.draft import Draft, Origin
from eigenterm.sources.vocabularies.icd10cm.codes import Claim, Code, CodeList
from eigenterm.sources.vocabularies.icd10cm.keys import SEVEN, dotted, key_of
from eigenterm.sources.vocabularies.icd10cm.titles import without_defaults, wordings

_NOTES = {
    "excludes1": "Excludes1",
    "excludes2": "Excludes2",
    "codeFirst": "Code first",
    "useAdditionalCode": "Use additional code",
    "codeAlso": "Code also",
}
_RANGE = re.compile(r"\s*\((\w{3}(?:-\w{3})?)\)$")
_CITES_CODES = re.compile(r"\b[A-Z]\d\d(?:\.|-[A-Z]\d)|classifiable to")
# A note under S06 says that a death has no subsequent encounter and no sequela.
_IMPOSSIBLE = re.compile(r"S06..[78][DS]")


def read_tabular(file: SourceFile, codes: CodeList, draft: Draft) -> None:
    for chapter in xml_elements(file, "chapter"):
        chapter_key = _add_heading(chapter, None, codes, draft)
        for block in chapter.iterfind("section[diag]"):
            block_key = _add_heading(block, chapter_key, codes, draft)
            for category in block.iterfind("diag"):
                _add_code(category, block_key, {}, codes, draft, Origin(file.label))


def _add_heading(element: etree._Element, parent: str | None, codes: CodeList, draft: Draft) -> str | None:
    """A block of a single category, or of a whole chapter, has no id of its own and is passed over."""
    title = text_of(element.find("desc"))
    found = _RANGE.search(title)
    if not found or "-" not in found[1] or found[1] in codes.codes:
        return parent
    codes.codes[found[1]] = Code(found[1], title[: found.start()], False, parent)
    _add_notes(element, found[1], draft)
    return found[1]


def _add_notes(element: etree._Element, concept_id: str, draft: Draft) -> None:
    for tag, kind in _NOTES.items():
        for note in element.iterfind(f"{tag}/note"):
            draft.add_row("concept_notes", (concept_id, kind, text_of(note)), None, 0)


def _add_code(
    element: etree._Element,
    parent: str | None,
    sevenths: dict[str, str],
    codes: CodeList,
    draft: Draft,
    origin: Origin,
) -> None:
    key, title = key_of(text_of(element.find("name"))), text_of(element.find("desc"))
    if not (key and title):
        draft.ledger.add(origin.file, "set_aside", "a code without a title", first_line=element.sourceline)
        return
    origin.keep(draft.ledger, 1, element.sourceline)
    sevenths = {
        each.get("char"): text_of(each) for each in element.iterfind("sevenChrDef/extension")
    } or sevenths
    children = element.findall("diag")
    codes.codes[key] = Code(dotted(key), title, not (children or sevenths), parent)
    _add_notes(element, dotted(key), draft)
    for term in map(text_of, element.xpath("inclusionTerm/note | includes/note")):
        if _CITES_CODES.search(term):  # "Conditions classifiable to C50.-"
            draft.add_row("concept_notes", (dotted(key), "Includes", term), None, 0)
        elif not term.endswith(":"):
            for wording in wordings(term):
                codes.claim(key, without_defaults(wording), Claim.INCLUSION)
    for child in children:
        _add_code(child, key, sevenths, codes, draft, origin)
    for seventh, meaning in () if children else sevenths.items():
        if not _IMPOSSIBLE.fullmatch(full := key.ljust(SEVEN - 1, "X") + seventh):
            codes.codes[full] = Code(dotted(full), f"{title}, {meaning}", True, key)
