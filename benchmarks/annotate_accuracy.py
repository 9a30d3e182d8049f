"""Concept F1 per document, with no labels, beside QuickUMLS at its best threshold on the same split."""

import argparse
from pathlib import Path

from benchmarks.support.annotation_sets import SETS, build_annotator, documents, scores
from benchmarks.support.linking_sets import LinkingSet
from benchmarks.support.quickumls_runs import run_quickumls

THRESHOLDS = (0.7, 0.8, 0.9, 1.0)


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="python -m benchmarks annotate-accuracy")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args(options)
    result: dict = {"split": arguments.split}
    for name in SETS:
        folder = data / "linking" / name
        texts, gold = documents(folder, arguments.split)
        found = build_annotator(folder).annotate(texts)
        ours = scores(([mention.concept_id for mention in mentions] for mentions in found), gold)
        result[name] = {"documents": len(texts), "eigenterm": ours}
        if not arguments.no_peer:
            runs = [
                scores(([ids[0] for _, _, ids in spans] for spans in peer.spans), gold)
                | {"threshold": peer.threshold}
                for peer in run_quickumls(LinkingSet(folder).names(), texts, THRESHOLDS)
            ]
            result[name]["quickumls"] = max(runs, key=lambda each: each["f1"])
    return result
