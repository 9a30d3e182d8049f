"""Choosing reports by concept: "any kind of hemorrhage that the patient had"."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.files.duck import connect
from eigenterm.reports.concepts.folder import COUNTED
from eigenterm.reports.concepts.on_demand import open_concepts, vocabulary_of
from eigenterm.reports.concepts.vocabulary import HARMS, ReportAnnotator
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store.catalog import Build
from eigenterm.text.assertion.phrases import without_cues
from eigenterm.text.normal import words

SUGGESTIONS, LEAST_LIKENESS = 3, 0.75


def reports_with(collection: Build, concepts: Sequence[str]) -> np.ndarray:
    """A mask of the reports whose description affirms any of some concepts, or a descendant of one.

    A concept is given by its id or by one of its names.
    """
    folder = open_concepts(collection)
    tree = pq.read_table(folder.report_concept_ancestors)
    wanted = [_listed_id(tree, each) or _concept_id(collection, tree, each) for each in concepts]
    under = tree["concept_id"].filter(pc.is_in(tree["ancestor_id"], pa.array(wanted, pa.string())))
    with connect(folder.folder) as database:
        query = (
            f"SELECT DISTINCT row FROM report_concepts WHERE {COUNTED} AND concept_id IN (SELECT unnest(?))"
        )
        rows = database.execute(query, [under.to_pylist()]).fetchnumpy()["row"]
    chosen = np.zeros(len(collection.open(ReportTable)), bool)
    chosen[rows] = True
    return chosen


def _listed_id(tree: pa.Table, typed: str) -> str | None:
    """An id or a preferred name from the collection's own table, which spares opening the edition."""
    is_named = pc.equal(pc.utf8_lower(tree["ancestor"]), typed.strip().lower())
    found = (
        tree["ancestor_id"].filter(pc.or_(is_named, pc.equal(tree["ancestor_id"], typed.strip()))).unique()
    )
    return found[0].as_py() if len(found) == 1 else None


def _concept_id(collection: Build, tree: pa.Table, typed: str) -> str:
    """Only an id or a name of one concept will do: a guess would filter by the wrong thing unseen."""
    vocabulary = vocabulary_of(collection)
    dictionary = ReportAnnotator(vocabulary).dictionary
    typed = typed.strip()
    rows = [
        row for spelling in (typed, typed.upper()) if (row := dictionary.concepts.row(spelling)) is not None
    ]
    if not rows and (senses := dictionary.look_up([typed])[0]):
        rows = [sense.concept for sense in senses if sense.score == senses[0].score or sense.is_acronym]
    choices = list(dictionary.ids_and_names(set(rows)).values())
    named = [choice for choice in choices if choice[1].casefold() == typed.casefold()]
    if len(named or choices) == 1:
        return (named or choices)[0][0]
    if cues := without_cues(typed)[1].cues:
        raise UserError(
            f"A concept filter keeps the reports that affirm a concept. Give it without “{cues[0]}”."
        )
    listed = "; ".join(f"{id} ({name})" for id, name in sorted(choices) or _alike(tree, typed))
    hint = f" Give an id, such as: {listed}." if listed else ""
    if not choices and vocabulary.name != HARMS:
        hint += " A collection that is built with no edition has MeSH's symptoms and harms."
    problem = "several concepts" if choices else "no concept"
    raise UserError(f"The filter names {problem} of the collection's vocabulary, {vocabulary.name}.{hint}")


def _alike(tree: pa.Table, typed: str) -> list[tuple[str, str]]:
    """The ids and names of the mentioned concepts that share a word, or much of the spelling, with a name."""
    names = dict(zip(tree["ancestor_id"].to_pylist(), tree["ancestor"].to_pylist(), strict=True))
    own = set(words(typed))
    likeness = {
        id: len(own.intersection(words(name))) + SequenceMatcher(None, typed.lower(), name.lower()).ratio()
        for id, name in names.items()
    }
    best = sorted(likeness, key=lambda id: -likeness[id])[:SUGGESTIONS]
    return [(id, names[id]) for id in best if likeness[id] >= LEAST_LIKENESS]
