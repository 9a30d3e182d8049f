"""The decorators that turn a few lines over a stage function into the spec of a partitioned asset."""

import inspect
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import dagster as dg

from eigenterm.assets.partitions import PARTITIONS
from eigenterm.files.stage_folder import READERS
from eigenterm.resources.store import STAGES, Stage
from eigenterm.store.catalog import Kind
from eigenterm.store.checks import Check, schema
from eigenterm.store.fingerprints import code_version, digest, module_version
from eigenterm.store.outputs import Output

GROUPS = {"edition": "terms", "collection": "reports"}

Body = Callable[[Any], Output | dg.MaterializeResult | None]


def stage_asset(
    kind: Kind,
    *,
    deps: Iterable[dg.AssetSpec | dg.AssetDep] = (),
    kinds: Collection[str] = (),
    methods: Collection[str] = (),
    checks: Sequence[Check] = (),
    verdicts: Sequence[tuple[str, str]] = (),
) -> Callable[[Body], dg.AssetSpec]:
    """Make an asset of a function from a `Run` to its stage's output, or to None if the build skips it.

    It is checked against the schemas of the reader of its name. `methods` limits it to experiments of those
    methods. `verdicts` gives the name and description of each check that the function judges itself.
    """

    def decorate(body: Body) -> dg.AssetSpec:
        reader = READERS.get(body.__name__)  # the assets that publish have none
        all_checks = [schema(reader.schemas()), *checks] if reader else checks
        STAGES[dg.AssetKey(body.__name__)] = Stage(body.__name__, body, methods, all_checks, verdicts)
        return dg.AssetSpec(
            body.__name__,
            description=inspect.getdoc(body),
            group_name=GROUPS[kind],
            partitions_def=PARTITIONS[kind],
            deps=list(deps),
            kinds=set(kinds),
            code_version=_code_version(body),
            metadata={"methods": sorted(methods)} if methods else None,
            skippable=True,
        )

    return decorate


def _code_version(body: Body) -> str:
    """A hash of the asset's module, and of the library's functions that it names, with their imports."""
    named = filter(inspect.isfunction, inspect.getclosurevars(body).globals.values())
    library = sorted({it.__module__ for it in named if not it.__module__.startswith("eigenterm.assets.")})
    return digest([module_version(body.__module__), *map(code_version, library)])


def assets_in(modules: Iterable[ModuleType]) -> list[dg.AssetSpec]:
    """The stages that these modules define or import."""
    found = (value for module in modules for value in vars(module).values())
    return list({it.key: it for it in found if isinstance(it, dg.AssetSpec) and it.key in STAGES}.values())


terms_asset = partial(stage_asset, "edition")
reports_asset = partial(stage_asset, "collection")
