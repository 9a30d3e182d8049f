"""The `edition_diff` stage, and its report: one HTML file that needs nothing else to be read."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from jinja2 import Environment, PackageLoader

from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.terms.diff.changes import count_changes, find_changes, summary
from eigenterm.terms.diff.edition_diff import DiffFacts, EditionDiff
from eigenterm.terms.diff.kinds import MEANINGS

ROWS_SHOWN = 1000


def compare_editions(out: Path, old: Path, new: Path, old_name: str, new_name: str) -> DiffFacts:
    changes, notes = find_changes(Thesaurus(old), Thesaurus(new))
    pq.write_table(changes, EditionDiff(out).edition_diff)
    EditionDiff(out).report.write_text(render(changes, old_name, new_name, notes), encoding="utf-8")
    counts = count_changes(changes)
    return DiffFacts(old_name, *counts.values(), notes=[f"Since {old_name}: {summary(counts)}.", *notes])


def render(changes: pa.Table, old: str, new: str, notes: Sequence[str] = ()) -> str:
    sections = [
        {
            "change": change,
            "count": count,
            "meaning": MEANINGS[change],
            "rows": changes.filter(pc.field("change") == change).slice(0, ROWS_SHOWN).to_pylist(),
        }
        for change, count in count_changes(changes).items()
    ]
    templates = Environment(
        loader=PackageLoader("eigenterm.terms.diff", "."), autoescape=True, trim_blocks=True
    )
    return templates.get_template("report.html").render(old=old, new=new, sections=sections, notes=notes)
