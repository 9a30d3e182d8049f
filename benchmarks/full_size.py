"""A full-size edition and collection through the command line, on generated inputs that are then deleted."""

import argparse
import json
import random
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support.commands import eigenterm, figures
from benchmarks.support.generated_umls import write_edition
from benchmarks.support.maude_files import FIRST_KEY, PUMP_CODE, PUMP_EVERY, write_maude_files
from benchmarks.support.measure import require
from eigenterm.core.home import home
from eigenterm.files.duck import connect
from eigenterm.store.catalog import Build, open_collection, open_edition
from eigenterm.store.outputs import Output
from eigenterm.terms.linking.evaluation import perturb

CONCEPTS = 3_400_000
COMPLEX_CONCEPTS = 150_000
REPORTS = 1_000_000
TEXT_ROWS = 20_000_000
TEXT_ROWS_PER_REPORT = 1.5
PHRASES = 5000
LABELS = 40
DISK_BYTES = 35e9

PARTS = ("default", "lsi", "lsi-complex", "collection", "one-product")


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="full-size")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full size, for a trial")
    arguments = parser.parse_args(options)
    if shutil.disk_usage(home()).free < DISK_BYTES * arguments.scale:
        raise SystemExit(
            f"This needs {DISK_BYTES * arguments.scale / 1e9:.0f} GB free in {home()}. Set TMPDIR."
        )
    return dict([*_editions(arguments.only, arguments.scale), *_collections(arguments.only, arguments.scale)])


def _editions(parts: list[str], scale: float) -> Iterator[tuple[str, dict]]:
    experiments = [part for part in PARTS[:3] if part in parts]
    if not experiments:
        return
    source, subset = home() / "META", home() / "subset.yaml"
    write_edition(source, int(CONCEPTS * scale))
    subset.write_text(f"extends: lsi-complex\nselect: {{sample: {int(COMPLEX_CONCEPTS * scale)}}}")
    for name in experiments:
        # An edition each, so that one build does not rerun the others; the ingest is still shared.
        experiment = subset if name == "lsi-complex" else name
        built = eigenterm(
            "build", "terms", source, "--edition", name, "--family", name, "--experiment", experiment
        )
        build = open_edition(name)
        yield _shown(name, {"build": figures(built), "stages": _stages(build), **_look_ups(build)})
    shutil.rmtree(source)


def _look_ups(build: Build) -> dict:
    """The phrases are mistyped names, as an exact name would take the short cut."""
    count = PHRASES if build.experiment == "default" else PHRASES // 25
    with connect(build.folders()["selection"]) as database:
        names = database.sql(f"SELECT name FROM selected_names ORDER BY hash(name) LIMIT {count}").fetchall()
    chance = random.Random(0)
    phrases = [perturb(name, chance) for (name,) in names]
    (file := home() / "phrases.txt").write_text("\n".join(["phrase", *phrases]), encoding="utf-8")
    chosen = ("--edition", build.name, "--format", "jsonl")
    cold = [eigenterm("link", phrase, *chosen, quiet=True).seconds for phrase in phrases[:3]]
    batch = eigenterm("link", "--file", file, *chosen)
    require(len(batch.value.splitlines()) == len(phrases), "one answer for each phrase")
    return {
        "slowest_cold_look_up": round(max(cold), 2),
        "phrases_per_second": round(len(phrases) / batch.seconds),
    }


def _collections(parts: list[str], scale: float) -> Iterator[tuple[str, dict]]:
    source = home() / "maude"
    if "collection" in parts:
        write_maude_files(source, reports := int(REPORTS * scale))
        built = eigenterm("build", "reports", source, "--collection", "all")
        shutil.rmtree(source)
        rows = "".join(f"{FIRST_KEY + number},{number % 2}\n" for number in range(LABELS))
        (labels := home() / "labels.csv").write_text(f"report_id,label\n{rows}")
        ranked = eigenterm("rank", "--collection", "all", "--labels", labels, "--format", "csv")
        require(ranked.value.count("\n") - 1 == reports - LABELS, "every unlabelled report is ranked")
        result = {"build": figures(built), "stages": _stages(open_collection("all")), "rank": figures(ranked)}
        yield _shown("collection", result)
    if "one-product" in parts:
        write_maude_files(source, reports := int(TEXT_ROWS * scale / TEXT_ROWS_PER_REPORT) + 1, words=40)
        built = eigenterm("build", "reports", source, "--collection", "pumps", "--product-code", PUMP_CODE)
        shutil.rmtree(source)
        build = open_collection("pumps")
        kept = Output.read(build.folders()["reports"]).rows["reports"]
        require(kept == len(range(0, reports, PUMP_EVERY)), "every report on the product is kept")
        yield _shown("one-product", {"reports": kept, "build": figures(built), "stages": _stages(build)})


def _stages(build: Build) -> dict:
    outputs = map(Output.read, build.folders().values())
    return {output.stage: {"seconds": output.seconds, "peak_mb": output.peak_mb} for output in outputs}


def _shown(part: str, result: dict) -> tuple[str, dict]:
    """Each part takes minutes, so its figures are shown before the next one starts."""
    print(json.dumps({part: result}), file=sys.stderr, flush=True)
    return part, result
