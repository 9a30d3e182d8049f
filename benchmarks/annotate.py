"""Words annotated per second on one thread, beside QuickUMLS at the threshold of its best F1 on these texts.

Each side reads the BC5CDR test abstracts once, with its index open and nothing cached from them.
Then the `report_concepts` stage annotates a collection of their sentences, on one core and on all.
"""

import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.support.annotation_sets import build_annotator, documents, scores
from benchmarks.support.linking_sets import LinkingSet
from benchmarks.support.measure import gain_of_all_cores, measure, one_core, require
from benchmarks.support.quickumls_runs import run_quickumls
from eigenterm.core.parallel import open_executor
from eigenterm.reports.concepts.folder import FIELDS, ReportConcepts
from eigenterm.reports.concepts.mentions import find_concepts
from eigenterm.reports.concepts.vocabulary import ReportVocabulary
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.terms.annotation.known_words import list_files
from eigenterm.text.normal import normal_form

BEST_THRESHOLD = 0.9  # as `annotate-accuracy` finds
LEAST_AGREEMENT = 0.7
COPIES = 50  # of the sentences in the collection. There are more of them than a shard holds.


def run(data: Path, options: list[str]) -> dict:
    folder = data / "linking" / "bc5cdr_disease"
    texts, gold = documents(folder, "test")
    words = sum(len(text.split()) for text in texts)
    annotator = build_annotator(folder)
    normal_form.cache_clear()  # the build filled it
    with one_core():
        ours = measure(lambda: annotator.annotate(texts))
        (peer,) = run_quickumls(LinkingSet(folder).names(), texts, [BEST_THRESHOLD])

    our_ids = [{mention.concept_id for mention in mentions} for mentions in ours.value]
    offered = [{concept_id for _, _, ids in spans for concept_id in ids} for spans in peer.spans]
    agreement = scores(our_ids, offered)["precision"] / 100
    require(agreement >= LEAST_AGREEMENT, f"QuickUMLS offers only {agreement:.0%} of our concepts")
    return {
        "words": words,
        "quickumls_threshold": BEST_THRESHOLD,
        "words_per_second": round(words / ours.seconds),
        "quickumls_words_per_second": round(words / peer.seconds),
        "ratio": round(peer.seconds / ours.seconds, 1),
        "agreement": round(agreement, 3),
        "f1": scores(our_ids, gold)["f1"],
        "quickumls_f1": scores(([ids[0] for _, _, ids in spans] for spans in peer.spans), gold)["f1"],
        "collection": _collection_figures(texts, annotator.edition),
    }


def _collection_figures(texts: list[str], edition: str) -> dict[str, float]:
    sentences = [sentence for text in texts for sentence in text.split(". ")] * COPIES
    columns = {"report_id": list(map(str, range(len(sentences)))), FIELDS[0]: sentences}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pq.write_table(pa.table(columns | {FIELDS[1]: [""] * len(sentences)}), ReportTable(folder).reports)

        def mentions() -> pa.Table:
            with open_executor() as executor:
                vocabulary = ReportVocabulary.of_edition(edition)
                find_concepts(folder, folder, vocabulary, list_files(), executor=executor)
            return pq.read_table(ReportConcepts(folder).report_concepts)

        return {"reports": len(sentences), **gain_of_all_cores(mentions)}
