"""The kernel that weighs a phrase against its candidate names, word by word.

Both cosines are sums over pairs of words, so no name's vector is ever stored. The arithmetic follows one
phrase alone, so that a phrase scores the same in any batch.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from eigenterm.terms.index import layout
from eigenterm.terms.index.layout import NameArrays, PairArrays, WordArrays
from eigenterm.terms.index.markers import DENIAL
from eigenterm.terms.linking.features import Feature

MOST_WORDS = 32  # of a phrase; they are the bits of a mask
SAME_WORDS, SAME_LETTERS = 1, 2  # the two ways in which a name is exact
CHANCE = 0.2  # the overlap of trigrams, or the cosine, that unrelated words reach
SHORTEST_STEM, LONGEST_ENDING = 4, 2  # letters
STEM_LIKENESS = 0.8  # below `status.ALIKE`: prednisone and prednisolone share a stem too
RARE_WORD_IDF = 10
REMEMBERED = 128  # words; a power of two
EVEN_BITS = 0x1555555555555555

# The steps allocate nothing. Counting references to their many arrays would cost more than their work.
step = njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True, _nrt=False)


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
    shared: np.ndarray  # for each word of the phrase, the trigrams that it shares with one word of the name
    covered: np.ndarray  # for each word of the phrase, its likeness to the closest word of the name
    last_twin: np.ndarray  # for each class of marker, where in the phrase the name's latest one stands
    # A phrase's candidates share many words, so the words that it has met are remembered, each in a slot.
    met: np.ndarray
    likeness: np.ndarray  # to each word of the phrase
    spelling: np.ndarray  # the word's part of either dot product
    latent: np.ndarray


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def weigh(
    phrases: PhraseBatch,
    names: NameArrays,
    words: WordArrays,
    gram_idf: np.ndarray,
    candidates: np.ndarray,
    sameness: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each phrase, the best candidate name of each concept, padded with -1, and its evidence."""
    best_names = np.full(candidates.shape, -1, np.int32)
    features = np.zeros((*candidates.shape, len(weights)), np.float32)
    shared, covered = np.zeros(MOST_WORDS, np.float32), np.zeros(MOST_WORDS, np.float32)
    holders, gram_weights = np.zeros(len(gram_idf), np.uint32), np.zeros(len(gram_idf), np.float32)
    met, likeness = np.zeros(REMEMBERED, np.int32), np.zeros((REMEMBERED, MOST_WORDS))
    remembered = met, likeness, np.zeros(REMEMBERED), np.zeros(REMEMBERED)
    work = Workspace(holders, gram_weights, shared, covered, np.zeros(DENIAL + 1, np.int64), *remembered)
    evidence, scores = np.zeros(len(weights), np.float32), np.zeros(candidates.shape[1], np.float32)
    concept_covered = np.zeros((len(scores), MOST_WORDS), np.float32)  # as `covered`, over all its names

    for phrase in range(len(candidates)):
        mine = phrases.words[phrases.offsets[phrase] : phrases.offsets[phrase + 1]]
        spelling_norm, latent_norm = _load_phrase(mine, phrases.own, gram_idf, work)
        filled, scores[:], concept_covered[:], met[:] = 0, -1e9, 0, -1
        for place, name in enumerate(candidates[phrase]):
            if name < 0:
                continue
            same = sameness[phrase, place]
            theirs = names.words[names.offsets[name] : names.offsets[name + 1]]
            _compare(mine, theirs, same, phrases, words, work, evidence)
            if not same:
                evidence[Feature.SPELLING] /= spelling_norm * names.spelling_norms[name]
                evidence[Feature.LATENT] /= latent_norm * names.latent_norms[name]
            _describe_name(name, phrase, same, names, phrases, evidence)
            slot = _slot_of_concept(name, best_names[phrase], filled, names.concepts)
            filled = max(filled, slot + 1)
            for i in range(len(mine)):
                concept_covered[slot, i] = max(concept_covered[slot, i], covered[i])
            score = _score(evidence, weights)
            if score > scores[slot]:
                scores[slot], best_names[phrase, slot] = score, name
                for feature, value in enumerate(evidence):
                    features[phrase, slot, feature] = value
        for slot in range(filled):
            share = _share_by_idf(mine, phrases.own, concept_covered[slot])
            features[phrase, slot, Feature.CONCEPT_COVERED.value] = share
        for word in mine:
            for gram in _grams(phrases.own, word):
                holders[gram], gram_weights[gram] = 0, 0
    return best_names, features


@step
def _load_phrase(mine: np.ndarray, own: WordArrays, idf: np.ndarray, work: Workspace) -> tuple[float, float]:
    """Enter the phrase's trigrams in the workspace. Returns the lengths of its trigram and latent vectors."""
    spelling, latent = 1e-9, 1e-9
    for i, word in enumerate(mine):
        for gram in _grams(own, word):
            work.holders[gram] |= np.uint32(1 << i)
            spelling += 2 * work.gram_weights[gram] + idf[gram] * idf[gram]
            work.gram_weights[gram] += idf[gram] * idf[gram]
        for other in mine:
            latent += own.scales[word] * own.scales[other] * _dot(own.vectors[word], own.vectors[other])
    return spelling**0.5, latent**0.5


@step
def _compare(
    mine: np.ndarray,
    theirs: np.ndarray,
    same: int,
    phrases: PhraseBatch,
    words: WordArrays,
    work: Workspace,
    evidence: np.ndarray,
) -> None:
    """The evidence that comes from the words of the phrase and of one name."""
    work.covered[: len(mine)] = 1 if same else 0
    spelling, latent, name_covered = (1.0, 1.0, 1.0) if same else _align(mine, theirs, phrases, words, work)
    extra, lost, reordered = _unmatched_markers(mine, theirs, phrases, words, work)
    if same:  # "type 1 grade 2" has the words of "type 2 grade 1"
        contradiction = reordered and same != SAME_LETTERS
    else:
        my_poles, their_poles = _poles(mine, phrases.own), _poles(theirs, words)
        conflicting = lost & extra & ~(1 << DENIAL) != 0
        contradiction = reordered or conflicting or _opposed(my_poles & ~their_poles, their_poles & ~my_poles)
    weakest, strongest, missed = 1.0, 0.0, 0.0
    for i, word in enumerate(mine):
        missed += phrases.own.idf[word] * (1 - work.covered[i]) / RARE_WORD_IDF
        weakest = min(weakest, work.covered[i])
        if same or not phrases.own.markers[word]:
            strongest = max(strongest, work.covered[i])
    evidence[Feature.EXACT] = same != 0 and not contradiction
    evidence[Feature.SPELLING], evidence[Feature.LATENT] = spelling, latent
    evidence[Feature.PHRASE_COVERED] = _share_by_idf(mine, phrases.own, work.covered)
    evidence[Feature.NAME_COVERED] = name_covered
    evidence[Feature.CONTRADICTION] = contradiction
    evidence[Feature.EXTRA_DETAIL] = extra != 0 and not same
    evidence[Feature.LOST_DETAIL] = lost != 0 and not same
    evidence[Feature.WORDS_MISSED] = missed
    evidence[Feature.LONGER] = 0 if same else max(0, np.log((len(theirs) + 1) / (len(mine) + 1)))
    evidence[Feature.WEAKEST_WORD], evidence[Feature.STRONGEST_WORD] = weakest, strongest


@step
def _align(
    mine: np.ndarray, theirs: np.ndarray, phrases: PhraseBatch, words: WordArrays, work: Workspace
) -> tuple[float, float, float]:
    """Fill `work.covered`. Returns the trigram and latent dot products, and the share of the name covered."""
    spelling, latent, name_idf, name_covered = 0.0, 0.0, 1e-9, 0.0
    for other in theirs:
        slot = other & (REMEMBERED - 1)
        if work.met[slot] != other:
            _meet(mine, other, slot, phrases, words, work)
        best = 0.0
        for i in range(len(mine)):
            likeness = work.likeness[slot, i]
            best, work.covered[i] = max(best, likeness), max(work.covered[i], likeness)
        spelling, latent = spelling + work.spelling[slot], latent + work.latent[slot]
        name_idf += words.idf[other]
        name_covered += words.idf[other] * best
    return spelling, latent, name_covered / name_idf


@step
def _meet(
    mine: np.ndarray, other: int, slot: int, phrases: PhraseBatch, words: WordArrays, work: Workspace
) -> None:
    """Compare one word of a name with the phrase, and remember the outcome in a slot."""
    spelling, latent = 0.0, 0.0
    work.shared[: len(mine)] = 0
    for gram in _grams(words, other):
        holders = work.holders[gram]
        if holders:
            spelling += work.gram_weights[gram]
            for i in range(len(mine)):
                work.shared[i] += (holders >> i) & 1
    for i, word in enumerate(mine):
        product = _dot(phrases.own.vectors[word], words.vectors[other])
        latent += product * phrases.own.scales[word] * words.scales[other]
        work.likeness[slot, i] = _likeness(word, other, work.shared[i], product, phrases, words)
    work.met[slot], work.spelling[slot], work.latent[slot] = other, spelling, latent


@step
def _likeness(
    word: int, other: int, shared: float, product: int, phrases: PhraseBatch, words: WordArrays
) -> float:
    """From 0 to 1, how far a name's word stands for a phrase's: by spelling, meaning, stem or mined pair."""
    own, pairs, marker = phrases.own, phrases.pairs, words.markers[other]
    if phrases.rows[word] == other:
        return 1.0
    if (marker and marker == own.markers[word]) or _opposed(own.poles[word], words.poles[other]):
        return 0.0
    grams, other_grams = _grams(own, word), _grams(words, other)
    dice = 2 * shared / (len(grams) + len(other_grams))
    cosine = product / (own.norms[word] * words.norms[other])
    likeness = min(0.9, (max(dice, cosine) - CHANCE) / (1 - CHANCE))
    if shared >= SHORTEST_STEM - 1 and _share_stem(grams, other_grams):
        likeness = max(likeness, STEM_LIKENESS)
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
    work.last_twin[:] = 0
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
def _slot_of_concept(name: int, best_names: np.ndarray, filled: int, concepts: np.ndarray) -> int:
    slot = 0
    while slot < filled and concepts[best_names[slot]] != concepts[name]:
        slot += 1
    return slot


@step
def _score(evidence: np.ndarray, weights: np.ndarray) -> np.float32:
    score = np.float32(0)
    for feature, weight in enumerate(weights):
        score += weight * evidence[feature]
    return score


@step
def _share_by_idf(mine: np.ndarray, own: WordArrays, covered: np.ndarray) -> float:
    part, whole = 0.0, 1e-9
    for i, word in enumerate(mine):
        part, whole = part + own.idf[word] * covered[i], whole + own.idf[word]
    return part / whole


@step
def _poles(rows: np.ndarray, words: WordArrays) -> int:
    poles = 0
    for row in rows:
        poles |= words.poles[row]
    return poles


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


@njit(cache=True, nogil=True)
def pass_to_ancestors(
    concepts: np.ndarray, mass: np.ndarray, offsets: np.ndarray, parents: np.ndarray, support: np.ndarray
) -> None:
    """Add each candidate's mass to the support of its parents among the candidates, and half to theirs."""
    for phrase in range(len(concepts)):
        for slot in range(concepts.shape[1]):
            concept = concepts[phrase, slot]
            if concept < 0 or mass[phrase, slot] < 0.01:
                continue
            for at in range(offsets[concept], offsets[concept + 1]):
                parent = parents[at]
                for above in range(offsets[parent] - 1, offsets[parent + 1]):
                    direct = above < offsets[parent]
                    ancestor = parent if direct else parents[above]
                    for other in range(concepts.shape[1]):
                        if concepts[phrase, other] == ancestor:
                            support[phrase, other] += mass[phrase, slot] * (1.0 if direct else 0.5)
