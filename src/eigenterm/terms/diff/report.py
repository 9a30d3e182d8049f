"""The `edition_diff` stage, and its report: one HTML file that needs nothing else to be read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eigenterm.terms.diff.changes import count_changes, find_changes, summary

ROWS_SHOWN = 1000
MEANINGS = {
    "removed": "Gone, with no single successor. Mappings to these need a new code.",
    "merged": "Folded into another concept. A merge that the new edition states is safe to follow.",
    "reidentified": "The same concept under a new id.",
    "renamed": "The same id, with a new preferred name.",
    "moved": "The same id, with other parents.",
    "added": "New concepts. One may fit a phrase better than its present code does.",
}


def compare_editions(out: Path, old: Path, new: Path, old_name: str, new_name: str) -> dict[str, Any]:
    changes, notes = find_changes(old, new)
    pq.write_table(changes, out / "edition_diff.parquet")
    (out / "report.html").write_text(render(changes, old_name, new_name, notes), encoding="utf-8")
    counts = count_changes(changes)
    return {
        "previous_edition": old_name,
        **counts,
        "notes": [f"Since {old_name}: {summary(counts)}.", *notes],
    }


def render(changes: pa.Table, old: str, new: str, notes: Sequence[str] = ()) -> str:
    from jinja2 import Environment, PackageLoader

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
