"""Building editions and collections from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from eigenterm.builds.drafting import PathLike, draft_reports, draft_terms
from eigenterm.pipelines.launch import build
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

    What is left out comes from the edition's stored recipe, or its family's, unless `fresh` is set.
    """
    return build(draft_terms(_listed(source), edition, family, _listed(experiments), examples, gold, fresh))


def build_reports(
    sources: OneOrMore = (),
    *,
    collection: str,
    experiments: OneOrMore = (),
    labels: PathLike | None = None,
    background: OneOrMore = (),
    edition: str | None = None,
    add: bool = False,
    fresh: bool = False,
    **options: Any,
) -> list[Build]:
    """Build a collection, one `Build` for each of its experiments. `options` are those of `ReportOptions`.

    What is left out comes from the collection's stored recipe, unless `fresh` is set. The sources replace
    the stored ones, unless `add` is set.
    """
    experiments, background = _listed(experiments), _listed(background)
    return build(
        draft_reports(
            _listed(sources), collection, experiments, labels, background, edition, options, add, fresh
        )
    )


def _listed(value: OneOrMore) -> Sequence[PathLike]:
    return [value] if isinstance(value, str | Path) else value
