"""A collection's mentions, which for a large one are found when first needed and not by each build."""

from eigenterm.core import progress
from eigenterm.core.parallel import open_executor
from eigenterm.reports.concepts.folder import HarmVocabulary, ReportConcepts
from eigenterm.reports.concepts.harms import harm_files, index_harms
from eigenterm.reports.concepts.mentions import find_concepts
from eigenterm.reports.concepts.vocabulary import ReportVocabulary, built_vocabulary
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store.catalog import Build
from eigenterm.store.locks import using_store
from eigenterm.store.stages import run_stage
from eigenterm.terms.annotation.known_words import list_files


def vocabulary_of(collection: Build) -> ReportVocabulary:
    if built := built_vocabulary(collection):
        return built
    output, _ = run_stage(HarmVocabulary.stage, index_harms, *harm_files())
    return ReportVocabulary.of_harms(output.folder)


def open_concepts(collection: Build) -> ReportConcepts:
    if collection.has(ReportConcepts):
        return collection.open(ReportConcepts)
    with using_store():
        arguments = collection.open(ReportTable).folder, vocabulary_of(collection), list_files()
        output, computed = run_stage(
            ReportConcepts.stage, find_concepts, *arguments, open_executor=open_executor
        )
    if computed:
        progress.say(
            "The reports' symptoms and harms were looked up now, and are kept until the reports change."
        )
    return ReportConcepts(output.folder)
