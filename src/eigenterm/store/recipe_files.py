"""A name's `recipe.json`, as plain data. Reading one finishes any migration or rename that it awaits."""

from contextlib import suppress
from typing import Any

from filelock import FileLock

from eigenterm.files.json_files import Damaged, read_json, write_json
from eigenterm.store.locks import lock_file
from eigenterm.store.names import Kind, folder_of, move_stored_rows

VERSION = 2  # of recipes and pointers


def recipe_lock(kind: Kind, name: str) -> FileLock:
    """Held while a recipe or a pointer changes. Its holder may take it again."""
    return FileLock(lock_file(f"recipe-{kind}-{name}"), is_singleton=True)


def write_recipe(kind: Kind, name: str, recipe: dict[str, Any]) -> None:
    write_json(folder_of(kind, name) / "recipe.json", recipe, VERSION)


def read_recipe(kind: Kind, name: str) -> dict[str, Any] | None:
    recipe = _stored(kind, name)
    if recipe is None or (recipe["name"] == name and not _is_first_version(recipe)):
        return recipe
    with recipe_lock(kind, name):
        recipe = _stored(kind, name) or recipe  # another process may have done this while we waited
        if _is_first_version(recipe):
            from eigenterm.store import migration  # slow to import, and needed once

            recipe = migration.migrate(kind, name, recipe, VERSION)
            write_recipe(kind, name, recipe)
            migration.migrate_pointers(kind, name, recipe, VERSION)
        if recipe["name"] != name:
            if kind == "collection" and not folder_of(kind, recipe["name"]).exists():  # else it is a copy
                move_stored_rows(recipe["name"], name)
            write_recipe(kind, name, recipe := {**recipe, "name": name})
    return recipe


def _is_first_version(recipe: dict[str, Any]) -> bool:
    return "files" not in recipe


def _stored(kind: Kind, name: str) -> dict[str, Any] | None:
    """If the file is lost or damaged, the copy of the recipe in the latest pointer stands in."""
    folder = folder_of(kind, name)
    try:
        return read_json(folder / "recipe.json", VERSION)
    except (FileNotFoundError, Damaged) as error:
        pointers = []
        for pointer in folder.glob("builds/*.json"):
            with suppress(Damaged):
                pointers.append(read_json(pointer, VERSION))
        if not pointers and isinstance(error, Damaged):
            raise
    return max(pointers, key=lambda pointer: pointer["built_at"])["recipe"] or None if pointers else None
