"""Every feature through the command line, Python and the web, at a usual size and at ten times it.

Commands start cold. Python and the web have a new session or server for each size, and take the better of two
runs where a second does the same work. `growth` is the larger figure over the smaller, so up to 10 is linear.
Options: `--only terms|reports`.
"""

import argparse
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil

from benchmarks.support.commands import eigenterm
from benchmarks.support.features import Feature
from benchmarks.support.measure import Measured, measure
from benchmarks.support.report_features import report_features
from benchmarks.support.samples import USUAL, Sample, write_samples
from benchmarks.support.term_features import term_features
from benchmarks.support.workbench import connect, running_workbench
from eigenterm.core.home import home
from eigenterm.core.progress import listening, say

AREAS = {"terms": term_features, "reports": report_features}
LINEAR = 10
Figures = dict[str, Measured[None]]  # by feature


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="interfaces")
    parser.add_argument("--only", choices=AREAS)
    only = parser.parse_args(options).only
    samples, rows = write_samples(data), {}
    say(f"{'':44}{'seconds':>16}{'growth':>8}{'peak MB':>16}{'growth':>8}")
    for area in [only] if only else AREAS:
        usual, tenfold = (_in_every_interface(area, sample) for sample in samples)
        for name in sorted(usual):
            rows[name] = _compared(usual[name], tenfold[name])
            say(f"{name:44}" + "".join(f"{figure:8}" for figure in _in_a_line(rows[name])))
    steep = [name for name, row in rows.items() if max(row["growth"], row["memory_growth"]) > LINEAR]
    return {"usual_sizes": USUAL, "features": rows, "steeper_than_linear": steep}


def _in_every_interface(area: str, sample: Sample) -> Figures:
    """In a home of its own, as the workbench opens whatever was built last."""
    os.environ["EIGENTERM_HOME"] = str(sample.folder / f"{area}-home")
    timers = {"cli": _commands, "python": _in_new_session, "web": _requests}
    return {
        f"{feature} / {interface}": measured
        for interface, time_all in timers.items()
        for feature, measured in time_all(area, sample).items()
    }


def _compared(usual: Measured, tenfold: Measured) -> dict:
    return {
        "seconds": [round(usual.seconds, 3), round(tenfold.seconds, 3)],
        "growth": round(tenfold.seconds / usual.seconds, 1),
        "peak_mb": [usual.peak_mb, tenfold.peak_mb],
        "memory_growth": round(tenfold.peak_mb / usual.peak_mb, 1),
    }


def _in_a_line(row: dict) -> list[float]:
    return [*row["seconds"], row["growth"], *row["peak_mb"], row["memory_growth"]]


def _commands(area: str, sample: Sample) -> Figures:
    features = AREAS[area](sample, "cli")
    return {each.name: _elsewhere(eigenterm(*each.command, quiet=True)) for each in features if each.command}


def _in_new_session(area: str, sample: Sample) -> Figures:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as session:
        return session.submit(_calls, area, sample).result()


def _calls(area: str, sample: Sample) -> Figures:
    with listening():
        return {each.name: _timed(each, each.call) for each in AREAS[area](sample, "python") if each.call}


def _requests(area: str, sample: Sample) -> Figures:
    with running_workbench(home(), home() / "serve.log") as address, connect(address) as client:
        return {
            each.name: _elsewhere(_timed(each, partial(each.request, client)))
            for each in AREAS[area](sample, "web")
            if each.request
        }


def _timed(feature: Feature, work: Callable[[], object]) -> Measured[None]:
    return replace(measure(work, repeats=1 if feature.once else 2), value=None)


def _elsewhere(measured: Measured) -> Measured[None]:
    """Of work in another process, so without this one's memory."""
    return Measured(None, measured.seconds, measured.peak_mb - (psutil.Process().memory_info().rss >> 20))
