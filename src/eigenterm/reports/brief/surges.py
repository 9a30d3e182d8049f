"""Devices and makers with far more reports than in any earlier month."""

from typing import NamedTuple

import numpy as np
from scipy import special

from eigenterm.reports.brief.evidence import Evidence
from eigenterm.reports.brief.terms import FEWEST_REPORTS

FACTOR, MARGIN = 2, 8  # a surge has at least FACTOR times its highest earlier month, and MARGIN more
LARGE_BATCH = 25  # fewer copies of one text are often one event, filed for each part of an implant
LEAST_REST = 20  # other reports a month, for their growth to be a guide


class Surge(NamedTuple):
    maker: int  # 0 if the surge is not of one maker
    reports: np.ndarray  # of every month
    p: float  # of so many reports, were the highest earlier month the usual one


def find_surges(evidence: Evidence) -> list[Surge]:
    """The narrowest first. A wider surge is listed only if it is one without the narrower ones' reports."""
    if not evidence.window.has_whole_month:
        return []
    devices, makers = evidence.devices.numbers, evidence.makers.numbers
    nothing = np.zeros_like(devices)
    month_of, months = evidence.window.month_of, len(evidence.window.months)
    surges, is_free = [], np.ones(len(devices), bool)
    for device, maker in ((devices, makers), (devices, nothing), (nothing, makers), (nothing, nothing)):
        is_named = ((device > 0) | (device is nothing)) & ((maker > 0) | (maker is nothing))
        chosen = np.flatnonzero(is_free & is_named)
        keys, owners = np.unique(
            device[chosen] * len(evidence.makers.names) + maker[chosen], return_inverse=True
        )
        counts = np.bincount(owners * months + month_of[chosen], minlength=len(keys) * months).reshape(
            -1, months
        )
        usual = counts[:, :-1].max(axis=1) * _growth(evidence.by_month(is_free) - counts)
        for key in np.flatnonzero(counts[:, -1] >= FACTOR * usual + MARGIN):
            reports = chosen[owners == key]
            p = float(special.pdtrc(counts[key, -1] - 1, usual[key] + 1))
            wordings = (evidence.is_counted & evidence.is_now)[reports].sum()
            if wordings < FEWEST_REPORTS and counts[key, -1] < LARGE_BATCH:
                continue
            surges.append(Surge(int(maker[reports[0]]), reports, p))
            is_free[reports] = False
    return _by_maker(surges)


def _by_maker(surges: list[Surge]) -> list[Surge]:
    """A maker who clears a backlog has a surge in each of its devices, and that is one piece of news."""
    merged: dict[int, Surge] = {}
    for place, surge in enumerate(surges):
        key = surge.maker or -place - 1
        if earlier := merged.get(key):
            surge = Surge(surge.maker, np.union1d(earlier.reports, surge.reports), min(earlier.p, surge.p))
        merged[key] = surge
    return list(merged.values())


def _growth(rest: np.ndarray) -> np.ndarray:
    """How far the other reports have outgrown their highest month. To keep pace with them is no surge."""
    highest = rest[:, :-1].max(axis=1)
    return np.where(highest >= LEAST_REST, np.maximum(rest[:, -1] / np.maximum(highest, 1), 1), 1)
