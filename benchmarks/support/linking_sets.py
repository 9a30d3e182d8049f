"""The phrase-to-concept data sets: NCBI Disease, BC5CDR's diseases and AskAPatient."""

import csv
import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from eigenterm.text.abbreviations import expand, long_forms

SETS = ("ncbi", "bc5cdr_disease", "askapatient")


class Mention(NamedTuple):
    phrase: str
    gold_ids: tuple[str, ...]
    document_id: str
    context: str

    @property
    def expanded(self) -> str:
        """What the peers are given: the phrase with its document's abbreviations written out."""
        return expand(self.phrase, long_forms(self.context))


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
