"""The order of a family's editions, and which of them is current."""

from dataclasses import replace

from filelock import FileLock

from eigenterm.builds.outcomes import forget_holds, is_held
from eigenterm.core.errors import UserError
from eigenterm.core.home import make_home
from eigenterm.files.json_files import now
from eigenterm.store import catalog
from eigenterm.store.catalog import Build
from eigenterm.store.families import Family, find_family
from eigenterm.terms.mapping.following import review_projects


def promotion_lock() -> FileLock:
    return FileLock(make_home() / "promotion.lock")


def is_older(edition: dict, other: dict) -> bool:
    """Of two recipes: by the release dates in their files, else by which was built first."""
    if edition["released"] and other["released"] and edition["released"] != other["released"]:
        return edition["released"] < other["released"]
    return edition["created_at"] < other["created_at"]


def editions_of(family: str) -> dict[str, Build]:
    """The latest build of each of a family's editions."""
    latest = {build.name: build for build in catalog.builds("edition")}
    return {name: build for name, build in latest.items() if build.family == family}


def previous_edition(recipe: dict) -> str | None:
    """The earlier edition that was in use: the family's current one, else the latest that was not held."""
    earlier = [
        build
        for name, build in editions_of(recipe["family"]).items()
        if name != recipe["name"] and is_older(build.recipe, recipe)
    ]
    family = find_family(recipe["family"])
    current = [build for build in earlier if family and build.name == family.current]
    previous = None
    for build in current or [build for build in earlier if not is_held(build.name)] or earlier:
        if previous is None or is_older(previous.recipe, build.recipe):
            previous = build
    return previous.name if previous else None


def make_current(edition: Build) -> Family:
    """The caller holds `promotion_lock`."""
    family = find_family(edition.family) or Family(edition.family, edition.name, now(), [])
    newer = [
        name for name, other in editions_of(family.name).items() if is_older(edition.recipe, other.recipe)
    ]
    family = replace(family, current=edition.name, passed_over=sorted(newer))
    family.save()
    forget_holds(edition.name)
    return family


def promote(edition: str) -> Family:
    """Make an edition its family's current one, newer or older, whatever its checks said."""
    with promotion_lock():
        builds = catalog.builds("edition", edition)
        if not builds:
            known = ", ".join(catalog.names("edition")) or "none"
            raise UserError(f"There is no edition named {edition}. These are built: {known}.")
        family = make_current(builds[-1])
    review_projects(family.name)
    return family
