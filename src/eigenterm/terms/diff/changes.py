"""The changes between two `thesaurus` stages, as SQL that spills to disk."""

from collections.abc import Collection

import pyarrow as pa

from eigenterm.files.duck import connect
from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.terms.diff.edition_diff import EditionDiff
from eigenterm.terms.diff.kinds import Change

_GONE = """
    SELECT * FROM (
        SELECT concept_id, name FROM old_concepts
        UNION ALL SELECT concept_id, NULL FROM also ANTI JOIN old_concepts USING (concept_id))
    ANTI JOIN new_concepts USING (concept_id)"""

# A successor may itself have been merged since. UNION ends the walk if the merges form a cycle.
_STATED = """
    WITH RECURSIVE walk(concept_id, reached) AS (
        SELECT concept_id, concept_id FROM gone
        UNION SELECT walk.concept_id, successor_id
        FROM walk JOIN new_retired r ON r.concept_id = reached
        WHERE fate = 'merged' AND reached NOT IN (SELECT concept_id FROM new_concepts))
    SELECT walk.concept_id, reached AS target FROM walk SEMI JOIN new_concepts c ON c.concept_id = reached"""

# Letter case and commas are house style: OMIM's "HYPOPLASIA, TYPE 2C" is MeSH's "Hypoplasia Type 2C".
# Vocabularies exported from XML sometimes leave their apostrophes escaped.
_NAME_KEY = "CREATE MACRO name_key(name) AS replace(replace(lower(name), ',', ''), '&apos;', '''')"

# Where a concept may have gone, by falling strength of evidence. A synonym that another concept already
# had was ambiguous then, and shows nothing now. If the edition says that a concept was retired without a
# successor, only a concept that newly bears its name can be one.
_LEADS = """
    WITH named AS (
        SELECT DISTINCT gone.concept_id, n.concept_id AS target, name_key(gone.name) AS key
        FROM gone JOIN new_names n ON name_key(n.name) = name_key(gone.name)
        WHERE n.kind NOT IN ('inexact', 'expression')),
    had AS (FROM named SEMI JOIN old_names o ON o.concept_id = target AND name_key(o.name) = key),
    evidence AS (
        SELECT named.concept_id, target, name_key(c.name) = named.key AS is_name,
            had.key IS NULL AS is_gained,
            named.concept_id NOT IN (SELECT concept_id FROM new_retired) AS is_unexplained
        FROM named LEFT JOIN had USING (concept_id, target) JOIN new_concepts c ON c.concept_id = target),
    leads AS (
        SELECT concept_id, target, 0 AS strength FROM stated
        UNION ALL SELECT concept_id, target, CASE WHEN is_name AND is_gained THEN 1
            WHEN is_name AND is_unexplained THEN 2 WHEN is_gained AND is_unexplained THEN 3 END
        FROM evidence)
    FROM leads QUALIFY strength = min(strength) OVER (PARTITION BY concept_id)"""

_SUCCESSORS = """
    WITH sole AS (FROM leads QUALIFY count(*) OVER (PARTITION BY concept_id) = 1),
    judged AS (
        SELECT gone.*, target, n.name AS new_name, strength,
            o.concept_id IS NULL AND name_key(n.name) = name_key(gone.name) AS is_same
        FROM sole JOIN gone USING (concept_id) JOIN new_concepts n ON n.concept_id = target
        LEFT JOIN old_concepts o ON o.concept_id = target)
    SELECT if(is_same AND count_if(is_same) OVER (PARTITION BY target) = 1, 'reidentified', 'merged')
            AS change,
        concept_id, name, target AS new_concept_id, new_name, strength > 0 AS inferred,
        CASE strength WHEN 0 THEN 'the new edition says so'
            WHEN 1 THEN 'its name has passed to this concept'
            WHEN 2 THEN 'this concept has the same name'
            ELSE 'its name is now a synonym of this concept' END AS detail
    FROM judged"""

_REMOVED = """
    WITH hints AS (
        SELECT concept_id, 'perhaps' AS fate, target FROM leads
        UNION SELECT concept_id, fate, successor_id FROM new_retired WHERE fate <> 'merged'),
    listed AS (
        SELECT hints.concept_id,
            string_agg(fate || ': ' || target || ' ' || c.name, '; ' ORDER BY fate, target) AS detail
        FROM hints SEMI JOIN gone USING (concept_id) JOIN new_concepts c ON c.concept_id = target
        GROUP BY ALL)
    SELECT 'removed', concept_id, name, NULL, NULL, false, coalesce(detail, '')
    FROM gone ANTI JOIN successors USING (concept_id) LEFT JOIN listed USING (concept_id)"""

# A classification's code that gains codes under it keeps its id, but can no longer be assigned.
_DIVIDED = """
    SELECT concept_id FROM old_details o JOIN new_details n USING (concept_id)
    WHERE o.assignable AND NOT n.assignable"""

_NO_LONGER_ASSIGNABLE = """
    SELECT 'removed', divided.concept_id, any_value(o.name), NULL, NULL, false,
        concat_ws('; ', 'it can no longer be assigned',
            string_agg('narrower: ' || child.concept_id || ' ' || child.name, '; ' ORDER BY child.concept_id))
    FROM divided JOIN old_concepts o USING (concept_id)
    LEFT JOIN new_parents link ON link.related_id = divided.concept_id
    LEFT JOIN new_concepts child ON child.concept_id = link.concept_id
    GROUP BY divided.concept_id"""

_ADDED = """
    SELECT 'added', concept_id, name, concept_id, name, false, ''
    FROM new_concepts ANTI JOIN old_concepts USING (concept_id)
    WHERE concept_id NOT IN (SELECT new_concept_id FROM successors WHERE change = 'reidentified')"""

_RENAMED = """
    SELECT 'renamed', concept_id, o.name, concept_id, n.name, false,
        if(lower(o.name) = lower(n.name), 'letter case only', '')
    FROM old_concepts o JOIN new_concepts n USING (concept_id) ANTI JOIN divided USING (concept_id)
    WHERE o.name <> n.name"""

# A concept has not moved if its parent only merged or changed its id.
_SHIFTS = """
    WITH before AS (
        SELECT r.concept_id, coalesce(new_concept_id, related_id) AS parent
        FROM old_parents r LEFT JOIN successors s ON s.concept_id = related_id WHERE r.concept_id <> parent),
    after AS (SELECT concept_id, related_id AS parent FROM new_parents)
    SELECT DISTINCT * FROM (
        SELECT *, 'no longer under' AS shift FROM before ANTI JOIN after USING (concept_id, parent)
        UNION ALL SELECT *, 'now under' FROM after ANTI JOIN before USING (concept_id, parent))
    SEMI JOIN old_concepts USING (concept_id) SEMI JOIN new_concepts USING (concept_id)
    ANTI JOIN divided USING (concept_id)"""

_MOVED = """
    WITH listed AS (
        SELECT shifts.concept_id, string_agg(
            concat_ws(' ', shift, parent, coalesce(n.name, gone.name)), '; ' ORDER BY shift, parent) AS detail
        FROM shifts LEFT JOIN new_concepts n ON n.concept_id = parent
        LEFT JOIN gone ON gone.concept_id = parent
        GROUP BY ALL)
    SELECT 'moved', concept_id, o.name, concept_id, n.name, false, detail
    FROM listed JOIN old_concepts o USING (concept_id) JOIN new_concepts n USING (concept_id)"""

NO_MOVES = "Only one of the editions has a hierarchy, so moves are not listed."


def find_changes(old: Thesaurus, new: Thesaurus, also: Collection[str] = ()) -> tuple[pa.Table, list[str]]:
    """The changes, and notes for the user. `also` adds ids to follow that the old edition may lack."""
    with connect(memory_limit="1500MB") as database:
        for side, thesaurus in (("old", old), ("new", new)):
            for table in ("concepts", "names", "relations", "retired"):
                database.read_parquet(str(getattr(thesaurus, table))).create_view(f"{side}_{table}")
            database.execute(
                f"CREATE VIEW {side}_parents AS FROM {side}_relations WHERE relation IN ('parent', 'broader')"
            )
            database.register(f"{side}_details", thesaurus.read_optional("concept_details"))
        database.execute(_NAME_KEY)
        database.register("also", pa.table({"concept_id": pa.array(set(also), pa.string())}))
        steps = {"gone": _GONE, "stated": _STATED, "leads": _LEADS, "successors": _SUCCESSORS}
        steps["divided"] = _DIVIDED
        parts = ["FROM successors", _REMOVED, _NO_LONGER_ASSIGNABLE, _ADDED, _RENAMED]
        query = "SELECT EXISTS (FROM old_parents) = EXISTS (FROM new_parents)"
        [(comparable,)] = database.sql(query).fetchall()
        if comparable:
            steps["shifts"] = _SHIFTS
            parts.append(_MOVED)
        for name, query in steps.items():
            database.execute(f"CREATE TABLE {name} AS {query}")
        union = " UNION ALL ".join(f"({part})" for part in parts)
        ordered = f"FROM ({union}) ORDER BY list_position({list(map(str, Change))}, change), concept_id"
        changes = database.sql(ordered).to_arrow_table().cast(EditionDiff.edition_diff.schema)
    return changes, [] if comparable else [NO_MOVES]


def count_changes(changes: pa.Table) -> dict[str, int]:
    found = {row["values"]: row["counts"] for row in changes["change"].value_counts().to_pylist()}
    return {change.value: found.get(change, 0) for change in Change}


def summary(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {change}" for change, count in counts.items())
