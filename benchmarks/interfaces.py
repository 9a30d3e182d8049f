"""Every feature through the command line, Python and the web, on a small input and one ten times as large.

Commands are timed from a cold process. Python and the web are timed warm, as a session or a server runs.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx

import eigenterm as api
from benchmarks.support.commands import eigenterm
from benchmarks.support.measure import measure, require
from benchmarks.support.samples import Sample, write_samples
from benchmarks.support.workbench import connect, running_workbench
from eigenterm.core.home import home
from eigenterm.core.progress import say

ONE_PHRASE = "kidney cancr"
COUNT_WORDS = "SELECT count(*) FROM reports WHERE collection = '{}' AND description LIKE '%PUMP%'"


def run(data: Path, options: list[str]) -> dict:
    samples = write_samples(data)
    result = {"help": round(eigenterm("--help", repeats=3).seconds, 2)}
    result["demo"] = round(eigenterm("demo", quiet=True).seconds, 1)
    seconds: dict[str, list[float]] = {}
    for sample in samples:
        timings = _command_line(sample) | _warm("python", _python(sample))
        with running_workbench(home(), home() / "serve.log") as address, connect(address) as client:
            timings |= _warm("web", _web(sample, client))
        for feature, took in timings.items():
            seconds.setdefault(feature, []).append(round(took, 3))
    for feature, (small, large) in sorted(seconds.items()):
        say(f"{feature:40}{small:8.3f}{large:8.3f}")
    return {**result, "seconds": seconds}


def _command_line(sample: Sample) -> dict[str, float]:
    folder, name = sample.folder, sample.name
    edition, collection = ["--edition", f"{name}-new"], ["--collection", name]
    concept_id = sample.column("new/concepts", "id")[0]
    (grid := folder / "grid.yaml").write_text("pipeline: reports\ngrid: {word_vectors.dimensions: [25, 50]}")
    commands = {
        "build terms": ["build", "terms", folder / "old", "--edition", f"{name}-old", "--family", name],
        "build terms, next edition": ["build", "terms", folder / "new", *edition, "--family", name],
        "build terms, nothing to do": ["build", "terms", *edition],
        "build reports": [
            "build",
            "reports",
            folder / "reports.csv",
            *collection,
            "--labels",
            folder / "labels.csv",
        ],
        "build reports, nothing to do": ["build", "reports", *collection],
        "link one": ["link", ONE_PHRASE, *edition],
        "link": ["link", "--file", folder / "phrases.csv", *edition, "--format", "csv"],
        "link, as a table": ["link", "--file", folder / "phrases.csv", *edition],
        "annotate": ["annotate", "--file", folder / "texts.csv", *edition, "--format", "jsonl"],
        "diff": ["diff", f"{name}-old", f"{name}-new", "--format", "csv"],
        "rank": ["rank", *collection, "--format", "csv"],
        "lm ngrams": ["lm", "ngrams", *collection],
        "lm compare": ["lm", "compare", *collection, "--subset", "pump", "--subset", "catheter"],
        "sql": ["sql", COUNT_WORDS.format(name)],
        "status": ["status"],
        "simulate": ["simulate", *collection, "--labels", folder / "truth.csv", "--runs", 1],
        "sweep": ["sweep", grid, *collection],
        "curate": ["curate", "alias", "our shorthand", concept_id, *edition],
    }
    return {f"{feature} / cli": eigenterm(*words, quiet=True).seconds for feature, words in commands.items()}


def _warm(interface: str, features: dict[str, Callable[[], object]]) -> dict[str, float]:
    return {
        f"{feature} / {interface}": measure(work, repeats=2).seconds for feature, work in features.items()
    }


def _python(sample: Sample) -> dict[str, Callable[[], object]]:
    name, phrases, texts = sample.name, sample.column("phrases", "phrase"), sample.column("texts", "text")
    linker, collection = api.load_linker(f"{name}-new"), api.load_collection(name)
    screening = collection.screen("python")
    screening.start_from("pump alarm")

    def label_and_next() -> object:
        screening.label(screening.next_card(), "interesting")
        return screening.next_card()

    # A batch gets a new object each time, so that no cache of answers is timed.
    return {
        "link one": partial(linker.link, [ONE_PHRASE]),
        "link": lambda: api.load_linker(f"{name}-new").link(phrases),
        "annotate": lambda: api.load_annotator(f"{name}-new").annotate(texts),
        "diff": partial(api.diff_editions, f"{name}-old", f"{name}-new"),
        "rank": collection.rank,
        "label and next card": label_and_next,
        "lm ngrams": lambda: api.load_report_models(name).frequent("", 3, 30),
        "lm compare": lambda: api.load_report_models(name).compare({"A": "pump", "B": "catheter"}),
        "sql": partial(api.sql, COUNT_WORDS.format(name)),
        "status": api.status,
    }


def _web(sample: Sample, client: httpx.Client) -> dict[str, Callable[[], object]]:
    edition, collection = {"edition": f"{sample.name}-new"}, {"collection": sample.name}

    def ask(method: str, path: str, **content: object) -> httpx.Response:
        response = client.request(method, path, **content)
        require(response.status_code == 200, f"{path} answered {response.status_code}")
        return response

    post = partial(ask, "POST")

    def label_and_next() -> object:
        card = post("/api/next", json=collection).json()["card"]
        return post("/api/label", json={**collection, "report_id": card["report_id"], "label": "interesting"})

    models = {**collection, "a_search": "pump", "b_search": "catheter"}
    return {
        "link one": partial(post, "/lookup/phrase", data={**edition, "phrase": ONE_PHRASE}),
        "link": partial(post, "/api/link", json={**edition, "phrases": sample.column("phrases", "phrase")}),
        "annotate": partial(post, "/api/annotate", json={**edition, "texts": sample.column("texts", "text")}),
        "rank": partial(post, "/api/rank", json={**collection, "top": None}),
        "label and next card": label_and_next,
        "lm ngrams": partial(post, "/models", data={**collection, "view": "frequent"}),
        "lm compare": partial(post, "/models", data={**models, "view": "perplexity"}),
        "status": partial(ask, "GET", "/"),
    }
