"""Telling FDA's pipe files apart, and finding their columns."""

import re
from dataclasses import dataclass

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.decoding import opening
from eigenterm.files.tables import header_key

# For each kind of file: our name for a column, and FDA's and openFDA's. The first column marks the kind.
_COLUMNS = {
    "text": {"text": "foi_text text", "text_type": "text_type_code", "item": "mdr_text_key"},
    "device": {
        "product_codes": "device_report_product_code",
        "item": "device_sequence_no device_sequence_number",
        "date_received": "date_received",
        "brand": "brand_name",
        "manufacturer": "manufacturer_d_name",
        "generic_name": "generic_name",
        "model_number": "model_number",
        "lot_number": "lot_number",
    },
    "master": {
        "event_type": "event_type",
        "report_number": "report_number",
        "date_received": "date_received",
        "date_of_event": "date_of_event",
        "manufacturer": "manufacturer_name",
        "report_source": "report_source_code",
        "premarket_number": "pma_pmn_num pma_pmn_number",
        "number_of_events": "noe_summarized",
    },
    "patient": {
        "patient_outcomes": "sequence_number_outcome",
        "item": "patient_sequence_number",
        "patient_age": "patient_age",
        "patient_sex": "patient_sex",
        "date_received": "date_received",
    },
    "device_problem": {"problem_codes": "device_problem_code"},
    "patient_problem": {"patient_problem_codes": "problem_code"},
}
_OLD_DEVICE = {"item": 4, "date_received": 5, "brand": 6, "manufacturer": 8, "product_codes": 25}
_OLD_DEVICE |= {"generic_name": 7, "model_number": 18, "lot_number": 20}
_OLD_DEVICE_WIDTHS = (28, 45)  # with and without the baseline columns; one file can mix them


@dataclass(frozen=True)
class Layout:
    part: str
    positions: dict[str, int]  # the report key is always first
    widths: tuple[int, ...]  # how many fields a record may have


def fda_layout(file: SourceFile) -> Layout | None:
    """The layout, by the header or else by the first line and the name. None for any other file."""
    first = opening(file).partition("\n")[0]
    fields = first.split("|")
    if len(fields) < 2 or "\0" in first or "\r" in first.rstrip() or first.startswith('"'):
        return None
    if header_key(fields[0]) == "mdrreportkey":
        return _by_header(list(map(header_key, fields)))
    if not re.fullmatch(r"\d+(\.0)?", fields[0]):
        return None
    name = file.name.lower()
    if re.match(r"[^|]+\|\d+\|[DEN]\|\d*\|[^|]*\|", first):
        return Layout("text", {"item": 1, "text_type": 2, "text": 5}, (6,))
    if name.startswith("foidevproblem"):
        return Layout("device_problem", {"problem_codes": 1}, (2, 3))
    if name.startswith("patientproblemcode") and len(fields) == 5:
        return Layout("patient_problem", {"patient_problem_codes": 2}, (5,))
    if name.startswith(("foidev", "device")) and len(fields) in _OLD_DEVICE_WIDTHS:
        return Layout("device", _OLD_DEVICE, _OLD_DEVICE_WIDTHS)
    if re.match(r"mdrfoi|foidev|foitext|(device|patient)(?!problem)", name):
        raise UserError(f"{file.label} lacks its header line, which begins MDR_REPORT_KEY.")
    return None


def _by_header(header: list[str]) -> Layout | None:
    found = {
        part: {
            ours: header.index(key)
            for ours, theirs in columns.items()
            for key in map(header_key, theirs.split())
            if key in header
        }
        for part, columns in _COLUMNS.items()
    }
    parts = [part for part, columns in _COLUMNS.items() if next(iter(columns)) in found[part]]
    if len(parts) != 1 or any(re.search("description|narrative|eventtext", key) for key in header):
        return None  # several of FDA's files that somebody has joined into a table
    part, positions, width = parts[0], found[parts[0]], len(header)
    if part == "text" and positions != {"item": 1, "text_type": 2, "text": width - 1}:
        return None
    is_old_device = part == "device" and width in _OLD_DEVICE_WIDTHS
    return Layout(part, positions, _OLD_DEVICE_WIDTHS if is_old_device else (width,))
