"""The Reports page's tabs that look across its matches: themes, and reports of one event."""

from typing import Any

from eigenterm.reports.search.event_links import event_links
from eigenterm.reports.search.export import records
from eigenterm.reports.search.results import Matches
from eigenterm.reports.themes.clusters import TooFewDescriptions, find_themes

PAGE_LINKS = 10
MOST_LISTED = 2000  # a theme is opened by a query of its ids


def themes_tab(matches: Matches) -> dict[str, Any]:
    try:
        themes = find_themes(matches)
    except TooFewDescriptions as refusal:
        return {"themes": [], "refusal": str(refusal)}
    typical = [report_id for theme in themes for report_id in theme.typical_ids]
    reports = _records_by_id(matches, typical)
    return {"themes": themes, "refusal": None, "reports": reports, "most_listed": MOST_LISTED}


def links_tab(matches: Matches, start: int) -> dict[str, Any]:
    links = event_links(matches)
    start = start if start < len(links) else 0
    shown = links[start : start + PAGE_LINKS]
    report_ids = {report_id for link in shown for report_id in (link.report_id, link.other_id)}
    return {
        "links": shown,
        "link_count": len(links),
        "open_links": sum(link.state == "suggested" for link in links),
        "start": start,
        "step": PAGE_LINKS,
        "reports": _records_by_id(matches, list(report_ids)),
    }


def _records_by_id(matches: Matches, report_ids: list[str]) -> dict[str, dict[str, Any]]:
    rows = matches.collection.features.rows_of(report_ids)
    return {record["report_id"]: record for record in records(matches.collection, rows, matches.marks)}
