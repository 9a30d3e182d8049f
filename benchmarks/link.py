"""Linking speed beside QuickUMLS on the NCBI dictionary: distinct phrases, the build and a cold look-up."""

import json
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks.support.commands import eigenterm, figures
from benchmarks.support.link_peers import quickumls_concepts
from benchmarks.support.linking_sets import LinkingSet
from benchmarks.support.measure import gain_of_all_cores, one_core, require
from benchmarks.support.quickumls_runs import DEFAULT_THRESHOLD, run_quickumls
from eigenterm.terms.linking.linker import load_linker
from eigenterm.text.normal import normal_form

REPEATS = 3
COPIES = 60  # of the phrases in the large job
LEAST_AGREEMENT = 0.9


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
        start = time.perf_counter()
        linker.link(phrases)
        return time.perf_counter() - start

    def concepts(asked: list[str]) -> list[str]:
        return [result.best.concept_id if result.best else "" for result in linker.stream(asked)]

    ours = concepts(phrases)
    with one_core():  # as QuickUMLS has one thread
        serial = min(seconds() for _ in range(REPEATS))
        runs = run_quickumls(ncbi.names(), phrases, [DEFAULT_THRESHOLD] * REPEATS, ignore_syntax=True)
    peer = min(each.seconds for each in runs)

    theirs = quickumls_concepts(runs[0])
    known = _sole_concepts(ncbi)
    for who, answers in (("eigenterm", ours), ("QuickUMLS", theirs)):
        pairs = zip(map(str.lower, phrases), answers, strict=True)
        share = mean(answer == known[phrase] for phrase, answer in pairs if phrase in known and answer)
        require(share >= LEAST_AGREEMENT, f"{who} gives {share:.0%} of the dictionary's names their concept")
    agreement = mean(a == b for a, b in zip(ours, theirs, strict=True) if a and b)
    # Spaces set the copies apart, as a batch links a repeated phrase only once.
    large_job = [phrase + " " * (copy % 4) for copy in range(COPIES) for phrase in phrases]
    return {
        "phrases": len(phrases),
        "ratio": round(peer / serial, 2),
        "phrases_per_second": round(len(phrases) / serial),
        "quickumls_phrases_per_second": round(len(phrases) / peer),
        "agreement": round(agreement, 3),
        "large_job": {"phrases": len(large_job), **gain_of_all_cores(lambda: concepts(large_job))},
        "build": figures(build),
        "cold_look_up": figures(cold),
    }


def _sole_concepts(dataset: LinkingSet) -> dict[str, str]:
    """The names that only one concept has. The two linkers may differ on other phrases, but not on these."""
    concepts = defaultdict(set)
    for concept, name, _ in dataset.names():
        concepts[name.lower()].add(concept)
    return {name: min(ids) for name, ids in concepts.items() if len(ids) == 1}
