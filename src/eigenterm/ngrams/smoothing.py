"""From counts to probabilities.

Every smoothing takes a discount D(c) off each count c that follows a context h, and gives the mass saved,
g(h), to the model of the shorter context h'. Kneser-Ney, Witten-Bell and absolute discounting interpolate:

    p(w | h) = (c - D(c)) / total(h) + g(h) p(w | h')

Katz's back-off gives the saved mass only to words that never follow h. Below the unigrams lies the uniform
distribution over the vocabulary, so a word that this text lacks still has its share.
"""

from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from eigenterm.core.parallel import run_in_threads
from eigenterm.files.arrays import PIECE, ArrayWriter, keep_array, pieces_of, read_only, release
from eigenterm.ngrams.counts import NgramCounts, NgramTable
from eigenterm.ngrams.model import NEVER, LanguageModel, Level
from eigenterm.ngrams.settings import Smoothing
from eigenterm.ngrams.vocabulary import START

KATZ_RANGE = 7  # larger counts are trusted as they are
KNESER_NEY_FALLBACK = (0.5, 1.0, 1.5)
ABSOLUTE_FALLBACK = (0.5,)
# When the words seen after a context leave less than this to the others, Katz's divisor is mostly rounding.
LEAST_UNSEEN_MASS = 1e-3


class Discounts(NamedTuple):
    amounts: tuple[float, ...]  # for counts of 1, 2, ...; the last serves every larger count
    per_word: float = 0.0  # added to a context's total for each distinct word that follows it
    interpolate: bool = True
    fallback: bool = False


def estimate(
    counts: NgramCounts, smoothing: Smoothing, order: int | None = None, folder: Path | None = None
) -> LanguageModel:
    """A model of any order up to that of the counts. With a folder, its arrays are written there."""
    tables = counts.tables[:order]
    lower = np.full(1, 1 / (len(counts.vocabulary) - 1), np.float32)
    probabilities, backoffs, fallbacks = [], [], []
    for n, table in enumerate(tables, start=1):
        last = n == len(tables)
        used = _continuations(table, tables[n]) if smoothing == "kneser-ney" and not last else table.counts
        discounts = choose_discounts(smoothing, _counts_of_counts(used))
        if discounts.fallback:
            fallbacks.append(n)
        discounts = discounts._replace(interpolate=discounts.interpolate or n == 1)
        logs = ArrayWriter(folder and folder / f"{n}.probabilities.npy", np.float32)
        plain = None if last else np.empty(len(used), np.float32)
        saved = np.ones(len(lower), np.float32)
        work = partial(_smooth_piece, table, used, discounts, lower, saved, plain)
        for number, piece in enumerate(run_in_threads(work, _whole_contexts(table.pairs.keys))):
            if n == 1 and number == 0:
                piece[START] = NEVER
            logs.append(piece)
        probabilities.append(logs.finish())
        if n > 1:
            backoffs.append(
                keep_array(folder and folder / f"{n - 1}.backoffs.npy", np.log10(saved, out=saved))
            )
        if plain is not None:
            lower = plain
    backoffs.append(keep_array(folder and folder / f"{len(tables)}.backoffs.npy", np.zeros(0, np.float32)))
    levels = [
        Level(table.pairs, *arrays) for table, *arrays in zip(tables, probabilities, backoffs, strict=True)
    ]
    return LanguageModel(counts.vocabulary, levels, smoothing, _fallback_notes(smoothing, fallbacks))


def choose_discounts(smoothing: Smoothing, n: np.ndarray) -> Discounts:
    """`n[c]` is the number of n-grams whose count is c."""
    match smoothing:
        case "witten-bell":
            return Discounts((0.0,), per_word=1.0)
        case "absolute":
            if n[1] and n[2]:
                return Discounts((n[1] / (n[1] + 2 * n[2]),))
            return Discounts(ABSOLUTE_FALLBACK, fallback=True)
        case "kneser-ney":
            if n[1:4].all():
                y = n[1] / (n[1] + 2 * n[2])
                amounts = tuple(c - (c + 1) * y * n[c + 1] / n[c] for c in (1, 2, 3))
                if min(amounts) > 0:
                    return Discounts(amounts)
            return Discounts(KNESER_NEY_FALLBACK, fallback=True)
        case "good-turing":
            for k in range(KATZ_RANGE, 1, -1):
                if n[1 : k + 2].all() and (common := (k + 1) * n[k + 1] / n[1]) < 1:
                    c = np.arange(1, k + 1)
                    kept = ((c + 1) * n[c + 1] / (c * n[c]) - common) / (1 - common)
                    if ((kept > 1e-6) & (kept <= 1)).all():
                        return Discounts((*(c * (1 - kept)), 0.0), interpolate=False)
            return Discounts(ABSOLUTE_FALLBACK, interpolate=False, fallback=True)


def _fallback_notes(smoothing: Smoothing, orders: list[int]) -> list[str]:
    if not orders:
        return []
    amounts = KNESER_NEY_FALLBACK if smoothing == "kneser-ney" else ABSOLUTE_FALLBACK
    return [
        f"The counts are too few or too regular to estimate {smoothing} discounts at order "
        f"{', '.join(map(str, orders))}; fell back to the fixed {', '.join(f'{x:g}' for x in amounts)}."
    ]


def _continuations(table: NgramTable, above: NgramTable) -> np.ndarray:
    """How many distinct words precede each n-gram. None precedes <s>, so those keep their own counts."""
    counts = np.zeros(len(table.counts), np.uint32)
    for _, suffixes in pieces_of(above.suffixes):
        _add_ones(read_only(suffixes), counts)
    for first, own in pieces_of(table.counts):
        piece = counts[first : first + len(own)]
        np.copyto(piece, own, where=piece == 0)
    return counts


def _counts_of_counts(counts: np.ndarray) -> np.ndarray:
    found = np.zeros(KATZ_RANGE + 3, np.uint32)
    for _, piece in pieces_of(counts):
        _add_ones(read_only(np.minimum(piece, len(found) - 1).view(np.int32)), found)
    return found.astype(np.float64)


def _whole_contexts(keys: np.ndarray) -> list[slice]:
    """Pieces of a table that split no context."""
    cuts = np.searchsorted(keys, keys[PIECE::PIECE] >> 32 << 32).tolist()
    return [slice(*bounds) for bounds in pairwise(sorted({0, *cuts, len(keys)}))]


def _smooth_piece(
    table: NgramTable,
    counts: np.ndarray,
    discounts: Discounts,
    lower: np.ndarray,
    saved: np.ndarray,
    plain: np.ndarray | None,
    rows: slice,
) -> np.ndarray:
    columns = (table.pairs.keys, counts, table.suffixes)
    found = np.empty(rows.stop - rows.start, np.float32) if plain is None else plain[rows]
    amounts = np.array([0.0, *discounts.amounts])
    pieces = (read_only(column[rows]) for column in columns)
    _smooth(*pieces, amounts, discounts.per_word, discounts.interpolate, lower, found, saved)
    release(*columns)
    return np.log10(found)


@njit(cache=True, nogil=True)
def _add_ones(rows: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(rows)):
        counts[uint64(rows[i])] += 1


@njit(cache=True, nogil=True, error_model="numpy")
def _smooth(
    keys: np.ndarray,
    counts: np.ndarray,
    suffixes: np.ndarray,
    amounts: np.ndarray,
    per_word: float,
    interpolate: bool,
    lower: np.ndarray,
    found: np.ndarray,
    saved: np.ndarray,
) -> None:
    """Write each n-gram's probability to `found`, and each context's back-off weight to `saved`."""
    for i in range(len(keys)):
        found[i] = lower[uint64(suffixes[i])]  # in a loop of its own, so that the cache misses overlap
    last, one, start = uint64(len(amounts) - 1), uint64(1), uint64(0)
    while start < uint64(len(keys)):
        context, stop = keys[start] >> uint64(32), start
        total = spare = seen = 0.0
        while stop < uint64(len(keys)) and keys[stop] >> uint64(32) == context:
            count = uint64(counts[stop])
            extra = per_word if count else 0.0
            total += count + extra
            spare += amounts[count if count < last else last] + extra
            seen += found[stop]
            stop += one
        if spare == 0:
            # Every count is past Katz's range, or there is none: make room for one more word.
            total, spare = total + 1, 1.0
        weight = shared = spare / total
        if not interpolate and 1 - seen > LEAST_UNSEEN_MASS:
            weight, shared = weight / (1 - seen), 0.0
        while start < stop:
            count = uint64(counts[start])
            found[start] = (count - amounts[count if count < last else last]) / total + shared * found[start]
            start += one
        saved[context] = weight
