"""Recipes: which records an edition or a collection is built from, and with which experiments."""

from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field

from eigenterm.builds.experiments import Experiment, named_parameters, resolve
from eigenterm.core.errors import UserError
from eigenterm.core.parameters import Parameters
from eigenterm.files.yaml_files import read_yaml
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.store.fingerprints import digest, path_hash
from eigenterm.store.names import Kind, folder_of
from eigenterm.store.recipe_files import read_recipe, write_recipe
from eigenterm.store.records import DELIVERIES, THESAURUS


class OwnExperiment(Parameters):
    """An experiment given by path. Its parameters are kept, so that it outlives its file."""

    path: Path | None = None
    parameters: dict[str, Any]


class Source(Parameters):
    """A file or folder that was read into a record. It is needed again only if the record is lost."""

    origin: Path
    hash: str

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(origin=path, hash=path_hash(path))

    def has_changed(self) -> bool:
        return self.origin.exists() and path_hash(self.origin) != self.hash


class KeptFile(Parameters):
    origin: Path  # only to tell the user when it has changed
    copy_path: Path = Field(alias="copy")  # within the edition's or collection's folder


class Delivery(Parameters):
    """Files that were added to a collection together."""

    record: str
    sources: tuple[Source, ...]
    options: ReportOptions
    added_at: str
    withdrawn_at: str | None = None  # when it was taken back or replaced; its record stays


class Recipe(Parameters):
    kind: ClassVar[Kind]

    name: str
    experiments: tuple[str, ...]
    own_experiments: dict[str, OwnExperiment] = Field(default_factory=dict)
    created_at: str
    files: dict[str, tuple[KeptFile, ...]]  # by role: examples, gold, labels or background

    @classmethod
    def find(cls, name: str) -> Self | None:
        stored = read_recipe(cls.kind, name)
        return cls.model_validate(stored) if stored else None

    @property
    def folder(self) -> Path:
        return folder_of(self.kind, self.name)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)

    def save(self) -> None:
        write_recipe(self.kind, self.name, self.as_json())

    def record_build(self, experiment: str) -> None:
        """Save this recipe with the experiments built so far; one that never worked is not retried."""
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
        return self.model_dump(exclude={"name", "experiments", "own_experiments", "created_at"})

    def digests(self) -> dict[str, str]:
        """A hash of each input, by its role."""
        return {role: digest([file.copy_path for file in files]) for role, files in self.files.items()}

    def kept(self, role: str) -> tuple[Path, ...]:
        return tuple(self.folder / file.copy_path for file in self.files.get(role, ()))

    def records(self) -> set[Path]:
        """The folder of every record that the recipe names."""
        return {path.parent for role in self.files for path in self.kept(role)}


class TermsRecipe(Recipe):
    kind: ClassVar[Kind] = "edition"

    family: str
    released: str | None = None  # ISO date, when the files give one
    sources: tuple[Source, ...]
    record: str
    previous: str | None = None  # the edition that its changes are counted against

    @property
    def examples(self) -> Path | None:
        return next(iter(self.kept("examples")), None)

    @property
    def gold(self) -> Path | None:
        return next(iter(self.kept("gold")), None)

    @property
    def thesaurus(self) -> Path:
        return self.folder / THESAURUS / self.record

    def digests(self) -> dict[str, str]:
        return {"vocabulary": self.record, **super().digests()}

    def records(self) -> set[Path]:
        return {self.thesaurus, *super().records()}


class ReportsRecipe(Recipe):
    kind: ClassVar[Kind] = "collection"

    deliveries: tuple[Delivery, ...]  # oldest first, and never shortened
    options: ReportOptions = ReportOptions()  # where the next delivery's start from
    edition: str | None = None  # whose concepts to find in the reports

    @property
    def labels(self) -> Path | None:
        return next(iter(self.kept("labels")), None)

    @property
    def background(self) -> tuple[Path, ...]:
        return self.kept("background")

    @property
    def standing(self) -> list[Delivery]:
        return [delivery for delivery in self.deliveries if not delivery.withdrawn_at]

    def digests(self) -> dict[str, str]:
        standing = [(delivery.record, delivery.options.model_dump()) for delivery in self.standing]
        return {"deliveries": digest(standing), **super().digests()}

    def records(self) -> set[Path]:
        return {
            self.folder / DELIVERIES / delivery.record for delivery in self.deliveries
        } | super().records()


RECIPES: dict[Kind, type[TermsRecipe] | type[ReportsRecipe]] = {
    "edition": TermsRecipe,
    "collection": ReportsRecipe,
}


def unchanged_origins(sources: tuple[Source, ...], record: Path) -> list[Path]:
    """The files to read into a record that is not there."""
    for source in sources:
        if not source.origin.exists() or (source.hash and source.has_changed()):
            raise UserError(
                f"{record} is missing or damaged, and {source.origin} is no longer as it was read. "
                "Restore either from a backup."
            )
    return [source.origin for source in sources]
