"""Clustering the distinct descriptions of a subset by spherical k-means (Dhillon and Modha, 2001)."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from scipy.cluster.vq import kmeans2

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.reports.search.counts import count_events
from eigenterm.reports.search.export import report_rows
from eigenterm.reports.search.results import Matches
from eigenterm.reports.themes.content import ContentReader

MOST_THEMES = 50
MOST_THEMES_UNASKED = 12
LEAST_DESCRIPTIONS = 10
SAMPLE = 10_000  # descriptions that the clusters are fitted to; the others join the nearest
STARTS = 5
TELLING_WORDS = 8
TYPICAL_REPORTS = 3
SPELLING_REPORTS = 100


class TooFewDescriptions(UserError):
    pass


@dataclass(frozen=True)
class Theme:
    theme: int
    size: int  # distinct descriptions: near-duplicates count once
    reports: int
    events: int
    words: list[str]
    typical_ids: list[str]
    report_ids: list[str]


def find_themes(matches: Matches, count: int | None = None) -> list[Theme]:
    """The themes of a search's matches, largest first. `count` is how many to look for."""
    if count is not None and not 2 <= count <= MOST_THEMES:
        raise UserError(f"The number of themes must be from 2 to {MOST_THEMES}.")
    collection, features, rows = matches.collection, matches.collection.features, np.sort(matches.rows)
    distinct = rows[np.unique(features.groups[rows], return_index=True)[1]]
    sample = np.sort(np.random.default_rng(0).permutation(distinct)[:SAMPLE])
    content = ContentReader(collection, sample)
    usable = np.flatnonzero(content.sample.latent.any(axis=1))
    if len(usable) < LEAST_DESCRIPTIONS:
        raise TooFewDescriptions(
            f"Themes need at least {LEAST_DESCRIPTIONS} different descriptions, and these reports have "
            f"{len(usable)}."
        )
    sample, points = sample[usable], content.sample[usable]
    count = count or min(round(np.sqrt(len(sample) / 3)), MOST_THEMES_UNASKED)
    centres = _fit_centres(points.latent, min(count, len(sample) // 2))
    sample_clusters = _nearest(points.latent, centres)
    # Copies of a form letter may differ in just the words that matter, so each card is placed by itself.
    _, firsts, card_of = np.unique(features.cards[rows], return_index=True, return_inverse=True)
    clusters = np.concatenate([_nearest(batch.latent, centres) for batch in content.batches(rows[firsts])])
    clusters = clusters[card_of]
    if left_out := np.count_nonzero(clusters < 0):
        progress.say(f"{left_out:,} of the reports are in no theme, as they have no wording of their own.")

    def size_of(cluster: int) -> int:
        return len(np.unique(features.groups[rows[clusters == cluster]]))

    def describe(number: int, cluster: int) -> Theme:
        inside, members = sample_clusters == cluster, rows[clusters == cluster]
        typical = sample[inside][np.argsort(-points.latent[inside] @ centres[cluster], kind="stable")]
        return Theme(
            theme=number,
            size=size_of(cluster),
            reports=len(members),
            events=count_events(collection, members),
            words=content.as_written(_telling_words(points.words, inside), typical[:SPELLING_REPORTS]),
            typical_ids=features.ids.take(typical[:TYPICAL_REPORTS]).to_pylist(),
            report_ids=features.ids.take(members).to_pylist(),
        )

    largest_first = sorted(np.unique(clusters[clusters >= 0]), key=size_of, reverse=True)
    return [describe(number, cluster) for number, cluster in enumerate(largest_first, 1)]


def themed_reports(matches: Matches, themes: list[Theme]) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """The columns and the rows of an export: every match, after its theme's number and words."""
    theme_of = {report_id: theme for theme in themes for report_id in theme.report_ids}
    found = [theme_of.get(each) for each in matches.collection.features.ids.take(matches.rows).to_pylist()]
    numbers = pa.array([theme and theme.theme for theme in found], pa.int32())
    words = pa.array([theme and ", ".join(theme.words) for theme in found], pa.string())
    extra = pa.table({"theme": numbers, "theme_words": words})
    return report_rows(matches.collection, matches.rows, matches.question, extra)


def _fit_centres(points: np.ndarray, count: int) -> np.ndarray:
    """The best of a few seeded starts: the one whose points lie closest to their centres."""
    count = min(count, len(np.unique(points, axis=0)))
    trials = []
    for seed in range(STARTS):
        with warnings.catch_warnings(action="ignore"):  # an empty cluster is simply no theme
            centres, _ = kmeans2(points, count, iter=25, minit="++", rng=seed)
        trials.append(centres / np.linalg.norm(centres, axis=1, keepdims=True))
    return max(trials, key=lambda centres: (points @ centres.T).max(axis=1).sum())


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each point's centre, or -1 for a description with no content."""
    return np.where(points.any(axis=1), (points @ centres.T).argmax(axis=1), -1)


def _telling_words(words: sp.csr_array, inside: np.ndarray) -> np.ndarray:
    """Word ids by p log(p / q): p is the share of texts inside that use a word, and q of those outside."""
    held_inside = np.bincount(words[np.flatnonzero(inside)].indices, minlength=words.shape[1])
    held_outside = np.bincount(words.indices, minlength=words.shape[1]) - held_inside
    p = (held_inside + 0.5) / (np.count_nonzero(inside) + 1)
    q = (held_outside + 0.5) / (np.count_nonzero(~inside) + 1)
    scores = np.where(held_inside >= min(2, int(inside.sum())), p * np.log(p / q), 0)
    best = np.argsort(-scores, kind="stable")[:TELLING_WORDS]
    return best[scores[best] > 0]
