"""The `name_ranker` stage: the weights of the evidence, and a ranker if the user's examples earn one.

A ranker does not carry over from one kind of vocabulary to another, so none is shipped.
"""

import math
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.sources.phrases import read_examples
from eigenterm.terms.index.added_names import Lesson, example_keys, examples_by_concept, lessons
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.index.settings import ScoringSettings
from eigenterm.terms.index.vectors import LatentSpace
from eigenterm.terms.linking.batch_words import BatchWords
from eigenterm.terms.linking.candidates import Retriever, at_places
from eigenterm.terms.linking.features import Feature
from eigenterm.terms.linking.network import Lists, fit_network
from eigenterm.terms.linking.scoring import NameRanker, RankerFacts, Scoring
from eigenterm.terms.method import Query
from eigenterm.text.normal import phrase_key, words

HELD_OUT_PARTS = 10
FOLDS = 3
FEWEST_LISTS = 100
MOST_LISTS_PER_PART = 600
WITHIN_CHANCE = 0.005  # a ranker that lost by less was still the better on development sets
LIST_LENGTH = 16


def fit_ranker(
    out: Path,
    concept_catalog: Path,
    latent_space: Path,
    name_index: Path,
    examples: Path | None,
    settings: ScoringSettings,
) -> RankerFacts:
    weights = settings.weights.model_dump()
    table = pa.table({"evidence": list(weights), "weight": list(weights.values())})
    pq.write_table(table, NameRanker(out).name_ranker)
    scoring, facts = Scoring(weights, settings.candidates), RankerFacts()
    if examples and settings.fit_ranker:
        concepts = Concepts(concept_catalog)
        retriever = Retriever(NameIndex(name_index), LatentSpace(latent_space), concepts, scoring)
        lists, parts = _unseen_lists(retriever, scoring, lessons(read_examples(examples), concepts))
        facts = _trial(lists, parts % FOLDS, settings.seed)
        if facts.ranker:
            scoring = replace(scoring, network=fit_network(lists, settings.seed))
    scoring.save(out)
    return facts


def _unseen_lists(retriever: Retriever, scoring: Scoring, taught: list[Lesson]) -> tuple[Lists, np.ndarray]:
    """The candidates of each example while its part of the examples is hidden from the index, and its part.

    Examples from one text share a part, as a new text brings none of its own.
    """
    by_text = len({lesson.context for lesson in taught}) > 5 * HELD_OUT_PARTS
    sources = [each.context if by_text and each.context else phrase_key(each.phrase) for each in taught]
    parts = [zlib.crc32(source.encode()) % HELD_OUT_PARTS for source in sources]
    keys = list(map(example_keys, taught))
    every_key = list(dict.fromkeys(key for own in keys for key in own))  # the index's last rows
    found, found_parts = [], []
    for part in sorted(set(parts)):
        seen = {key for own, at in zip(keys, parts, strict=True) if at != part for key in own}
        visible = np.ones(len(retriever.index.names.flags), bool)
        visible[len(visible) - len(every_key) :] = [key in seen for key in every_key]
        seen_phrases = {phrase for _, phrase in seen}
        distinct = {
            next(iter(own)): lesson
            for lesson, own, at in zip(taught, keys, parts, strict=True)
            if at == part and not lesson.is_list
        }
        held = [lesson for (_, phrase), lesson in distinct.items() if phrase not in seen_phrases]
        if not held:
            continue
        held = held[:: math.ceil(len(held) / MOST_LISTS_PER_PART)]  # an even sample
        queries = [Query(each.phrase, each.context) for each in held]
        phrases = BatchWords(retriever.index, [words(each.phrase) for each in held])
        candidates = retriever.candidates(queries, phrases, scoring.candidates, visible)
        rest = [lesson for lesson, at in zip(taught, parts, strict=True) if at != part]
        counts = examples_by_concept(rest, len(retriever.index.concept_examples))
        candidates.features[:, Feature.CONCEPT_EXAMPLES] = np.log1p(counts[candidates.concepts])
        scores = scoring.scores(candidates.features)
        best = candidates.best(scores, min(LIST_LENGTH, scoring.candidates))
        listed = zip(at_places(candidates.concepts, best, -1), held, strict=True)
        right = np.array([np.isin(row, lesson.concepts) for row, lesson in listed])
        found.append(Lists(at_places(candidates.features, best), at_places(scores, best, -np.inf), right))
        found_parts += [part] * len(held)
    if not found:
        return Lists(*np.zeros((3, 0))), np.zeros(0)
    return Lists(*map(np.concatenate, zip(*found, strict=True))), np.array(found_parts)


def _trial(lists: Lists, folds: np.ndarray, seed: int) -> RankerFacts:
    """Whether a ranker fitted on the other folds gets as many lists right as the fixed weights do."""
    if len(folds) < FEWEST_LISTS:
        note = f"The examples are indexed as names. A ranker needs {FEWEST_LISTS} different ones."
        return RankerFacts(notes=[note])
    scores = lists.scores.astype(np.float64)
    for fold in np.unique(folds):
        held = folds == fold
        scores[held] += fit_network(lists.take(~held), seed).correction(lists.features[held])
    fixed = float(lists.right[:, 0].mean())
    fitted = float(lists.right[np.arange(len(folds)), scores.argmax(axis=1)].mean())
    is_kept = fixed < 1 and fitted > fixed - WITHIN_CHANCE
    verdict = "kept" if is_kept else "dropped"
    note = f"Ranker {verdict}: {fitted:.1%} of held-out examples right with it, {fixed:.1%} without."
    return RankerFacts(is_kept, fitted, fixed, notes=[note])
