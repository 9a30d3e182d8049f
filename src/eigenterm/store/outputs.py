"""Stage outputs: immutable folders at `stages/<stage>/<fingerprint>`, each with a manifest."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from eigenterm.core.home import home
from eigenterm.files.json_files import read_json, write_json
from eigenterm.files.stage_folder import MANIFEST
from eigenterm.store.checks import Check


def stages_root() -> Path:
    return home() / "stages"


def stage_folder(stage: str, fingerprint: str) -> Path:
    return stages_root() / stage / fingerprint


def is_stage(path: Path) -> bool:
    return path.parent.parent == stages_root()


@dataclass(frozen=True)
class Output:
    """What a stage wrote, and from what."""

    stage: str
    fingerprint: str
    module: str
    code_version: str
    inputs: list[list[str]]  # stage and fingerprint of each upstream folder
    rows: dict[str, int]
    facts: dict[str, Any]  # the stage's reader gives them as its own type of `Facts`
    measures: dict[str, float]  # by the name of the check that judges each
    warnings: list[str]
    seconds: float
    peak_mb: int

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**read_json(folder / MANIFEST))

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, asdict(self))

    @property
    def folder(self) -> Path:
        return stage_folder(self.stage, self.fingerprint)

    @property
    def notes(self) -> list[str]:
        return self.facts.get("notes", [])

    @property
    def metrics(self) -> dict[str, float]:
        return self.facts.get("metrics", {})

    def table(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    def failed_check(self, checks: Sequence[Check]) -> str | None:
        for check in checks:
            if check.fails(measured := self.measures[check.name]):
                return f"The check {check.name} stopped the build at {self.stage}: {check.problem(measured)}."
        return None

    def lineage(self) -> list["Output"]:
        """Every output that this one was computed from, upstream first, and then itself."""
        found: dict[str, Output] = {}

        def visit(output: Output) -> None:
            for stage, fingerprint in output.inputs:
                if fingerprint not in found and (folder := stage_folder(stage, fingerprint)).exists():
                    visit(Output.read(folder))
            found[output.fingerprint] = output

        visit(self)
        return list(found.values())
