"""When Dagster rebuilds a collection unasked, and how a fault in deciding so reaches `status`."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

import dagster as dg

from eigenterm.assets.partitions import partition_key
from eigenterm.builds.outcomes import record_sensor_problem
from eigenterm.builds.status import has_newer_edition
from eigenterm.core.errors import loggable
from eigenterm.store import catalog


def shown_in_status(evaluate: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Note why a sensor fails, for as long as it does."""

    @wraps(evaluate)
    def watched(context: Any) -> Any:
        try:
            result, problem = evaluate(context), None
        except Exception as error:
            result, problem = None, loggable(error, "The sensor")
        record_sensor_problem(evaluate.__name__, problem)
        if problem:
            raise dg.Failure(problem)  # out here, so that Python does not chain the original
        return result

    return watched


@lru_cache(maxsize=1)  # every asset asks, at the same moment
@shown_in_status
def newer_concepts(moment: object) -> set[str]:
    behind = filter(has_newer_edition, catalog.builds("collection"))
    return {partition_key("collection", build.name, build.experiment) for build in behind}


class EditionChanged(dg.AutomationCondition):
    """`any_deps_updated` would not do: it knows neither which edition a collection uses, nor of curation."""

    @property
    def description(self) -> str:
        return "The collection's edition has been rebuilt, replaced or curated"

    def evaluate(self, context: dg.AutomationContext) -> dg.AutomationResult:
        behind = newer_concepts(context.evaluation_time)
        return dg.AutomationResult(
            context, context.candidate_subset.compute_intersection_with_partition_keys(behind)
        )


def when_its_edition_changes(publisher: dg.AssetKey) -> dg.AutomationCondition:
    """Every stage goes by the publisher, so that all join one run. A failed one is tried again once a day."""
    condition = dg.AutomationCondition
    may_try = (
        ~condition.execution_failed()
        | EditionChanged().newly_true()
        | condition.cron_tick_passed("0 0 * * *")
    )
    # `may_try` comes first, as `newly_true` must see every partition on every tick.
    due = may_try & EditionChanged() & ~condition.in_progress()
    return condition.asset_matches(publisher, due).with_label("when its edition changes")
