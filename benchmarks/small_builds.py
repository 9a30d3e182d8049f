"""A small edition's time and disk, and builds that have nothing to do, beside another release."""

import argparse
import csv
import gzip
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.support.maude_files import write_maude_files
from benchmarks.support.measure import measure, require, scratch_home
from eigenterm.builds.status import disk_use
from eigenterm.core.home import CONF, home


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="small-builds")
    parser.add_argument("--concepts", type=int, default=2000, help="in each edition, taken from MeSH")
    parser.add_argument("--repeats", type=int, default=3, help="of each build with nothing to do")
    parser.add_argument("--peer", type=Path, help="another release's `eigenterm`")
    arguments = parser.parse_args(options)
    inputs = home()
    _write_editions(inputs, arguments.concepts)
    write_maude_files(inputs / "reports", 1000)

    ours = _timings([sys.executable, "-m", "eigenterm"], inputs, arguments.repeats)
    if not arguments.peer:
        return {"ours": ours}
    os.environ.pop("PYTHONPATH", None)  # else the peer might import this checkout
    theirs = _timings([arguments.peer], inputs, arguments.repeats)
    ratios = {name: round(theirs[name] / ours[name], 2) for name in ours}
    return {"ours": ours, "peer": theirs, "ratios": ratios, "ratio": ratios["unchanged_edition_seconds"]}


def _write_editions(folder: Path, concepts: int) -> None:
    """Two vocabularies with no concept in common."""
    with gzip.open(CONF / "vocabularies/mesh/concepts.tsv.gz", "rt", encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    ids = sorted({row["id"] for row in rows})
    for start, name in enumerate(("first", "second")):
        chosen = set(ids[start::2][:concepts])
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as stream:
            names = ((row["id"], row["name"]) for row in rows if row["id"] in chosen)
            csv.writer(stream).writerows([("id", "name"), *names])


def _timings(command: list, inputs: Path, repeats: int) -> dict[str, float]:
    """The first edition also sets up the home. The second shows what each further one costs."""

    def seconds(*arguments: object, repeats: int = 1) -> float:
        line = list(map(str, [*command, "build", *arguments]))
        return round(measure(lambda: subprocess.run(line, check=True), repeats).seconds, 2)

    with scratch_home() as folder:
        figures = {"first_edition_seconds": seconds("terms", inputs / "first.csv")}
        before, edition = disk_use(folder), ("terms", inputs / "second.csv")
        figures["first_edition_mb"] = round(before / 1e6, 1)
        figures["edition_seconds"] = seconds(*edition)
        figures["edition_mb"] = round((disk_use(folder) - before) / 1e6, 1)
        collection = ("reports", inputs / "reports", "--collection", "pumps")
        seconds(*collection)
        stages = set(folder.glob("stages/*/*/"))
        figures["unchanged_edition_seconds"] = seconds(*edition, repeats=repeats)
        figures["unchanged_collection_seconds"] = seconds(*collection, repeats=repeats)
        require(stages == set(folder.glob("stages/*/*/")), "a build with nothing to do computed a stage")
    return figures
