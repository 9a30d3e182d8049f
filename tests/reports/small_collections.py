"""Small collections, built by calling the stages in turn, which is far quicker than through Dagster."""

import csv
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from eigenterm.builds.experiments import parameters_of, resolve
from eigenterm.core.home import conf_layers
from eigenterm.files.json_files import write_json
from eigenterm.files.stage_folder import MANIFEST
from eigenterm.reports.given_labels import keep_labels
from eigenterm.reports.groups.grouping import group_reports, word_files
from eigenterm.reports.query.index import index_reports
from eigenterm.reports.screening.opening import load_collection
from eigenterm.reports.vectors.association import associate
from eigenterm.reports.vectors.cooccurrence import count_cooccurrence
from eigenterm.reports.vectors.report_vectors import embed_reports
from eigenterm.reports.vectors.tokens import tokenise_reports
from eigenterm.reports.vectors.word_vectors import decompose
from eigenterm.sources.reports.ingest import ingest_reports
from eigenterm.store.catalog import Build, publish
from eigenterm.store.outputs import stage_folder

TOPICS = {
    "air": "air line bubble sensor embolism tubing detector aspirate",
    "occlusion": "occlusion pressure kinked clamp downstream upstream blockage alarm",
    "battery": "battery charge power cord shutdown drained outlet voltage",
    "screen": "screen display keypad button frozen backlight cracked menu",
}
FILLER = "pump nurse ward infusion night morning reported facility device patient during replaced"


def topic_reports(per_topic=30, seed=0):
    """Ids such as air-07, each with words of its topic among words that all share."""
    draw = random.Random(seed)
    reports = {}
    for topic, words in TOPICS.items():
        for number in range(per_topic):
            chosen = draw.sample(words.split(), 4) + draw.sample(FILLER.split(), 6)
            reports[f"{topic}-{number:02}"] = " ".join(draw.sample(chosen, len(chosen)))
    return reports


def write_table(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture
def topics():
    return topic_reports


@pytest.fixture
def table(tmp_path):
    return lambda name, header, rows: write_table(tmp_path / name, header, rows)


@pytest.fixture
def build(table):
    """Publish {id: description or (description, event type, narrative)} as the collection `pumps`."""
    serial = count()

    def build(reports=None, experiment="default", labels=None, source=None, **changes):
        settings = resolve("collection", experiment, {"extends": experiment, **changes})
        reports = topic_reports() if reports is None else reports
        rows = [(id, *(text if isinstance(text, tuple) else (text, "", ""))) for id, text in reports.items()]
        header = ["report_id", "description", "event_type", "manufacturer_narrative"]
        stages, fingerprint = {}, f"{next(serial):016x}"

        def stage(name, function, *arguments, **keywords):
            stages[name] = stage_folder(name, fingerprint)
            stages[name].mkdir(parents=True)
            write_json(
                stages[name] / MANIFEST, {"facts": vars(function(stages[name], *arguments, **keywords))}
            )
            return stages[name]

        ingested = stage("reports", ingest_reports, [source or table("reports.csv", header, rows)])
        stage("report_index", index_reports, ingested)
        by_word = None
        with ThreadPoolExecutor(1) as executor:
            stop = conf_layers("words/stop_words.txt")
            tokens = stage(
                "report_tokens", tokenise_reports, ingested, settings.tokens, stop, executor=executor
            )
            if counting := settings.cooccurrence:
                pairs = stage("cooccurrence", count_cooccurrence, tokens, (), counting, executor=executor)
                scores = stage("association", associate, pairs, settings.association)
                by_word = stage("word_vectors", decompose, pairs, scores, settings.word_vectors)
        stage("report_vectors", embed_reports, tokens, by_word, settings.report_vectors)
        stage("report_groups", group_reports, ingested, settings.groups, word_files())
        if labels:
            stage("given_labels", keep_labels, ingested, table("given.csv", ["id", "label"], labels.items()))
        publish(Build("pumps", experiment, stages, parameters_of(settings), kind="collection"))
        return load_collection("pumps", experiment)

    return build
