"""The 1991 paper's three inquiries on Tiny, Midi and Maxi, from the bundled MeSH (its Figures 3 to 5)."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

import eigenterm
from eigenterm.store.catalog import open_edition
from eigenterm.store.outputs import Output
from eigenterm.terms.lsi.folders import TermIndex, TermMatrix, TermSpace
from eigenterm.terms.lsi.search import LsiSearch
from eigenterm.terms.selected import Selection

EXPERIMENTS = ["tiny", "midi", "maxi", "maxi-complex"]
# Each phrase, and the heading that means it in today's MeSH.
INQUIRIES = {
    "carcinoma of the lung": "D008175",
    "cerebral ischemia": "D002545",
    "myocardial infarction": "D009203",
}


def run(data: Path, options: list[str]) -> dict[str, Any]:
    eigenterm.build_terms("mesh", edition="mesh", experiments=EXPERIMENTS)
    return {experiment: _inquire(experiment) for experiment in EXPERIMENTS}


def _inquire(experiment: str) -> dict[str, Any]:
    build = open_edition("mesh", experiment)
    concepts = pq.read_table(build.open(Selection).selected_concepts).to_pylist()
    matrix, space, index = build.open(TermMatrix), build.open(TermSpace), build.open(TermIndex)
    places = {}
    for phrase, result in zip(
        INQUIRIES, LsiSearch(space.folder, index.folder).search(list(INQUIRIES), len(concepts)), strict=True
    ):
        print(f"{experiment}: {phrase}")
        for hit in result.hits[:5]:
            cosine = (
                f"{hit.score:.2f}" if hit.imaginary is None else f"({hit.score:.2f}, {hit.imaginary:.2f})"
            )
            print(f"  {concepts[hit.concept]['name']} {cosine}")
        ids = [concepts[hit.concept]["concept_id"] for hit in result.hits]
        places[phrase] = ids.index(INQUIRIES[phrase]) + 1 if INQUIRIES[phrase] in ids else None
    return {
        "words": matrix.facts.words,
        "concepts": len(concepts),
        "rank": space.facts.rank,
        "concepts_outside": index.facts.concepts_outside,
        "decomposition_seconds": Output.read(space.folder).seconds,
        "place_of_heading": places,
    }
