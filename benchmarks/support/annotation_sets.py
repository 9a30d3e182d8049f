"""Documents with the concepts that people marked in them, and the vocabulary that they used."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import eigenterm
from benchmarks.support.linking_sets import LinkingSet
from eigenterm.terms.annotation.annotator import Annotator

SETS = ("ncbi", "bc5cdr_disease")


def documents(folder: Path, split: str) -> tuple[list[str], list[set[str]]]:
    """The split's texts, and the concept ids marked in each."""
    gold: dict[tuple[str, str], set[str]] = defaultdict(set)
    for mention in LinkingSet(folder).mentions(split):
        gold[mention.document_id, mention.context].update(mention.gold_ids)
    return [text for _, text in gold], list(gold.values())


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
