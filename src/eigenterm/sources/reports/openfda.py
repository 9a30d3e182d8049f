"""openFDA's JSON, as entries: API replies, bulk files, and records that a user has saved from them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from eigenterm.core.errors import UserError
from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import MAX_LINE_BYTES, SourceFile
from eigenterm.files.cells import clean
from eigenterm.files.decoding import opening
from eigenterm.files.json_streams import json_items
from eigenterm.sources.reports import values
from eigenterm.sources.reports.dates import read_date
from eigenterm.sources.reports.report_table import DEVICE_FIELDS
from eigenterm.sources.reports.spool import Spool

_BATCH = 2048
_MANUFACTURER_TEXTS = ("Additional Manufacturer Narrative", "Manufacturer Evaluation Summary", "N", "E")


@dataclass(frozen=True)
class Reply:
    path: str  # where the records are, in ijson's notation
    total: int = 0  # how many reports matched the search
    last_updated: str | None = None


def openfda_reply(file: SourceFile) -> Reply | None:
    """What the start of the file tells. None if it is not openFDA's."""
    head = opening(file)
    if re.match(r'\{\s*"error"\s*:\s*\{', head):
        raise UserError(f"{file.label} is an error message from openFDA, and holds no reports.")
    outer = "item." if head.startswith("[") else ""
    if re.match(r'\[?\s*\{\s*"(meta|results)"\s*:\s*[\[{]', head):
        total = re.search(r'"total"\s*:\s*(\d+)', head)
        updated = re.search(r'"last_updated"\s*:\s*"([\d-]{10})"', head)
        return Reply(f"{outer}results.item", int(total[1]) if total else 0, updated[1] if updated else None)
    if re.match(r"\[?\s*\{", head) and re.search(r'"mdr_text"\s*:\s*\[', head):
        return Reply(outer.rstrip("."))
    return None


def read_openfda(file: SourceFile, number: int, reply: Reply, spool: Spool, ledger: Ledger) -> None:
    """A record counts as one line."""
    entries = _entries(file, reply, ledger)
    while batch := list(islice(entries, _BATCH)):
        spool.add(number, "record", {name: [entry[name] for entry in batch] for name in batch[0]})


def _entries(file: SourceFile, reply: Reply, ledger: Ledger) -> Iterator[dict[str, Any]]:
    for line, record in enumerate(json_items(file, reply.path, MAX_LINE_BYTES), start=1):
        if isinstance(record, dict) and _text(record.get("mdr_report_key")):
            yield _entry(record) | {"line": line}
        else:
            ledger.add(file.label, "set_aside", "no report key", first_line=line)


def _entry(record: dict[str, Any]) -> dict[str, Any]:
    devices, patients = _objects(record, "device"), _objects(record, "patient")
    # Text keys are numbers, and give the order in which the texts were filed.
    texts = sorted(_objects(record, "mdr_text"), key=lambda text: _text(text.get("mdr_text_key")).zfill(20))
    by_maker = [text for text in texts if text.get("text_type_code") in _MANUFACTURER_TEXTS]
    others = [text for text in texts if text.get("text_type_code") not in _MANUFACTURER_TEXTS]
    codes = _gather(devices, "device_report_product_code")
    named = [_device(device, record) for device in devices] or [_device({}, record)]
    distinct = list({tuple(device.values()): device for device in named}.values())
    return {
        "report_id": _text(record["mdr_report_key"]),
        "description": "\n".join(_gather(others, "text")) or None,
        "manufacturer_narrative": "\n".join(_gather(by_maker, "text")) or None,
        "report_number": _text(record.get("report_number")) or None,
        "date_received": read_date(_text(record.get("date_received"))),
        "date_of_event": read_date(_text(record.get("date_of_event"))),
        "event_type": values.event_type(_text(record.get("event_type"))),
        "product_codes": values.product_codes(";".join(codes)),
        **{name: named[0][name] for name in DEVICE_FIELDS},
        "devices": distinct if len(distinct) > 1 else None,
        "report_source": _parsed("report_source", [record], "report_source_code"),
        "premarket_number": _parsed("premarket_number", [record], "pma_pmn_number"),
        "number_of_events": _parsed("number_of_events", [record], "noe_summarized"),
        **{name: _parsed(name, patients, name) for name in ("patient_age", "patient_sex")},
        "problem_codes": _gather([record], "product_problems") or None,
        "patient_problem_codes": _gather(patients, "patient_problems") or None,
        "patient_outcomes": values.outcomes(";".join(_gather(patients, "sequence_number_outcome"))),
        "origin": "maude",
    }


def _device(device: dict[str, Any], record: dict[str, Any]) -> dict[str, str | None]:
    return {
        "product_code": _text(device.get("device_report_product_code")).upper() or None,
        "brand": _text(device.get("brand_name")) or None,
        "manufacturer": _text(device.get("manufacturer_d_name"))
        or _text(record.get("manufacturer_name"))
        or None,
        **{name: _parsed(name, [device], name) for name in ("generic_name", "model_number", "lot_number")},
    }


def _parsed(field: str, objects: list[dict[str, Any]], name: str) -> Any:
    """The first usable value that the objects have under a name, as one of our fields."""
    return next(filter(None, map(values.PARSERS[field], _gather(objects, name))), None)


def _text(value: Any) -> str:
    return clean(str(value)) if isinstance(value, str | int) else ""


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _objects(record: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return [item for item in _listed(record.get(name)) if isinstance(item, dict)]


def _gather(objects: list[dict[str, Any]], name: str) -> list[str]:
    """The distinct values that the objects have under a name, in order."""
    texts = (_text(value) for item in objects for value in _listed(item.get(name)))
    return [text for text in dict.fromkeys(texts) if text]
