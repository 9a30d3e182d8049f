"""Finding the id, the text and the other fields in a user's table of reports."""

import re
from dataclasses import replace

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.archives import SourceFile
from eigenterm.files.grids import grids_of
from eigenterm.files.tables import Column, NoSuchColumns, Table, header_key, read_table
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.sources.reports.table_details import with_every_column

# In each list the best name comes first.
FDA_KEYS = "mdr_report_key mdr_key mdrfoi_id web_address mdr_link"
IDS = f"report_id {FDA_KEYS} report_key id report_number report_no mdr_number"
EVENT_TEXTS = "event_description text_description event_text foi_text description_of_event_or_problem"
ANY_TEXTS = "description text narrative event report_text summary report"
NARRATIVES = (
    "manufacturer_narrative text_manufacturer additional_manufacturer_narrative mfr_narrative "
    "manufacturers_narrative manufacturer_text"
)
FIELDS = {
    "fda_key": FDA_KEYS,
    "text_type": "text_type_code",
    "form_answers": "form_answers text_form",
    "report_number": "report_number report_no",
    "date_received": "date_received received_date date_report_received received report_date date",
    "date_of_event": "date_of_event event_date",
    "event_type": "event_type type_of_event",
    "product_codes": "product_codes product_code device_report_product_code",
    "brand": "brand brand_name device_name",
    "manufacturer": "manufacturer manufacturer_d_name manufacturer_name maker",
    "problem_codes": "problem_codes device_problem device_problems product_problems",
    "patient_problem_codes": "patient_problem_codes patient_problem patient_problems",
    "patient_outcomes": "patient_outcomes sequence_number_outcome",
}
_LIKE_AN_ID = re.compile(
    r"(report|case|complaint|record|event|incident|mdr|doc|document|ticket)(id|key|no|number)?"
)
_LIKE_A_TEXT = re.compile(r"text$|description|narrative|summary|details$|comments?$|notes?$")
_ABOUT_SOMETHING_ELSE = re.compile("manufacturer|mfr|device|product|code|type|flag|length|count")
_PROSE_WORDS = 4


def table_with_report_columns(file: SourceFile, options: ReportOptions) -> Table:
    """The table, with `report_id`, `description` and any of our other fields in its positions."""
    try:
        table = _read(file, options, [], [])
    except NoSuchColumns:
        cells = [
            cell for grid in grids_of(file) for _, row in grid.head[:10] for cell in row if len(cell) < 60
        ]
        keys = sorted(set(map(header_key, cells)))
        ids = [
            key for key in keys if _LIKE_AN_ID.fullmatch(key) and key.endswith(("id", "key", "no", "number"))
        ]
        table = _read(file, options, ids, list(filter(_is_text_name, keys)))
    positions = table.positions | ({} if options.text_column else _choose_texts(table))
    if positions.get("manufacturer_narrative") == positions["description"]:
        del positions["manufacturer_narrative"]
    if any(cell.startswith(("[{'", '[{"')) for cell in table.sample(positions["description"])):
        raise UserError(
            f"The descriptions in {table.label} are lists of records, as pandas saves openFDA's JSON. "
            f"Give the JSON file itself, or choose a column of plain text with {option('text_column')}."
        )
    return with_every_column(replace(table, positions=positions))


def _read(file: SourceFile, options: ReportOptions, ids: list[str], texts: list[str]) -> Table:
    def choosable(names: list[str], setting: str, required: bool = True) -> Column:
        return Column(tuple(names), required, option(setting), getattr(options, setting))

    columns = {
        "report_id": replace(choosable([*IDS.split(), "|".join(ids)], "id_column"), holds="ids"),
        "description": choosable([*EVENT_TEXTS.split(), *ANY_TEXTS.split(), *texts], "text_column"),
        "manufacturer_narrative": choosable(NARRATIVES.split(), "narrative_column", required=False),
        **{name: Column(tuple(names.split()), required=False) for name, names in FIELDS.items()},
    }
    return read_table(file, columns, options.sheet, option("sheet"))


def _is_text_name(key: str) -> bool:
    return key in _keys(ANY_TEXTS) or bool(_LIKE_A_TEXT.search(key) and not _ABOUT_SOMETHING_ELSE.search(key))


def _keys(names: str) -> list[str]:
    return list(map(header_key, names.split()))


def _choose_texts(table: Table) -> dict[str, int]:
    """Where a name such as `event` or `description` could mean anything, go by which columns hold prose."""
    keys = list(map(header_key, table.header))
    if keys[table.positions["description"]] in _keys(EVENT_TEXTS):
        return {}
    taken = {table.positions["report_id"], table.positions.get("manufacturer_narrative")}
    named = [index for index, key in enumerate(keys) if _is_text_name(key) and index not in taken]
    prose = [index for index in named if _is_prose(table, index)] or named
    choices = {keys[index]: index for index in prose if keys[index] in _keys(ANY_TEXTS)} or {
        keys[index]: index for index in prose
    }
    if set(choices) in ({"event", "narrative"}, {"description", "narrative"}) and None in taken:
        return {"manufacturer_narrative": choices.pop("narrative"), "description": choices.popitem()[1]}
    if len(choices) > 1:
        names = ", ".join(table.header[index] for index in choices.values())
        raise UserError(
            f"Several columns of {table.label} could be the description: {names}. "
            f"Choose one with {option('text_column')}."
        )
    return {"description": choices.popitem()[1]} if choices else {}


def _is_prose(table: Table, index: int) -> bool:
    lengths = [len(cell.split()) for cell in table.sample(index) if cell]
    return sum(lengths) >= _PROSE_WORDS * max(len(lengths), 1)
