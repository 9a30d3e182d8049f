"""The CDC's alphabetic indexes, and its tables of neoplasms and of drugs, as names for codes.

An entry is a path of terms, such as Failure / heart / congestive. We word it as people do, "congestive heart
failure": a term goes in front, unless a word such as "with" or "due to" leads it in.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice, product

from lxml import etree

from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import SourceFile
from eigenterm.sources.vocabularies.documents import text_of, xml_elements
from eigenterm.sources.vocabularies.draft import Origin
from eigenterm.sources.vocabularies.icd10cm.codes import Claim, CodeList
from eigenterm.sources.vocabularies.icd10cm.keys import key_of
from eigenterm.sources.vocabularies.icd10cm.titles import tidy, without_defaults

# How a table's columns are worded, by a word of their headings.
_COLUMNS = {
    "primary": ("{} cancer", "{} carcinoma", "malignant neoplasm of {}"),
    "secondary": ("{} metastasis", "metastatic cancer to {}", "secondary malignant neoplasm of {}"),
    "in situ": ("carcinoma in situ of {}",),
    "benign": ("benign neoplasm of {}",),
    "uncertain": ("{} neoplasm of uncertain behavior",),
    "unspecified": ("{} neoplasm", "{} tumor"),
    "accidental": ("{} poisoning", "{} overdose", "accidental {} poisoning"),
    "self-harm": ("intentional {} overdose",),
    "assault": ("{} poisoning by assault",),
    "undetermined": ("{} poisoning of undetermined intent",),
    "adverse": ("adverse effect of {}",),
    "underdosing": ("underdosing of {}",),
}
_CONNECTIVE = (
    "(?:with|without|due to|in|of|from|following|complicating|complicated by|by|for|to|on|at|during|after"
    "|affecting|involving|causing|resulting in|associated with|type|stage|grade)"
)
_FOLLOWS, _LEADS_IN = re.compile(rf"{_CONNECTIVE}\b(?!-)"), re.compile(rf"\b{_CONNECTIVE}$")
_OPTIONAL = re.compile(r"\s*\(((?:[^()]|\([^()]*\))*)\)")
_OTHER = re.compile(r"^specified(?: \w+)?(?: NEC)?$")
_CUT_OFF = re.compile(r"\(o\)$")  # the bundled index has "Cancer(o)" for "Cancer(o)phobia"
_BEFORE_WITHOUT = re.compile(r" (?=without )")
_SAME_THING = (
    {"heart", "cardiac"},
    {"kidney", "renal"},
    {"liver", "hepatic"},
    {"lung", "pulmonary"},
    {"stomach", "gastric"},
    {"nose", "nasal"},
    {"puerperal", "postpartum"},
)
_ALIKE = 0.55  # "calculus, calculi" gives two spellings of one term, and "calculi, renal" narrows a term
_SHORT_PATH, _MOST_WORDINGS = 3, 6


@dataclass
class Term:
    spellings: list[str]
    optional_words: list[str]
    key: str = ""
    see: str = ""
    subterms: dict[str, "Term"] = field(default_factory=dict)  # by each spelling, in lower case


def read_index(file: SourceFile, codes: CodeList, ledger: Ledger) -> None:
    root, columns = Term([], []), {}
    references: list[list[Term]] = []
    for element in xml_elements(file, "head", "mainTerm"):
        if element.tag == "head":
            heading = text_of(element).lower()
            columns[element.get("col")] = next((_COLUMNS[word] for word in _COLUMNS if word in heading), ())
            continue
        for entry, path in _entries(element, root, []):
            path[-1].key = _before_division(path[-1].key, codes)
            cells = [(columns.get(cell.get("col"), ()), _key(cell)) for cell in entry.iterchildren("cell")]
            if path[-1].key in codes.codes:
                _claim(path, path[-1].key, Claim.INDEX, codes)
            elif any(key in codes.codes for _, key in cells):
                _claim_cells(path, cells, codes)
            elif path[-1].see:
                references.append(path)
            else:
                reason = "a code that the list lacks" if path[-1].key else "a term without a code"
                ledger.add(file.label, "filtered_out", reason, first_line=entry.sourceline)
                continue
            Origin(file.label).keep(ledger, 1, entry.sourceline)
    for path in references:
        if (key := _followed(path[-1].see, root)) in codes.codes:
            _claim(path, key, Claim.SEE, codes)


def _key(element: etree._Element | None) -> str:
    return key_of(text_of(element).rstrip(".-"))  # a final dash marks a code that needs more characters


def _before_division(key: str, codes: CodeList) -> str:
    """An index that is newer than the list may say E87.20, where the list still assigns E87.2."""
    openings = (key[:length] for length in range(len(key), 2, -1))
    listed = next((opening for opening in openings if opening in codes.codes), None)
    return listed if listed and codes.codes[listed].assignable else key


def _entries(
    element: etree._Element, above: Term, path: list[Term]
) -> Iterator[tuple[etree._Element, list[Term]]]:
    parts = {
        part.tag: part for part in element.iterchildren("title", "code", "subcat", "seecat", "see", "seeAlso")
    }
    whole_title = text_of(parts.get("title"))  # its optional words are in parentheses
    if _CUT_OFF.search(whole_title):
        parts = {}
    title, optional = _OPTIONAL.sub("", whole_title), _OPTIONAL.findall(whole_title)
    key = _key(parts.get("code", parts.get("subcat", parts.get("seecat"))))
    see = text_of(parts.get("see", parts.get("seeAlso")))
    term = Term(_spellings(title), optional, key, see)
    for spelling in (*term.spellings, title.partition(",")[0].strip()):
        above.subterms.setdefault(spelling.lower(), term)
    yield element, [*path, term]
    for subterm in element.iterchildren("term"):
        yield from _entries(subterm, term, [*path, term])


@lru_cache(maxsize=1 << 14)
def _spellings(title: str) -> list[str]:
    """Commas part spellings of a term ("abdomen, abdominal"), or narrow it ("ear, middle")."""
    title = tidy(re.split(r" - |\(|, except ", title)[0])
    if _OTHER.match(title):
        return ["other"]
    first, *others = without_defaults(title).split(", ")
    spellings = [first]
    for piece in others:
        opening, _, last = first.rpartition(" ")
        if piece.startswith("or ") or " or " in piece:
            return [tidy(title)]
        if " " not in piece and _are_alike(last.lower(), piece.lower()):
            spellings.append(f"{opening} {piece}".strip())
        else:
            spellings = [_worded([spelling, piece]) for spelling in spellings]
    return spellings


def _are_alike(word: str, other: str) -> bool:
    same_stem = word[:4] == other[:4] or SequenceMatcher(None, word, other).ratio() >= _ALIKE
    return same_stem or {word, other} in _SAME_THING


def _worded(terms: list[str]) -> str:
    name, trailing = terms[0], ""
    for term in (piece for whole in terms[1:] for piece in _BEFORE_WITHOUT.split(whole)):
        if _FOLLOWS.match(term) or _LEADS_IN.search(trailing or name):
            trailing = f"{trailing} {term}"
        elif trailing:
            trailing = f"{trailing}, {term}"
        else:
            name = f"{term} {name[:1].lower() if name[1:].islower() else name[:1]}{name[1:]}"
    return tidy(name + trailing)


def _wordings(path: list[Term]) -> list[str]:
    """A long path varies only its last term, or the names would multiply."""
    above = [term.spellings if len(path) <= _SHORT_PATH else term.spellings[:1] for term in path[:-1]]
    return [_worded(list(terms)) for terms in islice(product(*above, path[-1].spellings), _MOST_WORDINGS)]


def _claim(path: list[Term], key: str, claim: Claim, codes: CodeList) -> None:
    # A bare "with" only leads in the terms under it.
    wordings = [wording for wording in _wordings(path) if not wording.endswith(" with")]
    for wording in wordings:
        codes.claim(key, wording, claim)
    if len(path) <= _SHORT_PATH:
        for words in path[-1].optional_words:
            if not words.startswith("-"):
                for wording in wordings[:2]:
                    codes.claim(key, _worded([wording, words]), max(claim, Claim.OPTIONAL_WORDS))


def _claim_cells(path: list[Term], cells: list[tuple[tuple[str, ...], str]], codes: CodeList) -> None:
    """All rows of the table of neoplasms lie under the term Neoplasm, which the columns put in words."""
    subject = path[1:] if path[0].spellings[0].startswith("Neoplasm") else path
    for wording in _wordings(subject)[:2] if subject else [""]:
        for templates, key in cells:
            for template in templates if key in codes.codes else ():
                codes.claim(key, re.sub(r" (?:of|to)$", "", tidy(template.format(wording))), Claim.TABLE)


def _followed(reference: str, root: Term) -> str:
    """The code that a reference such as "Infarct, myocardium" leads to, perhaps by way of another."""
    for _ in range(2):
        term = root
        for piece in re.sub(r"\s*\([^()]*\)| NEC\b|,? by \w+", "", reference).lower().split(", "):
            if piece in term.subterms:
                term = term.subterms[piece]
            elif piece not in " ".join(term.spellings).lower():
                return ""
        if term.key:
            return term.key
        reference = term.see
    return ""
