"""Running a stage function once per fingerprint."""

import inspect
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from filelock import ReadWriteLock, Timeout

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.home import make_home
from eigenterm.core.memory import PeakMemory
from eigenterm.files.stage_folder import Facts
from eigenterm.files.writing import locked, whole_folder
from eigenterm.store.checks import Check
from eigenterm.store.fingerprints import code_version, describe, digest
from eigenterm.store.outputs import Output, is_stage, stage_folder

StageFunction = Callable[..., Facts]


def store_lock() -> ReadWriteLock:
    """Builds hold this for reading and `clean` for writing, so nothing is freed under a running build."""
    return ReadWriteLock(make_home() / "store.lock", is_singleton=False)


@contextmanager
def no_build_running() -> Iterator[None]:
    """Keep builds out while the block runs, or refuse if one is running."""
    with closing(store_lock()) as lock:
        try:
            lock.acquire_write(blocking=False)
        except Timeout:
            raise UserError(
                "A build is running, and may need any stored file. Try again when it ends."
            ) from None
        yield


def build_is_running() -> bool:
    try:
        with no_build_running():
            return False
    except UserError:
        return True


def run_stage(
    stage: str,
    function: StageFunction,
    *arguments: Any,
    checks: Sequence[Check] = (),
    open_executor: Callable[[], AbstractContextManager[Executor]] | None = None,
    **keywords: Any,
) -> tuple[Output, bool]:
    """The output of `function(out, *arguments, **keywords)`, and whether it had to be computed now.

    The folder gets its final name only when it is whole and on disk, so a crash leaves nothing to mistake
    for a result. Of two builds that need one output, the second waits and reuses it.
    """
    code = code_version(function.__module__)
    measuring = [(check.name, code_version(check.measure.__module__)) for check in checks]
    fingerprint = digest([stage, function.__name__, code, measuring, describe([arguments, keywords])])
    folder = stage_folder(stage, fingerprint)
    if folder.exists():
        return Output.read(folder), False

    make_home()
    folder.parent.mkdir(parents=True, exist_ok=True)
    waiting = partial(progress.say, f"  {stage}: waiting for another build that is computing it")
    with locked(folder.with_suffix(".lock"), waiting):
        if folder.exists():
            return Output.read(folder), False
        with whole_folder(folder) as draft:
            start = time.perf_counter()
            with PeakMemory() as memory, progress.task(stage):
                if open_executor and "executor" in inspect.signature(function).parameters:
                    with open_executor() as executor:
                        facts = function(draft, *arguments, executor=executor, **keywords)
                else:
                    facts = function(draft, *arguments, **keywords)
                measures = {check.name: float(check.measure(draft, facts)) for check in checks}
            Output(
                stage=stage,
                fingerprint=fingerprint,
                module=function.__module__,
                code_version=code,
                inputs=[
                    [path.parent.name, path.name] for path in sorted(set(_upstream([arguments, keywords])))
                ],
                rows={
                    table.stem: pq.read_metadata(table).num_rows for table in sorted(draft.glob("*.parquet"))
                },
                facts=asdict(facts),
                measures=measures,
                warnings=[problem for check in checks if (problem := check.problem(measures[check.name]))],
                seconds=round(time.perf_counter() - start, 2),
                peak_mb=memory.megabytes,
            ).write(draft)
        shutil.rmtree(draft.with_name(f"{draft.name}.resume"), ignore_errors=True)
    return Output.read(folder), True


def _upstream(value: Any) -> Iterator[Path]:
    if isinstance(value, Path) and is_stage(value):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _upstream(item)
