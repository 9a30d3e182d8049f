"""Linking speed beside QuickUMLS on the NCBI dictionary: distinct phrases, the build and a cold look-up."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.support.commands import eigenterm, figures
from benchmarks.support.link_peers import quickumls_concepts
from benchmarks.support.linking_sets import LinkingSet
from benchmarks.support.measure import require
from benchmarks.support.quickumls_runs import DEFAULT_THRESHOLD, run_quickumls
from eigenterm.terms.hybrid.word_parts import plain_words
from eigenterm.terms.linker import load_linker
from eigenterm.text.normal import normal_form

REPEATS = 3
LEAST_AGREEMENT = 0.7


def run(data: Path, options: list[str]) -> dict:
    ncbi, other = (LinkingSet(data / "linking" / name) for name in ("ncbi", "bc5cdr_disease"))
    mentions = ncbi.mentions("train", "dev", "test") + other.mentions("train", "dev", "test")
    phrases = list({mention.phrase.lower(): mention.phrase for mention in mentions}.values())

    build = eigenterm("build", "terms", ncbi.folder, "--edition", "ncbi", quiet=True)
    cold = eigenterm("link", "heart attacks in children", "--format", "jsonl", repeats=REPEATS, quiet=True)
    require(bool(json.loads(cold.value)["matches"]), "the cold look-up found nothing")

    linker = load_linker()

    def seconds() -> float:
        normal_form.cache_clear()  # so that a repeat is no easier than new phrases
        plain_words.cache_clear()
        start = time.perf_counter()
        linker.link(phrases)
        return time.perf_counter() - start

    ours = [result.best.concept_id if result.best else "" for result in linker.link(phrases)]
    all_cores = min(seconds() for _ in range(REPEATS))
    with _one_core():
        one_core = min(seconds() for _ in range(REPEATS))
        runs = run_quickumls(ncbi.names(), phrases, [DEFAULT_THRESHOLD] * REPEATS, ignore_syntax=True)
    peer = min(each.seconds for each in runs)

    both = [(a, b) for a, b in zip(ours, quickumls_concepts(runs[0]), strict=True) if a and b]
    agreement = sum(a == b for a, b in both) / len(both)
    require(
        agreement >= LEAST_AGREEMENT, f"the same concept for only {agreement:.0%} of the phrases both answer"
    )
    return {
        "phrases": len(phrases),
        "ratio": round(peer / one_core, 2),
        "phrases_per_second": round(len(phrases) / one_core),
        "phrases_per_second_on_all_cores": round(len(phrases) / all_cores),
        "quickumls_phrases_per_second": round(len(phrases) / peer),
        "agreement": round(agreement, 3),
        "build": figures(build),
        "cold_look_up": figures(cold),
    }


@contextmanager
def _one_core() -> Iterator[None]:
    """QuickUMLS has one thread, so the ratio is taken on one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
