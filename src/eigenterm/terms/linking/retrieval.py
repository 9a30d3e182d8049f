"""Finding a few names for each phrase: those with its very words, and the nearest by tf-idf of words."""

from typing import NamedTuple

import numpy as np

from eigenterm.numeric.ragged import (
    distinct_pairs,
    first_of_each_pair,
    offsets_of_sorted,
    owners_of,
    ranges,
    row_sums,
    take_rows,
)
from eigenterm.terms.index import hashing
from eigenterm.terms.index.layout import PairArrays
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.linking.batch_words import BatchWords
from eigenterm.terms.linking.evidence import SAME_LETTERS, SAME_WORDS
from eigenterm.terms.linking.workspace import MOST_WORDS, PhraseBatch

MOST_EXACT = 200  # names looked at under one key
PAIR_IN_SEARCH = 0.7
STRONG_PAIR = 0.5
COMMON_WORD = 30  # names
LOOK_ALIKES = 16
LOOK_ALIKE_FLOOR = 0.35
UNUSED_LOOK_ALIKE_FLOOR = 0.1  # lower: a word that no name uses can be found only by spelling
LOOK_ALIKE_IN_SEARCH = 0.9


class FoundNames(NamedTuple):
    phrases: np.ndarray
    names: np.ndarray
    sameness: np.ndarray  # the way in which the name is exact, or 0


def exact_names(index: NameIndex, words: BatchWords, allowed: np.ndarray | None) -> FoundNames:
    """The names with each phrase's words in any order, or with its letters in order."""
    keys, widths = words.keys[words.places], hashing.word_widths(words.distinct)[words.places]
    by_words = index.by_bag.rows_under(hashing.bag_keys(words.offsets, keys), MOST_EXACT)
    by_letters = index.by_run.rows_under(hashing.run_keys(words.offsets, keys, widths), MOST_EXACT)
    ways = np.repeat(np.array([SAME_LETTERS, SAME_WORDS], np.int8), (len(by_letters[0]), len(by_words[0])))
    phrases, names = np.concatenate((by_letters, by_words), axis=1)
    kept = first_of_each_pair(phrases, names)
    if allowed is not None:
        kept = kept[allowed[names[kept]]]
    return FoundNames(phrases[kept], names[kept], ways[kept])


def nearest_names(
    index: NameIndex,
    batch: PhraseBatch,
    phrases: np.ndarray,
    searched_for: PairArrays,
    count: int,
    allowed: np.ndarray | None,
) -> FoundNames:
    """For some phrases, the names of highest cosine. `searched_for` gives each word its rows in the index."""
    starts = batch.offsets[phrases]
    offsets, places = ranges(starts, np.minimum(batch.offsets[phrases + 1], starts + MOST_WORDS))
    ends, terms = take_rows(searched_for.offsets, batch.words[places])
    values = searched_for.strengths * batch.own.idf[owners_of(searched_for.offsets)]
    mask = None if allowed is None else allowed[index.searched_names]
    rows, _ = index.names_by_word.search(
        ends[offsets], searched_for.others[terms], values[terms], count, mask
    )
    found = rows >= 0
    names = index.searched_names[rows[found]]
    return FoundNames(np.repeat(phrases, found.sum(axis=1)), names, np.zeros(len(names), np.int8))


def like_words(index: NameIndex, batch: PhraseBatch, wanted: np.ndarray) -> PairArrays:
    """Each word searches for itself and its stand-ins; one in the mask `wanted` also for its look-alikes."""
    known, pairs = np.flatnonzero(batch.rows >= 0), batch.pairs
    alike_owners, alike, cosines = _look_alikes(index, batch, wanted)
    owners = np.concatenate((known, owners_of(pairs.offsets), alike_owners))
    others = np.concatenate((batch.rows[known], pairs.others, alike))
    discounted = pairs.strengths * PAIR_IN_SEARCH, cosines * LOOK_ALIKE_IN_SEARCH
    strengths = np.concatenate((np.ones(len(known)), *discounted))
    # A word that is reached in two ways counts once, at the greater strength.
    order, firsts = distinct_pairs(owners, others)
    strongest = np.maximum.reduceat(strengths[order], firsts)
    kept = order[firsts]
    return PairArrays(offsets_of_sorted(owners[kept], len(batch.rows)), others[kept], strongest)


def closest_words(batch: PhraseBatch) -> PairArrays:
    """Each word searches for itself and its strongest stand-ins."""
    known, pairs = np.flatnonzero(batch.rows >= 0), batch.pairs
    is_strong = pairs.strengths >= STRONG_PAIR
    owners = np.concatenate((known, owners_of(pairs.offsets)[is_strong]))
    others = np.concatenate((batch.rows[known], pairs.others[is_strong]))
    strengths = np.concatenate((np.ones(len(known)), pairs.strengths[is_strong] * PAIR_IN_SEARCH))
    order = np.argsort(owners, kind="stable")
    return PairArrays(offsets_of_sorted(owners, len(batch.rows)), others[order], strengths[order])


def _look_alikes(
    index: NameIndex, batch: PhraseBatch, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Words of the batch, the rows of words that share many trigrams with them, and the cosines."""
    own, uses = batch.own, index.uses(batch.rows)
    rare = np.flatnonzero(wanted & (uses < COMMON_WORD) & (own.markers == 0))  # a common word needs none
    offsets, places = take_rows(own.gram_offsets, rare)
    weights = index.gram_idf[own.grams[places]] ** 2
    alike, cosines = index.words_by_trigram.search(offsets, own.grams[places], weights, LOOK_ALIKES)
    cosines /= np.sqrt(row_sums(offsets, weights))[:, None]
    close = cosines > np.where(uses[rare], LOOK_ALIKE_FLOOR, UNUSED_LOOK_ALIKE_FLOOR)[:, None]
    return np.repeat(rare, close.sum(axis=1)), index.used_words[alike[close]], cosines[close]
