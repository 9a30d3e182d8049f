"""Stage outputs: immutable folders at `stages/<stage>/<fingerprint>`, each with a manifest."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from eigenterm.core.home import home
from eigenterm.files.json_files import Damaged, read_json, write_json
from eigenterm.files.stage_folder import MANIFEST
from eigenterm.store.checks import Check
from eigenterm.store.fingerprints import module_version
from eigenterm.store.seals import Seals, is_intact


def stages_root() -> Path:
    return home() / "stages"


def stage_folder(stage: str, fingerprint: str) -> Path:
    return stages_root() / stage / fingerprint


def fault_of(folder: Path) -> str | None:
    """Why a stage's folder cannot be read, if it cannot."""
    stage = folder.parent.name
    try:
        output = Output.read(folder)
    except FileNotFoundError:
        return f"its {stage} is missing"
    except (Damaged, TypeError):
        return f"its {stage} is damaged"
    if not is_intact(folder, output.seals):
        return f"its {stage} is damaged"
    if any(module_version(module) != version for module, version in output.text_rules.items()):
        return f"the rules for words have changed since its {stage} was computed"
    return None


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
    text_rules: dict[str, str]
    conf_files: list[str]  # the word lists and the like that it was given
    seals: Seals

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
        return self.facts["notes"]

    @property
    def metrics(self) -> dict[str, float]:
        return self.facts["metrics"]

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
