"""Merging entries into one row for each report, a bounded chunk of reports at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa

from eigenterm.sources.reports.chunks import read_chunks
from eigenterm.sources.reports.report_table import DEVICE_FIELDS, REPORT, REVISION
from eigenterm.sources.reports.settings import GENERATED_PREFIX

SUPERSEDED = "repeated or revised by a later line"
JOINED = "joined to an earlier row with the same id"

# Before 1996 FDA glued the answers to a form onto each narrative. They open with one of these sentences.
FORM_START = (
    r"(?:DEVICE (?:NOT )?LABELED FOR SINGLE USE|INVALID DATA - REGARDING SINGLE USE LABELING OF DEVICE)\."
    r"\s*PATIENT MEDICAL STATUS"
)

_MACROS = r"""
CREATE OR REPLACE MACRO distinct_items(xs) AS list_filter(xs, lambda x, i: list_position(xs, x) = i);

-- FDA writes ¿ for any mark that its character set lacks. Only punctuation replaces it, so the words stay.
CREATE OR REPLACE MACRO mended(text) AS CASE WHEN NOT contains(text, '¿') THEN text ELSE text
    .regexp_replace('(\pL)¿((?i:s|t|m|d|ve|re|ll|clock)\b)', $$\1'\2$$, 'g')
    .regexp_replace('(\d)¿(\d)', '\1-\2', 'g')
    .regexp_replace('(^|[\s(])¿([^\s¿?](?:[^¿?]*[^\s¿?])?)¿', '\1"\2"', 'g') END;
"""

# `superseded`: a later line of FDA's has the same key, or a later file has the same record. A line with no
# text supersedes none that has some. A corrected device gets a new sequence number, so a report's
# devices all come from the latest file that has any.
_CHUNK = """
CREATE OR REPLACE TABLE chunk AS
WITH ranked AS (
    SELECT *, (file::BIGINT << 40) + line AS rank,
        -- Text outranks any lateness. Rows of one table tie, so that they are joined.
        CASE WHEN part = 'record' THEN file::BIGINT ELSE rank END
            + ((description NOT NULL OR manufacturer_narrative NOT NULL)::BIGINT << 62) AS claim,
        CASE WHEN part IN ('record', 'master') THEN 0 ELSE coalesce(item, -rank) END AS slot,
        CASE WHEN contains(description, 'PATIENT MEDICAL STATUS')
            THEN nullif(regexp_extract(description, $form), '') END AS form
    FROM chunk_entries
), latest AS (
    SELECT report_id, part, slot, max(claim) AS best, min(rank) AS earliest,
        max(max(file)) OVER (PARTITION BY report_id, part) AS last_file
    FROM ranked GROUP BY report_id, part, slot
)
SELECT ranked.* REPLACE (
        mended(CASE WHEN form IS NULL THEN description
            ELSE nullif(rtrim(left(description, -length(form))), '') END) AS description,
        mended(manufacturer_narrative) AS manufacturer_narrative,
        coalesce(form, form_answers) AS form_answers
    ),
    claim < best OR (part = 'device' AND file < last_file) AS superseded,
    part = 'record' AND rank > earliest AND file = earliest >> 40 AS joined
FROM ranked JOIN latest USING (report_id, part, slot)
"""

# A version is what one table says of a report, or one master line, or all of FDA's lines of one kind. Each
# field comes from the latest version that has it.
_MERGE = """
CREATE OR REPLACE TABLE merged AS
WITH placed AS (
    SELECT *, CASE part WHEN 'record' THEN file WHEN 'master' THEN rank END AS version, (item, rank) AS place
    FROM chunk WHERE NOT superseded OR part IN ('record', 'master')
), sizes AS (
    SELECT report_id, part, version, count(*) AS size FROM placed GROUP BY ALL
), sized AS (
    SELECT placed.*, size FROM placed JOIN sizes ON placed.report_id = sizes.report_id
        AND placed.part = sizes.part AND placed.version IS NOT DISTINCT FROM sizes.version
), versions AS (
    SELECT report_id, part, rank, {single} FROM sized WHERE size = 1
    UNION ALL BY NAME
    SELECT report_id, part, max(rank) AS rank, {several} FROM sized WHERE size > 1
    GROUP BY report_id, part, version
), reports AS (
    SELECT report_id, {latest},
        arg_max(date_received, rank + ((part IN ('record', 'master'))::BIGINT << 62)) AS date_received,
        arg_max(manufacturer, rank + ((part <> 'master')::BIGINT << 62)) AS manufacturer,
        arg_max_null(devices, rank) FILTER (product_codes NOT NULL OR brand NOT NULL) AS all_devices,
        {own_columns} AS own_columns,
        min(origin) AS read_as
    FROM versions GROUP BY report_id
), led AS (
    SELECT *, CASE WHEN len(all_devices) > 1 THEN all_devices END AS devices,
        coalesce(list_filter(devices, lambda each: list_contains($codes::VARCHAR[], each.product_code))[1],
            devices[1]) AS main
    FROM reports
)
SELECT * REPLACE ({replaced}),
    coalesce(main.product_code, list_min(list_intersect(product_codes, $codes)), product_codes[1])
        AS product_code,
    CASE WHEN starts_with(report_number, $generated) THEN 'generated' ELSE read_as END AS origin
FROM led WHERE {condition}
"""
_TEXTS = ("description", "manufacturer_narrative", "form_answers")
_LISTS = ("product_codes", "problem_codes", "patient_problem_codes", "patient_outcomes")
_OWN_RULE = ("date_received", "manufacturer", "origin")
_NOT_SCALARS = ("report_id", "product_code", "devices", "own_columns", *_TEXTS, *_LISTS, *_OWN_RULE)
_SCALARS = tuple(name for name in REPORT.names if name not in _NOT_SCALARS)

_OUTCOMES = """
SELECT file, merged.report_id NOT NULL AS passes,
    CASE WHEN superseded THEN $superseded WHEN joined THEN $joined ELSE coalesce(repair, '') END AS reason,
    sum(lines)::BIGINT, min(line)
FROM chunk LEFT JOIN merged USING (report_id) GROUP BY ALL
"""

_REVISED = " UNION ALL ".join(
    f"SELECT report_id, '{name}' AS field, file, line FROM chunk JOIN merged USING (report_id) "
    f"WHERE NOT contains(merged.{name}, chunk.{name})"
    for name in ("description", "manufacturer_narrative", "event_type")
)


@dataclass(frozen=True)
class Chunk:
    reports: pa.Table
    revisions: pa.Table
    # File, whether the report passed the filters, reason (empty for a plain line), lines, first line.
    outcomes: list[tuple[int, bool, str, int, int]]


def merge(
    database: duckdb.DuckDBPyConnection, scratch: Path, condition: str, codes: list[str], files: list[str]
) -> Iterator[Chunk]:
    """The reports in the view `selected` that meet the condition, by id: shorter first, so 9 precedes 10.

    A report is shown under the first of its devices that has one of the product `codes`.
    """
    database.execute(_MACROS)
    parameters = {"generated": GENERATED_PREFIX, "codes": codes}
    in_order = f"SELECT {', '.join(REPORT.names)} FROM merged ORDER BY length(report_id), report_id"
    for entries in read_chunks(database, scratch):
        database.register("chunk_entries", entries)
        database.execute(_CHUNK, {"form": f"(?s){FORM_START}.*"})
        database.execute(_merge_query(condition), parameters)
        outcomes = database.execute(_OUTCOMES, {"superseded": SUPERSEDED, "joined": JOINED}).fetchall()
        revised = database.sql(f"{_REVISED} ORDER BY ALL").to_arrow_table()
        revised = revised.set_column(2, "file", pa.array(files).take(revised["file"]))
        revisions = pa.table(revised.columns, schema=REVISION)
        yield Chunk(database.sql(in_order).to_arrow_table().cast(REPORT), revisions, outcomes)


def _merge_query(condition: str) -> str:
    def in_order(value: str, where: str = "", place: str = "place") -> str:
        placed = f"list({{'at': {place}, 'it': {value}}}) FILTER ({where or value} NOT NULL)"
        return f"list_transform(list_sort({placed}), lambda x: x.it)"

    details = ", ".join(DEVICE_FIELDS)
    device = f"struct_pack(product_code := product_codes[1], {details})"
    devices = in_order(f"coalesce(devices, [{device}])", where=f"coalesce(product_codes[1], {details})")
    # A later row's cell replaces an earlier one's, and the other cells stay.
    own_columns = f"list_reduce({in_order('own_columns', place='rank')}, lambda a, b: map_concat(a, b))"
    several = [
        *(f"array_to_string(distinct_items({in_order(name)}), chr(10)) AS {name}" for name in _TEXTS),
        *(f"distinct_items(flatten({in_order(name)})) AS {name}" for name in _LISTS),
        *(f"arg_min({name}, place) AS {name}" for name in (*_SCALARS, *_OWN_RULE)),
        f"distinct_items(flatten({devices})) AS devices",
        f"{own_columns} AS own_columns",
    ]
    replaced = [
        *(f"coalesce({name}, []) AS {name}" for name in _LISTS),
        *(f"CASE WHEN main IS NULL THEN {name} ELSE main.{name} END AS {name}" for name in DEVICE_FIELDS),
    ]
    return _MERGE.format(
        single=", ".join((*_TEXTS, *_LISTS, *_SCALARS, *_OWN_RULE, "devices", "own_columns")),
        several=", ".join(several),
        latest=", ".join(f"arg_max({name}, rank) AS {name}" for name in (*_TEXTS, *_LISTS, *_SCALARS)),
        own_columns=own_columns,
        replaced=", ".join(replaced),
        condition=condition,
    )
