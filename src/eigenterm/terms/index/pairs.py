"""The `word_pairs` stage: a lexicon of words that stand in for each other, such as kidney and renal.

Two names of one concept that differ in one word vote for that pair. The 1991 paper edited its own by hand.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.files.stage_folder import Facts, StageFolder, TableFile
from eigenterm.numeric.ragged import offsets_of_sorted, owners_of, places_in_rows
from eigenterm.terms.index.hashing import mix, word_keys
from eigenterm.terms.index.names import Names, NameWords
from eigenterm.terms.index.settings import PairSettings

GROUPS_AT_ONCE = 200_000
NEIGHBOURS = 8  # each name is compared with this many of those that share its other words
LISTED_STRENGTH = {"listed": 0.9, "alike": 0.7, "adjective": 0.8}


@dataclass(frozen=True)
class PairFacts(Facts):
    pairs: int


class WordPairs(StageFolder[PairFacts]):
    stage = "word_pairs"
    facts_type = PairFacts
    word_pairs = TableFile()


def mine_pairs(out: Path, name_words: Path, settings: PairSettings) -> PairFacts:
    names = NameWords(name_words).read()
    names = names.take(np.flatnonzero(names.first_of_their_words()))
    keys = mix(word_keys(names.vocabulary))
    size = len(keys)
    cuts = np.searchsorted(names.groups, np.arange(0, names.groups[-1] + GROUPS_AT_ONCE + 1, GROUPS_AT_ONCE))
    votes, holders = [], np.zeros(size)
    for start, stop in pairwise(cuts):
        part = names.take(np.arange(start, stop))
        votes.append(_votes(part, keys))
        holders += _groups_with_choice(part, size)
    pairs, counts = np.unique(np.concatenate(votes), return_counts=True)
    word, other = np.divmod(pairs, size)
    # The share of the word's concepts that also use the other, damped where there are few.
    share = counts / (np.sqrt(holders[word] * np.minimum(holders[word], holders[other])) + 2)
    strength = np.sqrt(share) * counts / (counts + 0.5)

    for kind, floor in LISTED_STRENGTH.items():
        listed = names.take(np.flatnonzero(names.of_kind(kind) & (np.diff(names.offsets) == 1)))
        known = np.isin(pairs, _votes(listed, keys))
        strength[known] = np.maximum(strength[known], floor)

    own_names = np.searchsorted(names.groups, names.concepts)
    is_used = np.bincount(names.words[: names.offsets[own_names]], minlength=size) > 0
    is_number = np.array([text[0].isdigit() for text in names.vocabulary])
    two_numbers = is_number[word] & is_number[other]
    kept = np.flatnonzero((strength >= settings.weakest) & is_used[other] & ~two_numbers)
    kept = kept[np.lexsort((-strength[kept], word[kept]))]
    kept = kept[places_in_rows(offsets_of_sorted(word[kept], size)) < settings.per_word]
    vocabulary = pa.array(names.vocabulary)
    table = {
        "word": vocabulary.take(word[kept]),
        "other": vocabulary.take(other[kept]),
        "strength": strength[kept].astype(np.float32),
        "concepts": counts[kept].astype(np.int32),
        "word_id": word[kept].astype(np.int32),
        "other_id": other[kept].astype(np.int32),
    }
    pq.write_table(pa.table(table), WordPairs(out).word_pairs)
    return PairFacts(len(kept))


def _groups_with_choice(names: Names, size: int) -> np.ndarray:
    """For each word, how many groups of several names use it."""
    groups = names.groups[owners_of(names.offsets)].astype(np.int64)
    several = np.bincount(names.groups)[groups] > 1
    return np.bincount(np.unique(groups[several] * size + names.words[several]) % size, minlength=size)


def _votes(names: Names, keys: np.ndarray) -> np.ndarray:
    """`word * len(keys) + other` in both orders, once for each group in which the two are swapped."""
    owners = owners_of(names.offsets)
    groups = names.groups[owners].astype(np.uint64)
    totals = np.concatenate((np.zeros(1, np.uint64), np.cumsum(keys[names.words])))
    # A key for each word of each name: its group, and the rest of the name. Equal keys mark a swap.
    rest = np.diff(totals[names.offsets])[owners] - keys[names.words] + mix(groups)
    order = np.argsort(rest, kind="stable")
    rest, words, groups = rest[order], names.words[order].astype(np.int64), groups[order]
    found, voters = [], []
    for step in range(1, NEIGHBOURS + 1):
        at = np.flatnonzero((rest[step:] == rest[:-step]) & (words[step:] != words[:-step]))
        found += [words[at] * len(keys) + words[at + step], words[at + step] * len(keys) + words[at]]
        voters += [groups[at], groups[at]]
    pairs = np.concatenate(found)
    return pairs[np.unique(mix(pairs.astype(np.uint64)) + np.concatenate(voters), return_index=True)[1]]
