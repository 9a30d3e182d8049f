"""Finding the concept that a reviewer has in mind, by words or by any of its codes."""

import re

import numpy as np

from eigenterm.core.errors import UserError
from eigenterm.store.mapping_records import Target
from eigenterm.terms.linking.linker import Linker
from eigenterm.terms.mapping.suggestions import Candidate, candidates_of

FOUND = 20
# Such as C0032285, D011014, MONDO:0005249, J18.9 or 255848; but not B12 or HER2.
LIKE_A_CODE = re.compile(r"[A-Za-z][\w.]*[:_][A-Za-z]*\d[\w.]*|[A-Za-z]{0,2}\d{4,}|[A-Za-z]\d[\dA-Za-z]\.\w*")


def search_concepts(linker: Linker, text: str) -> list[Candidate]:
    """A code that the edition lacks finds nothing, though some name may be spelt like it."""
    text = text.strip()
    found = [Candidate(target, note="by its code") for target in _with_code(linker, text)]
    if not LIKE_A_CODE.fullmatch(text):
        found += candidates_of(linker.link([text], top=FOUND)[0])
    distinct = {candidate.target.concept_id: candidate for candidate in reversed(found)}
    return [distinct[concept_id] for concept_id in dict.fromkeys(each.target.concept_id for each in found)][
        :FOUND
    ]


def concept_named_by(linker: Linker, code: str) -> tuple[str, str]:
    """The id and name of the one concept that has an id or a code."""
    found = _with_code(linker, code)
    if not found:
        raise UserError(f"The edition {linker.edition} has no concept {code[:100]}.")
    if len(found) > 1 and linker.concepts.row(code.strip()) is None:
        ids = ", ".join(target.concept_id for target in found[:10])
        raise UserError(f"Several concepts have the code {code}. Give the id of one: {ids}.")
    return found[0].concept_id, found[0].name


def _with_code(linker: Linker, code: str) -> list[Target]:
    rows = np.array([hit.concept for hit in linker.concepts.find_code(code)], int)
    ids, names = (linker.concepts.values(column, rows) for column in ("concept_id", "name"))
    preferred = linker.rules().names
    return [Target(id, preferred.get(id, name)) for id, name in zip(ids, names, strict=True)]
