"""One field of every report, as numbers into its distinct values. Filters and counts both read it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit, uint64

from eigenterm.reports.query.phrases import Phrase
from eigenterm.reports.query.postings import Postings
from eigenterm.text.tokens import Documents

_NUMBER = r"^(?P<number>-?\d+(?:\.\d+)?)(?:$|[\s%a-zA-Z])"


@dataclass(frozen=True)
class FieldValues:
    """Every report has at least one value, which is null if it has none. Case does not tell values apart."""

    names: pa.Array  # the distinct values; the last is null
    by_report: Documents

    @classmethod
    def of(cls, rows: np.ndarray, values: pa.Array, reports: int) -> Self:
        """From pairs of a report's row and one of its values, in any order."""
        encoded = values.dictionary_encode().filter(values.is_valid())
        rows = rows[values.is_valid().to_numpy(zero_copy_only=False)]
        spellings = encoded.dictionary.cast(pa.string())
        codes = pc.utf8_lower(spellings).dictionary_encode().indices.to_numpy()
        first_spellings = spellings.take(np.unique(codes, return_index=True)[1])
        names = pa.concat_arrays([first_spellings, pa.nulls(1, pa.string())])
        blank = np.flatnonzero(np.bincount(rows, minlength=reports) == 0)
        all_codes = np.append(codes[encoded.indices.to_numpy()], np.full(len(blank), len(names) - 1))
        pairs = np.sort(np.append(rows, blank).astype(np.int64) * len(names) + all_codes, kind="stable")
        rows, codes = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(names))
        offsets = np.append(0, np.cumsum(np.bincount(rows, minlength=reports)))
        return cls(names, Documents(codes.astype(np.int32), offsets))

    def renamed(self, names: pa.Array) -> Self:
        """With a new name for each value. Those that come to share one become one value."""
        codes, offsets = self.by_report
        reports = len(offsets) - 1
        values = pa.DictionaryArray.from_arrays(codes, names).dictionary_decode()
        return self.of(np.repeat(np.arange(reports), np.diff(offsets)), values, reports)

    def reports_with(self, wanted: np.ndarray) -> np.ndarray:
        """From a mask of values, that of the reports which have any of them."""
        codes, offsets = self.by_report
        return wanted[codes] if self._is_single else np.logical_or.reduceat(wanted[codes], offsets[:-1])

    def pairs(self, rows: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray]:
        """For each value of each of these reports: the report's place among the rows, and the value."""
        if self._is_single:
            return slice(None), self.by_report.ids[rows]
        return _spread(rows, *self.by_report)

    @property
    def filled(self) -> np.ndarray:
        return np.arange(len(self.names)) < len(self.names) - 1

    def equal_to(self, texts: list[str]) -> np.ndarray:
        wanted = pc.utf8_lower(pa.array(texts, pa.string()))
        return pc.is_in(self._lower_case, wanted).to_numpy(zero_copy_only=False)

    def holding(self, phrase: Phrase) -> np.ndarray:
        return self._postings.holding(phrase)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The number that each value begins with, or NaN."""
        plain = pc.replace_substring_regex(self.names, r",(\d{3})\b", r"\1")
        found = pc.struct_field(pc.extract_regex(plain, _NUMBER), "number")
        return found.cast(pa.float64()).to_numpy(zero_copy_only=False)

    @cached_property
    def years(self) -> np.ndarray:
        """Whole years, from ages such as 61 YR and 18 MO."""
        per_year = np.ones(len(self.names))
        for unit, count in {"m": 12, "w": 52.18, "d": 365.25}.items():
            in_unit = pc.match_substring_regex(self._lower_case, rf"^[\d.]+ *{unit}\w").fill_null(False)
            per_year[in_unit.to_numpy(zero_copy_only=False)] = count
        return np.floor(self.numbers / per_year)

    @property
    def _is_single(self) -> bool:
        return len(self.by_report.ids) == len(self.by_report.offsets) - 1

    @cached_property
    def _lower_case(self) -> pa.Array:
        return pc.utf8_lower(self.names)

    @cached_property
    def _postings(self) -> Postings:
        return Postings.of(self.names)


@njit(cache=True, nogil=True)
def _spread(rows: np.ndarray, codes: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    total = 0
    for row in rows:
        total += offsets[row + 1] - offsets[row]
    places, found = np.empty(total, np.int64), np.empty(total, np.int32)
    written = uint64(0)
    for place, row in enumerate(rows):
        for at in range(uint64(offsets[row]), uint64(offsets[row + 1])):
            places[written], found[written] = place, codes[at]
            written += uint64(1)
    return places, found
