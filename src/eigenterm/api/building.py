"""Building editions and collections from Python."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from eigenterm.builds.deliveries import Mode, stored_collection, with_standing
from eigenterm.builds.drafting import PathLike, draft_reports, draft_terms, edition_name
from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.json_files import valid_name
from eigenterm.pipelines.building import build
from eigenterm.store.catalog import Build

OneOrMore = PathLike | Sequence[PathLike]


def build_terms(
    source: OneOrMore = (),
    *,
    edition: str | None = None,
    family: str | None = None,
    experiments: OneOrMore = (),
    examples: PathLike | None = None,
    gold: PathLike | None = None,
    fresh: bool = False,
) -> list[Build]:
    """Build an edition, one `Build` for each of its experiments.

    What is left out comes from the edition's stored recipe, or its family's, unless `fresh` is set. If the
    name was built from other files, these become a new edition, whose name the builds give.
    """
    name = edition_name(_listed(source), edition)
    draft = partial(draft_terms, name, _listed(source), family, _listed(experiments), examples, gold, fresh)
    return build("edition", name, draft)


def build_reports(
    sources: OneOrMore = (),
    *,
    collection: str,
    experiments: OneOrMore = (),
    labels: PathLike | None = None,
    background: OneOrMore = (),
    edition: str | None = None,
    add: bool = False,
    replace: bool = False,
    revise: bool = False,
    fresh: bool = False,
    **options: Any,
) -> list[Build]:
    """Build a collection, one `Build` for each of its experiments. `options` are those of `ReportOptions`.

    What is left out comes from the collection's stored recipe, unless `fresh` is set. With `add` the sources
    join the earlier ones; so too with `revise`, even if they give known ids unrelated texts. Otherwise they
    take the earlier ones' place, which is refused if it would drop reports, unless `replace` is set.
    """
    if replace and (add or revise):
        raise UserError(f"Give {option('add')} or {option('replace')}, not both.")
    mode: Mode = "revise" if revise else "add" if add else "replace" if replace else "rebuild"
    given = _listed(sources), _listed(experiments), labels, _listed(background), edition, options, mode, fresh
    return build(
        "collection", valid_name(collection, "a collection"), partial(draft_reports, collection, *given)
    )


def take_back(collection: str, delivery: int) -> list[Build]:
    """Build a collection without a delivery, numbered as `deliveries` lists it. Its record stays."""
    return _with_standing(collection, delivery, stands=False)


def put_back(collection: str, delivery: int) -> list[Build]:
    """Build a collection with a delivery that was taken back or replaced."""
    return _with_standing(collection, delivery, stands=True)


def _with_standing(collection: str, delivery: int, stands: bool) -> list[Build]:
    name = valid_name(collection, "a collection")
    return build("collection", name, lambda: with_standing(stored_collection(name), delivery, stands))


def _listed(value: OneOrMore) -> Sequence[PathLike]:
    return [value] if isinstance(value, str | Path) else value
