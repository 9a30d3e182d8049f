"""Running a stage function once per fingerprint."""

import inspect
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core import progress
from eigenterm.core.home import make_home
from eigenterm.core.memory import PeakMemory
from eigenterm.files.stage_folder import READERS, Facts
from eigenterm.files.writing import locked, whole_folder
from eigenterm.store.checks import Check
from eigenterm.store.fingerprints import code_version, conf_name, describe, digest, text_rules
from eigenterm.store.outputs import Output, fault_of, stage_folder, stages_root
from eigenterm.store.seals import seal

StageFunction = Callable[..., Facts]


def run_stage(
    stage: str,
    function: StageFunction,
    *arguments: Any,
    checks: Sequence[Check] = (),
    open_executor: Callable[[], AbstractContextManager[Executor]] | None = None,
    published: Path | None = None,
    **keywords: Any,
) -> tuple[Output, bool]:
    """The output of `function(out, *arguments, **keywords)`, and whether it had to be computed now.

    The folder gets its final name only when it is whole and on disk, so a crash leaves nothing to mistake
    for a result. Of two builds that need one output, the second waits and reuses it.

    Two parameters of the function may save it time, and must not change its result. `executor` gets threads
    or a cluster. `earlier` gets the `published` output of the stage, if it is whole and of the same code.
    """
    code = code_version(function.__module__)
    form = READERS[stage].format if stage in READERS else 1
    measuring = [(check.name, code_version(check.measure.__module__)) for check in checks]
    fingerprint = digest([stage, form, function.__name__, code, measuring, describe([arguments, keywords])])
    folder = stage_folder(stage, fingerprint)
    if not fault_of(folder):
        return Output.read(folder), False

    make_home()
    folder.parent.mkdir(parents=True, exist_ok=True)
    paths = sorted(set(_paths([arguments, keywords])))
    wanted = inspect.signature(function).parameters
    waiting = partial(progress.say, f"  {stage}: waiting for another build that is computing it")
    with locked(folder.with_suffix(".lock"), waiting):
        if not fault_of(folder):
            return Output.read(folder), False
        if "earlier" in wanted and published and not fault_of(published):
            keywords["earlier"] = published if Output.read(published).code_version == code else None
        with whole_folder(folder) as draft:
            pa.default_memory_pool().release_unused()  # Arrow would keep what earlier stages freed
            start = time.perf_counter()
            with PeakMemory() as memory, progress.task(stage), ExitStack() as stack:
                if open_executor and "executor" in wanted:
                    keywords["executor"] = stack.enter_context(open_executor())
                facts = function(draft, *arguments, **keywords)
                measures = {check.name: float(check.measure(draft, facts)) for check in checks}
            tables = sorted(draft.glob("*.parquet"))
            Output(
                stage=stage,
                fingerprint=fingerprint,
                module=function.__module__,
                code_version=code,
                inputs=[
                    [path.parent.name, path.name] for path in paths if path.parent.parent == stages_root()
                ],
                rows={table.stem: pq.read_metadata(table).num_rows for table in tables},
                facts=asdict(facts),
                measures=measures,
                warnings=[problem for check in checks if (problem := check.problem(measures[check.name]))],
                seals=seal(draft),
                seconds=round(time.perf_counter() - start, 2),
                peak_mb=memory.megabytes,
                text_rules=text_rules(function.__module__),
                conf_files=sorted(set(filter(None, map(conf_name, paths)))),
            ).write(draft)
        shutil.rmtree(draft.with_name(f"{draft.name}.resume"), ignore_errors=True)
    return Output.read(folder), True


def _paths(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _paths(item)
