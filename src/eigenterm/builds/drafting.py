"""Drafting a recipe from what the user says now, and what the name or its family was built with before.

New files are copied or read into records on the way. No stored recipe names them until a build is whole.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from eigenterm.builds.deliveries import Mode, replaces_with_unrelated, with_delivery, with_filters
from eigenterm.builds.editions import previous_edition
from eigenterm.builds.experiments import is_path
from eigenterm.builds.recipes import KeptFile, OwnExperiment, Recipe, ReportsRecipe, Source, TermsRecipe
from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.home import CONF
from eigenterm.core.options import option
from eigenterm.core.parameters import validate
from eigenterm.files.json_files import name_from, now, valid_name
from eigenterm.files.yaml_files import read_yaml
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.sources.vocabularies.identify import Identity, identify
from eigenterm.store import catalog
from eigenterm.store.catalog import DEFAULT_EXPERIMENT, folder_of
from eigenterm.store.families import DEMO_FAMILIES, find_family
from eigenterm.store.fingerprints import code_version, digest, path_hash
from eigenterm.store.records import keep_copy

PathLike = str | Path
INGEST = "eigenterm.sources.vocabularies.ingest"  # by name, as a rebuild need not import it


def edition_name(sources: Sequence[PathLike], edition: str | None) -> str:
    """The name that is asked for. If other sources have it already, `draft_terms` lengthens it."""
    if edition:
        return valid_name(edition, "an edition")
    if not sources:
        raise UserError(f"Give a source to build from, or the {option('edition')} to rebuild.")
    paths = _vocabulary_paths(sources)
    return name_from(identify(paths).edition or _stem(paths[0]))


def draft_terms(
    name: str,
    sources: Sequence[PathLike] = (),
    family: str | None = None,
    experiments: Sequence[PathLike] = (),
    examples: PathLike | None = None,
    gold: PathLike | None = None,
    fresh: bool = False,
) -> TermsRecipe:
    paths = _vocabulary_paths(sources)
    given, found = tuple(map(Source.of, paths)), identify(paths) if paths else Identity()
    stored = TermsRecipe.find(name)
    if stored and stored.family in DEMO_FAMILIES and paths and family != stored.family:
        stored = None  # the user's own edition takes over the demo's name
    if not (stored or paths):
        raise UserError(f"There is no edition named {name} to rebuild. Give its SOURCE.")
    family = valid_name(family or (stored.family if stored else name_from(found.family or name)), "a family")

    namesake = None
    if stored and paths and (_hashes(given), family) != (_hashes(stored.sources), stored.family):
        namesake = stored if stored.family == family else None
        name = f"{name[:90]}-{digest([_hashes(given), family])[:6]}"
        progress.say(f"{stored.name} was built from other files and stays as it is. These are {name}.")
        stored = TermsRecipe.find(name)
    elif stored and family != stored.family and _current_recipe(stored.family) == stored:
        raise UserError(
            f"{name} is the current edition of {stored.family}. Give its SOURCE to start {family}."
        )

    kept = None if fresh else stored or _current_recipe(family)
    if stored and not paths:
        ingest = stored.model_dump(include={"sources", "record", "released"})
        for source in filter(Source.has_changed, stored.sources):
            progress.say(f"{source.origin} has changed. Give it as the SOURCE to make a new edition of it.")
    else:
        record = digest([_hashes(given), code_version(INGEST)])
        ingest = {
            "sources": given,
            "record": record,
            "released": found.released and found.released.isoformat(),
        }
    recipe = TermsRecipe(
        name=name,
        family=family,
        files=_files(folder_of("edition", name), kept, examples=_listed(examples), gold=_listed(gold)),
        created_at=stored.created_at if stored else now(),
        **ingest,
        # A new edition with experiments of its own does not also build its family's.
        **_experiments(experiments, stored or namesake or (None if experiments else kept), kept or namesake),
    )
    still_there = stored and stored.family == family and stored.previous in catalog.names("edition")
    previous = stored.previous if stored and still_there else previous_edition(recipe.as_json())
    return recipe.model_copy(update={"previous": previous})


def draft_reports(
    name: str,
    sources: Sequence[PathLike] = (),
    experiments: Sequence[PathLike] = (),
    labels: PathLike | None = None,
    background: Sequence[PathLike] = (),
    edition: str | None = None,
    options: Mapping[str, Any] | None = None,
    mode: Mode = "rebuild",
    fresh: bool = False,
) -> ReportsRecipe:
    stored, paths = ReportsRecipe.find(name), list(dict.fromkeys(map(_existing, sources)))
    if not (stored or paths):
        raise UserError(f"There is no collection named {name} to rebuild. Give its SOURCE files.")
    for other in () if stored else catalog.names("collection"):
        if other.lower() == name.lower():
            raise UserError(f"There is a collection named {other}. Spell it so, or choose another name.")
    if edition and not catalog.is_edition_or_family(edition):
        raise UserError(
            f"There is no edition or family named {edition}. Build it with `eigenterm build terms`."
        )
    kept = None if fresh else stored
    given = {key: value for key, value in (options or {}).items() if value}
    recipe = ReportsRecipe(
        name=name,
        deliveries=stored.deliveries if stored else (),
        options=validate(ReportOptions, {**(dict(kept.options) if kept else {}), **given}, "Report options"),
        files=_files(folder_of("collection", name), kept, labels=_listed(labels), background=background),
        edition=edition or (kept.edition if kept else None),
        created_at=stored.created_at if stored else now(),
        **_experiments(experiments, stored, stored),
    )
    for experiment in recipe.experiments:
        recipe.experiment(experiment)  # a misspelt parameter should not wait for the files to be read
    if not paths:
        return with_filters(recipe, given, fresh, mode)
    recipe = with_delivery(recipe, paths, given, mode)
    if stored and mode == "replace" and replaces_with_unrelated(stored, recipe):
        progress.say(
            "The same ids now name other reports. Review stored labels with `eigenterm label --changed`."
        )
        if not labels:
            recipe.files.pop("labels", None)
    return recipe


def _files(folder: Path, earlier: Recipe | None, **given: Sequence[PathLike]) -> dict[str, list[KeptFile]]:
    """By role, copies of the given files, or else of the earlier recipe's."""
    files = {}
    for role, paths in given.items():
        originals = [(path, path) for path in map(_existing, paths)]
        if earlier and not originals:
            origins = (file.origin for file in earlier.files.get(role, ()))
            originals = list(zip(origins, earlier.kept(role), strict=True))
            for origin, copy in originals:
                if origin.exists() and path_hash(origin) != path_hash(copy):
                    progress.say(
                        f"{origin} differs from the copy that is used. Give {option(role)} to renew it."
                    )
        if originals:
            files[role] = [
                KeptFile(origin=origin, copy=keep_copy(folder, path)) for origin, path in originals
            ]
    return files


def _experiments(given: Iterable[PathLike], extended: Recipe | None, known: Recipe | None) -> dict[str, Any]:
    """The given experiments and those of `extended`, so that none is left answering from older sources."""
    own = {name: it for recipe in (known, extended) if recipe for name, it in recipe.own_experiments.items()}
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


def _vocabulary_paths(sources: Sequence[PathLike]) -> tuple[Path, ...]:
    return tuple(_existing(_bundled(source) or source) for source in sources)


def _bundled(source: PathLike) -> Path | None:
    """`mondo` and the like name the vocabularies that ship, unless the user has a file of that name."""
    shipped = {folder.name: folder for folder in (CONF / "vocabularies").iterdir() if folder.is_dir()}
    return None if Path(source).exists() else shipped.get(str(source))


def _hashes(sources: Sequence[Source]) -> list[str]:
    return sorted(source.hash for source in sources)


def _listed(path: PathLike | None) -> list[PathLike]:
    return [path] if path else []


def _existing(path: PathLike) -> Path:
    resolved = Path(path).expanduser().resolve()
    if not resolved.exists():
        raise UserError(f"{path} does not exist.")
    return resolved


def _stem(path: Path) -> str:
    return path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
