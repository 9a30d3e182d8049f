"""What a new edition means for a user's own table of phrases and codes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.archives import SourceFile
from eigenterm.files.cells import listed, unguarded
from eigenterm.files.tables import read_table
from eigenterm.sources.phrases import CONCEPT_IDS, PHRASE
from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.store.catalog import Build
from eigenterm.terms.diff.changes import find_changes
from eigenterm.terms.diff.editions import open_pair
from eigenterm.terms.linking.linker import Linker


@dataclass(frozen=True)
class Reviewed:
    """One row of the user's table. Ids are `|`-joined for a composite."""

    line: int
    phrase: str
    concept_id: str
    change: str  # `|`-joined: a concept's changes, `unknown` or `relinked`; "" if nothing changed
    action: Literal["keep", "carried", "review"]
    new_concept_id: str  # the code to use now; "" if a part has none that is safe
    suggested_id: str  # for the reviewer to confirm
    reason: str
    cells: dict[str, str]  # the row as the user saved it


@dataclass(frozen=True)
class _CodeFate:
    """What became of one code."""

    changes: tuple[str, ...] = ()
    safe_id: str = ""
    suggested_id: str = ""
    reasons: tuple[str, ...] = ()
    carried: bool = False


def review_mappings(
    old: str, new: str, mappings: str | Path | SourceFile, column: str | None = None, sheet: str | None = None
) -> list[Reviewed]:
    """Each row of a table of `concept_id` and optionally `phrase`, with what to do about it.

    Only a merge that the new edition states is carried forward. Every other change is marked for review.
    """
    before, after = open_pair(old, new)
    id_option = option("id_column")
    columns = {
        "concept_id": replace(CONCEPT_IDS, option=id_option, chosen=column),
        "phrase": replace(PHRASE, required=False),
    }
    source = Path(mappings) if isinstance(mappings, str) else mappings
    table = read_table(source, columns, sheet, option("sheet"))
    rows = list(table.rows())
    records = [table.record(line, cells) for line, cells in rows]
    codes = [listed(record["concept_id"]) for record in records]
    phrases = [record.get("phrase", "") for record in records]
    links_before, links_after = (_links(build, phrases) for build in (before, after))

    mapped = {code for row in codes for code in row}
    fates = _fates(before, after, mapped.union(*links_before.values()))
    if all(fates[code].changes == ("unknown",) for code in mapped):
        raise UserError(
            f"No concept_id in {table.label} is in {old} or {new}. Choose the column with {id_option}."
        )

    reviewed = []
    for (line, cells), phrase, own in zip(rows, phrases, codes, strict=True):
        parts = [fates[code] for code in own]
        was = {fates[code].safe_id or fates[code].suggested_id for code in links_before.get(phrase, {})}
        now = links_after.get(phrase, {})
        relinked = now if set(now) not in (was, {part.safe_id or part.suggested_id for part in parts}) else {}
        saved = dict(zip(table.header, map(unguarded, cells), strict=True))
        reviewed.append(Reviewed(line, phrase, "|".join(own), **_verdict(parts, relinked), cells=saved))
    return reviewed


def _links(build: Build, phrases: Iterable[str]) -> dict[str, dict[str, str]]:
    """The ids and names of the concepts that each phrase confidently links to."""
    distinct = list(dict.fromkeys(filter(None, phrases)))
    if not distinct:
        return {}
    return {
        phrase: {part.best.concept_id: part.best.name for part in result.parts or [result] if part.best}
        for phrase, result in zip(distinct, Linker(build).stream(distinct, top=1), strict=True)
        if result.status == "matched"
    }


def _fates(before: Build, after: Build, codes: set[str]) -> dict[str, _CodeFate]:
    changes, _ = find_changes(before.open(Thesaurus), after.open(Thesaurus), also=codes)
    touching = pc.is_in(changes["concept_id"], pa.array(codes, pa.string()))
    by_code = defaultdict(list)
    for change in changes.filter(touching).to_pylist():
        if change["change"] != "added":
            by_code[change["concept_id"]].append(change)
    return {code: _fate(code, by_code[code]) for code in codes}


def _fate(code: str, changes: list[dict[str, Any]]) -> _CodeFate:
    kinds, reasons = tuple(change["change"] for change in changes), tuple(map(_reason, changes))
    if not changes or changes[0]["new_concept_id"] == code:
        return _CodeFate(kinds, code, "", reasons)
    [change] = changes
    if change["new_concept_id"] is None:
        if change["name"] is None and not change["detail"]:
            return _CodeFate(("unknown",), reasons=(f"{code} is in neither edition",))
        return _CodeFate(kinds, reasons=reasons)
    if change["inferred"]:
        return _CodeFate(kinds, "", change["new_concept_id"], reasons)
    return _CodeFate(kinds, change["new_concept_id"], "", reasons, carried=True)


def _reason(change: Mapping[str, Any]) -> str:
    wording = {
        "removed": "{concept_id} was removed",
        "merged": "{concept_id} was merged into {new_concept_id} {new_name}",
        "reidentified": "{concept_id} is now {new_concept_id}",
        "renamed": "{concept_id} was renamed from {name} to {new_name}",
        "moved": "{concept_id} moved",
    }[change["change"]]
    detail = f"inferred: {change['detail']}" if change["inferred"] else change["detail"]
    return wording.format_map(change) + (f" ({detail})" if detail else "")


def _verdict(parts: list[_CodeFate], relinked: dict[str, str]) -> dict[str, Any]:
    changes = [change for part in parts for change in part.changes]
    reasons = [reason for part in parts for reason in part.reasons]
    safe = [part.safe_id for part in parts]
    likely = [part.safe_id or part.suggested_id for part in parts]
    suggested = likely if all(likely) and not all(safe) else list(relinked)
    if relinked:
        changes.append("relinked")
        reasons.append(f"the phrase now links to {', '.join(map(' '.join, relinked.items()))}")
    needs_review = relinked or any(part.changes and not part.carried for part in parts)
    return {
        "change": "|".join(dict.fromkeys(changes)),
        "action": "review" if needs_review else "carried" if changes else "keep",
        "new_concept_id": "|".join(dict.fromkeys(safe)) if all(safe) else "",
        "suggested_id": "|".join(suggested),
        "reason": "; ".join(reasons),
    }
