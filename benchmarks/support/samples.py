"""Inputs at a usual size and at ten times it. They serve for timing only.

Concepts come from Mondo and ICD-10-CM, phrases from MeSH's entry terms and ICD-10-CM's short titles, and
texts from real reports, under generated dates, devices and lots. The OMOP download is generated.
"""

import csv
import gzip
from dataclasses import dataclass
from pathlib import Path

import duckdb

from benchmarks.support.generated_athena import write_athena
from eigenterm.core.home import CONF, home

USUAL = {
    "concepts": 2_390,
    "icd_codes": 9_470,
    "omop_concepts": 10_000,
    "phrases": 500,
    "texts": 500,
    "list_rows": 1_000,
    "reports": 10_000,
    "delivery": 100,
    "labels": 100,
}
TIMES = {"usual": 1, "tenfold": 10}
INTERFACES = ("cli", "python", "web")  # each has a delivery of its own to add
GIVEN_LABELS, MONTHS = 40, 36
_SHORT_TITLE = slice(16, 76)  # of a line of CMS's order file


@dataclass(frozen=True)
class Sample:
    name: str
    folder: Path

    def column(self, table: str, name: str) -> list[str]:
        with (self.folder / f"{table}.csv").open(encoding="utf-8", newline="") as stream:
            return [row[name] for row in csv.DictReader(stream)]


def write_samples(data: Path) -> list[Sample]:
    samples = [Sample(name, home() / "samples" / name) for name in TIMES]
    codes = gzip.decompress((data / "vocabularies" / "icd10cm" / "icd10cm_order_2020.txt.gz").read_bytes())
    code_lines = codes.decode("latin-1").splitlines(keepends=True)
    with duckdb.connect() as database:
        for name in ("mondo", "mesh"):
            table = str(CONF / "vocabularies" / name / "concepts.tsv.gz")
            database.read_csv(table, sep="\t", quotechar="", all_varchar=True).create_view(name)
        titles = [line[_SHORT_TITLE].strip() for line in code_lines]
        database.execute("CREATE TABLE titles AS SELECT DISTINCT unnest(?) AS title", [titles])
        database.read_parquet(str(data / "reports" / "reports.parquet")).create_view("real")
        database.execute(
            "CREATE TABLE numbered AS SELECT *, row_number() OVER (ORDER BY hash(report_id)) AS n "
            "FROM real WHERE text_description IS NOT NULL"
        )
        for sample in samples:
            size = {key: usual * TIMES[sample.name] for key, usual in USUAL.items()}
            for table, query in (_term_tables(size) | _report_tables(size)).items():
                (file := sample.folder / f"{table}.csv").parent.mkdir(parents=True, exist_ok=True)
                database.sql(query).write_csv(str(file))
            order_file = "".join(code_lines[: size["icd_codes"]])
            (sample.folder / "icd10cm_order_2020.txt").write_text(order_file, "latin-1")
            write_athena(sample.folder / "athena", size["omop_concepts"])
    return samples


def _term_tables(size: dict[str, int]) -> dict[str, str]:
    ids = f"FROM (SELECT DISTINCT id FROM mondo) ORDER BY hash(id) LIMIT {size['concepts']}"
    plain = f"SELECT name AS phrase FROM mesh ORDER BY hash(name, 1) LIMIT {size['list_rows'] * 4 // 5}"
    abbreviated = f"FROM titles ORDER BY hash(title) LIMIT {size['list_rows'] // 5}"
    return {
        "old/concepts": f"FROM mondo WHERE id IN ({ids}) AND hash(id) % 20 > 0",
        "new/concepts": f"FROM mondo WHERE id IN ({ids})",
        "phrases": f"SELECT name AS phrase FROM mesh ORDER BY hash(name) LIMIT {size['phrases']}",
        "texts": f"SELECT text_description AS text FROM numbered WHERE n <= {size['texts']} ORDER BY n",
        "list": "SELECT 'L' || row_number() OVER (ORDER BY hash(phrase)) AS code, phrase, "
        f"hash(phrase, 1) % 500 AS frequency FROM (({plain}) UNION ALL ({abbreviated})) ORDER BY code",
    }


def _report_tables(size: dict[str, int]) -> dict[str, str]:
    total, delivery = size["reports"], size["delivery"]
    reports = f"""SELECT n AS report_id, text_description, text_manufacturer, report_number, problem_codes,
        DATE '2022-01-01' + (n * 30 * {MONTHS} // {total})::INT AS date_received,
        date_received - (hash(n) % 30)::INT AS date_of_event, coalesce(event_type, 'Injury') AS event_type,
        'MAKER' || hash(brand) % 300 || ', INC.' AS manufacturer, 'C' || hash(brand, 1) % 200 AS product_code,
        brand, 'L' || n // 3 AS lot_number
        FROM (SELECT * EXCLUDE date_received REPLACE (array_to_string(problem_codes, ';') AS problem_codes)
        FROM numbered)"""

    def labels(word: str, count: int, columns: str = "") -> str:
        """Any labels will do for a timing."""
        label = f"text_description ILIKE '%{word}%' AS label"
        return f"SELECT n AS report_id, {label}{columns} FROM numbered WHERE n <= {count} ORDER BY n"

    return {
        "reports": f"{reports} WHERE n <= {total} ORDER BY n",
        **{
            f"delivery-{name}": f"{reports} WHERE n > {total} AND (n - {total} - 1) // {delivery} = {place}"
            for place, name in enumerate(INTERFACES)
        },
        "labels": labels("patient", GIVEN_LABELS),
        "labels-A": labels("patient", size["labels"], ", 'tag ' || n % 5 AS tags"),
        "labels-B": labels("patient was", size["labels"]),
        "truth": labels("pump", total + len(INTERFACES) * delivery),
    }
