"""Finding concepts by a code as people type it: E11.9, e119, MSH:D003924, MONDO_0005148."""

import re
from bisect import bisect_left
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.files.arrays import view

MOST_HITS = 100
_SOURCE_AND_CODE = re.compile(r"([A-Z][A-Z0-9_-]*?(?: CT)?)(?:\s*:\s*|[_ ])([^\s_]*\d[^\s_]*)")
# What people call the vocabularies, and how the UMLS and OMOP begin their names.
_SOURCE_NAMES = {"MESH": ("MSH", "MESH"), "SCTID": ("SNOMED",), "SCT": ("SNOMED",), "LOINC": ("LNC", "LOINC")}


class CodeHit(NamedTuple):
    concept: int  # a row
    source: str
    code: str  # as the edition writes it


def search_order(codes: pa.Array) -> np.ndarray:
    """The places of the codes, sorted as `_key` spells them."""
    return pc.sort_indices(pc.replace_substring(pc.utf8_upper(codes), ".", "")).to_numpy().astype(np.int32)


def spellings_of_id(text: str) -> list[str]:
    """ICD has its dot after three characters. A number never loses one: 250.1 is not the id 2501."""
    code = text.upper()
    if "." not in code:
        return list(dict.fromkeys([text, code, f"{code[:3]}.{code[3:]}"]))
    return [text, code, *([code.replace(".", "")] if re.match(r"[A-Z]\w\w\.", code) else [])]


def _key(code: str) -> str:
    return code.upper().replace(".", "")


class CodeIndex:
    """`sources` and `codes` hold a list for each concept."""

    def __init__(self, sources: pa.ListArray, codes: pa.ListArray, order: np.ndarray) -> None:
        self._sources, self._codes, self._offsets, self._order = (
            sources.values,
            codes.values,
            view(codes.offsets),
            order,
        )

    def find(self, text: str) -> list[CodeHit]:
        """A dot may be left out, but not moved: 250.1 and 25.01 are different codes."""
        if hits := self._written(text):
            return hits
        found = _SOURCE_AND_CODE.fullmatch(text.upper())
        if not found:
            return []
        prefix, code = found.groups()
        named = [hit for hit in self._written(code) if _is_called(hit.source, prefix)]
        return named or self._written(f"{prefix}:{code}")

    def _written(self, code: str) -> list[CodeHit]:
        def key_at(place: int) -> str:
            return _key(self._codes[place].as_py())

        key = _key(code)
        start = bisect_left(self._order, key, key=key_at)
        places = list(islice(takewhile(lambda place: key_at(place) == key, self._order[start:]), MOST_HITS))
        rows = np.searchsorted(self._offsets, np.array(places, np.int32), side="right") - 1
        hits = [
            CodeHit(row, self._sources[place].as_py(), self._codes[place].as_py())
            for row, place in zip(rows.tolist(), places, strict=True)
        ]
        as_written = [hit for hit in hits if hit.code == code] or [
            hit for hit in hits if hit.code.upper() == code.upper()
        ]
        return as_written or [hit for hit in hits if "." not in code.rstrip(".") or "." not in hit.code]


def _is_called(source: str, prefix: str) -> bool:
    source, prefix = (re.sub(r"[\W_]", "", name.upper()) for name in (source, prefix))
    return source.startswith(_SOURCE_NAMES.get(prefix, prefix)) or (prefix, source) == ("SNOMEDCT", "SNOMED")
