"""The kernel that weighs a phrase against its candidate names, word by word.

Both cosines are sums over pairs of words, so no name's vector is ever stored. The arithmetic follows one
phrase alone, so that a phrase scores the same in any batch.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from eigenterm.terms.index import layout
from eigenterm.terms.index.layout import NameArrays, WordArrays
from eigenterm.terms.index.markers import DENIAL
from eigenterm.terms.linking import features as f

MOST_WORDS = 32  # of a phrase; they are the bits of a mask
SAME_WORDS, SAME_LETTERS = 1, 2
CHANCE = 0.2  # the overlap of trigrams, or the cosine, that unrelated words reach
SHORTEST_STEM, LONGEST_ENDING = 4, 2  # letters
STEM_LIKENESS = 0.8  # below `status.ALIKE`: prednisone and prednisolone share a stem too
EVEN_BITS = 0x1555555555555555


class Phrases(NamedTuple):
    """A batch of phrases. `words` numbers the batch's own distinct words, which the next four describe."""

    offsets: np.ndarray
    words: np.ndarray
    rows: np.ndarray  # in the index, or -1
    pair_offsets: np.ndarray
    pairs: np.ndarray
    pair_likeness: np.ndarray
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
    sameness: np.ndarray,
    weights: np.ndarray,
    best_names: np.ndarray,
    features: np.ndarray,
) -> None:
    """Fill `best_names` with the best candidate name of each concept, and `features` with its evidence."""
    holders = np.zeros(len(gram_idf), np.uint32)  # for each trigram, which of the phrase's words hold it
    gram_weights = np.zeros(len(gram_idf), np.float32)
    shared = np.zeros(MOST_WORDS, np.float32)
    covered = np.zeros(MOST_WORDS, np.float32)
    evidence = np.zeros(f.COUNT, np.float32)
    scores = np.zeros(best_names.shape[1], np.float32)
    concept_covered = np.zeros((len(scores), MOST_WORDS), np.float32)

    for phrase in range(len(candidates)):
        mine = phrases.words[phrases.offsets[phrase] : phrases.offsets[phrase + 1]]
        count = len(mine)
        spelling_square, latent_square, total_idf, phrase_poles = 1e-9, 1e-9, 1e-9, 0
        for i in range(count):
            total_idf += own.idf[mine[i]]
            phrase_poles |= own.poles[mine[i]]
            for at in range(own.gram_offsets[mine[i]], own.gram_offsets[mine[i] + 1]):
                gram = own.grams[at]
                holders[gram] |= np.uint32(1 << i)
                spelling_square += 2 * gram_weights[gram] + gram_idf[gram] * gram_idf[gram]
                gram_weights[gram] += gram_idf[gram] * gram_idf[gram]
            for j in range(count):
                scale = own.scales[mine[i]] * own.scales[mine[j]]
                latent_square += scale * _dot(own.vectors, mine[i], own.vectors, mine[j])

        filled = 0
        for place in range(candidates.shape[1]):
            name = candidates[phrase, place]
            if name < 0:
                continue
            spelling, latent, name_idf, name_covered = 0.0, 0.0, 1e-9, 0.0
            name_poles, extra, twinned, disorder = 0, 0, 0, False
            last_twins = 0  # a byte for each class of marker: where in the phrase its last one was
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
                    word = mine[i]
                    product = _dot(own.vectors, word, words.vectors, other)
                    latent += product * own.scales[word] * words.scales[other]
                    if phrases.rows[word] == other:
                        likeness = 1.0
                        if twin < 0 and not (twinned >> i) & 1:
                            twin = i
                    elif (marker and marker == own.markers[word]) or _opposed(
                        own.poles[word], words.poles[other]
                    ):
                        likeness = 0.0
                    else:
                        dice = 2 * shared[i] / (grams + own.gram_offsets[word + 1] - own.gram_offsets[word])
                        cosine = product / (own.norms[word] * words.norms[other])
                        likeness = min(0.9, (max(dice, cosine) - CHANCE) / (1 - CHANCE))
                        if shared[i] >= SHORTEST_STEM - 1 and _share_stem(
                            own.grams[own.gram_offsets[word] : own.gram_offsets[word + 1]],
                            words.grams[words.gram_offsets[other] : words.gram_offsets[other + 1]],
                        ):
                            likeness = max(likeness, STEM_LIKENESS)
                        for at in range(phrases.pair_offsets[word], phrases.pair_offsets[word + 1]):
                            if phrases.pairs[at] == other:
                                likeness = max(likeness, phrases.pair_likeness[at])
                    best = max(best, likeness)
                    covered[i] = max(covered[i], likeness)
                name_idf += words.idf[other]
                name_covered += words.idf[other] * best
                if twin >= 0:
                    twinned |= 1 << twin
                if marker and twin < 0:
                    extra |= 1 << marker
                elif marker:
                    disorder |= twin < (last_twins >> 8 * marker) & 255
                    last_twins = last_twins & ~(255 << 8 * marker) | twin << 8 * marker

            same = sameness[phrase, place]
            lost, phrase_covered, weakest, strongest = 0, 0.0, 1.0, 0.0
            for i in range(count):
                if same:
                    covered[i] = 1
                if not own.markers[mine[i]] or same:
                    strongest = max(strongest, covered[i])
                elif not (twinned >> i) & 1:
                    lost |= 1 << own.markers[mine[i]]
                phrase_covered += own.idf[mine[i]] * covered[i]
                weakest = min(weakest, covered[i])
            contradiction = (disorder and same != SAME_LETTERS) or (
                same == 0
                and (
                    lost & extra & ~(1 << DENIAL) != 0
                    or _opposed(phrase_poles & ~name_poles, name_poles & ~phrase_poles)
                )
            )
            flags = names.flags[name]
            evidence[f.EXACT] = same != 0 and not contradiction
            evidence[f.AS_WRITTEN] = same != 0 and names.written_keys[name] == phrases.written_keys[phrase]
            evidence[f.SPELLING] = (
                1 if same else spelling / (spelling_square**0.5 * names.spelling_norms[name])
            )
            evidence[f.LATENT] = 1 if same else latent / (latent_square**0.5 * names.latent_norms[name])
            evidence[f.PHRASE_COVERED] = phrase_covered / total_idf
            evidence[f.NAME_COVERED] = 1 if same else name_covered / name_idf
            evidence[f.CONTRADICTION] = contradiction
            evidence[f.EXTRA_DETAIL] = extra != 0 and same == 0
            evidence[f.LOST_DETAIL] = lost != 0
            evidence[f.ACRONYM] = phrases.acronym_doubt[phrase] if flags & layout.ACRONYM else 0
            evidence[f.PREFERRED] = flags & layout.PREFERRED != 0
            evidence[f.SECONDARY] = flags & (layout.INEXACT | layout.BORROWED) != 0
            evidence[f.IS_EXAMPLE] = flags & layout.EXAMPLE != 0
            evidence[f.EXAMPLE] = evidence[f.EXACT] * names.example_weights[name]
            evidence[f.WEAKEST_WORD] = weakest
            evidence[f.STRONGEST_WORD] = strongest
            score = np.float32(0)
            for feature in range(f.CONCEPT_COVERED):
                score += weights[feature] * evidence[feature]

            slot = 0
            while slot < filled and names.concepts[best_names[phrase, slot]] != names.concepts[name]:
                slot += 1
            if slot == filled:
                filled += 1
                scores[slot] = -1e9
                for i in range(count):
                    concept_covered[slot, i] = 0
            for i in range(count):
                concept_covered[slot, i] = max(concept_covered[slot, i], covered[i])
            if score > scores[slot]:
                scores[slot] = score
                best_names[phrase, slot] = name
                for feature in range(f.COUNT):
                    features[phrase, slot, feature] = evidence[feature]

        for i in range(count):
            for slot in range(filled):
                features[phrase, slot, f.CONCEPT_COVERED] += (
                    own.idf[mine[i]] * concept_covered[slot, i] / total_idf
                )
            for at in range(own.gram_offsets[mine[i]], own.gram_offsets[mine[i] + 1]):
                holders[own.grams[at]] = 0
                gram_weights[own.grams[at]] = 0


@njit(cache=True, nogil=True, inline="always")
def _dot(vectors: np.ndarray, row: int, others: np.ndarray, other: int) -> np.int32:
    product = np.int32(0)
    for column in range(vectors.shape[1]):
        product = np.int32(product + np.int32(vectors[row, column]) * np.int32(others[other, column]))
    return product


@njit(cache=True, nogil=True)
def _share_stem(grams: np.ndarray, others: np.ndarray) -> bool:
    """Whether one word, but for a short ending, opens the other. Each has a trigram for every letter."""
    shorter, same = min(len(grams), len(others)), 0
    while same < shorter and grams[same] == others[same]:
        same += 1
    return same + 1 >= max(SHORTEST_STEM, shorter - LONGEST_ENDING)


@njit(cache=True, nogil=True)
def _opposed(poles: int, others: int) -> bool:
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
