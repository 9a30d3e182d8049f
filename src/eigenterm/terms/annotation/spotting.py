"""Proposing spans: every short run of words whose key is that of a name.

A name's key is a sum over its words, so one look-up covers every word order, and putting a variant in a
word's place costs a subtraction and an addition.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eigenterm.numeric.ragged import offsets_of_lengths, owners_of, ranges, take_rows
from eigenterm.terms.annotation.candidates import MatchKind
from eigenterm.terms.annotation.passages import Passages
from eigenterm.terms.annotation.variants import variants_of
from eigenterm.terms.index import hashing
from eigenterm.terms.index.layout import Keys
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.text.shorthand import Shorthand

MOST_WORDS = 16
MOST_WORDS_VARIED = 5
MOST_WORDS_RUN_TOGETHER = 3


class Spots(NamedTuple):
    """One entry for each span and key. A span's names are those under its key."""

    starts: np.ndarray
    ends: np.ndarray
    keys: np.ndarray
    kinds: np.ndarray
    strengths: np.ndarray


def spot(index: NameIndex, passages: Passages, listed: Sequence[Keys], shorthand: Shorthand) -> Spots:
    """The spots in order of place. `listed` holds further phrases by key, each with its number of words."""
    found = [Spots(*(np.zeros(0, kind) for kind in (int, int, np.uint64, int, float)))]
    for table, firsts, size, keys, kinds, strengths in _proposals(index, passages, listed, shorthand):
        hits = np.flatnonzero(table.first(keys) >= 0)
        starts, ends = passages.starts[firsts[hits]], passages.ends[firsts[hits] + size - 1]
        details = (np.broadcast_to(values, keys.shape)[hits] for values in (keys, kinds, strengths))
        found.append(Spots(starts, ends, *details))
    spots = Spots(*map(np.concatenate, zip(*found, strict=True)))
    # Most names also match with their words run together, which adds nothing.
    places = spots.starts * (len(passages.text) + 1) + spots.ends  # one number for each span, in order
    is_exact = np.isin(places, places[spots.kinds == MatchKind.SAME_WORDS])
    kept = np.flatnonzero(~is_exact | (spots.kinds != MatchKind.RUN_TOGETHER))
    kept = kept[np.argsort(places[kept], kind="stable")]
    return Spots(*(values[kept] for values in spots))


Proposal = tuple[Keys, np.ndarray, int, np.ndarray, np.ndarray | int, np.ndarray | float]


def _proposals(
    index: NameIndex, passages: Passages, listed: Sequence[Keys], shorthand: Shorthand
) -> Iterator[Proposal]:
    """A table, and the first words, length, keys, kinds and strengths of the spans to look up in it."""
    words = passages.words
    if not len(words):
        return
    word_keys = hashing.word_keys(passages.vocabulary)
    rows = index.word_rows(passages.vocabulary)
    variants = variants_of(index, passages.vocabulary, rows, shorthand)
    terms = hashing.mix(word_keys)[words]
    variant_terms = hashing.mix(variants.keys)
    sums = np.concatenate((np.zeros(1, np.uint64), np.cumsum(terms)))
    in_names = index.uses(rows) > 0
    everywhere = np.ones(len(words), bool)

    for size, firsts in _windows(passages, (in_names | (np.diff(variants.offsets) > 0))[words], MOST_WORDS):
        keys = sums[firsts + size] - sums[firsts]
        yield index.by_bag, firsts, size, keys, MatchKind.SAME_WORDS, 1.0
        for place in range(size if size <= MOST_WORDS_VARIED else 0):
            offsets, others = take_rows(variants.offsets, words[firsts + place])
            owners = owners_of(offsets)
            if size == 1:  # a lone word is not swapped for a different one
                is_same_word = np.isin(variants.kinds[others], (MatchKind.FORM, MatchKind.SPELLING))
                owners, others = owners[is_same_word], others[is_same_word]
            swapped = (keys - terms[firsts + place])[owners] + variant_terms[others]
            kinds, strengths = variants.kinds[others], variants.strengths[others]
            yield index.by_bag, firsts[owners], size, swapped, kinds, strengths
    for firsts, size, keys in _runs(passages, word_keys):
        yield index.by_run, firsts, size, keys, MatchKind.RUN_TOGETHER, 1.0
    for table in listed:
        for size, firsts in _windows(passages, everywhere, int(table.rows.max(initial=0))):
            yield table, firsts, size, sums[firsts + size] - sums[firsts], MatchKind.LISTED, 1.0


def _runs(passages: Passages, word_keys: np.ndarray) -> Iterator[tuple[np.ndarray, int, np.ndarray]]:
    """The first words, length and keys of runs of words written as one."""
    words, vocabulary = passages.words, passages.vocabulary
    keys, widths = word_keys[words], hashing.word_widths(vocabulary)[words]
    everywhere = np.ones(len(words), bool)
    for size, firsts in _windows(passages, everywhere, MOST_WORDS_RUN_TOGETHER):
        offsets, places = ranges(firsts, firsts + size)
        yield firsts, size, hashing.run_keys(offsets, keys[places], widths[places])

    # The normal form of "thromboembolism" has "e" for "oe", so "thrombo-embolism" must lose its "o" too.
    ends_in_o = np.array([word[-1] == "o" and len(word) > 3 for word in vocabulary])
    starts_with_e = np.array([word[0] == "e" for word in vocabulary])
    elided = np.append(ends_in_o[words[:-1]] & starts_with_e[words[1:]], False)
    if elided.any():
        keys[elided] = hashing.word_keys([vocabulary[word][:-1] for word in words[elided]])
        counts = offsets_of_lengths(elided)
        for size, firsts in _windows(passages, everywhere, MOST_WORDS_VARIED):
            firsts = firsts[counts[firsts + size - 1] > counts[firsts]]
            offsets, places = ranges(firsts, firsts + size)
            yield firsts, size, hashing.run_keys(offsets, keys[places], (widths - elided)[places])


def _windows(passages: Passages, usable: np.ndarray, longest: int) -> Iterator[tuple[int, np.ndarray]]:
    """For each length, the first words of the runs that are all usable and in one clause."""
    continues = np.append(usable[1:] & (np.diff(passages.clauses) == 0), False)
    firsts = np.flatnonzero(usable)
    for size in range(1, longest + 1):
        if not len(firsts):
            return
        yield size, firsts
        firsts = firsts[continues[firsts + size - 1]]
