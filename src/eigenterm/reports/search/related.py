"""Words that a report might use in place of a query's: "expired" and "passed away" for "died".

Word vectors bring words on the same subject, and "cause" is as near to "died" as "expired" is. So the nearest
are ranked again by whether they stand between the same words, as in "the patient ... on". That is the cosine
of their neighbours' positive pointwise mutual information (Lin, "Automatic retrieval and clustering of
similar words", 1998, uses grammatical neighbours in the same way).
"""

import re

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from scipy.sparse.linalg import norm

from eigenterm.reports.collection import Collection
from eigenterm.reports.folders import ReportTokens
from eigenterm.reports.query.phrases import Phrase, phrase_of, sought_phrases, sought_terms
from eigenterm.reports.query.postings import Postings
from eigenterm.reports.query.syntax import parse
from eigenterm.reports.vectors.tokens import known_ids, read_rule

MOST_PHRASES = 3
NAMING_FIELDS = ("maker", "brand")
CANDIDATES = 400
FEWEST_USES = 3
FEWEST_SHARED_NEIGHBOURS = 3
LEAST_SCORE = 0.055  # below this, offers for real death reports were mostly noise
FIXED_PAIR_SHARE = 0.6  # "passed" is offered as "passed away" if the pair has this share of each word's uses


class _Shard:
    """One shard of the index, turned back into running text."""

    def __init__(self, postings: Postings) -> None:
        self.postings, self.uses = postings, np.diff(postings.word_starts).astype(np.int64)
        # The gap after each text is a word of its own, numbered last. It also comes before the first text.
        self.text = np.full(postings.text_starts[-1], len(self.uses))
        self.text[postings.positions] = np.repeat(np.arange(len(self.uses)), self.uses)

    def places_of(self, phrase: Phrase) -> np.ndarray:
        """Where the phrase begins."""
        (first, after), *rest = map(self.postings.word_range, phrase)
        places = self._places(first, after)
        for step, (first, after) in enumerate(rest, start=1):
            places = places[(self.text[places + step] >= first) & (self.text[places + step] < after)]
        return places

    def usual_form(self, word: int) -> tuple[tuple[int, ...], np.ndarray]:
        """The word, or the fixed pair that it is part of, and where that begins."""
        places = self._places(word, word + 1)
        for step in (1, -1):
            others, counts = np.unique(self.text[places + step], return_counts=True)
            other = int(others[counts.argmax()])
            if other < len(self.uses) and counts.max() >= FIXED_PAIR_SHARE * self.uses[[word, other]].max():
                return (word, other)[::step], places[self.text[places + step] == other] + min(step, 0)
        return (word,), places

    def surroundings(self, uses: list[tuple[np.ndarray, int]]) -> sp.csr_array:
        """For each phrase, given by its places and length: its neighbours on either side, at unit length."""
        width = len(self.uses) + 1
        pairs = [np.unique(self.text[at - 1] * width + self.text[at + length]) for at, length in uses]
        rows = np.repeat(np.arange(len(uses)), list(map(len, pairs)))
        # Each distinct pair of neighbours counts once, so that a form letter does not count a hundred times.
        before, after = np.divmod(np.concatenate(pairs), width)
        places = np.tile(rows, 2), np.append(before, after + width)
        counts = sp.csr_array((np.ones(2 * len(rows)), places), (len(uses), 2 * width))
        word_shares = np.tile(np.append(self.uses, len(self.postings.text_starts)), 2) / len(self.text)
        shares = counts.data / np.repeat(counts.sum(axis=1) / 2, np.diff(counts.indptr))
        counts.data = np.maximum(np.log(shares / word_shares[counts.indices]), 0)
        return sp.diags_array(1 / (norm(counts, axis=1) + 1e-9)) @ counts

    def _places(self, first: int, after: int) -> np.ndarray:
        starts = self.postings.word_starts
        return self.postings.positions[starts[first] : starts[after]].astype(np.int64)


def related_words(collection: Collection, query: str, top: int = 6) -> dict[str, list[str]]:
    """For a query's first words and phrases, as written: others that it does not find yet, best first."""
    sought = sought_phrases(parse(query))
    first = _first_phrases(query)
    related = {text: _related(collection, phrase, sought)[:top] for text, phrase in first.items()}
    return {text: words for text, words in related.items() if words}


def named_in_fields(collection: Collection, query: str) -> dict[str, list[str]]:
    """For the same words: `maker:WORD` or `brand:WORD`, if that finds reports whose text lacks the word."""
    matcher, found = collection.matcher, {}
    for written, phrase in _first_phrases(query).items():
        unfound = ~matcher.index.holding(phrase).any(axis=0)
        value = written if written.isalnum() else f'"{written}"'
        terms = [f"{field}:{value}" for field in NAMING_FIELDS]
        if more := [term for term in terms if term not in query and (matcher.mask(term) & unfound).any()]:
            found[written] = more
    return found


def with_alternative(query: str, written: str, other: str) -> str:
    """The query, with the term `other` accepted wherever it asks for the word or phrase that is `written`."""
    for term in reversed(sought_terms(parse(query))):
        if (value := term.values[0]).text == written and not term.field:
            end = term.place + len(value.text) + 2 * value.quoted
            before, either, after = (
                query[: term.place],
                f"{query[term.place : end]} OR {other}",
                query[end:],
            )
            # Among other choices, or alone, it needs no parentheses of its own.
            is_a_choice = re.search(r"(^|\(|\bOR)\s*$", before) and re.match(r"\s*($|\)|OR\b)", after)
            query = before + (either if is_a_choice else f"({either})") + after
    return query


def _first_phrases(query: str) -> dict[str, Phrase]:
    terms = [term for term in sought_terms(parse(query)) if not term.field][:MOST_PHRASES]
    return {term.values[0].text: phrase_of(term.values[0], term) for term in terms}


def _related(collection: Collection, phrase: Phrase, sought: list[Phrase]) -> list[str]:
    def fewest_uses(postings: Postings) -> int:
        return min(int(np.ptp(postings.word_starts[list(postings.word_range(word))])) for word in phrase)

    shard = _Shard(max(collection.matcher.index.shards, key=fewest_uses))
    if not len(places := shard.places_of(phrase)):
        return []
    words = np.flatnonzero(shard.uses >= FEWEST_USES)
    own = [np.bincount(shard.text[places + step]).argmax() for step in range(len(phrase))]
    vectors = _unit_vectors(collection, shard.postings.words.take(np.append(own, words)))
    nearness = vectors[len(own) :] @ vectors[: len(own)].mean(axis=0)
    candidates: dict[str, tuple[float, np.ndarray, int]] = {}
    for at in np.argsort(-nearness, kind="stable")[: min(CANDIDATES, np.count_nonzero(nearness > 0))]:
        form, its_places = shard.usual_form(words[at])
        spelled = shard.postings.words.take(form).to_pylist()
        if not any(word.matches(each) for one in sought for word in one for each in spelled):
            candidates.setdefault(" ".join(spelled), (nearness[at], its_places, len(form)))
    around = shard.surroundings([(places, len(phrase)), *(each[1:] for each in candidates.values())])
    own_neighbours = around[[0]].toarray().ravel()
    shared = around[1:].sign() @ np.sign(own_neighbours)
    likeness = np.where(shared >= FEWEST_SHARED_NEIGHBOURS, around[1:] @ own_neighbours, 0)
    scores = likeness * [near for near, *_ in candidates.values()]
    best_first = sorted(zip(scores, candidates, strict=True), reverse=True)
    return [text for score, text in best_first if score >= LEAST_SCORE]


def _unit_vectors(collection: Collection, words: pa.Array) -> np.ndarray:
    """The vector of each word's lemma. It is zero for a stop word, or a word too rare to have one."""
    tokens, vectors = collection.build.open(ReportTokens), collection.features.descriptions.space.word_vectors
    ids, offsets = known_ids(words, read_rule(tokens.folder), tokens.words()["word"].combine_chunks())
    lemmas = np.where(np.diff(offsets) == 1, np.append(ids, -1)[offsets[:-1]], -1)
    has_vector = (lemmas >= 0) & (lemmas < len(vectors))
    found = np.zeros((len(words), vectors.shape[1]), np.float32)
    found[has_vector] = vectors[lemmas[has_vector]]
    return found / (np.linalg.norm(found, axis=1, keepdims=True) + 1e-9)
