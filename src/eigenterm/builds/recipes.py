"""Recipes: what an edition or a collection is built from. Every launcher reads the same one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Self

from filelock import FileLock
from pydantic import Field

from eigenterm.builds.experiments import Experiment, named_parameters, resolve
from eigenterm.core.home import conf_layers
from eigenterm.core.parameters import Parameters
from eigenterm.files.json_files import read_json, write_json
from eigenterm.files.yaml_files import read_yaml
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.store.catalog import Kind, folder_of


class OwnExperiment(Parameters):
    """An experiment given by path. Its parameters are kept, so that it outlives its file."""

    path: Path | None = None
    parameters: dict[str, Any]


class Recipe(Parameters):
    kind: ClassVar[Kind]

    name: str
    sources: tuple[Path, ...]
    experiments: tuple[str, ...]
    own_experiments: dict[str, OwnExperiment] = Field(default_factory=dict)
    created_at: str

    @classmethod
    def file(cls, name: str) -> Path:
        return folder_of(cls.kind, name) / "recipe.json"

    @classmethod
    def find(cls, name: str) -> Self | None:
        return cls.model_validate(read_json(cls.file(name))) if cls.file(name).exists() else None

    def save(self) -> None:
        write_json(self.file(self.name), self.model_dump(mode="json"))

    def record_build(self, experiment: str) -> None:
        """Save this recipe with the experiments built so far; one that never worked is not retried."""
        self.file(self.name).parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.file(self.name).with_suffix(".lock")):
            stored = self.find(self.name)
            built = tuple(dict.fromkeys([*(stored.experiments if stored else ()), experiment]))
            own = dict(stored.own_experiments) if stored else {}
            if experiment in self.own_experiments:
                own[experiment] = self.own_experiments[experiment]
            self.model_copy(update={"experiments": built, "own_experiments": own}).save()

    def experiment(self, name: str) -> Experiment:
        own = self.own_experiments.get(name)
        if own is None:
            return resolve(self.kind, name, named_parameters(self.kind, name))
        return resolve(
            self.kind, name, read_yaml(own.path) if own.path and own.path.exists() else own.parameters
        )

    def inputs(self) -> dict[str, Any]:
        """What every experiment of this recipe is built from."""
        return self.model_dump(exclude={"experiments", "own_experiments", "created_at"})

    def files(self) -> Iterator[Path]:
        """Every file or folder that a build reads."""
        for _, value in self:
            values = value if isinstance(value, tuple) else (value,)
            yield from (path for path in values if isinstance(path, Path))
        yield from conf_layers("words")


class TermsRecipe(Recipe):
    kind: ClassVar[Kind] = "edition"

    family: str
    released: str | None = None  # ISO date, when the files give one
    examples: Path | None = None
    gold: Path | None = None


class ReportsRecipe(Recipe):
    kind: ClassVar[Kind] = "collection"

    options: ReportOptions = ReportOptions()
    labels: Path | None = None
    background: tuple[Path, ...] = ()
    edition: str | None = None  # whose concepts to find in the reports


RECIPES: dict[Kind, type[TermsRecipe] | type[ReportsRecipe]] = {
    "edition": TermsRecipe,
    "collection": ReportsRecipe,
}
