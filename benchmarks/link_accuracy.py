"""Accuracy at 1 beside the peers, with bootstrap intervals, the statuses' precision, and an ablation.

Options: --split dev|test, --sets NAME..., and --parts PART..., which names peers and studies (default: all).
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

import eigenterm
from benchmarks.support import link_peers
from benchmarks.support.clinical_sets import CLINICAL, COMPOSITES, SET_ASIDE
from benchmarks.support.linking_sets import HELD_OUT, SETS, LinkingSet, Mention, hold_out_of_mondo
from eigenterm.builds.experiments import named_parameters
from eigenterm.core.home import home
from eigenterm.core.progress import say
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.linking.evaluation import gold_rank
from eigenterm.terms.linking.linker import Linker
from eigenterm.terms.results import LinkResult, Match

PARTS = ("trigrams", "quickumls", "minilm", "encoder", "lsi", "examples", "ablation")
MADE = CLINICAL | SET_ASIDE
ALL_SETS = (*SETS, *MADE)
PEERS = {peer.__name__: peer for peer in (link_peers.trigrams, link_peers.quickumls, link_peers.minilm)}
LSI = ("lsi", "lsi-complex")
RESAMPLES = 2000
NUMBERS = count()


def _unweighted(*evidence: str) -> dict[str, Any]:
    return {"scoring": {"weights": dict.fromkeys(evidence, 0)}}


ENCODER = named_parameters("edition", "encoder")["hybrid"]
NO_BACKGROUND = {"background": {"vocabularies": [], "word_lists": False}}
ABLATIONS = {
    "bundled vocabularies": {"background": {"vocabularies": []}},
    "borrowed synonyms": {"index": {"borrow_synonyms": False}},
    "training of the latent space": {"latent": {"epochs": 0}},
    "word pairs": {"pairs": {"per_word": 0}},
    "exact match": _unweighted("exact", "as_written"),
    "spelling cosine": _unweighted("spelling"),
    "latent cosine": _unweighted("latent"),
    "word alignment": _unweighted("phrase_covered", "name_covered", "concept_covered"),
    "agreement of details": _unweighted("contradiction", "extra_detail", "lost_detail"),
    "kind of name": _unweighted("acronym", "preferred", "secondary"),
    "hierarchy": _unweighted("children", "descendants"),
    "unstated and missed words": _unweighted("unstated", "longer", "words_missed"),
    "context words": _unweighted("context"),
}


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="link-accuracy")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--sets", nargs="+", choices=ALL_SETS, default=ALL_SETS)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    chosen = parser.parse_args(options)
    sets = {}
    for name in chosen.sets:
        if name in MADE:
            dataset = MADE[name](data, home() / name, chosen.split)
        elif name == HELD_OUT:
            dataset = hold_out_of_mondo(home() / name, chosen.split)
        else:
            dataset = LinkingSet(data / "linking" / name)
        skipped = (
            ("examples", "lsi", "ablation") if name in MADE else ("examples",) if name == HELD_OUT else ()
        )
        sets[name] = _measure(dataset, chosen.split, [part for part in chosen.parts if part not in skipped])
    return {"split": chosen.split, "sets": sets}


def _measure(dataset: LinkingSet, split: str, parts: Sequence[str]) -> dict[str, Any]:
    mentions = dataset.mentions(split)
    found: dict[str, Any] = {"mentions": len(mentions)}
    linker = _linker(dataset, "default")
    results = _link(linker, mentions)
    score = _wholly_right if dataset.folder.name == COMPOSITES else _each_part_right
    ours = score(results, mentions)

    def report(method: str, right: np.ndarray, **more: Any) -> None:
        found[method] = {
            **interval(right, mentions),
            "minus_default": interval(right - ours, mentions),
            **more,
        }
        say(f"{dataset.folder.name}, {method}: {json.dumps(found[method])}")

    def variant(method: str, hybrid: dict[str, Any], examples: Path | None = None) -> None:
        report(method, score(_link(_linker(dataset, hybrid, examples), mentions), mentions))

    report("default", ours, **_honesty(results, ours))
    if "encoder" in parts:
        variant("encoder", ENCODER)
    if "examples" in parts:
        labelled = ("train", "dev") if split == "test" else ("train",)
        examples = dataset.write_examples(home() / f"{dataset.folder.name}.jsonl", *labelled)
        taught = _link(_linker(dataset, "default", examples), mentions)
        report("with examples", score(taught, mentions), **_honesty(taught, score(taught, mentions)))
        if "encoder" in parts:
            variant("encoder, with examples", ENCODER, examples)
    for peer in filter(PEERS.__contains__, parts):
        report(peer, score(_by_peer(PEERS[peer], linker, results), mentions))
    for experiment in LSI if "lsi" in parts else ():
        report(experiment, score(_link(_linker(dataset, experiment), mentions), mentions))
    if "ablation" in parts:
        variant("without any bundled knowledge", NO_BACKGROUND)
        for part, hybrid in ABLATIONS.items():
            variant(f"without {part}", hybrid)
        bare = [mention._replace(context="") for mention in mentions]
        report("without any context", score(_link(_linker(dataset, "default"), bare), mentions))
    return found


def _linker(dataset: LinkingSet, experiment: str | dict[str, Any], examples: Path | None = None) -> Linker:
    """Built as a user would. Variants share every stage that their change does not touch."""
    if dataset.folder.name == HELD_OUT and experiment not in LSI:  # the bundled Mondo holds the answers
        experiment = {
            "background": {"vocabularies": ["mesh"]},
            **(experiment if isinstance(experiment, dict) else {}),
        }
    if isinstance(experiment, dict):
        file = home() / "variant.yaml"
        file.write_text(json.dumps({"extends": "default", "hybrid": experiment}))
        experiment = str(file)
    # Each is an edition of its own, as an edition rebuilds all of its experiments.
    edition = f"edition-{next(NUMBERS)}"
    (build,) = eigenterm.build_terms(
        dataset.folder, edition=edition, experiments=[experiment], examples=examples
    )
    return Linker(build, curated=False)


def _link(linker: Linker, mentions: Sequence[Mention]) -> list[LinkResult]:
    return linker.link([mention.phrase for mention in mentions], [mention.context for mention in mentions])


def _by_peer(peer: link_peers.Peer, linker: Linker, results: Sequence[LinkResult]) -> list[LinkResult]:
    """Our results with the peer's concept for each part, as we read it, among our own and borrowed names."""
    table = pq.read_table(linker.build.open(NameIndex).name_index, columns=["concept_id", "name"])
    names = [(row["concept_id"], row["name"], False) for row in table.to_pylist()]
    read = [result.parts or [result] for result in results]
    found = iter(link_peers.answers(peer, names, [part.read_as for parts in read for part in parts]))

    def answered(part: LinkResult) -> LinkResult:
        return replace(part, matches=[Match(next(found), "", 1, "", "", "", ())])

    return [
        replace(result, parts=list(map(answered, own))) for result, own in zip(results, read, strict=True)
    ]


def _wholly_right(results: Sequence[LinkResult], mentions: Sequence[Mention]) -> np.ndarray:
    found = ({part.best and part.best.concept_id for part in result.parts or [result]} for result in results)
    return np.array([ids == set(each.gold_ids) for ids, each in zip(found, mentions, strict=True)], float)


def _each_part_right(results: Sequence[LinkResult], mentions: Sequence[Mention]) -> np.ndarray:
    return np.array(
        [gold_rank(result, each.gold_ids) == 1 for result, each in zip(results, mentions, strict=True)], float
    )


def interval(values: np.ndarray, mentions: Sequence[Mention]) -> dict[str, float]:
    """The mean in percent, with a 95% interval that resamples whole documents, as their mentions repeat."""
    documents = [mention.document_id or f"#{number}" for number, mention in enumerate(mentions)]
    groups = np.unique(documents, return_inverse=True)[1]
    sums, sizes = np.bincount(groups, values), np.bincount(groups)
    draws = np.random.default_rng(0).integers(len(sizes), size=(RESAMPLES, len(sizes)))
    low, high = np.percentile(sums[draws].sum(axis=1) / sizes[draws].sum(axis=1), [2.5, 97.5])
    return {"percent": _percent(values), "low": _percent(low), "high": _percent(high)}


def _percent(values: Any) -> float:
    return round(100 * float(np.mean(values)), 1)


def _honesty(results: Sequence[LinkResult], right: np.ndarray) -> dict[str, Any]:
    """Coverage and precision, for each status and for each band of confidence."""
    statuses = np.array([result.status for result in results])
    confidence = np.array([result.confidence or 0 for result in results])
    groups = {status: statuses == status for status in ("matched", "ambiguous", "uncertain", "no_match")}
    groups |= {f"confidence from {floor}": confidence >= floor for floor in (0.9, 0.8, 0.6, 0.4)}
    return {
        name: {
            "coverage": _percent(held),
            "precision": _percent(right[held]),
            "expected": _percent(confidence[held]),
        }
        for name, held in groups.items()
        if held.any()
    }
