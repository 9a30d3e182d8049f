"""Published builds: small pointers from an edition or collection and an experiment to stage outputs.

A pointer, like the stages that it names, is derived from the recipe. Opening a build mends either.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.core.options import option
from eigenterm.files.json_files import Damaged, name_from, read_json, valid_name, write_json
from eigenterm.files.stage_folder import READERS, Reader, StageFolder, Stages
from eigenterm.store.families import default_family, find_family
from eigenterm.store.locks import is_building
from eigenterm.store.names import KINDS as KINDS
from eigenterm.store.names import Kind as Kind
from eigenterm.store.names import folder_of as folder_of
from eigenterm.store.outputs import Output, fault_of, stage_folder
from eigenterm.store.recipe_files import VERSION, read_recipe
from eigenterm.store.repairs import repair

Model = TypeVar("Model", bound=BaseModel)
DEFAULT_EXPERIMENT = "default"
BUILD_COMMANDS = {"edition": "eigenterm build terms", "collection": "eigenterm build reports"}


@dataclass
class Build(Stages):
    """One experiment built on one edition or collection."""

    name: str
    experiment: str
    _folders: dict[str, Path]  # by stage
    settings: dict[str, Any] = field(default_factory=dict, repr=False)
    family: str = ""  # of an edition
    kind: Kind = "edition"
    recipe: dict[str, Any] = field(default_factory=dict, repr=False)  # as it stood; empty if it has none
    built_at: str = ""
    size: int | None = None  # concepts or reports
    tables: list[str] = field(default_factory=list, repr=False)
    formats: dict[str, int] = field(default_factory=dict, repr=False)  # of each stage known to its release
    conf_hashes: dict[str, str] = field(default_factory=dict, repr=False)  # of the word lists that it read

    def has(self, reader: type[StageFolder]) -> bool:
        self._require_format(reader)
        return super().has(reader)

    def open(self, reader: type[Reader]) -> Reader:
        self._require_format(reader)
        return super().open(reader)

    def parameters(self, model: type[Model]) -> Model:
        """The experiment's settings. If this release has other ones, the build is computed again."""
        try:
            return model(**self.settings)
        except ValidationError:
            self._repair("its settings are those of another release")
            return model(**self.settings)

    def outputs(self) -> list[Output]:
        return [Output.read(folder) for folder in self._folders.values()]

    def folders(self) -> dict[str, Path]:
        """Where each stage is or was, unchecked. To read one, use `open`."""
        return dict(self._folders)

    def fault(self) -> str | None:
        """Why the build cannot answer as it is."""
        if not self.recipe:
            return None
        if not self._folders:
            return "this release has not computed its stages"
        behind = self.recipe.get("deliveries") != (read_recipe(self.kind, self.name) or {}).get("deliveries")
        if behind and not is_building(self.kind, self.name):
            return "its deliveries have changed"
        for stage in self._folders.keys() & READERS.keys():  # `open` checks any reader that is imported later
            if self.formats.get(stage) != READERS[stage].format:
                return f"this release has a new form of {stage}"
        return next(filter(None, map(fault_of, self._folders.values())), None)

    def mend(self) -> "Build":
        if fault := self.fault():
            self._repair(fault)
        return self

    def _require_format(self, reader: type[StageFolder]) -> None:
        if self.recipe and self.formats.get(reader.stage) != reader.format:
            self._repair(f"this release has a new form of {reader.stage}")

    def _repair(self, fault: str) -> None:
        repair(self.kind, self.name, self.experiment, fault)
        vars(self).update(vars(_read(self.kind, self.name, self.experiment)))


def pointer(kind: Kind, name: str, experiment: str) -> Path:
    return folder_of(kind, name) / "builds" / f"{valid_name(experiment, 'an experiment')}.json"


def publish(build: Build) -> None:
    fingerprints = {stage: folder.name for stage, folder in build.folders().items()}
    content = {**asdict(build), "stages": fingerprints}
    del content["_folders"]
    write_json(pointer(build.kind, build.name, build.experiment), content, VERSION)


def _read(kind: Kind, name: str, experiment: str) -> Build:
    recipe = read_recipe(kind, name)  # first, as it migrates the folder
    with suppress(FileNotFoundError, Damaged, KeyError, TypeError):
        content = read_json(pointer(kind, name, experiment), VERSION)
        folders = {stage: stage_folder(stage, known) for stage, known in content.pop("stages").items()}
        return Build(**{**content, "_folders": folders, "name": name})
    if recipe is None:
        raise UserError(f"The {kind} {name} has lost its recipe. Restore {folder_of(kind, name)}.")
    return Build(name, experiment, {}, {}, recipe.get("family", ""), kind, recipe, recipe["created_at"])


def builds(kind: Kind, name: str | None = None) -> list[Build]:
    """Every published build of a kind, or of one name, oldest first and not mended.

    A listing of all leaves out a name that cannot be read; `status` tells of it.
    """
    found = []
    for each in [name] if name else names(kind):
        with suppress(*(() if name else (UserError,))):
            found += [_read(kind, each, experiment) for experiment in experiments(kind, each)]
    return sorted(found, key=lambda build: build.built_at)


def names(kind: Kind) -> list[str]:
    folders = (home() / f"{kind}s").glob("[!.]*/")
    return sorted(
        folder.name
        for folder in folders
        if (folder / "recipe.json").exists() or any(folder.glob("builds/*.json"))
    )


def is_edition_or_family(name: str | None) -> bool:
    return bool(name and (name in names("edition") or find_family(name)))


def experiments(kind: Kind, name: str) -> list[str]:
    """The experiments that are built for a name."""
    published = [path.stem for path in folder_of(kind, name).glob("builds/*.json")]
    return sorted(published or (read_recipe(kind, name) or {}).get("experiments", ()))


def open_build(kind: Kind, name: str, experiment: str | None = None) -> Build:
    """Without an experiment, `default`, or else the only one built."""
    built = experiments(kind, name)
    if not built:
        known = ", ".join(names(kind))
        hint = f"These are built: {known}." if known else f"Run `{BUILD_COMMANDS[kind]}` or `eigenterm demo`."
        raise UserError(f"There is no {kind} named {name}. {hint}")
    if experiment is None:
        if len(built) > 1 and DEFAULT_EXPERIMENT not in built:
            raise UserError(
                f"The {kind} {name} has several experiments: {', '.join(built)}. Give {option('experiment')}."
            )
        experiment = built[0] if len(built) == 1 else DEFAULT_EXPERIMENT
    elif experiment.endswith((".yaml", ".yml")):
        experiment = name_from(Path(experiment).stem)
    if experiment not in built:
        raise UserError(
            f"The {kind} {name} has no experiment {experiment}; it has {', '.join(built)}. "
            f"Add it with `{BUILD_COMMANDS[kind]} --{kind} {name} --experiment {experiment}`."
        )
    return _read(kind, name, experiment).mend()


def open_edition(name: str | None = None, experiment: str | None = None) -> Build:
    """A family's name stands for its current edition, and no name for the default family's."""
    if name is None:
        family = default_family()
        if family is None:
            raise UserError(
                "No edition is built yet. Run `eigenterm build terms SOURCE` or `eigenterm demo`."
            )
        name = family.current
    elif not experiments("edition", name) and (family := find_family(name)):
        name = family.current
    return open_build("edition", name, experiment)


def open_collection(name: str, experiment: str | None = None) -> Build:
    return open_build("collection", name, experiment)
