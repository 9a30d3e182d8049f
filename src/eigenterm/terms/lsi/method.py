"""The 1991 paper's search behind the linker's interface."""

from collections.abc import Sequence

import numpy as np

from eigenterm.files.stage_folder import Stages
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.lsi.folders import TermIndex, TermSpace
from eigenterm.terms.lsi.search import LsiSearch
from eigenterm.terms.method import Query
from eigenterm.terms.results import LinkResult
from eigenterm.text.normal import phrase_key

TIE = 1e-5


class LsiMethod:
    compares_readings = False

    def __init__(self, stages: Stages, concepts: Concepts) -> None:
        self._search = LsiSearch(stages.open(TermSpace).folder, stages.open(TermIndex).folder)
        self._concepts = concepts
        self.is_complex = self._search.is_complex

    def search(
        self, queries: Sequence[Query], top: int, allowed: np.ndarray | None, explain: bool
    ) -> list[LinkResult]:
        wanted = top + 1 + max(len(query.vetoed) for query in queries)
        found = self._search.search([query.text for query in queries], wanted, allowed=allowed)
        results = []
        for query, answer in zip(queries, found, strict=True):
            hits = [hit for hit in answer.hits if hit.concept not in query.vetoed]
            rows = np.array([hit.concept for hit in hits[:top]])
            matches = self._concepts.matches(rows, [round(hit.score, 4) for hit in hits[:top]])
            for match, hit in zip(matches, hits, strict=False):
                match.imaginary = None if hit.imaginary is None else round(hit.imaginary, 4)
                match.explanation = {"cosine": match.score} if explain else None
            result = LinkResult(query.text, "uncertain", matches=matches, unknown_words=answer.unknown_words)
            names = self._concepts.table["names"][hits[0].concept].as_py() if hits else []
            if not hits:
                result.status, result.reason = "no_match", "no word of the phrase is in the index"
            elif len(hits) > 1 and hits[0].score - hits[1].score < TIE:
                result.status, result.reason = "ambiguous", "several concepts score the same"
            elif written := [name for name in names if phrase_key(name) == phrase_key(query.text)]:
                result.status = "matched"
                if written[0] != matches[0].name:  # the source and code are the preferred name's
                    result.reason = f"also known as {written[0]}"
            else:
                result.reason = "a cosine alone is no proof, and the phrase is not one of the concept's names"
            results.append(result)
        return results
