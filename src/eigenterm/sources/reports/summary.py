"""The facts of an ingested collection."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from eigenterm.files.duck import connect
from eigenterm.sources.reports.delivery import DeliveredFile

_COUNTS = """
SELECT count(*) AS reports,
    count(*) FILTER (description IS NULL) AS reports_without_description,
    count(*) FILTER (description IS NULL AND manufacturer_narrative IS NULL) AS reports_without_text,
    count(manufacturer_narrative) AS manufacturer_narratives,
    count(form_answers) AS form_answers,
    count(*) FILTER (origin = 'generated') AS generated,
    (SELECT count(DISTINCT report_id) FROM report_revisions) AS revised,
    min(date_received)::VARCHAR AS first_received,
    max(date_received)::VARCHAR AS data_date
FROM reports
"""


def summarise(out: Path, files: Sequence[DeliveredFile]) -> dict[str, Any]:
    with connect(out) as database:
        facts = database.sql(_COUNTS).to_arrow_table().to_pylist()[0]
    dated = f", received from {facts['first_received']} to {facts['data_date']}" if facts["data_date"] else ""
    size = "1 report" if facts["reports"] == 1 else f"{facts['reports']:,} reports"
    notes = [f"The collection has {size}{dated}."]
    if facts["reports_without_description"]:
        notes.append(f"{facts['reports_without_description']:,} of them have no event description.")
    if facts["revised"]:
        notes.append(f"Later lines changed {facts['revised']:,} of them; see the table report_revisions.")
    if facts["generated"]:
        notes.append(f"{facts['generated']:,} of them are generated examples, not real reports.")
    if updates := [file.openfda_updated for file in files if file.openfda_updated]:
        facts["openfda_updated"] = max(updates)
        notes.append(f"openFDA's data is dated {max(updates)}.")
    # Pages of one search share its total.
    for total in sorted({file.openfda_total for file in files}):
        records = sum(file.lines for file in files if file.openfda_total == total)
        if records < total:
            notes.append(
                f"openFDA counted {total:,} matches, but the files hold {records:,}. "
                "`eigenterm fetch maude` gets them all."
            )
    return facts | {"notes": notes}
