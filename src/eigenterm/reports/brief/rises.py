"""Terms that a month's reports hold more often than earlier ones did, overall or for one device.

Distinct wordings are counted, not reports. Of the a + b that hold a term, a are from this month. If nothing
has changed, each is from this month with the chance n1 / (n0 + n1), the month's share of all wordings, so a
is binomial. Thousands of terms are tested, so each p-value is multiplied by the size of its family of tests.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from eigenterm.reports.brief.evidence import Evidence
from eigenterm.reports.brief.terms import FEWEST_REPORTS, TermKind

# Of the observed to the expected. An ordinary word must be nearly new, as habits of writing drift.
LEAST_RATIO, LEAST_RATIO_OF_WORDS = 3.5, 8
FEWEST_EARLIER = 10  # wordings, for a device to be tested on its own
EVERY_DEVICE = 0
# How large p times the family's size may be, for all devices together and for one. Counts are small and terms
# overlap, so far fewer chance findings come through than these suggest; the `brief` benchmark counts them.
ALLOWANCES = {
    TermKind.HARM: (0.5, 0.3),
    TermKind.FAILURE: (0.2, 0.1),
    TermKind.CODE: (0.2, 0.1),
    TermKind.WORD: (0.5, 0.1),
    TermKind.PAIR: (0.1, 0.05),
}
LARGEST_P = 0.002
Number = np.ndarray | float


class Rise(NamedTuple):
    term: int
    device: int
    now: int  # wordings that hold the term
    earlier: int
    month_share: float  # of the device's wordings
    largest_p: float  # for it to count

    @property
    def p(self) -> float:
        return float(tail(self.now, self.earlier, self.month_share))


def tail(now: Number, earlier: Number, month_share: Number) -> np.ndarray:
    """The chance of at least `now` from this month."""
    return special.betainc(now, earlier + 1, month_share)


def find_rises(evidence: Evidence) -> list[Rise]:
    """The surest first."""
    rises: list[Rise] = []
    devices = evidence.devices.numbers
    for by_device, strata in enumerate((np.full_like(devices, EVERY_DEVICE), devices)):
        counted = evidence.is_counted & ((devices != EVERY_DEVICE) | (not by_device))
        sizes_now, counts_now = _counts(evidence, strata, counted & evidence.is_now)
        sizes_earlier, counts_earlier = _counts(evidence, strata, counted & ~evidence.is_now)
        cells = counts_now.tocoo()
        tested = (cells.data >= FEWEST_REPORTS) & (sizes_earlier[cells.row] >= FEWEST_EARLIER)
        if not tested.any():
            continue
        device, term, now = cells.row[tested], cells.col[tested], cells.data[tested]
        counts_earlier.sort_indices()
        earlier, kinds = counts_earlier[device, term], evidence.kinds[term].astype(int)
        share = sizes_now[device] / (sizes_now + sizes_earlier)[device]
        allowances = np.array([ALLOWANCES[kind][by_device] for kind in TermKind])
        largest_p = np.minimum(allowances[kinds] / np.bincount(kinds)[kinds], LARGEST_P)
        ratio = np.where(np.isin(kinds, (TermKind.WORD, TermKind.PAIR)), LEAST_RATIO_OF_WORDS, LEAST_RATIO)
        stands = (now >= ratio * earlier * share / (1 - share)) & (tail(now, earlier, share) <= largest_p)
        rises += map(
            Rise, *(each[stands].tolist() for each in (term, device, now, earlier, share, largest_p))
        )
    return sorted(rises, key=lambda rise: (rise.p / rise.largest_p, rise.term))


def _counts(
    evidence: Evidence, strata: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, sparse.csr_array]:
    """For each stratum: how many reports are chosen, and how many of those hold each term."""
    reports = np.flatnonzero(chosen)
    shape = len(evidence.devices.names), len(chosen)
    members = sparse.csr_array((np.ones(len(reports), np.int32), (strata[reports], reports)), shape)
    return members.sum(axis=1), members @ evidence.holds
