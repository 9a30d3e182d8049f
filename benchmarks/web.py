"""The workbench over 110,318 real reports: page times, then 20 clients during a rebuild.

Options: `--only pages|crowd`; `--home FOLDER` keeps the builds for the next run.
"""

import argparse
import html
import os
import re
import statistics
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np

import eigenterm
from benchmarks.support.measure import require
from benchmarks.support.workbench import PHRASES, connect, follow_job, label_and_link, running_workbench
from eigenterm.core.home import home
from eigenterm.reports.screening.opening import load_collection
from eigenterm.store import catalog

COLLECTION = "maude"
TARGET_SECONDS = 0.3
LABELS, CLIENTS, READING_SECONDS = 100, 20, 2.0
NOTE = "Pt with a history of heart failure and type 2 diabetes. No evidence of pneumonia. " * 25


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="web")
    parser.add_argument("--only", choices=["build", "pages", "crowd"])
    parser.add_argument("--home", type=Path)
    arguments = parser.parse_args(options)
    if arguments.home:
        os.environ["EIGENTERM_HOME"] = str(arguments.home)
    if arguments.only == "build" or COLLECTION not in catalog.names("collection"):
        eigenterm.build_terms("mondo")
        eigenterm.build_reports(data / "reports" / "reports.parquet", collection=COLLECTION, edition="mondo")
    result: dict = {"reports": len(load_collection(COLLECTION))}
    with running_workbench(home(), home() / "workbench.log") as address:
        for part, measure in {"pages": _pages, "crowd": _crowd}.items():
            if arguments.only in (None, part):
                result[part] = measure(address, {"collection": COLLECTION, "question": uuid.uuid4().hex})
    return result


def _times(request: Callable[[int], httpx.Response], repeats: int) -> dict[str, float]:
    """The first request, which may open files or load code, stands apart."""
    seconds = []
    for turn in range(repeats + 1):
        start = time.perf_counter()
        response = request(turn).raise_for_status()
        seconds.append(round(time.perf_counter() - start, 3))
        require('role="alert"' not in response.text, f"{response.url.path} showed an error")
    return {
        "first": seconds[0],
        "median": round(statistics.median(seconds[1:]), 3),
        "worst": max(seconds[1:]),
    }


def _pages(address: str, chosen: dict[str, str]) -> dict:
    client, page = connect(address), ""

    def desk(path: str, **form: str) -> httpx.Response:
        nonlocal page
        response = client.post(f"/screen/{path}", data=chosen | form)
        page = response.text
        return response

    def label(turn: int) -> httpx.Response:
        offered = re.search(r'data-report="([^"]*)" data-how="(\w+)"', page)
        require(offered is not None, "the page offered no card")
        card = {"report_id": html.unescape(offered[1]), "how": offered[2]} if offered else {}
        return desk("label", **card | {"label": "uninteresting" if turn % 2 else "interesting"})

    def models(view: str, **form: str) -> Callable[[int], httpx.Response]:
        return lambda _: client.post("/models", data=chosen | form | {"view": view})

    classes = {"a_labels": "interesting", "b_labels": "uninteresting"}
    events = {"a_event_types": "Death", "b_event_types": "Malfunction"}
    words = ("alarm", "battery", "leak", "infection", "fracture", "pain")
    requests: dict[str, tuple[Callable[[int], httpx.Response], int]] = {
        "overview": (lambda _: client.get("/"), 10),
        "results": (lambda _: client.get(f"/results/collection/{COLLECTION}/default"), 10),
        "screen_start": (lambda turn: desk("start", sentence=f"{words[turn]} and bleeding"), 5),
        "screen_label": (label, LABELS),
        "screen_page": (lambda _: client.get("/screen", params=chosen), 10),
        "screen_filter": (lambda turn: desk("next", query=f"since:201{turn}"), 5),
        "screen_search": (lambda turn: desk("next", query=words[turn]), 5),
        "screen_concept": (
            lambda turn: desk("next", query=f'concept:"{PHRASES[0]}" until:202{turn}'),
            5,
        ),
        "history": (lambda _: client.get("/screen/history", params=chosen), 10),
        "lookup_page": (lambda _: client.get("/lookup"), 10),
        "lookup_phrase": (
            lambda turn: client.post("/lookup/phrase", data={"phrase": NOTE[21 : 22 + turn]}),
            33,
        ),
        "lookup_text": (lambda _: client.post("/lookup/text", data={"text": NOTE}), 10),
        "api_rank": (lambda _: client.post("/api/rank", json=chosen), 5),
        "models_page": (lambda _: client.get("/models", params=chosen), 10),
        "models_contrast_labels": (models("contrast", **classes), 5),
        "models_perplexity_labels": (models("perplexity", **classes), 5),
        "models_concepts_labels": (models("concepts", **classes), 5),
        "models_contrast_events": (models("contrast", **events), 3),
        "models_contrast_rest": (models("contrast", a_labels="interesting", b_labels="unlabelled"), 3),
        "models_frequent_all": (models("frequent"), 3),
        "models_frequent_all_other_order": (models("frequent", order="4"), 3),
    }
    with client:
        times = {name: _times(*request) for name, request in requests.items()}
    return {
        **times,
        "over_target": [name for name, taken in times.items() if taken["median"] >= TARGET_SECONDS],
    }


def _crowd(address: str, chosen: dict[str, str]) -> dict:
    before = load_collection(COLLECTION)
    # One report of each group, so that no client's label rightly replaces another's.
    rows = np.random.default_rng(0).permutation(np.unique(before.features.cards, return_index=True)[1])
    ids = before.features.ids.take(rows[: CLIENTS * 500]).to_pylist()
    arrivals = "".join(f"{chosen['question']}-{n},The pump alarmed {n} times.\n" for n in range(100))
    with connect(address) as client, ThreadPoolExecutor(1) as follower:
        start = time.perf_counter()
        files = {"files": ("arrivals.csv", f"report_id,description\n{arrivals}")}
        rebuild = follower.submit(follow_job, client, client.post("/collections", data=chosen, files=files))
        shares = [ids[number::CLIENTS] for number in range(CLIENTS)]
        crowd = label_and_link(address, chosen, shares, rebuild.done, READING_SECONDS)
    after = load_collection(COLLECTION)
    require("is ready" in rebuild.result() and len(after) == len(before) + 100, "the rebuild failed")
    stored = after.labels(chosen["question"])
    return {
        "clients": CLIENTS,
        "seconds": round(time.perf_counter() - start),
        "requests": sum(map(len, crowd.seconds.values())),
        "errors": len(crowd.errors),
        "labels": len(crowd.acknowledged),
        "labels_lost": sum(stored.get(report_id) != label for report_id, label in crowd.acknowledged.items()),
        **{
            path: {"median": round(statistics.median(s), 2), "worst": round(max(s), 2)}
            for path, s in crowd.seconds.items()
        },
    }
