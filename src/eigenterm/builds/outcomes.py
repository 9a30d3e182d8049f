"""Why a name's latest build failed or was not promoted, kept for `status` to show after an unattended run."""

from eigenterm.files.json_files import read_json, write_json
from eigenterm.store.catalog import Kind, folder_of

FAILED = "failed"
HELD = "not promoted"


def record_problem(kind: Kind, name: str, experiment: str, problem: str | None) -> None:
    file = folder_of(kind, name) / "problems" / f"{experiment}.json"
    if problem:
        write_json(file, {"problem": problem})
    else:
        file.unlink(missing_ok=True)


def problems(kind: Kind, name: str) -> dict[str, str]:
    """By experiment."""
    return {file.stem: read_json(file)["problem"] for file in folder_of(kind, name).glob("problems/*.json")}


def forget_holds(edition: str) -> None:
    for experiment, problem in problems("edition", edition).items():
        if problem.startswith(HELD):
            record_problem("edition", edition, experiment, None)
