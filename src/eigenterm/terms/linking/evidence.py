"""The kernel that weighs a phrase against its candidate names, word by word.

Both cosines are sums over pairs of words, so no name's vector is ever stored. The arithmetic follows one
phrase alone, so that a phrase scores the same in any batch.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, uint32, uint64

from eigenterm.terms.index import layout
from eigenterm.terms.index.layout import NameArrays, WordArrays
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.index.markers import DENIAL
from eigenterm.terms.linking.features import Feature
from eigenterm.terms.linking.workspace import (
    MOST_SHARED_TRIGRAMS,
    MOST_WORDS,
    REMEMBERED,
    Part,
    PhraseBatch,
    Workspace,
    new_workspace,
)

SAME_WORDS, SAME_LETTERS = 1, 2  # the two ways in which a name is exact
CHANCE = 0.2  # the overlap of trigrams, or the cosine, that unrelated words reach
SHORTEST_STEM, LONGEST_ENDING = 4, 2  # letters
STEM_LIKENESS = 0.8  # below `status.ALIKE`: prednisone and prednisolone share a stem too
RARE_WORD_IDF = 10
LOG_OF_LENGTH = np.log1p(np.arange(1024))
FEATURES = len(Feature)
EVEN_BITS = 0x1555555555555555

# The steps allocate nothing. Counting references to their many arrays would cost more than their work.
step = njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True, _nrt=False)


class Totals(NamedTuple):
    """Of the words of one phrase."""

    idf: float
    spelling_norm: float
    latent_norm: float
    poles: int
    has_markers: bool


class Weighed(NamedTuple):
    """For each phrase, as one ragged row: the best name of each candidate concept, and its evidence."""

    offsets: np.ndarray
    names: np.ndarray
    features: np.ndarray


def weigh(
    phrases: PhraseBatch,
    index: NameIndex,
    offsets: np.ndarray,
    candidates: np.ndarray,
    sameness: np.ndarray,
    weights: np.ndarray,
) -> Weighed:
    """`candidates` holds each phrase's names as one ragged row."""
    count, work = len(candidates), new_workspace(len(index.gram_idf), np.diff(offsets).max(initial=0))
    out = Weighed(np.zeros_like(offsets), np.empty(count, np.int32), np.empty((count, FEATURES), np.float32))
    _weigh(
        phrases, index.names, index.words, index.gram_idf, offsets, candidates, sameness, weights, work, out
    )
    return Weighed(out.offsets, out.names[: out.offsets[-1]], out.features[: out.offsets[-1]])


@step
def _weigh(
    phrases: PhraseBatch,
    names: NameArrays,
    words: WordArrays,
    gram_idf: np.ndarray,
    offsets: np.ndarray,
    candidates: np.ndarray,
    sameness: np.ndarray,
    weights: np.ndarray,
    work: Workspace,
    out: Weighed,
) -> None:
    evidence, concepts, scores = work.evidence, work.concepts, work.scores
    concept_covered = work.concept_covered
    ends, best_names, features = out
    for number in range(len(offsets) - 1):
        mine = phrases.words[phrases.offsets[number] : phrases.offsets[number + 1]][:MOST_WORDS]
        phrase = _load_phrase(mine, phrases, gram_idf, work)
        first, filled, length = ends[number], 0, uint64(len(mine))
        for place in range(offsets[number], offsets[number + 1]):
            name, same = uint32(candidates[place]), sameness[place]
            _compare(mine, phrase, name, same, phrases, names, words, work, evidence)
            _describe_name(name, number, same, names, phrases, evidence)
            slot = _slot_of(names.concepts[name], concepts, filled)
            is_new, score = slot == filled, _score(evidence, weights)
            for i in range(length):
                concept_covered[slot, i] = max(0 if is_new else concept_covered[slot, i], work.covered[i])
            if is_new or score > scores[slot]:
                concepts[slot], scores[slot], best_names[first + slot] = names.concepts[name], score, name
                for feature in range(FEATURES):
                    features[first + slot, feature] = evidence[feature]
            filled += is_new
        for slot in range(filled):
            covered = 0.0
            for i in range(length):
                covered += work.idf[i] * concept_covered[slot, i]
            features[first + slot, Feature.CONCEPT_COVERED.value] = covered / phrase.idf
        for word in mine:
            for gram in _grams(phrases.own, word):
                work.holders[gram], work.gram_weights[gram] = 0, 0
        ends[number + 1] = first + filled


@step
def _load_phrase(mine: np.ndarray, phrases: PhraseBatch, idf: np.ndarray, work: Workspace) -> Totals:
    """Enter a phrase in the workspace."""
    own, pairs = phrases.own, phrases.pairs
    total_idf, spelling, latent, poles, has_markers = 1e-9, 1e-9, 1e-9, 0, False
    for i, word in enumerate(mine):
        work.idf[i], work.stand_ins[i] = own.idf[word], 0
        total_idf, poles = total_idf + own.idf[word], poles | own.poles[word]
        has_markers |= own.markers[word] != 0
        for at in range(pairs.offsets[word], pairs.offsets[word + 1]):
            work.stand_ins[i] |= 1 << (pairs.others[at] & 63)
        for gram in _grams(own, word):
            work.holders[gram] |= np.uint32(1 << i)
            spelling += 2 * work.gram_weights[gram] + idf[gram] * idf[gram]
            work.gram_weights[gram] += idf[gram] * idf[gram]
        for other in mine:
            latent += own.scales[word] * own.scales[other] * _dot(own.vectors[word], own.vectors[other])
    for slot in range(REMEMBERED):
        work.met[slot] = -1
    return Totals(total_idf, spelling**0.5, latent**0.5, poles, has_markers)


@step
def _compare(
    mine: np.ndarray,
    phrase: Totals,
    name: int,
    same: int,
    phrases: PhraseBatch,
    names: NameArrays,
    words: WordArrays,
    work: Workspace,
    evidence: np.ndarray,
) -> None:
    """The evidence that comes from the words of the phrase and of one name."""
    theirs = names.words[uint64(names.offsets[name]) : uint64(names.offsets[name + 1])]
    for i in range(MOST_WORDS):
        work.covered[i] = same != 0
    spelling, latent, name_covered = 1.0, 1.0, 1.0
    if not same:
        spelling, latent, name_covered = _align(mine, theirs, phrases, words, work)
        spelling /= phrase.spelling_norm * names.spelling_norms[name]
        latent /= phrase.latent_norm * names.latent_norms[name]
    poles, extra, lost, reordered = 0, 0, 0, False
    for other in theirs:
        poles, extra = poles | words.poles[uint32(other)], extra | words.markers[uint32(other)]
    if phrase.has_markers:
        extra, lost, reordered = _unmatched_markers(mine, theirs, phrases, words, work)
    if same:  # "type 1 grade 2" has the words of "type 2 grade 1"
        contradiction = reordered and same != SAME_LETTERS
    else:
        conflicting = lost & extra & ~(1 << DENIAL) != 0
        contradiction = reordered or conflicting or _opposed(phrase.poles & ~poles, poles & ~phrase.poles)
    weakest, strongest, covered = 1.0, 0.0, 0.0
    for i in range(uint64(len(mine))):
        covered += work.idf[i] * work.covered[i]
        weakest = min(weakest, work.covered[i])
        if same or not phrases.own.markers[uint64(mine[i])]:
            strongest = max(strongest, work.covered[i])
    evidence[Feature.EXACT] = same != 0 and not contradiction
    evidence[Feature.SPELLING], evidence[Feature.LATENT] = spelling, latent
    evidence[Feature.PHRASE_COVERED], evidence[Feature.NAME_COVERED] = covered / phrase.idf, name_covered
    evidence[Feature.CONTRADICTION] = contradiction
    evidence[Feature.EXTRA_DETAIL] = extra != 0 and not same
    evidence[Feature.LOST_DETAIL] = lost != 0 and not same
    evidence[Feature.WORDS_MISSED] = (phrase.idf - covered) / RARE_WORD_IDF
    longer = LOG_OF_LENGTH[min(len(theirs), len(LOG_OF_LENGTH) - 1)] - LOG_OF_LENGTH[len(mine)]
    evidence[Feature.LONGER] = 0 if same else max(0, longer)
    evidence[Feature.WEAKEST_WORD], evidence[Feature.STRONGEST_WORD] = weakest, strongest


@step
def _align(
    mine: np.ndarray, theirs: np.ndarray, phrases: PhraseBatch, words: WordArrays, work: Workspace
) -> tuple[float, float, float]:
    """Fill `work.covered`. Returns the trigram and latent dot products, and the share of the name covered."""
    spelling, latent, name_idf, name_covered = 0.0, 0.0, 1e-9, 0.0
    for other in theirs:
        slot = uint32(other & (REMEMBERED - 1))
        if work.met[slot] != other:
            _meet(mine, uint32(other), slot, phrases, words, work)
        for i in range(MOST_WORDS):  # all of them, which takes a few vector instructions and no branch
            work.covered[i] = max(work.covered[i], work.likeness[slot, i])
        spelling += work.parts[slot, Part.SPELLING.value]
        latent += work.parts[slot, Part.LATENT.value]
        name_idf += work.parts[slot, Part.IDF.value]
        name_covered += work.parts[slot, Part.IDF_COVERED.value]
    return spelling, latent, name_covered / name_idf


@step
def _meet(
    mine: np.ndarray, other: int, slot: int, phrases: PhraseBatch, words: WordArrays, work: Workspace
) -> None:
    """Compare one word of a name with the phrase, and remember the outcome in a slot."""
    spelling, latent, best, hits = 0.0, 0.0, 0.0, 0
    for at in range(uint64(words.gram_offsets[other]), uint64(words.gram_offsets[other + 1])):
        gram = uint32(words.grams[at])
        spelling += work.gram_weights[gram]
        work.shared[uint64(hits)] = work.holders[gram]
        hits = min(hits + (work.holders[gram] != 0), MOST_SHARED_TRIGRAMS)
    for i in range(uint64(len(mine))):
        word, shared = uint64(mine[i]), 0
        for hit in range(uint64(hits)):
            shared += (work.shared[hit] >> i) & 1
        product = _dot(phrases.own.vectors[word], words.vectors[other])
        latent += product * phrases.own.scales[word] * words.scales[other]
        likeness = _likeness(word, other, shared, product, work.stand_ins[i], phrases, words)
        work.likeness[slot, i], best = likeness, max(best, likeness)
    work.met[slot] = other
    work.parts[slot, Part.SPELLING.value], work.parts[slot, Part.LATENT.value] = spelling, latent
    work.parts[slot, Part.IDF.value] = words.idf[other]
    work.parts[slot, Part.IDF_COVERED.value] = words.idf[other] * best


@step
def _likeness(
    word: int, other: int, shared: int, product: int, stand_ins: int, phrases: PhraseBatch, words: WordArrays
) -> float:
    """Up to 1, how far a name's word stands for a phrase's: by spelling, meaning, stem or mined pair."""
    own, pairs, marker = phrases.own, phrases.pairs, words.markers[other]
    if phrases.rows[word] == other:
        return 1.0
    if (marker and marker == own.markers[word]) or _opposed(own.poles[word], words.poles[other]):
        return 0.0
    dice = 2 * shared / (_length(own, word) + _length(words, other))
    cosine = product / (own.norms[word] * words.norms[other])
    likeness = min(0.9, (max(dice, cosine) - CHANCE) / (1 - CHANCE))
    if shared >= SHORTEST_STEM - 1 and _share_stem(_grams(own, word), _grams(words, other)):
        likeness = max(likeness, STEM_LIKENESS)
    if (stand_ins >> (other & 63)) & 1:
        for at in range(pairs.offsets[word], pairs.offsets[word + 1]):
            if pairs.others[at] == other:
                likeness = max(likeness, pairs.strengths[at])
    return likeness


@step
def _unmatched_markers(
    mine: np.ndarray, theirs: np.ndarray, phrases: PhraseBatch, words: WordArrays, work: Workspace
) -> tuple[int, int, bool]:
    """Masks of the marker classes that only the name or only the phrase has, and whether two swap places."""
    extra, lost, twinned, reordered = 0, 0, 0, False
    for marker in range(DENIAL + 1):
        work.last_twin[marker] = 0
    for other in theirs:
        marker = words.markers[other]
        if marker:
            for i, word in enumerate(mine):
                if phrases.rows[word] == other and not (twinned >> i) & 1:
                    twinned |= 1 << i
                    reordered |= i < work.last_twin[marker]
                    work.last_twin[marker] = i
                    break
            else:
                extra |= 1 << marker
    for i, word in enumerate(mine):
        if phrases.own.markers[word] and not (twinned >> i) & 1:
            lost |= 1 << phrases.own.markers[word]
    return extra, lost, reordered


@step
def _describe_name(
    name: int, phrase: int, same: int, names: NameArrays, phrases: PhraseBatch, evidence: np.ndarray
) -> None:
    flags = names.flags[name]
    evidence[Feature.AS_WRITTEN] = same != 0 and names.written_keys[name] == phrases.written_keys[phrase]
    evidence[Feature.ACRONYM] = phrases.acronym_doubt[phrase] if flags & layout.ACRONYM else 0
    evidence[Feature.PREFERRED] = flags & layout.PREFERRED != 0
    evidence[Feature.SECONDARY] = flags & (layout.INEXACT | layout.BORROWED) != 0
    evidence[Feature.IS_EXAMPLE] = flags & layout.EXAMPLE != 0
    evidence[Feature.EXAMPLE] = evidence[Feature.EXACT] * names.example_weights[name]


@step
def _slot_of(concept: int, concepts: np.ndarray, filled: int) -> int:
    slot = filled
    for at in range(filled):
        slot = at if concepts[uint64(at)] == concept else slot
    return slot


@step
def _score(evidence: np.ndarray, weights: np.ndarray) -> np.float32:
    score = np.float32(0)
    for feature in range(FEATURES):
        score += weights[feature] * evidence[feature]
    return score


@step
def _length(words: WordArrays, row: int) -> int:
    return words.gram_offsets[uint64(row) + uint64(1)] - words.gram_offsets[row]


@njit(cache=True, nogil=True, inline="always")
def _grams(words: WordArrays, row: int) -> np.ndarray:
    return words.grams[words.gram_offsets[row] : words.gram_offsets[row + 1]]


@step
def _dot(vector: np.ndarray, other: np.ndarray) -> np.int32:
    product = np.int32(0)
    for column in range(len(vector)):
        product = np.int32(product + np.int32(vector[column]) * np.int32(other[column]))
    return product


@step
def _share_stem(grams: np.ndarray, others: np.ndarray) -> bool:
    """Whether one word, but for a short ending, opens the other. Each has a trigram for every letter."""
    shorter, same = min(len(grams), len(others)), 0
    while same < shorter and grams[same] == others[same]:
        same += 1
    return same + 1 >= max(SHORTEST_STEM, shorter - LONGEST_ENDING)


@step
def _opposed(poles: int, others: int) -> bool:
    """Whether `others` holds the opposite of any of `poles`, which is the other bit of its pair."""
    return ((poles & EVEN_BITS) << 1 | (poles >> 1) & EVEN_BITS) & others != 0
