"""Choosing reports by concept: "any kind of hemorrhage, not negated"."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.files.duck import connect
from eigenterm.files.stage_folder import Stages
from eigenterm.reports.concepts.folder import COUNTED, open_concepts
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store.catalog import open_edition
from eigenterm.terms.linking.linker import Linker

SUGGESTIONS = 3


def reports_with(collection: Stages, concepts: Sequence[str]) -> np.ndarray:
    """A mask of the reports whose description affirms any of some concepts, or a descendant of one.

    A concept is given by its id or by one of its names.
    """
    folder = open_concepts(collection)
    tree = pq.read_table(folder.report_concept_ancestors)
    wanted = [_listed_id(tree, each) or _concept_id(folder.facts.edition, each) for each in concepts]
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


def _concept_id(edition: str, typed: str) -> str:
    """Only an id or a name of one concept will do: a guess would filter by the wrong thing unseen."""
    linker = Linker(open_edition(edition))
    for spelling in (typed.strip(), typed.strip().upper()):
        if linker.concepts.row(spelling) is not None:
            return linker.concept(spelling).concept_id
    (result,) = linker.link(typed, top=SUGGESTIONS)
    if not result.is_patients:
        raise UserError(
            f"A concept filter keeps the reports that affirm a concept. Give it without “{result.cues[0]}”."
        )
    exact = [match for match in result.matches if match.score == 1]
    named = [match for match in exact if match.name.casefold() == typed.strip().casefold()]
    if not result.parts and exact and (result.status == "matched" or len(named) == 1):
        return (named or exact)[0].concept_id
    choices = "; ".join(f"{match.concept_id} ({match.name})" for match in result.matches)
    problem = "several concepts" if len(exact) > 1 else "no concept"
    raise UserError(
        f"The filter names {problem} of the edition {linker.edition}. "
        + (f"Give an id, such as: {choices}." if choices else "Find an id with `eigenterm link`.")
    )
