"""The arrays that the kernel in `evidence` reads a batch from, and works in."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from eigenterm.terms.index.layout import PairArrays, WordArrays
from eigenterm.terms.index.markers import DENIAL
from eigenterm.terms.linking.features import Feature

MOST_WORDS = 32  # of a phrase; they are the bits of a mask
REMEMBERED = 128  # words; a power of two
MOST_SHARED_TRIGRAMS = 255  # of two words


class PhraseBatch(NamedTuple):
    """A batch of phrases. `words` holds places in `own`, the batch's distinct words."""

    offsets: np.ndarray
    words: np.ndarray
    own: WordArrays
    rows: np.ndarray  # of each distinct word in the index, or -1
    pairs: PairArrays  # each distinct word's stand-ins, with their likeness to it
    written_keys: np.ndarray
    acronym_doubt: np.ndarray  # from 0 to 1: how unlike an acronym the phrase is written


class Workspace(NamedTuple):
    holders: np.ndarray  # for each trigram, a mask of the phrase's words that hold it
    gram_weights: np.ndarray  # for each trigram, its count in the phrase times its squared idf
    shared: np.ndarray  # the holders of each trigram that one word of a name shares with the phrase
    last_twin: np.ndarray  # for each class of marker, where in the phrase the name's latest one stands
    evidence: np.ndarray  # for the name in hand
    # For each word of the phrase
    idf: np.ndarray
    covered: np.ndarray  # its likeness to the closest word of the name
    stand_ins: np.ndarray  # a sieve: the bit `row % 64` of each of its stand-ins
    # For each concept that the phrase has found
    concepts: np.ndarray
    scores: np.ndarray  # of its best name
    concept_covered: np.ndarray  # as `covered`, over all of its names
    # A phrase's candidates share many words, so the words that it has met are remembered, each in a slot.
    met: np.ndarray
    likeness: np.ndarray  # to each word of the phrase
    parts: np.ndarray  # what the word adds to a name's sums, by `Part`


class Part(IntEnum):
    SPELLING, LATENT, IDF, IDF_COVERED = range(4)


def new_workspace(trigrams: int, most_candidates: int) -> Workspace:
    return Workspace(
        holders=np.zeros(trigrams, np.uint32),
        gram_weights=np.zeros(trigrams, np.float32),
        shared=np.zeros(MOST_SHARED_TRIGRAMS + 1, np.uint32),
        last_twin=np.zeros(DENIAL + 1, np.int64),
        evidence=np.zeros(len(Feature), np.float32),
        idf=np.zeros(MOST_WORDS, np.float32),
        covered=np.zeros(MOST_WORDS, np.float32),
        stand_ins=np.zeros(MOST_WORDS, np.int64),
        concepts=np.zeros(most_candidates, np.int32),
        scores=np.zeros(most_candidates, np.float32),
        concept_covered=np.zeros((most_candidates, MOST_WORDS), np.float32),
        met=np.zeros(REMEMBERED, np.int32),
        likeness=np.zeros((REMEMBERED, MOST_WORDS), np.float32),
        parts=np.zeros((REMEMBERED, len(Part)), np.float32),
    )
