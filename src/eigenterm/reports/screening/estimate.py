"""How many reports are interesting: an estimate from a stratified random sample, with an interval.

The ranking is frozen and cut into strata, and each is sampled in proportion to the root of its size, so the
small strata at the top are read most closely. With N reports in a stratum, n drawn and x of them interesting,

    estimate = found before + the sum of N x / n.

For a bound, the interesting reports among each stratum's U = N - n unread ones are taken as beta-binomial.
Their sum is matched in mean and variance by a beta distribution, and the bound is its quantile. Each bound's
prior leans a little its own way, or a stratum in which nothing was found would seem certain to hold nothing.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from eigenterm.core.errors import UserError

SAMPLE_SIZE, SMALLEST_SAMPLE, LARGEST_SAMPLE = 100, 30, 10_000
CUTS = (0.05, 0.15, 0.30, 0.55)  # shares of the ranking, from the top
TAIL = 0.0125  # half of the nominal 2.5%, as the match is rough for rare classes
LOWER_PRIOR = 0.1  # uninteresting reports, in every stratum
UPPER_PRIOR = 0.5  # interesting reports, in the last


class Stratified(NamedTuple):
    """Rows in the order to read them, the stratum of each, and the strata's sizes."""

    rows: np.ndarray
    strata: np.ndarray
    sizes: np.ndarray


class Sample(BaseModel):
    """A sample as it is stored."""

    format: int = 1
    contents: str  # the digest of the reports that it was drawn from
    found_before: int
    report_ids: list[str]
    strata: list[int]
    sizes: list[int]


@dataclass(frozen=True)
class Estimate:
    """Counts are of reports. The figures are None until the whole sample has been read."""

    sample: int
    sample_read: int
    estimate: int | None = None
    low: int | None = None
    high: int | None = None
    message: str = ""


def draw(rows: np.ndarray, scores: np.ndarray, size: int, seed: int) -> Stratified:
    if not SMALLEST_SAMPLE <= size <= LARGEST_SAMPLE:
        raise UserError(f"A sample has from {SMALLEST_SAMPLE} to {LARGEST_SAMPLE:,} reports.")
    random = np.random.default_rng(seed)
    ranked = rows[np.argsort(-scores[rows], kind="stable")]
    strata = [part for part in np.split(ranked, [round(cut * len(rows)) for cut in CUTS]) if len(part)]
    sizes = np.array(list(map(len, strata)), int)
    counts = _allocate(sizes, min(size, len(rows)))
    drawn = [random.choice(part, count, replace=False) for part, count in zip(strata, counts, strict=True)]
    order = random.permutation(counts.sum())  # so that the reader cannot tell which stratum a card is from
    places = np.repeat(np.arange(len(sizes)), counts)
    return Stratified(np.concatenate([rows[:0], *drawn])[order], places[order], sizes)


def _allocate(sizes: np.ndarray, total: int) -> np.ndarray:
    """Each draw goes to the stratum that is furthest below its share, and has a report left."""
    counts = np.zeros(len(sizes), int)
    for _ in range(total):
        counts[np.where(counts < sizes, counts / np.sqrt(sizes), np.inf).argmin()] += 1
    return counts


def estimate_count(
    found_before: int, strata: np.ndarray, sizes: np.ndarray, interesting: np.ndarray
) -> tuple[int, int, int]:
    """The estimate, and the ends of its 95% interval. `strata` and `interesting` are of the drawn reports."""
    drawn, hits = (np.bincount(part, minlength=len(sizes)) for part in (strata, strata[interesting]))
    known, unread = found_before + int(hits.sum()), sizes - drawn
    if not unread.any():
        return known, known, known
    prior = np.where(np.arange(len(sizes)) == len(sizes) - 1, UPPER_PRIOR, 0)
    low = known + math.floor(_quantile(TAIL, hits, drawn + LOWER_PRIOR, unread))
    high = known + math.ceil(_quantile(1 - TAIL, hits + prior, drawn + prior, unread))
    count = found_before + round(float(sizes @ (hits / drawn)))
    return count, min(low, count), max(high, count)


def _quantile(level: float, hits: np.ndarray, drawn: np.ndarray, unread: np.ndarray) -> float:
    """Of the number of interesting reports among the unread."""
    from scipy.special import betaincinv  # slow to import, and most commands need no estimate

    rates, total = hits / drawn, unread.sum()
    mean = unread @ rates / total
    variance = np.sum(unread * rates * (1 - rates) * (drawn + unread) / (drawn + 1))
    if not variance:
        return total * mean
    concentration = max(mean * (1 - mean) * total**2 / variance - 1, 1e-3)
    return total * float(betaincinv(mean * concentration, (1 - mean) * concentration, level))


def judge_sample(sample: Sample, answers: list[str | None], found: int) -> Estimate:
    """`answers` are the sampled reports' own labels, and `found` counts the interesting reports by now."""
    size, read = len(answers), sum(answer is not None for answer in answers)
    if read < size:
        return Estimate(size, read, message=f"{read:,} of the sample's {size:,} reports have been read.")
    interesting = np.array([answer == "interesting" for answer in answers], bool)
    strata, sizes = np.array(sample.strata, int), np.array(sample.sizes, int)
    counts = estimate_count(sample.found_before, strata, sizes, interesting)
    count, low, high = (max(count, found) for count in counts)
    message = f"About {count:,} reports are interesting: with 95% confidence, from {low:,} to {high:,}."
    if found:
        recall = f"about {found / count:.0%} of them ({found / high:.0%} to {found / low:.0%})"
        message += f" You have found {found:,}, {recall}."
    return Estimate(size, read, count, low, high, message)
