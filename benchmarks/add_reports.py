"""Adding a month of reports to a large collection, beside building them all at once; then ranking."""

import argparse
import csv
from functools import partial
from pathlib import Path

from benchmarks.support.commands import eigenterm, figures
from benchmarks.support.maude_files import FIRST_KEY, write_maude_files
from benchmarks.support.measure import require, scratch_home
from eigenterm.core.home import home
from eigenterm.store.catalog import open_collection
from eigenterm.store.query import sql

COMPARED = "report_id, description, manufacturer_narrative, date_received, event_type, product_code, brand"
REVISED_SHARE = 0.05
LABELS = 40


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="add-reports")
    parser.add_argument("--reports", type=int, default=1_000_000, help="in the collection")
    parser.add_argument("--month", type=int, default=10_000, help="in the delivery; a few revise old ones")
    parser.add_argument("--peer", type=Path, help="another release's `eigenterm`, to build and rank with")
    arguments = parser.parse_args(options)
    past, month = home() / "past", home() / "month"
    write_maude_files(past, arguments.reports)
    first_key = FIRST_KEY + arguments.reports - int(REVISED_SHARE * arguments.month)
    write_maude_files(month, arguments.month, seed=1, first_key=first_key)

    first = eigenterm("build", "reports", past, "--collection", "all")
    added = eigenterm("build", "reports", month, "--collection", "all", "--add")
    stages = {each.stage: [each.seconds, each.peak_mb] for each in open_collection("all").outputs()}
    digest = f"SELECT count(*) AS reports, sum(hash({COMPARED}))::VARCHAR AS digest FROM reports"
    (ours,) = sql(digest).to_pylist()

    rows = (f"{FIRST_KEY + number},{number % 5 < 2}\n" for number in range(LABELS))
    (labels := home() / "labels.csv").write_text("report_id,label\n" + "".join(rows))
    rank = ["rank", "--collection", "all", "--labels", labels, "--format", "csv"]
    ranked = eigenterm(*rank, repeats=2)

    with scratch_home():
        peer = partial(eigenterm, program=arguments.peer)
        whole = peer("build", "reports", past, month, "--collection", "all")
        theirs = peer("sql", digest, "--format", "csv").value
        peer_ranked = peer(*rank, repeats=2)
    require(f"{ours['reports']},{ours['digest']}" in theirs, "the reports' fields")
    # Releases may differ in their rankers, and so in the order.
    require(_ids(ranked.value) == _ids(peer_ranked.value), "the ranked reports")
    return {
        "reports": ours["reports"],
        "first_build": figures(first),
        "add": figures(added) | {"stage_seconds_and_mb": stages},
        "all_at_once": figures(whole),
        "ratio": round(whole.seconds / added.seconds, 2),
        "rank": figures(ranked),
        "peer_rank": figures(peer_ranked),
        "rank_ratio": round(peer_ranked.seconds / ranked.seconds, 2),
    }


def _ids(ranking: str) -> list[str]:
    return sorted(row["report_id"] for row in csv.DictReader(ranking.splitlines()))
