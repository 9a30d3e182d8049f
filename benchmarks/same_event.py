"""Suggested links against pairs of reports that a person judged to be one event or two."""

import csv
from collections import Counter
from pathlib import Path

import eigenterm
from eigenterm.reports.events.verdicts import pair_of
from eigenterm.reports.search.results import search


def run(data: Path, options: list[str]) -> dict:
    events = data / "reports" / "events"
    eigenterm.build_reports(events / "same_event_reports.csv.gz", collection="pairs")
    suggested = {(link.report_id, link.other_id) for link in eigenterm.event_links(search("pairs"))}
    counts = Counter()
    with (events / "same_event_pairs.csv").open() as pairs:
        for row in csv.DictReader(pairs):
            kind = "same" if row["same_event"] == "1" else "distinct"
            counts[kind] += 1
            counts[f"{kind}_suggested"] += pair_of(row["report_a"], row["report_b"]) in suggested
    return dict(sorted(counts.items()))
