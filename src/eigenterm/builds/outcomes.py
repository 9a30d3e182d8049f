"""Why a build failed or was not promoted, or a sensor failed, kept for `status` to show."""

from contextlib import suppress
from pathlib import Path

from eigenterm.core.home import home
from eigenterm.files.json_files import Damaged, read_json, write_json
from eigenterm.store.catalog import Kind, folder_of

FAILED = "failed"
HELD = "not promoted"


def record_problem(kind: Kind, name: str, experiment: str, problem: str | None) -> None:
    _record(folder_of(kind, name), experiment, problem)


def problems(kind: Kind, name: str) -> dict[str, str]:
    """By experiment."""
    return _problems(folder_of(kind, name))


def record_sensor_problem(sensor: str, problem: str | None) -> None:
    _record(home(), sensor, problem)


def sensor_problems() -> dict[str, str]:
    return _problems(home())


def is_held(edition: str) -> bool:
    return any(problem.startswith(HELD) for problem in problems("edition", edition).values())


def forget_holds(edition: str) -> None:
    for experiment, problem in problems("edition", edition).items():
        if problem.startswith(HELD):
            record_problem("edition", edition, experiment, None)


def _record(folder: Path, subject: str, problem: str | None) -> None:
    file = folder / "problems" / f"{subject}.json"
    if problem:
        write_json(file, {"problem": problem})
    else:
        file.unlink(missing_ok=True)


def _problems(folder: Path) -> dict[str, str]:
    found = {}
    for file in sorted(folder.glob("problems/*.json")):
        with suppress(FileNotFoundError, Damaged):
            found[file.stem] = read_json(file)["problem"]
    return found
