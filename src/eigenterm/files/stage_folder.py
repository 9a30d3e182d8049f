"""The base of each stage's typed reader: the one place that knows what the stage's folder holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar, overload

import pyarrow as pa

from eigenterm.files.json_files import read_json

MANIFEST = "manifest.json"
READERS: dict[str, type["StageFolder"]] = {}  # by stage, of those imported so far


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What a stage function returns. A stage adds its own fields, which must be plain JSON values."""

    notes: list[str] = field(default_factory=list)  # shown to the user
    metrics: dict[str, float] = field(default_factory=dict)  # these make the stage an MLflow run


StageFacts = TypeVar("StageFacts", bound=Facts)


class TableFile:
    """Declares a Parquet table named after its attribute. On a reader, the attribute is the file's path."""

    def __init__(self, schema: pa.Schema | None = None) -> None:
        self.schema = schema

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, reader: None, owner: type) -> Self: ...
    @overload
    def __get__(self, reader: "StageFolder", owner: type) -> Path: ...
    def __get__(self, reader: "StageFolder | None", owner: type) -> Self | Path:
        return self if reader is None else reader.folder / f"{self.name}.parquet"


class StageFolder(Generic[StageFacts]):
    """A stage's folder. It opens nothing until asked, so the stage's function writes through it too."""

    stage: ClassVar[str]
    format: ClassVar[int] = 1  # raise it when the same input gives an output that is read differently
    facts_type: type[StageFacts]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        READERS.setdefault(cls.stage, cls)

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def facts(self) -> StageFacts:
        return self.facts_type(**read_json(self.folder / MANIFEST)["facts"])

    @classmethod
    def schemas(cls) -> dict[str, pa.Schema]:
        tables = (table for table in vars(cls).values() if isinstance(table, TableFile))
        return {table.name: table.schema for table in tables if table.schema is not None}


Reader = TypeVar("Reader", bound=StageFolder)


class Stages:
    """Stage folders by name. A stage function has only these; a published `Build` is these with a name."""

    def __init__(self, stages: Mapping[str, Path]) -> None:
        self._folders = stages

    def has(self, reader: type[StageFolder]) -> bool:
        return reader.stage in self._folders

    def open(self, reader: type[Reader]) -> Reader:
        return reader(self._folders[reader.stage])
