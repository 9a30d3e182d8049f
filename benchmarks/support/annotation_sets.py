"""Documents with the concepts that people marked in them, and the vocabulary that they used."""

import csv
import gzip
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import eigenterm
from eigenterm.terms.annotation.annotator import Annotator

SETS = ("ncbi", "bc5cdr_disease")


def _rows(folder: Path, table: str) -> list[dict[str, str]]:
    with gzip.open(folder / f"{table}.tsv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def names(folder: Path) -> list[tuple[str, str, bool]]:
    return [(row["id"], row["name"], row["is_preferred"] == "1") for row in _rows(folder, "concepts")]


def documents(folder: Path, split: str) -> tuple[list[str], list[set[str]]]:
    """The split's texts, and the concept ids marked in each."""
    gold: dict[str, set[str]] = defaultdict(set)
    for row in _rows(folder, "mentions"):
        if row["split"] == split:
            gold[row["doc_id"]].update(row["gold_ids"].split("|"))
    texts = {row["doc_id"]: row["text"] for row in _rows(folder, "documents")}
    return [texts[doc_id] for doc_id in gold], list(gold.values())


def build_annotator(folder: Path) -> Annotator:
    """With the default experiment, and no examples."""
    eigenterm.build_terms(folder, edition=folder.name)
    return eigenterm.load_annotator(folder.name)


def scores(found: Iterable[Iterable[str]], gold: Sequence[set[str]]) -> dict[str, float]:
    """Precision, recall and F1 over the pairs of a document and a concept, in percent."""
    predicted = list(map(set, found))
    right = sum(len(ours & theirs) for ours, theirs in zip(predicted, gold, strict=True))
    offered, marked = sum(map(len, predicted)), sum(map(len, gold))
    shares = {"precision": right / offered, "recall": right / marked, "f1": 2 * right / (offered + marked)}
    return {name: round(100 * share, 1) for name, share in shares.items()}
