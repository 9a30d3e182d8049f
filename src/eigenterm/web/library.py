"""The library's objects by the names that a request gives, where a blank name means the default."""

from collections.abc import Callable
from contextlib import suppress
from threading import Condition, Event
from typing import TypeVar

from cachetools import LRUCache, cached

from eigenterm.core.errors import UserError
from eigenterm.reports.concepts.vocabulary import ReportAnnotator, built_vocabulary
from eigenterm.reports.language_models.explorer import ReportModels
from eigenterm.reports.screening.loop import Screening
from eigenterm.reports.screening.opening import ScreenedCollection
from eigenterm.reports.search.counts import FACETS
from eigenterm.reports.search.results import search
from eigenterm.store import catalog
from eigenterm.store.catalog import DEFAULT_EXPERIMENT, Build, Kind, open_collection, open_edition
from eigenterm.store.families import default_family
from eigenterm.store.mapping_store import RowFilter, find_project, project_records
from eigenterm.terms.annotation.annotator import Annotator
from eigenterm.terms.linking.linker import Linker
from eigenterm.terms.mapping.project import MappingProject

MOST_REPORTS_COUNTED_UNASKED = 250_000
T = TypeVar("T")


def kept_open(open_build: Callable[..., T], capacity: int = 4) -> Callable[..., T]:
    """Opens a build once, however many threads ask. A rebuild has another key, so it shows at once."""
    return cached(LRUCache(capacity), key=lambda *arguments: repr(arguments), condition=Condition())(
        open_build
    )


_linkers = kept_open(Linker)
_annotators = kept_open(Annotator)
_report_annotators = kept_open(ReportAnnotator)
_collections = kept_open(ScreenedCollection)
_report_models = kept_open(lambda build: ReportModels(_collections(build)), capacity=2)
_projects = kept_open(lambda project_id: MappingProject(project_id, linker))


def linker(edition: str | None, experiment: str | None) -> Linker:
    return _linkers(open_edition(edition or None, experiment or None))


def mapping_project(name: str) -> MappingProject:
    return _projects(find_project(name).id)


def annotator(edition: str | None, experiment: str | None) -> Annotator:
    return _annotators(open_edition(edition or None, experiment or None))


def collection(name: str, experiment: str | None) -> ScreenedCollection:
    return _collections(open_collection(name, experiment or None))


def report_models(build: Build, question: str) -> ReportModels:
    return _report_models(build).for_question(question)


def screening(
    name: str, experiment: str | None, question: str | None, reviewer: str | None = None
) -> Screening:
    return collection(name, experiment).screen(question, reviewer)


def annotator_of(collection: Build) -> ReportAnnotator | None:
    """That of the collection's edition, or of the bundled harms."""
    with suppress(UserError):  # the edition may have been removed since, and screening can do without
        if vocabulary := built_vocabulary(collection):
            return _report_annotators(vocabulary)
    return None


def page_build(kind: Kind, name: str = "", experiment: str = "") -> Build:
    """What a page shows. It has choosers, so it starts from a likely build where the CLI would ask."""
    if not name:
        family = default_family() if kind == "edition" else None
        name = family.current if family else catalog.builds(kind)[-1].name
    built = catalog.experiments(kind, name)
    if not experiment and built and DEFAULT_EXPERIMENT not in built:
        experiment = built[0]
    return catalog.open_build(kind, name, experiment or None)


def page_screening(name: str, experiment: str, question: str, reviewer: str | None = None) -> Screening:
    build = page_build("collection", name, experiment)
    return screening(build.name, build.experiment, question, reviewer)


def warm_up(warm: Event) -> None:
    """Open what the pages show first, and set `warm` once only long counting is left."""
    # Whatever fails here fails again on its page, which can say why.
    with suppress(Exception):
        first = page_screening("", "", "")
        first.next_card(double=True)  # which takes no card from a reviewer
        first.collection.marker.mark({}, "warm up")
        if finder := annotator_of(first.collection.build):
            finder.annotate("warm up")
    with suppress(Exception):
        matches = search(_collections(page_build("collection")), '"warm up"')
        for field in (*FACETS, "month"):
            matches.count_by(field)
    with suppress(Exception):
        _linkers(page_build("edition")).link("warm up")
        for record in sorted(project_records(), key=lambda record: record.created_at)[-2:]:
            _projects(record.id).page(RowFilter("unreviewed"))
    warm.set()
    with suppress(Exception):
        build = page_build("collection")
        if len(_collections(build)) <= MOST_REPORTS_COUNTED_UNASKED:
            _report_models(build).frequent()
