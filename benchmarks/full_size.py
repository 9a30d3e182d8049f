"""A full-size edition and collection through the command line, on generated inputs that are then deleted."""

import argparse
import json
import random
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.support.commands import eigenterm, figures
from benchmarks.support.generated_umls import write_edition
from benchmarks.support.maude_files import FIRST_KEY, PUMP_CODE, PUMP_EVERY, write_maude_files
from benchmarks.support.measure import Measured, require, scratch_home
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
PHRASES = (5000, 50_000)  # in a short file, much of the time is the command's start
LSI_PHRASES = (200,)
LEAST_AGREEMENT = 0.9
LABELS = 40
DISK_BYTES = 35e9

PARTS = ("default", "lsi", "lsi-complex", "collection", "one-product")


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="full-size")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full size, for a trial")
    parser.add_argument("--peer", type=Path, help="another release's `eigenterm`, to build and link with")
    arguments = parser.parse_args(options)
    if shutil.disk_usage(home()).free < DISK_BYTES * arguments.scale:
        raise SystemExit(
            f"This needs {DISK_BYTES * arguments.scale / 1e9:.0f} GB free in {home()}. Set TMPDIR."
        )
    editions = _editions(arguments.only, arguments.scale, arguments.peer)
    return dict([*editions, *_collections(arguments.only, arguments.scale)])


def _editions(parts: list[str], scale: float, peer: Path | None) -> Iterator[tuple[str, dict]]:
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
        files = _mistyped_names(build, PHRASES if name == "default" else LSI_PHRASES)
        linked = _look_ups(name, files)
        result = {"build": figures(built), "stages": _stages(build), **_rates(linked)}
        cold = [eigenterm("link", phrase, "--edition", name, quiet=True) for phrase in _phrases(files[0])[:3]]
        result["slowest_cold_look_up"] = round(max(each.seconds for each in cold), 2)
        if peer and name == "default":
            result["peer"] = _beside_peer(peer, source, files, linked)
        yield _shown(name, result)
    shutil.rmtree(source)


def _mistyped_names(build: Build, counts: tuple[int, ...]) -> list[Path]:
    """A file of phrases for each count. An exact name would take a short cut."""
    with connect(build.folders()["selection"]) as database:
        query = f"SELECT name FROM selected_names ORDER BY hash(name) LIMIT {max(counts)}"
        names = database.sql(query).fetchall()
    chance = random.Random(0)
    phrases = [perturb(name, chance) for (name,) in names]
    files = [home() / f"{count}.txt" for count in counts]
    for count, file in zip(counts, files, strict=True):
        file.write_text("\n".join(["phrase", *phrases[:count]]), encoding="utf-8")
    return files


def _phrases(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8").splitlines()[1:]


def _look_ups(edition: str, files: list[Path], program: Path | None = None) -> list[Measured[str]]:
    link = partial(eigenterm, "link", "--edition", edition, "--format", "jsonl", "--file", program=program)
    link(files[0])  # compiles the kernels, and reads the index into memory
    linked = list(map(link, files))
    for file, each in zip(files, linked, strict=True):
        require(len(each.value.splitlines()) == len(_phrases(file)), "one answer for each phrase")
    return linked


def _rates(linked: list[Measured[str]]) -> dict:
    counts = [len(each.value.splitlines()) for each in linked]
    rates = {count: round(count / each.seconds) for count, each in zip(counts, linked, strict=True)}
    return {"phrases_per_second": rates}


def _beside_peer(peer: Path, source: Path, files: list[Path], ours: list[Measured[str]]) -> dict:
    with scratch_home():
        built = eigenterm("build", "terms", source, "--edition", "default", program=peer)
        theirs = _look_ups("default", files, peer)
    pairs = zip(_best_concepts(ours[-1]), _best_concepts(theirs[-1]), strict=True)
    agreement = mean(one == other for one, other in pairs)
    require(agreement >= LEAST_AGREEMENT, f"the releases share only {agreement:.0%} of their best concepts")
    ratios = [round(other.seconds / one.seconds, 2) for one, other in zip(ours, theirs, strict=True)]
    return {"build": figures(built), **_rates(theirs), "ratios": ratios, "agreement": round(agreement, 3)}


def _best_concepts(linked: Measured[str]) -> list[list[str]]:
    results = map(json.loads, linked.value.splitlines())
    return [[match["concept_id"] for match in result["matches"][:1]] for result in results]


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
