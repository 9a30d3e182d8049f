"""Comparing two built editions by name."""

import pyarrow as pa

from eigenterm.core.errors import UserError
from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.store import catalog
from eigenterm.store.catalog import DEFAULT_EXPERIMENT, Build
from eigenterm.terms.diff.changes import find_changes


def open_pair(old: str, new: str) -> tuple[Build, Build]:
    """A build of each edition, of one experiment where they share one."""
    built = [catalog.experiments("edition", name) for name in (old, new)]
    shared = set(built[0]) & set(built[1])
    before, after = (
        catalog.open_edition(
            name, min(shared or own, key=lambda e: (e != DEFAULT_EXPERIMENT, e), default=None)
        )
        for name, own in zip((old, new), built, strict=True)
    )
    if before.family != after.family:
        raise UserError(
            f"{old} is of the family {before.family} and {new} of {after.family}. If they are one "
            f"vocabulary, run `eigenterm build terms SOURCE --edition {new} --family {before.family}`."
        )
    return before, after


def diff_editions(old: str, new: str) -> pa.Table:
    """One row for each concept added, removed, merged, reidentified, renamed or moved."""
    before, after = open_pair(old, new)
    return find_changes(before.open(Thesaurus), after.open(Thesaurus))[0]
