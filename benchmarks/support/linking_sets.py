"""The phrase-to-concept data sets: NCBI Disease, BC5CDR's diseases, AskAPatient, and Mondo's synonyms."""

import csv
import gzip
import json
import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from eigenterm.core.home import CONF
from eigenterm.text.normal import words

HELD_OUT = "mondo_held_out"
SETS = ("ncbi", "bc5cdr_disease", "askapatient", HELD_OUT)


class Mention(NamedTuple):
    phrase: str
    gold_ids: tuple[str, ...]
    document_id: str
    context: str


@dataclass(frozen=True)
class LinkingSet:
    folder: Path

    def rows(self, table: str) -> list[dict[str, str]]:
        with gzip.open(self.folder / f"{table}.tsv.gz", "rt", encoding="utf-8") as lines:
            return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))

    def names(self) -> list[tuple[str, str, bool]]:
        return [(row["id"], row["name"], row["is_preferred"] == "1") for row in self.rows("concepts")]

    def mentions(self, *splits: str) -> list[Mention]:
        texts = {row["doc_id"]: row["text"] for row in self.rows("documents")}
        return [
            Mention(
                row["mention"], tuple(row["gold_ids"].split("|")), row["doc_id"], texts.get(row["doc_id"], "")
            )
            for row in self.rows("mentions")
            if row["split"] in splits
        ]

    def write_examples(self, file: Path, *splits: str) -> Path:
        rows = (
            {"phrase": mention.phrase, "concept_id": "|".join(mention.gold_ids), "context": mention.context}
            for mention in self.mentions(*splits)
        )
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return file


def hold_out_of_mondo(folder: Path, split: str) -> LinkingSet:
    mondo = LinkingSet(CONF / "vocabularies" / "mondo")
    names: dict[str, list[str]] = defaultdict(list)
    for concept, name, _ in sorted(mondo.names(), key=lambda row: not row[2]):
        names[concept].append(name)
    held_out = hold_out_synonyms(folder, names, split)
    shutil.copy(mondo.folder / "relations.tsv.gz", folder)
    return held_out


def hold_out_synonyms(folder: Path, names: dict[str, list[str]], split: str, count: int = 2000) -> LinkingSet:
    """A vocabulary, less one synonym each of some concepts. Those synonyms are the mentions.

    Names with the same words go too. An acronym, or a name of several concepts, is never chosen.
    """
    all_bags = {concept: {name: tuple(sorted(words(name))) for name in own} for concept, own in names.items()}
    holders = Counter(bag for bags in all_bags.values() for bag in set(bags.values()))
    chance = random.Random(split)
    mentions: list[tuple[str, ...]] = []
    for concept in chance.sample(sorted(names), len(names)):
        bags = all_bags[concept]
        others = [name for name in bags if bags[name] != bags[names[concept][0]] and not name.isupper()]
        others = [name for name in others if holders[bags[name]] == 1]
        if others and len(mentions) < count:
            held = chance.choice(others)
            mentions.append((held, concept))
            names[concept] = [name for name in bags if bags[name] != bags[held]]
    return write_set(folder, names, split, mentions)


def write_set(
    folder: Path, names: Mapping[str, list[str]], split: str, mentions: Iterable[tuple[str, ...]]
) -> LinkingSet:
    """Each concept's preferred name comes first. A mention is a phrase and its `|`-joined gold ids."""
    kept = (
        (concept, name, str(int(not place))) for concept in names for place, name in enumerate(names[concept])
    )
    tables = {
        "concepts": [("id", "name", "is_preferred"), *kept],
        "mentions": [("split", "doc_id", "mention", "gold_ids"), *((split, "", *each) for each in mentions)],
        "documents": [("doc_id", "text")],
    }
    folder.mkdir(parents=True)
    for table, rows in tables.items():
        with gzip.open(folder / f"{table}.tsv.gz", "wt", encoding="utf-8") as lines:
            lines.writelines("\t".join(row) + "\n" for row in rows)
    return LinkingSet(folder)
