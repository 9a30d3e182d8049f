"""RRF to the edition's tables, beside bare `pyarrow.csv` to Parquet, at one size and at ten times it.

Options: `--concepts N` for the larger generated edition, and `--repeats N`.
"""

import argparse
import importlib
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.support.generated_umls import write_edition
from benchmarks.support.measure import Measured, measure, require
from eigenterm.files.duck import connect
from eigenterm.sources.vocabularies.ingest import ingest_thesaurus
from eigenterm.sources.vocabularies.umls import COLUMNS

FILES = ("MRREL", "MRCONSO", "MRSTY")
PEER_LINKS = """
    SELECT CUI1, CUI2, if(REL = 'PAR', 'parent', 'broader') FROM MRREL
    WHERE REL IN ('PAR', 'RB') AND CUI1 <> CUI2
    UNION SELECT least(CUI1, CUI2), greatest(CUI1, CUI2), 'related' FROM MRREL
    WHERE REL = 'RO' AND CUI1 <> CUI2"""
SAME_ROWS = {
    "concepts": ("SELECT * FROM concepts", "SELECT CUI, STR FROM MRCONSO WHERE TS = 'P'"),
    "names": ("SELECT concept_id, name, code FROM names", "SELECT CUI, STR, CODE FROM MRCONSO"),
    "types": ("SELECT * FROM semantic_types", "SELECT CUI, TUI, STY FROM MRSTY"),
    "relations": ("SELECT * FROM relations", PEER_LINKS),
}


def run(data: Path, options: list[str]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(prog="ingest")
    parser.add_argument("--concepts", type=int, default=300_000)
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args(options)
    tenth, whole = (_compare(arguments.concepts // share, arguments.repeats) for share in (10, 1))
    return {**whole, "tenth": tenth, "time_growth": round(whole["seconds"] / tenth["seconds"], 1)}


def _compare(concepts: int, repeats: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        source, folder = Path(scratch) / "META", Path(scratch)
        lines = write_edition(source, concepts)
        peer, ours = (_in_own_process(who, source, folder / who, repeats) for who in ("peer", "ours"))
        with connect(folder / "ours", folder / "peer") as database:
            for what, queries in SAME_ROWS.items():
                digests = [
                    database.sql(f"SELECT count(*), sum(hash(t)) FROM ({q}) t(a, b)").fetchall()
                    for q in queries
                ]
                require(digests[0] == digests[1], what)
        megabytes = sum(file.stat().st_size for file in source.iterdir()) >> 20
    return {
        "lines": lines,
        "input_mb": megabytes,
        "seconds": round(ours.seconds, 2),
        "peak_mb": ours.peak_mb,
        "peer_seconds": round(peer.seconds, 2),
        "peer_peak_mb": peer.peak_mb,
        "ratio": round(peer.seconds / ours.seconds, 2),
    }


def _in_own_process(who: str, source: Path, out: Path, repeats: int) -> Measured:
    """So that neither side's peak memory includes what the other left behind."""
    out.mkdir()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, who, source, out, repeats).result()


def _measure(who: str, source: Path, out: Path, repeats: int) -> Measured:
    if who == "peer":
        return measure(lambda: _bare_pyarrow(source, out), repeats)
    importlib.import_module("scipy.sparse.csgraph")  # imports are not timed on either side
    return measure(lambda: ingest_thesaurus(out, [source]), repeats)


def _bare_pyarrow(source: Path, out: Path) -> None:
    """Every column as text, streamed, with the files side by side so that it too uses every core."""

    def convert(file: str) -> None:
        names = [*COLUMNS[file].split(), "end"]
        reader = pyarrow.csv.open_csv(
            source / f"{file}.RRF",
            pyarrow.csv.ReadOptions(column_names=names, block_size=4 << 20),
            pyarrow.csv.ParseOptions(delimiter="|", quote_char=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), include_columns=names[:-1]
            ),
        )
        with pq.ParquetWriter(out / f"{file}.parquet", reader.schema) as writer:
            for batch in reader:
                writer.write_batch(batch)

    with ThreadPoolExecutor(len(FILES)) as threads:
        list(threads.map(convert, FILES))
