"""What the brief's tests read: the reports of a window, each with its device, maker, wording and terms."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from eigenterm.core.parallel import run_in_threads
from eigenterm.reports.brief.months import Window
from eigenterm.reports.brief.terms import Files, TermKind, Terms
from eigenterm.reports.query.makers import Corrections, gather_makers
from eigenterm.sources.reports.report_table import ReportTable

BATCH_REPORTS = 1 << 15
# An article is filed as many reports at once, about events of years ago.
LITERATURE = (
    r"(?i)\b(?:literature|article|journal|publication|et al|registry|meta-analysis|pmcf"
    r"|retrospective study)\b"
)
SAYS_NOTHING = re.compile(
    r"without identified|insufficient|not available|unknown"
    r"|no (?:known|clinical|apparent|code|consequence|health|patient)"
    r"|^(?:2993|3190|3191|3189|4580|4581|4582|2692|2199)$",  # FDA's codes for the same
    re.IGNORECASE,
)
FIELDS = ("report_id", "product_code", "brand", "manufacturer", "problem_codes", "patient_problem_codes")


class Names(NamedTuple):
    """A name for each report, as a number. 0 stands for none."""

    numbers: np.ndarray
    names: list[str]

    @classmethod
    def of(cls, column: pa.ChunkedArray, renamed: dict[str, str] | None = None) -> "Names":
        encoded = column.fill_null("").combine_chunks().dictionary_encode()
        written = encoded.dictionary.to_pylist()
        shown = written if renamed is None else [renamed.get(name.lower(), "") for name in written]
        names, numbers = np.unique(["", *shown], return_inverse=True)
        return cls(numbers[1:][encoded.indices.to_numpy()], names.tolist())


class Evidence:
    """Reports are known by their place in `window.rows`. Those that cite the literature are left out."""

    def __init__(
        self, reports: ReportTable, groups: np.ndarray, window: Window, makers: Corrections, files: Files
    ) -> None:
        self._reports = reports
        self._month_rows = window.rows[window.is_now]
        self._month_texts = self._texts(self._month_rows)
        self.terms = Terms(self._month_texts, files)
        batches = np.array_split(window.rows, len(window.rows) // BATCH_REPORTS + 1)
        matrices, cites = zip(*run_in_threads(self._read, batches), strict=True)
        kept = ~np.concatenate(cites)
        self.literature = int((window.is_now & ~kept).sum())
        self.window = window = window.keep(kept)
        self.is_now = window.is_now

        table = reports.read(*FIELDS).take(window.rows)
        self.report_ids = table["report_id"]
        filed = table["manufacturer"].drop_null().unique().to_pylist()
        self.makers = Names.of(self._if_comparable(table["manufacturer"]), gather_makers(filed, makers))
        # Brands are spelt in many ways, but mostly begin alike.
        family = pc.struct_field(pc.extract_regex(pc.utf8_upper(table["brand"]), r"(?P<word>\pL{3,})"), 0)
        self.devices = Names.of(pc.coalesce(*map(self._if_comparable, (table["product_code"], family))))
        self.brands = table["brand"]

        coded = [_code_matrix(self._if_comparable(table[name])) for name in FIELDS[-2:]]
        self.code_names = [name for _, names in coded for name in names]
        self.kinds = np.append(self.terms.kinds, [TermKind.CODE] * len(self.code_names))
        words = sparse.vstack(matrices, format="csr")[kept]
        self.holds = sparse.hstack([words, *(matrix for matrix, _ in coded)], format="csr")
        self._by_term = self.holds.tocsc()

        # A form letter that is filed a hundred times in a month is one piece of evidence.
        wordings = groups[window.rows].astype(np.int64) * len(window.months) + window.month_of
        self.is_counted = np.zeros(len(wordings), bool)
        self.is_counted[np.unique(wordings, return_index=True)[1]] = True

    def holders(self, term: int) -> np.ndarray:
        return self._by_term.indices[self._by_term.indptr[term] : self._by_term.indptr[term + 1]]

    def by_month(self, reports: np.ndarray) -> np.ndarray:
        return np.bincount(self.window.month_of[reports], minlength=len(self.window.months))

    def texts(self, reports: np.ndarray) -> list[str]:
        """Of reports of the month under review."""
        return self._month_texts.take(
            np.searchsorted(self._month_rows, self.window.rows[reports])
        ).to_pylist()

    def _texts(self, rows: np.ndarray) -> pa.ChunkedArray:
        return self._reports.take(rows, "description")[0].fill_null("")

    def _read(self, rows: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        texts = self._texts(rows)
        return self.terms.matrix(texts), pc.match_substring_regex(texts, LITERATURE).to_numpy()

    def _if_comparable(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        """All of a field's values would seem to rise if earlier files lacked it, so it is then left blank."""
        filled = column.is_valid().to_numpy()
        if pa.types.is_list(column.type):
            filled = pc.list_value_length(column).fill_null(0).to_numpy() > 0
        now, earlier = (filled[side].sum() / max(side.sum(), 1) for side in (self.is_now, ~self.is_now))
        return column if 2 * earlier >= now else pa.chunked_array([pa.nulls(len(column), column.type)])


def _code_matrix(column: pa.ChunkedArray) -> tuple[sparse.csr_array, list[str]]:
    lists = column.combine_chunks()
    encoded = lists.flatten().dictionary_encode()
    names = encoded.dictionary.to_pylist()
    codes = encoded.indices.to_numpy()
    tells = np.array([not SAYS_NOTHING.search(name) for name in names], bool)[codes]
    cells = pc.list_parent_indices(lists).to_numpy()[tells], codes[tells]
    return sparse.csr_array((np.ones(len(cells[0]), bool), cells), (len(lists), len(names))), names
