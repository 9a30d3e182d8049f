"""The brief's findings on real months: the DreamStation signal, false findings, and planted topics."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.support.brief_sets import Dated
from eigenterm.core.home import make_home

# The thresholds were chosen with the first two of these, and with February as the month to plant in.
PERMUTED = {
    "deaths, February": ("web_deaths2025", "2025-02"),
    "Bard": ("bard_powerport", "2023-07"),
    "deaths, July": ("web_deaths2025", "2025-07"),
    "Allergan": ("allergan_complete_breast_implants", None),
    "pelvic mesh": ("boston_scientific_pelvic_mesh", "2012-01"),
}
KEYWORDS = (
    "hypoglycemi", "ketoacidosis", "endocarditis", "pneumothorax", "aneurysm", "dialysis", "stapler",
    "seizure", "hemolysis", "fistula", "peritonitis", "ablation", "bronchoscop", "cement",
    "thrombectomy", "paravalvular", "aspiration", "endoleak", "ventilator", "esophag", "hematoma",
    "defibrillator", "cancer", "pneumonia",
)  # fmt: skip
COLUMNS = {
    "report_id": "report_id", "date_received": "date_received", "product_code": "product_code",
    "brand": "brand", "event_type": "event_type", "problem_codes": "problem_codes",
    "patient_problems": "patient_problem_codes", "text_description": "description",
}  # fmt: skip


def origin(data: Path, name: str) -> Dated:
    table = pq.read_table(
        data / "reports/reports.parquet", columns=list(COLUMNS), filters=[("origin", "=", name)]
    )
    source = Path(tempfile.mkdtemp(dir=make_home())) / "reports.parquet"
    pq.write_table(table.rename_columns(list(COLUMNS.values())), source)
    return Dated(source)


def false_findings(reports: Dated, month: str | None, draws: int) -> float:
    window, chance = reports.calendar.window(reports.calendar.chosen(month)), np.random.default_rng(0)
    permuted = (window._replace(month_of=chance.permutation(window.month_of)) for _ in range(draws))
    return round(float(np.mean([len(reports.findings(each)) for each in permuted])), 2)


def planted(reports: Dated, month: str, size: int) -> str:
    """A keyword's reports are taken out of every month, and some from later months put into the last."""
    window = reports.calendar.window(month)
    ids, texts = reports.table.read("report_id", "description").columns
    chance, found = np.random.default_rng(size), []
    for keyword in KEYWORDS:
        holds = pc.match_substring(texts, keyword, ignore_case=True).fill_null(False).to_numpy()
        donors = np.setdiff1d(np.flatnonzero(holds & ~reports.cites_literature), window.rows)
        donors = donors[np.unique(reports.groups[donors], return_index=True)[1]]
        if len(donors) < size:
            continue
        topic, rest = chance.choice(donors, size, replace=False), window.keep(~holds[window.rows])
        rows, month_of = np.append(rest.rows, topic), np.append(rest.month_of, [len(rest.months) - 1] * size)
        findings = reports.findings(rest._replace(rows=np.sort(rows), month_of=month_of[np.argsort(rows)]))
        wanted = set(ids.take(pa.array(topic)).to_pylist())
        shared = ((len(wanted.intersection(each.report_ids)), each.observed) for each in findings)
        found.append(any(2 * count >= max(size, observed) for count, observed in shared))
        if not found[-1]:
            print(f"Missed {size} reports of {keyword} in {month}", file=sys.stderr)
    return f"{sum(found)} of {len(found)}"


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="python -m benchmarks brief")
    parser.add_argument("--draws", type=int, default=20, help="permutations of each set's dates")
    draws = parser.parse_args(options).draws
    dream = Dated(data / "reports/events/dreamstation.csv.gz")
    findings = dream.findings(dream.calendar.window("2021-05"))
    sets = {name: origin(data, name) for name in {name for name, _ in PERMUTED.values()}}
    return {
        "foam_rank": next((rank for rank, each in enumerate(findings, 1) if "foam" in each.terms), None),
        "false_findings": {
            title: false_findings(sets[name], month, draws) for title, (name, month) in PERMUTED.items()
        },
        "planted": {
            f"{size} in {month}": planted(sets["web_deaths2025"], month, size)
            for month in ("2025-02", "2025-05")
            for size in (10, 20)
        },
    }
