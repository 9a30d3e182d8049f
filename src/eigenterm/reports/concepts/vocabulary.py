"""The vocabulary that a collection is annotated with: its recipe's edition, or the bundled harms."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from eigenterm.files.stage_folder import Stages
from eigenterm.reports.concepts.folder import HarmVocabulary
from eigenterm.store import catalog, curation
from eigenterm.store.catalog import Build
from eigenterm.store.curation import PhraseDecision
from eigenterm.store.fingerprints import describe, digest
from eigenterm.terms.annotation.annotator import Mention, find_mentions, open_dictionary, stages_of
from eigenterm.terms.annotation.known_words import KnownWords, list_files
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.lookup import NameIndex

HARMS = "bundled MeSH"  # stands where an edition's name would, and cannot be one
# In device reports a defibrillator gives the shock, and a catheter is flushed.
DEVICE_TALK = (PhraseDecision("veto", "shock", "D012769"), PhraseDecision("veto", "flushing", "D005483"))


class ReportVocabulary(NamedTuple):
    name: str
    stages: dict[str, Path]
    decisions: Sequence[PhraseDecision]

    @classmethod
    def of_edition(cls, name: str) -> "ReportVocabulary":
        edition = catalog.open_edition(name)
        return cls(edition.name, stages_of(edition), curation.decisions(edition.family))

    @classmethod
    def of_harms(cls, harm_vocabulary: Path) -> "ReportVocabulary":
        return cls(HARMS, dict.fromkeys((Concepts.stage, NameIndex.stage), harm_vocabulary), DEVICE_TALK)

    @property
    def version(self) -> str:
        return digest(describe(self))


class ReportAnnotator:
    def __init__(self, vocabulary: ReportVocabulary, lists: KnownWords | None = None) -> None:
        lists = lists or KnownWords.read(list_files())
        self.dictionary = open_dictionary(Stages(vocabulary.stages), lists, vocabulary.decisions)
        self.concepts = self.dictionary.concepts

    def annotate(self, texts: str | Iterable[str | None]) -> list[list[Mention]]:
        given = [texts] if isinstance(texts, str) else [text or "" for text in texts]
        return list(find_mentions(self.dictionary, given, in_reports=True))


def built_vocabulary(collection: Build) -> ReportVocabulary | None:
    """The collection's vocabulary as it stands today, unless that is yet to be indexed."""
    if edition := collection.recipe.get("edition"):
        return ReportVocabulary.of_edition(edition)
    if collection.has(HarmVocabulary):
        return ReportVocabulary.of_harms(collection.open(HarmVocabulary).folder)
    return None
