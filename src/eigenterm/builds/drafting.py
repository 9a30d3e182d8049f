"""Drafting a recipe from what the user says now, and what the name or its family was built with before."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from eigenterm.builds.experiments import is_path
from eigenterm.builds.recipes import OwnExperiment, Recipe, ReportsRecipe, TermsRecipe
from eigenterm.core.errors import UserError
from eigenterm.core.home import CONF
from eigenterm.core.options import option
from eigenterm.core.parameters import validate
from eigenterm.files.json_files import name_from, now, valid_name
from eigenterm.files.yaml_files import read_yaml
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.sources.vocabularies.identify import Identity, identify
from eigenterm.store import catalog
from eigenterm.store.catalog import DEFAULT_EXPERIMENT
from eigenterm.store.families import DEMO_FAMILY, find_family

PathLike = str | Path


def draft_terms(
    sources: Sequence[PathLike],
    edition: str | None = None,
    family: str | None = None,
    experiments: Sequence[PathLike] = (),
    examples: PathLike | None = None,
    gold: PathLike | None = None,
    fresh: bool = False,
) -> TermsRecipe:
    paths = tuple(_existing(_bundled(source) or source) for source in sources)
    found = identify(paths) if paths else Identity()
    if not (edition or paths):
        raise UserError(f"Give a source to build from, or the {option('edition')} to rebuild.")
    name = valid_name(edition or name_from(found.edition or _stem(paths[0])), "an edition")

    stored = TermsRecipe.find(name)
    if stored and stored.family == DEMO_FAMILY and paths and family != DEMO_FAMILY:
        stored = None  # the user's own edition takes over the demo's name
    if not (stored or paths):
        raise UserError(f"There is no edition named {name} to rebuild. Give its SOURCE.")
    family = valid_name(family or (stored.family if stored else name_from(found.family or name)), "a family")
    earlier = stored or _current_recipe(family)
    kept = None if fresh else earlier
    released = found.released.isoformat() if found.released else None
    return TermsRecipe(
        name=name,
        family=family,
        sources=paths or (stored.sources if stored else ()),
        released=stored.released if stored and not paths else released,
        examples=_existing(examples) if examples else getattr(kept, "examples", None),
        gold=_existing(gold) if gold else getattr(kept, "gold", None),
        created_at=stored.created_at if stored else now(),
        # A new edition with experiments of its own does not also build its family's.
        **_experiments(experiments, stored or (None if experiments else kept), kept),
    )


def draft_reports(
    sources: Sequence[PathLike],
    collection: str,
    experiments: Sequence[PathLike] = (),
    labels: PathLike | None = None,
    background: Sequence[PathLike] = (),
    edition: str | None = None,
    options: Mapping[str, Any] | None = None,
    add: bool = False,
    fresh: bool = False,
) -> ReportsRecipe:
    stored = ReportsRecipe.find(valid_name(collection, "a collection"))
    paths = tuple(map(_existing, sources))
    if stored and (add or not paths):
        # A source given again moves to the end, where it revises the others.
        paths = (*(path for path in stored.sources if path not in paths), *paths)
    if not paths:
        raise UserError(f"There is no collection named {collection} to rebuild. Give its SOURCE files.")
    if edition and edition not in catalog.names("edition") and not find_family(edition):
        raise UserError(
            f"There is no edition or family named {edition}. Build it with `eigenterm build terms`."
        )
    kept = None if fresh else stored
    given = {key: value for key, value in (options or {}).items() if value}
    return ReportsRecipe(
        name=collection,
        sources=paths,
        options=validate(ReportOptions, {**(dict(kept.options) if kept else {}), **given}, "Report options"),
        labels=_existing(labels) if labels else getattr(kept, "labels", None),
        background=tuple(map(_existing, background)) or (kept.background if kept else ()),
        edition=edition or (kept.edition if kept else None),
        created_at=stored.created_at if stored else now(),
        **_experiments(experiments, stored, stored),
    )


def _experiments(given: Iterable[PathLike], extended: Recipe | None, known: Recipe | None) -> dict[str, Any]:
    """The given experiments and those of `extended`, so that none is left answering from older sources."""
    own = dict(known.own_experiments) if known else {}
    names = []
    for experiment in map(str, given):
        if is_path(experiment):
            path = _existing(experiment)
            experiment = name_from(path.stem)
            own[experiment] = OwnExperiment(path=path, parameters=read_yaml(path))
        names.append(experiment)
    names = list(dict.fromkeys([*names, *(extended.experiments if extended else ())])) or [DEFAULT_EXPERIMENT]
    return {"experiments": names, "own_experiments": {name: own[name] for name in names if name in own}}


def _current_recipe(family: str) -> TermsRecipe | None:
    found = find_family(family)
    return TermsRecipe.find(found.current) if found else None


def _bundled(source: PathLike) -> Path | None:
    """`mondo` and `mesh` name the vocabularies that ship, unless the user has a file of that name."""
    shipped = {folder.name: folder for folder in (CONF / "vocabularies").iterdir() if folder.is_dir()}
    return None if Path(source).exists() else shipped.get(str(source))


def _existing(path: PathLike) -> Path:
    resolved = Path(path).expanduser().resolve()
    if not resolved.exists():
        raise UserError(f"{path} does not exist.")
    return resolved


def _stem(path: Path) -> str:
    return path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
