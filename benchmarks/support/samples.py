"""Real inputs at two sizes, the larger ten times the smaller, that no default was tuned on."""

import csv
from dataclasses import dataclass
from pathlib import Path

from eigenterm.core.home import CONF, home
from eigenterm.files.duck import connect
from eigenterm.sources.reports.ingest import ingest_reports

SMALL = {"concepts": 2_390, "phrases": 500, "texts": 500, "reports": 2_700}
LABELS = 40


@dataclass(frozen=True)
class Sample:
    name: str
    folder: Path  # old/ and new/ editions, phrases.csv, texts.csv, reports.csv, labels.csv and truth.csv

    def column(self, table: str, name: str) -> list[str]:
        with (self.folder / f"{table}.csv").open(encoding="utf-8", newline="") as stream:
            return [row[name] for row in csv.DictReader(stream)]


def write_samples(data: Path) -> list[Sample]:
    """Concepts from Mondo, phrases from MeSH's entry terms, and reports from FDA's file for 1996."""
    (ingested := home() / "fda").mkdir()
    ingest_reports(ingested, [data / "reports" / "fda_files" / "foitext1996.zip"])
    samples = [Sample(name, home() / "samples" / name) for name in ("small", "large")]
    with connect(ingested) as database:
        for name in ("mondo", "mesh"):
            table = str(CONF / "vocabularies" / name / "concepts.tsv.gz")
            database.read_csv(table, sep="\t", quotechar="", all_varchar=True).create_view(name)
        for sample, times in zip(samples, (1, 10), strict=True):
            for table, query in _queries({key: size * times for key, size in SMALL.items()}).items():
                (file := sample.folder / f"{table}.csv").parent.mkdir(parents=True, exist_ok=True)
                database.sql(query).write_csv(str(file))
    return samples


def _queries(size: dict[str, int]) -> dict[str, str]:
    ids = f"FROM (SELECT DISTINCT id FROM mondo) ORDER BY hash(id) LIMIT {size['concepts']}"
    reports = "FROM reports WHERE description IS NOT NULL ORDER BY hash(report_id)"
    return {
        "old/concepts": f"FROM mondo WHERE id IN ({ids}) AND hash(id) % 20 > 0",
        "new/concepts": f"FROM mondo WHERE id IN ({ids})",
        "phrases": f"SELECT name AS phrase FROM mesh ORDER BY hash(name) LIMIT {size['phrases']}",
        "texts": f"SELECT description AS text {reports} LIMIT {size['texts']}",
        "reports": f"SELECT report_id, description {reports} LIMIT {size['reports']}",
        # Any labels will do for a timing.
        "labels": f"SELECT report_id, description LIKE '%PT%' AS label {reports} LIMIT {LABELS}",
        "truth": f"SELECT report_id, description LIKE '%PT%' AS label {reports} LIMIT {size['reports']}",
    }
