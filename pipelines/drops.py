"""Building what is in the inbox. Each drop succeeds or fails by itself."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import dagster as dg

from eigenterm.builds.drafting import draft_reports, draft_terms, edition_name
from eigenterm.builds.inbox import Drop, drops
from eigenterm.core.errors import loggable
from eigenterm.core.site_settings import site_settings
from eigenterm.pipelines.building import build
from eigenterm.pipelines.graphs import BUILD_TAG
from eigenterm.store.locks import using_store

MOST_ATTEMPTS = 3


def due_drops() -> list[Drop]:
    quiet_seconds = site_settings().inbox_quiet_seconds
    return [drop for drop in drops() if drop.is_due(quiet_seconds)]


def build_due_drops() -> int:
    """Editions go first, as reports may use them; whatever killed a build goes last. Counts the failures."""
    with using_store():
        batches = defaultdict(list)
        for drop in sorted(due_drops(), key=lambda drop: drop.progress().attempts):
            is_alone = drop.kind == "edition" or drop.progress().attempts
            batches[drop.path if is_alone else drop.name].append(drop)
        return sum(map(_build_batch, batches.values()))


def _build_batch(batch: list[Drop]) -> int:
    """A collection's drops go together if they can, and else one by one."""
    failed = [] if _attempt(batch) else batch
    if len(batch) > 1:
        failed = [drop for drop in failed if not _attempt([drop])]
    if batch[0].kind == "collection" and len(failed) < len(batch):
        # FDA's device files fail until the text files are there.
        waiting = [drop for drop in drops() if (drop.kind, drop.name) == ("collection", batch[0].name)]
        failed = [drop for drop in waiting if drop.progress().state == "failed" and not _attempt([drop])]
    return len(failed)


def _attempt(batch: Sequence[Drop]) -> bool:
    before = {drop: drop.progress() for drop in batch}
    problem = None
    if any(progress.attempts >= MOST_ATTEMPTS for progress in before.values()):
        problem = f"Its build was killed {MOST_ATTEMPTS} times, perhaps for want of memory."
    else:
        for drop, progress in before.items():
            drop.note(progress, state="building", attempts=progress.attempts + 1, problem=None)
        try:
            _build(batch)
        except Exception as error:
            problem = loggable(error, "The build")
    for drop, progress in before.items():
        drop.note(progress, state="failed" if problem else "done", problem=problem)
    return problem is None


def _build(batch: Sequence[Drop]) -> None:
    first = batch[0]
    if first.kind == "edition":
        name = edition_name([first.path], None)
        build("edition", name, partial(draft_terms, name, [first.path], first.family), note_problems=False)
        return
    paths = [drop.path for drop in batch if not drop.was_delivered()]
    # A killed build may have stored the delivery, and not yet have built every experiment on it.
    if paths or first.progress().attempts > 1:
        draft = partial(draft_reports, first.name, paths, mode="add")
        build("collection", first.name, draft, note_problems=False)


@dg.op
def build_drops() -> None:
    if failures := build_due_drops():
        raise dg.Failure(f"{failures} of the drops failed. `eigenterm status` says why.", allow_retries=False)


@dg.job(tags=BUILD_TAG, description="Build whatever is due in the inbox. Each build is a run of its own.")
def build_inbox() -> None:
    build_drops()
