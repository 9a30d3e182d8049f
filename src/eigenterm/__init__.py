"""Learn what medical words mean from a thesaurus and from text.

Each verb is imported when first used, so that a look-up never pays for Dagster.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenterm.building import build_reports as build_reports
    from eigenterm.building import build_terms as build_terms
    from eigenterm.errors import UserError as UserError
    from eigenterm.reports.collection import load_collection as load_collection
    from eigenterm.reports.concepts.enrichment import compare_concepts as compare_concepts
    from eigenterm.reports.lm.api import load_model as load_model
    from eigenterm.reports.lm.api import save_model as save_model
    from eigenterm.reports.lm.api import score_corpus as score_corpus
    from eigenterm.reports.lm.api import train_corpus_model as train_corpus_model
    from eigenterm.reports.lm.api import train_model as train_model
    from eigenterm.reports.lm.explorer import load_report_models as load_report_models
    from eigenterm.reports.lm.settings import LmSettings as LmSettings
    from eigenterm.reports.lm.settings import ModelSettings as ModelSettings
    from eigenterm.reports.screening.simulation import simulate as simulate
    from eigenterm.reports.subsets import Subset as Subset
    from eigenterm.store.cleaning import clean as clean
    from eigenterm.store.query import sql as sql
    from eigenterm.store.status import status as status
    from eigenterm.sweeps import sweep as sweep
    from eigenterm.terms.annotation.annotator import load_annotator as load_annotator
    from eigenterm.terms.curation import load_curator as load_curator
    from eigenterm.terms.diff.editions import diff_editions as diff_editions
    from eigenterm.terms.diff.mappings import review_mappings as review_mappings
    from eigenterm.terms.editions import promote as promote
    from eigenterm.terms.linker import load_linker as load_linker

_MODULES = {
    "LmSettings": "reports.lm.settings",
    "ModelSettings": "reports.lm.settings",
    "Subset": "reports.subsets",
    "UserError": "errors",
    "build_reports": "building",
    "build_terms": "building",
    "clean": "store.cleaning",
    "diff_editions": "terms.diff.editions",
    "load_annotator": "terms.annotation.annotator",
    "load_collection": "reports.collection",
    "load_curator": "terms.curation",
    "compare_concepts": "reports.concepts.enrichment",
    "load_linker": "terms.linker",
    "load_model": "reports.lm.api",
    "load_report_models": "reports.lm.explorer",
    "promote": "terms.editions",
    "review_mappings": "terms.diff.mappings",
    "save_model": "reports.lm.api",
    "score_corpus": "reports.lm.api",
    "simulate": "reports.screening.simulation",
    "sql": "store.query",
    "status": "store.status",
    "sweep": "sweeps",
    "train_corpus_model": "reports.lm.api",
    "train_model": "reports.lm.api",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'eigenterm' has no attribute {name!r}")
    return getattr(importlib.import_module(f"eigenterm.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
