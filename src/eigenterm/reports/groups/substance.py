"""What reports must share for one label to serve them all.

No list holds every word for a harm, so the rule runs the other way: every word counts, in its order, except
the listed paperwork words and the numbers that name something, such as lots and dates.
"""

from collections.abc import Collection

import numba
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.reports.groups.kernels import mix
from eigenterm.text.tokens import Documents

# Reports on one card agree in these.
DEVICE_FIELDS = ("product_code", "product_codes", "brand", "generic_name", "model_number", "manufacturer")
CARD_FIELDS = (*DEVICE_FIELDS, "patient_outcomes", "patient_problem_codes")

# The kinds of word. From SMALL_NUMBER on, they hold a digit.
WORD, NAMES_AN_ID, MONTH, UNIT, SMALL_NUMBER, MEASURE, IDENTIFIER = range(7)
UNITS = (
    "[mukµμn]?g|mcg|gm|[mcduµμ]?l|mls|ccs?|i?u|units?|meq|mmol|[cm]?gy|rads?|j|joules?|[mk]?[vw]|volts?|ma|"
    "ohms?|[mc]m|mmhg|psi|atm|bpm|ppm|ppb|h|hrs?|hours?|mins?|minutes?|percent|degrees?|"
    "(?:milli|micro|kilo)?(?:gram|liter|litre)s?|doses?|bolus(?:es)?|tablets?"
)
_PATTERNS = {
    NAMES_AN_ID: "lot|batch|serial|sn|number|id|ref|res|cfr|mdr|udi|section|b",  # b as in (B)(4)
    MONTH: "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|june?|july?|aug(?:ust)?|sept?(?:ember)?|"
    "oct(?:ober)?|nov(?:ember)?|dec(?:ember)?",
    UNIT: UNITS,
    SMALL_NUMBER: r"\d{1,3}",
    MEASURE: rf"\d+(?:{UNITS})",
    IDENTIFIER: r".*\d.*",
}
DATE_PARTS = 3


def word_kinds(words: pa.Array, paperwork: Collection[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each word's kind, and whether it is paperwork, which a month or a unit may be too."""
    matches = [pc.match_substring_regex(words, f"^(?:{pattern})$") for pattern in _PATTERNS.values()]
    kinds = np.select([np.asarray(found) for found in matches], list(_PATTERNS), WORD)
    return kinds.astype(np.int8), np.asarray(pc.is_in(words, pa.array(list(paperwork), words.type)))


def hash_substance(
    texts: pa.Array, words: pa.Array, documents: Documents, hashes: np.ndarray, paperwork: Collection[str]
) -> np.ndarray:
    # Words have lost their punctuation, and .5 mg is not 5 mg.
    bare_points = pc.count_substring_regex(texts, r" \.\d").fill_null(0).to_numpy().astype(np.uint64)
    return _hash_substance(*documents, hashes, *word_kinds(words, paperwork)) + bare_points


def field_codes(reports: pa.Table) -> list[np.ndarray]:
    """For each field, a number that reports share if they agree in it, whatever its case and punctuation."""
    codes = []
    for column in reports.columns:
        joined = pc.binary_join(column, "|") if pa.types.is_list(column.type) else column
        spelled = joined.fill_null("").combine_chunks().dictionary_encode()
        plain = pc.replace_substring_regex(pc.utf8_lower(spelled.dictionary), r"[^\pL\pN]", "")
        codes.append(plain.dictionary_encode().indices.to_numpy()[spelled.indices.to_numpy()])
    return codes


def first_of_each(columns: list[np.ndarray]) -> np.ndarray:
    """For each row, the first row that equals it in every column."""
    keys = _hash_rows(np.column_stack([column.astype(np.uint64) for column in columns]))
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return first[places].astype(np.int32)


@numba.njit(cache=True, nogil=True)
def _hash_rows(values: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(values), np.uint64)
    for row in range(len(values)):
        for value in values[row]:
            keys[row] = mix(keys[row], value)
    return keys


@numba.njit(cache=True, nogil=True)
def _hash_substance(
    ids: np.ndarray, offsets: np.ndarray, hashes: np.ndarray, kinds: np.ndarray, is_paperwork: np.ndarray
) -> np.ndarray:
    totals = np.zeros(len(offsets) - 1, np.uint64)
    for text in range(len(totals)):
        words, start = ids[offsets[text] : offsets[text + 1]], 0
        while start < len(words):
            end = start + 1
            counts = not is_paperwork[words[start]]
            if kinds[words[start]] >= SMALL_NUMBER:  # "2.5" and "3/4/21" are runs of several words
                while end < len(words) and kinds[words[end]] >= SMALL_NUMBER:
                    end += 1
                before = kinds[words[start - 1]] if start else WORD
                after = kinds[words[end]] if end < len(words) else WORD
                counts = _is_quantity(words[start:end], kinds, before, after)
                end += after == UNIT
            if counts:
                for word in words[start:end]:
                    totals[text] = mix(totals[text], np.uint64(hashes[word]))
            start = end
    return totals


@numba.njit(cache=True, nogil=True)
def _is_quantity(run: np.ndarray, kinds: np.ndarray, before: int, after: int) -> bool:
    """Whether a run of numbers measures something, as 500 mg or "3 patients" do, or only names something."""
    own = kinds[run]
    if after == UNIT or (own[1:] == MEASURE).any():
        return True
    if before == NAMES_AN_ID:
        return False
    is_date = len(run) >= DATE_PARTS or before == MONTH or after == MONTH
    return own[0] == MEASURE or not (is_date or (own == IDENTIFIER).any())
