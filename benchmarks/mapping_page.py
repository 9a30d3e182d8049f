"""The Mapping page's answers on a project of 100,000 rows against Mondo, fresh and half done.

The phrases are real mentions, each with a real qualifier, and serve for timing alone. Options: --rows N.
"""

import argparse
import random
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import httpx

import eigenterm
from benchmarks.support.linking_sets import LinkingSet
from benchmarks.support.measure import measure, require
from benchmarks.support.workbench import connect, running_workbench
from eigenterm.core.home import CONF, home
from eigenterm.files.export import write_file
from eigenterm.store.mapping_records import RowDecision, Target
from eigenterm.terms.mapping.deciding import Choice

TARGET_SECONDS = 0.3
REPEATS = 15
PNEUMONIA = "MONDO:0005249"
QUALIFIERS = (
    "acute",
    "chronic",
    "severe",
    "mild",
    "left",
    "right",
    "recurrent",
    "history of",
    "no",
    "possible",
)
SEARCHES = ("pain", "acute leg", "L00042", "MONDO:00052", "zzzz")


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="mapping-page")
    parser.add_argument("--rows", type=int, default=100_000)
    size = parser.parse_args(options).rows
    eigenterm.build_terms("mondo")
    rows = _rows(data, size)
    write_file(file := home() / "list.csv", list(rows[0]), rows)
    started = measure(lambda: eigenterm.new_project("long", file))
    project, result = started.value, {"rows": size, "new_seconds": round(started.seconds, 1)}

    with running_workbench(home(), home() / "workbench.log") as address, connect(address) as client:
        shown = client.post("/mapping/long/rows", json={"search": "pain", "state": None}).text
        commonest = max(
            (row for row in rows if "pain" in row["phrase"].lower()), key=lambda row: row["frequency"]
        )
        require(commonest["code"] in shown, "the search missed its commonest row")
        result["fresh"] = _page_times(client, size)

    # Half of the rows are settled, and those that were not matched are corrections to learn from.
    half = project.rows("unreviewed")[::2]
    fallback = (Target(PNEUMONIA),)
    choices = [Choice(row.source.id, 0, RowDecision("approved", row.targets or fallback)) for row in half]
    project.save(choices, "B")
    restart = time.perf_counter()
    with running_workbench(home(), home() / "workbench.log") as address, connect(address) as client:
        result["restart_seconds"] = round(time.perf_counter() - restart, 1)  # until it prints its address
        result["half_done"] = _page_times(client, size)
    require(project.progress().done == len(half), "an undo left something behind")

    result["export_seconds"] = round(measure(lambda: project.export(home() / "out.csv")).seconds, 1)
    worst = max(max(times.values()) for part in ("fresh", "half_done") for times in result[part].values())
    return {**result, "worst": worst, "ratio": round(TARGET_SECONDS / worst, 2)}


def _rows(data: Path, size: int) -> list[dict]:
    chance = random.Random(0)
    sets = [LinkingSet(data / "linking" / name) for name in ("askapatient", "ncbi", "bc5cdr_disease")]
    mentions = sorted({row["mention"] for each in sets for row in each.rows("mentions")})
    names = [name for _, name, _ in LinkingSet(CONF / "vocabularies" / "mondo").names()]
    phrases = (
        chance.choice(names) if number % 3 == 0 else f"{chance.choice(QUALIFIERS)} {chance.choice(mentions)}"
        for number in range(size)
    )
    return [
        {
            "code": f"L{number:06}",
            "phrase": phrase,
            "frequency": int(chance.paretovariate(0.7)),
            "ward": "east",
        }
        for number, phrase in enumerate(phrases)
    ]


def _page_times(client: httpx.Client, size: int) -> dict[str, dict[str, float]]:
    def post(path: str, **body: object) -> httpx.Response:
        return client.post(f"/mapping/long/{path}", json={"reviewer": "A", **body})

    times = {"open": _times(lambda _: client.get("/mapping/long"))}
    shown = re.findall(r'data-id="(\d+)"', post("rows").text)

    def decide(turn: int) -> httpx.Response:
        row = {
            "row_id": shown[turn],
            "revision": 0,
            "state": "approved",
            "targets": [{"concept_id": PNEUMONIA}],
        }
        return post("decide", rows=[row], shown=shown)

    return times | {
        "turn_page": _times(lambda turn: post("rows", after_rank=turn * size // (REPEATS + 2))),
        "filter": _times(lambda turn: post("rows", status=("matched", "uncertain", "no_match")[turn % 3])),
        "find_rows": _times(lambda turn: post("rows", state=None, search=SEARCHES[turn % len(SEARCHES)])),
        "select_row": _times(lambda turn: post("row", row_id=shown[turn])),
        "search_concepts": _times(
            lambda turn: post("candidates", row_id=shown[0], search="chronic kidney disease"[: 6 + turn])
        ),
        "decide": _times(decide),
        "undo": _times(lambda _: post("undo", shown=shown)),
    }


def _times(request: Callable[[int], httpx.Response]) -> dict[str, float]:
    """The first request, which may open files or load code, stands apart."""
    seconds = []
    for turn in range(REPEATS + 1):
        start = time.perf_counter()
        request(turn).raise_for_status()
        seconds.append(round(time.perf_counter() - start, 3))
    return {
        "first": seconds[0],
        "median": round(statistics.median(seconds[1:]), 3),
        "worst": max(seconds[1:]),
    }
