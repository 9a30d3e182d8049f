"""Published builds: small pointers from an edition or collection and an experiment to stage outputs."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.core.options import option
from eigenterm.files.json_files import name_from, read_json, valid_name, write_json
from eigenterm.files.stage_folder import Stages
from eigenterm.store.families import default_family
from eigenterm.store.outputs import Output, stage_folder

Kind = Literal["edition", "collection"]
KINDS: tuple[Kind, ...] = ("edition", "collection")
DEFAULT_EXPERIMENT = "default"
BUILD_COMMANDS = {"edition": "eigenterm build terms", "collection": "eigenterm build reports"}


@dataclass(frozen=True)
class Build(Stages):
    """One experiment built on one edition or collection."""

    name: str
    experiment: str
    stages: dict[str, Path]
    settings: dict[str, Any] = field(default_factory=dict)
    family: str = ""  # of an edition
    kind: Kind = "edition"
    recipe: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # the hash of each input, to tell when it is stale
    built_at: str = ""

    def outputs(self) -> list[Output]:
        return [Output.read(folder) for folder in self.stages.values()]


def folder_of(kind: Kind, name: str) -> Path:
    return home() / f"{kind}s" / valid_name(name, "an edition" if kind == "edition" else "a collection")


def pointer(kind: Kind, name: str, experiment: str) -> Path:
    return folder_of(kind, name) / "builds" / f"{valid_name(experiment, 'an experiment')}.json"


def publish(build: Build) -> None:
    fingerprints = {stage: folder.name for stage, folder in build.stages.items()}
    write_json(pointer(build.kind, build.name, build.experiment), {**asdict(build), "stages": fingerprints})


def _read(path: Path) -> Build:
    record = read_json(path)
    stages = {stage: stage_folder(stage, fingerprint) for stage, fingerprint in record["stages"].items()}
    return Build(**{**record, "stages": stages})


def builds(kind: Kind, name: str | None = None) -> list[Build]:
    """Every published build of a kind, or of one name, oldest first."""
    folders = [folder_of(kind, name)] if name else (home() / f"{kind}s").glob("*")
    found = [_read(path) for folder in folders for path in folder.glob("builds/*.json")]
    return sorted(found, key=lambda build: build.built_at)


def names(kind: Kind) -> list[str]:
    return sorted({path.parent.parent.name for path in (home() / f"{kind}s").glob("*/builds/*.json")})


def experiments(kind: Kind, name: str) -> list[str]:
    """The experiments that are built for a name."""
    return sorted(path.stem for path in folder_of(kind, name).glob("builds/*.json"))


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
    return _read(pointer(kind, name, experiment))


def open_edition(name: str | None = None, experiment: str | None = None) -> Build:
    """Without a name, the current edition of the default family."""
    if name is None:
        family = default_family()
        if family is None:
            raise UserError(
                "No edition is built yet. Run `eigenterm build terms SOURCE` or `eigenterm demo`."
            )
        name = family.current
    return open_build("edition", name, experiment)


def open_collection(name: str, experiment: str | None = None) -> Build:
    return open_build("collection", name, experiment)
