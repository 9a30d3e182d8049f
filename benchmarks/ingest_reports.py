"""Ingesting FDA's files at two sizes, beside the pandas script that an analyst would write.

Both sides keep the same columns. `ratio` gives both every core, though pandas uses one for most of its work.
"""

import argparse
import csv
import multiprocessing
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.support.maude_files import PUMP_CODE, PUMP_EVERY, write_maude_files
from benchmarks.support.measure import Measured, measure, one_core, require
from eigenterm.files.duck import connect
from eigenterm.sources.reports.ingest import ingest_reports
from eigenterm.sources.reports.settings import ReportOptions

COMPARED = (
    "report_id, report_number, description, manufacturer_narrative, product_code, date_received::DATE, "
    "date_of_event::DATE, brand, generic_name, manufacturer, model_number, lot_number, premarket_number"
)


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="ingest-reports")
    parser.add_argument("--reports", type=int, default=1_000_000, help="the larger size")
    parser.add_argument("--words", type=int, default=80, help="the mean length of a text")
    parser.add_argument("--one-product", action="store_true", help="keep one product code, with no peer")
    parser.add_argument("--files", type=Path, help="a folder in which to keep the generated files")
    arguments = parser.parse_args(options)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        sizes = {"small": arguments.reports // 10, "large": arguments.reports}
        wanted = ReportOptions(product_codes=[PUMP_CODE] if arguments.one_product else [])
        result: dict = {}
        for name, reports in sizes.items():
            files = _files(arguments.files or scratch, reports, arguments.words)
            (scratch / name).mkdir()
            ours = _in_fresh_process(partial(ingest_reports, scratch / name, [files], wanted))
            expected = len(range(0, reports, PUMP_EVERY if arguments.one_product else 1))
            require(ours.value.reports == expected, "the number of reports")
            result[name] = {"reports": expected, "lines": ours.value.lines, **_figures(ours)}
        result["time_growth"] = round(result["large"]["seconds"] / result["small"]["seconds"], 1)
        result["memory_growth"] = round(result["large"]["peak_mb"] / result["small"]["peak_mb"], 2)
        if not arguments.one_product:
            peer = _in_fresh_process(partial(_with_pandas, files, scratch / "large" / "peer.parquet"))
            with connect(scratch / "large") as database:
                digest = f"SELECT count(*), sum(hash({COMPARED})) FROM "
                digests = [database.sql(digest + table).fetchall() for table in ("reports", "peer")]
            require(digests[0] == digests[1], "the reports' fields")
            result |= {"pandas": _figures(peer), "ratio": round(peer.seconds / ours.seconds, 2)}
            (scratch / "serial").mkdir()
            with one_core():
                ours = _in_fresh_process(partial(ingest_reports, scratch / "serial", [files], wanted))
                peer = _in_fresh_process(partial(_with_pandas, files, scratch / "serial" / "peer.parquet"))
            result["one_core"] = {
                "ratio": round(peer.seconds / ours.seconds, 2),
                **_figures(ours),
                "pandas": _figures(peer),
            }
    return result


def _files(parent: Path, reports: int, words: int) -> Path:
    folder = parent / f"{reports}-reports-{words}-words"
    if not folder.exists():
        write_maude_files(parent / "partial", reports, words=words)
        (parent / "partial").rename(folder)
    return folder


def _in_fresh_process(work: Callable) -> Measured:
    """Both sides are imported before the clock starts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), import_module, ("pandas",)) as pool:
        return pool.submit(measure, work).result()


def _figures(measured: Measured) -> dict:
    return {"seconds": round(measured.seconds, 1), "peak_mb": measured.peak_mb}


def _with_pandas(folder: Path, target: Path) -> None:
    """It takes clean files for granted: no broken lines, revisions, second devices or accounting."""
    import pandas as pd

    def read(name: str, **columns: str) -> pd.DataFrame:
        columns["MDR_REPORT_KEY"] = "report_id"
        table = pd.read_csv(
            folder / name, sep="|", usecols=list(columns), dtype=str, quoting=csv.QUOTE_NONE,
            encoding="latin-1", keep_default_na=False,
        )  # fmt: skip
        return table.rename(columns=columns)

    reports = read(
        "mdrfoi.txt", REPORT_NUMBER="report_number", REPORT_SOURCE_CODE="report_source",
        DATE_RECEIVED="date_received", DATE_OF_EVENT="date_of_event", EVENT_TYPE="event_type",
        MANUFACTURER_NAME="filed_by", PMA_PMN_NUM="premarket_number", NOE_SUMMARIZED="number_of_events",
    )  # fmt: skip
    for name in ("date_received", "date_of_event"):
        reports[name] = pd.to_datetime(reports[name], format="%m/%d/%Y")
    devices = read(
        "device.txt", BRAND_NAME="brand", GENERIC_NAME="generic_name", MANUFACTURER_D_NAME="manufacturer",
        MODEL_NUMBER="model_number", LOT_NUMBER="lot_number", DEVICE_REPORT_PRODUCT_CODE="product_code",
    )  # fmt: skip
    reports = reports.merge(devices.drop_duplicates("report_id"), how="left")
    reports["manufacturer"] = reports["manufacturer"].fillna(reports.pop("filed_by"))
    texts = read("foitext.txt", TEXT_TYPE_CODE="kind", FOI_TEXT="text")
    for kind, name in (("D", "description"), ("N", "manufacturer_narrative")):
        chosen = texts.loc[texts["kind"] == kind, ["report_id", "text"]].drop_duplicates("report_id")
        reports = reports.merge(chosen.rename(columns={"text": name}), how="left")
    reports.to_parquet(target)
