"""Yes/no tasks over pools of texts: the eight that are reported, and others on which to tune."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import duckdb
import numpy as np

DEVELOPMENT_POOL = 900
DEVELOPMENT_REVIEWS = ("antihistamines", "betablockers", "nsaids", "triptans")  # the others are held out

_HARM = "event_type IN ('Death', 'Injury')"
_DEATHS = "origin = 'web_deaths2025' AND len(problem_codes) > 0"
_EARLY = "origin = 'foitextthru1995' AND text_form IS NOT NULL"
_CPAP = """WHERE origin LIKE 'philips%' AND text_description IS NOT NULL AND event_type IS NOT NULL
           ORDER BY md5(report_id)"""
# name: (which reports, which of them are interesting)
_DEVELOPMENT_REPORTS = {
    "mesh_harm": ("origin = 'boston_scientific_pelvic_mesh'", _HARM),
    "implant_malfunction": ("origin = 'allergan_complete_breast_implants'", "event_type = 'Malfunction'"),
    "filter_harm": ("origin = 'bard_ivc_filters'", _HARM),
    "death_bleeding": (_DEATHS, "list_contains(patient_problems, 'Hemorrhage/Bleeding')"),
    "death_arrest": (_DEATHS, "list_contains(patient_problems, 'Cardiac Arrest')"),
    "death_infection": (_DEATHS, "list_has_any(patient_problems, ['Sepsis', 'Unspecified Infection'])"),
    "death_unclear": (_DEATHS, "list_contains(problem_codes, 'Insufficient Information')"),
    "death_sensing": (_DEATHS, "regexp_matches(problem_codes::VARCHAR, 'Sens|Captur|Signal|Pacing')"),
    "device_caused": (_EARLY, "regexp_matches(conclusions::VARCHAR, 'DIRECTLY (CAUSED|CONTRIBUTED)')"),
    "critical_patient": (_EARLY, "text_form LIKE '%PRIOR TO EVENT: CRITICAL%'"),
    "single_use": (_EARLY, "text_form LIKE 'DEVICE LABELED FOR SINGLE USE%'"),
    "user_training": (_EARLY, "regexp_matches(text_form, 'USER EDUCATION|INSERVICED')"),
}
# name: (corpus, the heading under which an abstract must name a disease)
_DEVELOPMENT_ABSTRACTS = {
    "abstracts_kidney": ("bc5cdr_disease", "D007674"),
    "abstracts_mental": ("bc5cdr_disease", "D001523"),
    "abstracts_cancer": ("ncbi", "D009369"),
}


@dataclass(frozen=True)
class Task:
    name: str
    ids: list[str]
    descriptions: list[str]
    narratives: list[str | None]
    labels: np.ndarray
    fields: dict[str, list] = field(default_factory=dict)  # more columns for the product to see


def _task(name: str, rows: list[tuple]) -> Task:
    ids, descriptions, narratives, labels = map(list, zip(*rows, strict=True))
    return Task(name, ids, descriptions, narratives, np.array(labels, dtype=bool))


def _database(data: Path) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect()
    database.read_parquet(str(data / "reports/reports.parquet")).create_view("reports")
    database.read_csv(str(data / "reports/tasks.csv"), dtype={"report_id": "VARCHAR"}).create_view("tasks")
    return database


def _select(database: duckdb.DuckDBPyConnection, label: str, rest: str) -> list[tuple]:
    columns = f"report_id, text_description, text_manufacturer, coalesce({label}, false)"
    return database.sql(f"SELECT {columns} FROM reports {rest}").fetchall()


def reported_tasks(data: Path) -> list[Task]:
    database = _database(data)
    names = [name for (name,) in database.sql("SELECT DISTINCT task FROM tasks ORDER BY 1").fetchall()]
    pool = "JOIN tasks USING (report_id) WHERE task = '{}' ORDER BY md5(report_id)"
    return [_task(name, _select(database, "label", pool.format(name))) for name in names]


def review_tasks(data: Path) -> list[Task]:
    """Systematic reviews, with the reviewers' own decisions on titles and abstracts."""
    select = "SELECT report_id, text, NULL, label = 1 FROM read_csv(?) ORDER BY md5(report_id)"
    return [
        _task(file.name.partition(".")[0], duckdb.execute(select, [str(file)]).fetchall())
        for file in sorted((data / "screening").glob("*.csv.gz"))
    ]


def all_reports(data: Path) -> Task:
    """Every report, as unlabelled text."""
    return _task("all", _select(_database(data), "false", "ORDER BY report_id"))


def raw_cpap(data: Path) -> Task:
    """One maker's CPAP reports with their duplicates left in; harm is what is interesting."""
    return _task("raw_cpap", _select(_database(data), _HARM, _CPAP))


def whole_cpap(data: Path) -> Task:
    """The same reports, with their event types and brands."""
    fields = _database(data).sql(f"SELECT event_type, brand FROM reports {_CPAP}").to_arrow_table()
    return replace(raw_cpap(data), name="whole_cpap", fields=fields.to_pydict())


def development_tasks(data: Path) -> list[Task]:
    """Tasks that share no description with the reported ones. Three are PubMed abstracts, not reports."""
    database = _database(data)
    tasks = []
    for name, (pool, label) in _DEVELOPMENT_REPORTS.items():
        rest = f"""WHERE {pool} AND length(text_description) > 20 AND text_description NOT IN
                   (SELECT text_description FROM reports JOIN tasks USING (report_id))
                   ORDER BY md5(report_id || '{name}')"""
        tasks.append(_task(name, _distinct(_select(database, label, rest))))
    for name, (corpus, heading) in _DEVELOPMENT_ABSTRACTS.items():
        tasks.append(_task(name, _abstracts(database, data / "linking" / corpus, heading)))
    return tasks


def _distinct(rows: list[tuple]) -> list[tuple]:
    """The first rows whose sets of words overlap no earlier one's by 70%, as the reported pools do."""
    kept: list[tuple] = []
    seen: list[set[str]] = []
    for row in rows:
        words = set(re.findall("[a-z]+", row[1].lower()))
        if all(len(words & other) < 0.7 * len(words | other) for other in seen):
            kept.append(row)
            seen.append(words)
        if len(kept) == DEVELOPMENT_POOL:
            break
    return kept


def _abstracts(database: duckdb.DuckDBPyConnection, folder: Path, heading: str) -> list[tuple]:
    for table in ("documents", "mentions", "relations"):
        path = str(folder / f"{table}.tsv.gz")
        database.read_csv(path, sep="\t", quotechar="", all_varchar=True, header=True).create_view(table)
    return database.sql(
        f"""WITH RECURSIVE below(id) AS (
                SELECT '{heading}' UNION SELECT child FROM relations JOIN below ON parent = id)
            SELECT doc_id, any_value(text), NULL,
                   doc_id IN (SELECT doc_id FROM mentions WHERE gold_ids IN (FROM below))
            FROM documents GROUP BY doc_id ORDER BY md5(doc_id || '{heading}') LIMIT 500"""
    ).fetchall()
