"""The kernel that weighs a phrase against its candidate names, word by word.

Both cosines are sums over pairs of words, so no name's vector is ever stored. Arithmetic follows one
phrase alone, so that a phrase scores the same in any batch.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from eigenterm.terms.hybrid.layout import (
    ACRONYM,
    BORROWED,
    EXAMPLE,
    INEXACT,
    PREFERRED,
    NameArrays,
    WordArrays,
)
from eigenterm.terms.hybrid.markers import DENIAL

MOST_WORDS = 32  # of a phrase; they are the bits of a mask
# The first are the fields of `settings.Weights`, in order. The last two only bear on the status.
(
    EXACT, AS_WRITTEN, SPELLING, LATENT, PHRASE_COVERED, NAME_COVERED, CONTRADICTION, EXTRA_DETAIL, IS_ACRONYM,
    IS_PREFERRED, SECONDARY, EXAMPLES, CONCEPT_COVERED, SYNONYMS, CHILDREN, DESCENDANTS, CONCEPT_EXAMPLES, CONTEXT,
    LOST_DETAIL, WEAKEST_WORD, STRONGEST_WORD,
) = range(21)  # fmt: skip
FEATURES = 21
EVEN_BITS = 0x1555555555555555


class Phrases(NamedTuple):
    """A batch of phrases. `words` and `related_offsets` refer to the batch's own distinct words."""

    offsets: np.ndarray
    words: np.ndarray
    rows: np.ndarray  # each distinct word's row in the index, or -1
    related_offsets: np.ndarray
    related: np.ndarray
    related_strengths: np.ndarray
    written_keys: np.ndarray
    acronym_doubt: np.ndarray  # from 0 to 1: how unlike an acronym the phrase is written


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def weigh(
    phrases: Phrases,
    own: WordArrays,
    names: NameArrays,
    words: WordArrays,
    gram_idf: np.ndarray,
    candidates: np.ndarray,
    exact: np.ndarray,
    weights: np.ndarray,
    best_names: np.ndarray,
    features: np.ndarray,
    knobs: np.ndarray,
) -> None:
    """For each phrase, fill `best_names` with the best name of each concept among its candidates, and
    `features` with that name's evidence. `exact` marks candidates with the phrase's words (1) or letters (2).
    """
    width = words.vectors.shape[1]
    holders = np.zeros(len(gram_idf), np.uint32)  # for each trigram, which of the phrase's words hold it
    gram_weights = np.zeros(len(gram_idf), np.float32)
    shared = np.zeros(MOST_WORDS, np.float32)
    covered = np.zeros(MOST_WORDS, np.float32)
    evidence = np.zeros(FEATURES, np.float32)
    slots = best_names.shape[1]
    scores = np.zeros(slots, np.float32)
    concept_covered = np.zeros((slots, MOST_WORDS), np.float32)

    for phrase in range(len(candidates)):
        first = phrases.offsets[phrase]
        count = phrases.offsets[phrase + 1] - first
        spelling_norm, latent_norm, total_idf = 1e-9, 1e-9, 1e-9
        phrase_poles, phrase_marks, phrase_order = 0, 0, 0
        for i in range(count):
            word = phrases.words[first + i]
            total_idf += own.idf[word]
            phrase_poles |= own.poles[word]
            if own.markers[word]:
                phrase_marks |= 1 << own.markers[word]
            for at in range(own.gram_offsets[word], own.gram_offsets[word + 1]):
                gram = own.grams[at]
                holders[gram] |= np.uint32(1 << i)
                spelling_norm += 2 * gram_weights[gram] + gram_idf[gram] ** 2
                gram_weights[gram] += gram_idf[gram] ** 2
        for column in range(width):
            value = 0.0
            for i in range(count):
                word = phrases.words[first + i]
                value += own.vectors[word, column] * own.scales[word]
            latent_norm += value * value

        filled = 0
        for place in range(candidates.shape[1]):
            name = candidates[phrase, place]
            if name < 0:
                continue
            spelling, latent, name_idf, name_covered = 0.0, 0.0, 1e-9, 0.0
            name_poles, name_marks, extra, same, disorder = 0, 0, 0, 0, False
            last_place = 0  # for each class of marker, a byte: where in the phrase its last one was
            for i in range(count):
                covered[i] = 0
            for name_at in range(names.offsets[name], names.offsets[name + 1]):
                other = names.words[name_at]
                marker = words.markers[other]
                name_poles |= words.poles[other]
                for i in range(count):
                    shared[i] = 0
                grams = words.gram_offsets[other + 1] - words.gram_offsets[other]
                for at in range(words.gram_offsets[other], words.gram_offsets[other + 1]):
                    mask = holders[words.grams[at]]
                    if mask:
                        spelling += gram_weights[words.grams[at]]
                        for i in range(count):
                            shared[i] += (mask >> i) & 1
                best, twin = 0.0, -1
                for i in range(count):
                    word = phrases.words[first + i]
                    product = np.int32(0)
                    for column in range(width):
                        product = np.int32(
                            product
                            + np.int32(own.vectors[word, column]) * np.int32(words.vectors[other, column])
                        )
                    latent += product * own.scales[word] * words.scales[other]
                    if phrases.rows[word] == other:
                        likeness = 1.0
                        if twin < 0 and not (same >> i) & 1:
                            twin = i
                    elif (marker and marker == own.markers[word]) or _opposed(
                        own.poles[word], words.poles[other]
                    ):
                        likeness = 0.0
                    else:
                        dice = 2 * shared[i] / (grams + own.gram_offsets[word + 1] - own.gram_offsets[word])
                        cosine = product / (own.norms[word] * words.norms[other])
                        likeness = min(0.9, max((dice - knobs[0]) * knobs[1], (cosine - knobs[2]) * knobs[3]))
                        for at in range(phrases.related_offsets[word], phrases.related_offsets[word + 1]):
                            if phrases.related[at] == other:
                                likeness = max(likeness, min(0.95, knobs[4] * phrases.related_strengths[at]))
                    best = max(best, likeness)
                    covered[i] = max(covered[i], likeness)
                name_idf += words.idf[other]
                name_covered += words.idf[other] * best
                if twin >= 0:
                    same |= 1 << twin
                if marker:
                    name_marks |= 1 << marker
                    if twin < 0:
                        extra |= 1 << marker
                    else:
                        disorder |= twin < (last_place >> 8 * marker) & 255
                        last_place = last_place & ~(255 << 8 * marker) | twin << 8 * marker

            lost, phrase_covered, weakest, strongest = 0, 0.0, 1.0, 0.0
            for i in range(count):
                word = phrases.words[first + i]
                if own.markers[word] and not (same >> i) & 1:
                    lost |= 1 << own.markers[word]
                if exact[phrase, place]:
                    covered[i] = 1
                phrase_covered += own.idf[word] * covered[i]
                weakest = min(weakest, covered[i])
                if not own.markers[word] or count == 1:
                    strongest = max(strongest, covered[i])
            if exact[phrase, place]:
                lost = extra = 0
            contradiction = (
                (disorder and exact[phrase, place] != 2)
                or lost & extra & ~(1 << DENIAL) != 0
                or (
                    exact[phrase, place] == 0
                    and _opposed(phrase_poles & ~name_poles, name_poles & ~phrase_poles)
                )
            )
            is_exact = exact[phrase, place] > 0
            flags = names.flags[name]
            evidence[EXACT] = is_exact and not contradiction
            evidence[AS_WRITTEN] = is_exact and names.written_keys[name] == phrases.written_keys[phrase]
            evidence[SPELLING] = (
                1 if is_exact else spelling / (spelling_norm**0.5 * names.spelling_norms[name])
            )
            evidence[LATENT] = 1 if is_exact else latent / (latent_norm**0.5 * names.latent_norms[name])
            evidence[PHRASE_COVERED] = phrase_covered / total_idf
            evidence[NAME_COVERED] = 1 if is_exact else name_covered / name_idf
            evidence[CONTRADICTION] = contradiction
            evidence[EXTRA_DETAIL] = extra != 0
            evidence[IS_ACRONYM] = phrases.acronym_doubt[phrase] if flags & ACRONYM else 0
            evidence[IS_PREFERRED] = flags & PREFERRED != 0
            evidence[SECONDARY] = flags & (INEXACT | BORROWED) != 0
            evidence[EXAMPLES] = (
                (2 + np.log(names.examples[name]) if is_exact else 0.2) if flags & EXAMPLE else 0
            )
            evidence[LOST_DETAIL] = lost != 0
            evidence[WEAKEST_WORD] = weakest
            evidence[STRONGEST_WORD] = strongest
            score = np.float32(0)
            for feature in range(CONCEPT_COVERED):
                score += weights[feature] * evidence[feature]

            slot = 0
            while slot < filled and names.concepts[best_names[phrase, slot]] != names.concepts[name]:
                slot += 1
            if slot == filled:
                if filled == slots:
                    continue
                filled += 1
                scores[slot] = -1e9
                for i in range(count):
                    concept_covered[slot, i] = 0
            for i in range(count):
                concept_covered[slot, i] = max(concept_covered[slot, i], covered[i])
            if score > scores[slot]:
                scores[slot], best_names[phrase, slot] = score, name
                for feature in range(FEATURES):
                    features[phrase, slot, feature] = evidence[feature]

        for i in range(count):
            word = phrases.words[first + i]
            for slot in range(filled):
                features[phrase, slot, CONCEPT_COVERED] += (
                    own.idf[word] * concept_covered[slot, i] / total_idf
                )
            for at in range(own.gram_offsets[word], own.gram_offsets[word + 1]):
                holders[own.grams[at]] = 0
                gram_weights[own.grams[at]] = 0


@njit(cache=True, nogil=True)
def _opposed(poles: int, others: int) -> bool:
    return ((poles & EVEN_BITS) << 1 | (poles >> 1) & EVEN_BITS) & others != 0


@njit(cache=True, nogil=True)
def pass_to_ancestors(
    concepts: np.ndarray, mass: np.ndarray, offsets: np.ndarray, parents: np.ndarray, support: np.ndarray
) -> None:
    """Add each candidate's mass to the support of the candidates that are its parents or grandparents."""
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
