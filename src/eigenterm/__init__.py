"""Learn what medical words mean from a thesaurus and from text.

Each verb is imported when first used, so that a look-up never pays for Dagster.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenterm.api.building import build_reports as build_reports
    from eigenterm.api.building import build_terms as build_terms
    from eigenterm.api.sweeps import sweep as sweep
    from eigenterm.builds.cleaning import clean as clean
    from eigenterm.builds.editions import promote as promote
    from eigenterm.builds.status import status as status
    from eigenterm.core.errors import UserError as UserError
    from eigenterm.ngrams.api import load_model as load_model
    from eigenterm.ngrams.api import save_model as save_model
    from eigenterm.ngrams.api import score_corpus as score_corpus
    from eigenterm.ngrams.api import train_corpus_model as train_corpus_model
    from eigenterm.ngrams.api import train_model as train_model
    from eigenterm.ngrams.settings import LmSettings as LmSettings
    from eigenterm.ngrams.settings import ModelSettings as ModelSettings
    from eigenterm.reports.language_models.explorer import load_report_models as load_report_models
    from eigenterm.reports.screening.opening import load_collection as load_collection
    from eigenterm.reports.screening.simulation import simulate as simulate
    from eigenterm.reports.search.enrichment import compare_concepts as compare_concepts
    from eigenterm.reports.search.subsets import Subset as Subset
    from eigenterm.store.query import sql as sql
    from eigenterm.terms.annotation.annotator import load_annotator as load_annotator
    from eigenterm.terms.diff.editions import diff_editions as diff_editions
    from eigenterm.terms.diff.mappings import review_mappings as review_mappings
    from eigenterm.terms.linking.linker import load_linker as load_linker
    from eigenterm.terms.mapping.curation import load_curator as load_curator

_MODULES = {
    "LmSettings": "ngrams.settings",
    "ModelSettings": "ngrams.settings",
    "Subset": "reports.search.subsets",
    "UserError": "core.errors",
    "build_reports": "api.building",
    "build_terms": "api.building",
    "clean": "builds.cleaning",
    "diff_editions": "terms.diff.editions",
    "load_annotator": "terms.annotation.annotator",
    "load_collection": "reports.screening.opening",
    "load_curator": "terms.mapping.curation",
    "compare_concepts": "reports.search.enrichment",
    "load_linker": "terms.linking.linker",
    "load_model": "ngrams.api",
    "load_report_models": "reports.language_models.explorer",
    "promote": "builds.editions",
    "review_mappings": "terms.diff.mappings",
    "save_model": "ngrams.api",
    "score_corpus": "ngrams.api",
    "simulate": "reports.screening.simulation",
    "sql": "store.query",
    "status": "builds.status",
    "sweep": "api.sweeps",
    "train_corpus_model": "ngrams.api",
    "train_model": "ngrams.api",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'eigenterm' has no attribute {name!r}")
    return getattr(importlib.import_module(f"eigenterm.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
