"""Counting at full size through the command line, on generated text that is deleted afterwards.

It builds `glsa` over a background of `--words` words, and a trigram model of `--lm-words` words.
"""

import argparse
import csv
import shutil
from pathlib import Path

from benchmarks.support.commands import eigenterm, figures
from benchmarks.support.corpus import generate, write_corpus
from benchmarks.support.measure import require
from eigenterm.core.home import home
from eigenterm.ngrams.api import load_counts, load_model
from eigenterm.store.catalog import open_collection
from eigenterm.store.outputs import Output

REPORT_WORDS = 2_000_000  # enough to fill the co-occurrence vocabulary
DISK_BYTES_PER_WORD = {"words": 25, "lm_words": 50}


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="count-scale")
    parser.add_argument("--words", type=float, default=1e9, help="0 skips the collection")
    parser.add_argument("--lm-words", type=float, default=2e8, help="0 skips the model")
    sizes = vars(parser.parse_args(options))
    needed = max(sizes[name] * size for name, size in DISK_BYTES_PER_WORD.items())
    if shutil.disk_usage(home()).free < needed:
        raise SystemExit(f"This needs {needed / 1e9:.0f} GB free in {home().parent}. Set TMPDIR.")
    jobs = {"words": _collection, "lm_words": _language_model}
    return {
        key: value
        for name, job in jobs.items()
        if sizes[name]
        for key, value in job(int(sizes[name])).items()
    }


def _collection(words: int) -> dict:
    corpus, reports = write_corpus(home() / "background.txt", words), home() / "generated.csv"
    lines = b"".join(generate(REPORT_WORDS, seed=1, line_words=100)).decode().splitlines()
    with reports.open("w", newline="") as stream:
        csv.writer(stream).writerows([("report_id", "description"), *enumerate(lines)])
    whole = eigenterm(
        "build", "reports", reports, "--collection", "scale", "--experiment", "glsa", "--background", corpus
    )
    corpus.unlink()
    stages = open_collection("scale", "glsa").folders()
    outputs = {name: Output.read(stages[name]) for name in ("cooccurrence", "association", "word_vectors")}
    counted = outputs["cooccurrence"].facts
    require(counted["corpus"] == "background", "the background was not counted")
    return {
        "words": words,
        "vocabulary": counted["words"],
        "distinct_pairs": counted["distinct_pairs"],
        **{name: {"seconds": output.seconds, "peak_mb": output.peak_mb} for name, output in outputs.items()},
        "build": figures(whole),
    }


def _language_model(words: int) -> dict:
    corpus, model = write_corpus(home() / "training.txt", words), home() / "model"
    training = eigenterm("lm", "train", corpus, "--output", model)
    corpus.unlink()
    # Every word ends one trigram: a line's first word has none, but its </s> has.
    require(
        int(load_counts(model).tables[2].counts.sum()) == words, "the trigrams do not add up to the words"
    )
    return {"lm_words": words, "ngrams": load_model(model).sizes, "lm_train": figures(training)}
