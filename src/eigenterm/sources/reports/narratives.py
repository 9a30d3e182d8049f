"""Undoing what FDA's systems did to narratives."""

import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.sources.reports.values import null_if

# Before 1996 FDA glued the answers to a form onto each narrative. They open with one of these sentences.
_FORM_MARK = "PATIENT MEDICAL STATUS"
_FORM = (
    r"(?s:(?:DEVICE (?:NOT )?LABELED FOR SINGLE USE|INVALID DATA - REGARDING SINGLE USE LABELING OF DEVICE)\."
    rf"\s*{_FORM_MARK}.*)"
)
# FDA writes ¿ for any mark that its character set lacks. Only punctuation replaces it, so the words stay.
_LOST_MARKS = {
    r"(\pL)¿((?i:s|t|m|d|ve|re|ll|clock)\b)": r"\1'\2",
    r"(\d)¿(\d)": r"\1-\2",
    r"(^|[\s(])¿([^\s¿?](?:[^¿?]*[^\s¿?])?)¿": r'\1"\2"',
}


def mended_texts(entries: pa.RecordBatch) -> dict[str, pa.Array]:
    """The entries' three columns of text, with any form split off the description."""
    description, answers = entries["description"], entries["form_answers"]
    if (marked := _holding(description, _FORM_MARK)).true_count:
        glued = description.filter(marked)
        forms = pc.struct_field(pc.extract_regex(glued, f"(?P<form>{_FORM})"), "form")
        answers = pc.replace_with_mask(answers, marked, pc.coalesce(forms, answers.filter(marked)))
        rest = pc.replace_substring_regex(glued, r"\p{Zs}*" + _FORM, "")
        description = pc.replace_with_mask(description, marked, null_if(rest, ("",)))
    return {
        "description": _with_punctuation(description),
        "manufacturer_narrative": _with_punctuation(entries["manufacturer_narrative"]),
        "form_answers": answers,
    }


def _with_punctuation(texts: pa.Array) -> pa.Array:
    if not (damaged := _holding(texts, "¿")).true_count:
        return texts
    mended = texts.filter(damaged)
    for pattern, replacement in _LOST_MARKS.items():
        mended = pc.replace_substring_regex(mended, pattern, replacement)
    return pc.replace_with_mask(texts, damaged, mended)


def _holding(texts: pa.Array, words: str) -> pa.BooleanArray:
    return pc.match_substring_regex(texts, words).fill_null(False)  # quicker than `match_substring`
