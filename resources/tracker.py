"""Logging evaluations to MLflow. Runs carry parameters, figures and ids, never users' text."""

import logging
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from filelock import FileLock

from eigenterm.core.home import home_for_urls
from eigenterm.core.parallel import thread_count
from eigenterm.core.parameters import dotted
from eigenterm.core.privacy import switch_off_telemetry
from eigenterm.core.site_settings import site_settings
from eigenterm.resources.helper import Helper
from eigenterm.store.database import BUSY_SECONDS

if TYPE_CHECKING:
    from mlflow import MlflowClient

PARAMETER_CHARACTERS = 500
CLIENT_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # MLflow's own would hold a build for minutes on a dead server
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # standard output is for results
}
# Without this, MLflow's UI opens an experiment on its pages for generative models.
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}

Curves = Mapping[str, Sequence[tuple[int, float]]]  # metrics, as (step, value) points
Plot = Literal["sweep", "editions"]

_helper: ContextVar[Helper | None] = ContextVar("helper", default=None)


@dataclass(frozen=True)
class TrackedRun:
    run_id: str
    url: str


def plot_tag(plot: Plot, name: str) -> dict[str, str]:
    """Marks the run that holds `sweep.png` or `editions.png` for a name, so that a link can find it."""
    return {f"plot.{plot}": name}


def tracking_folder() -> Path:
    folder = home_for_urls() / "mlflow"
    folder.mkdir(exist_ok=True)
    return folder


def tracking_uri() -> str:
    return site_settings().tracking_uri or f"sqlite:///{tracking_folder() / 'mlflow.sqlite'}"


def open_client() -> "MlflowClient":
    _prepare()
    from mlflow import MlflowClient

    with FileLock(tracking_folder() / "setup.lock"):
        if not site_settings().tracking_uri:
            _follow_home(tracking_folder() / "mlflow.sqlite")
        return MlflowClient(tracking_uri())


@contextmanager
def logging_on_another_core() -> Iterator[None]:
    """MLflow takes as long to start as a small build takes. A helper starts it meanwhile, and logs for us."""
    if "mlflow" in sys.modules or thread_count() == 1:
        yield
        return
    with closing(Helper(_prepare)) as helper:
        token = _helper.set(helper)
        try:
            yield
        finally:
            _helper.reset(token)


def _prepare() -> None:
    """Import MLflow, and create our database if need be. This may be killed at any point."""
    switch_off_telemetry()
    for name, value in CLIENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    import mlflow

    logging.getLogger(mlflow.__name__).setLevel(logging.WARNING)
    if site_settings().tracking_uri:
        return
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    folder = tracking_folder()
    database, draft = folder / "mlflow.sqlite", folder / "partial.sqlite"
    with FileLock(folder / "setup.lock"):
        if not database.exists():
            # Created under another name, as a database killed among its migrations never opens again.
            for leftover in folder.glob("partial.sqlite*"):
                leftover.unlink()
            SqlAlchemyStore(f"sqlite:///{draft}", (folder / "artifacts").as_uri()).engine.dispose()
            draft.rename(database)


def _follow_home(database: Path) -> None:
    """MLflow stores where artifacts are by absolute address, which a move of the home folder makes wrong."""
    here = (database.parent / "artifacts").as_uri()
    with closing(sqlite3.connect(database, timeout=BUSY_SECONDS)) as stored, stored:
        places = {place for (place,) in stored.execute("SELECT artifact_location FROM experiments")}
        for there in {place for place in places if place.endswith("/mlflow/artifacts")} - {here}:
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                stored.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [there, here])


@dataclass(frozen=True)
class Tracker:
    """One MLflow run per evaluation, under a parent run during a sweep."""

    parent_run_id: str | None = None
    run_name: str | None = None  # of a sweep's point

    def log(
        self,
        experiment: str,
        name: str,
        parameters: Mapping[str, Any],
        metrics: Mapping[str, float],
        *,
        tags: Mapping[str, str] | None = None,
        curves: Curves | None = None,
        files: Iterable[Path] = (),
        datasets: Mapping[str, str] | None = None,
    ) -> TrackedRun:
        """Log a finished run. `datasets` gives the digest of each input, by name."""
        from_parent = {"mlflow.parentRunId": self.parent_run_id} if self.parent_run_id else {}
        run = experiment, name, {**(tags or {}), **from_parent}, datasets or {}
        experiment_id, run_id = _call(_create_run, *run)
        self.extend(run_id, parameters, metrics, curves=curves, files=files)
        return TrackedRun(run_id, f"{site_settings().mlflow_url}/#/experiments/{experiment_id}/runs/{run_id}")

    def extend(
        self,
        run_id: str,
        parameters: Mapping[str, Any],
        metrics: Mapping[str, float],
        *,
        tags: Mapping[str, str] | None = None,
        curves: Curves | None = None,
        files: Iterable[Path] = (),
    ) -> None:
        """Add to a run, and mark it finished."""
        texts = {key: str(value)[:PARAMETER_CHARACTERS] for key, value in dotted(parameters).items()}
        points = {**{key: [(0, value)] for key, value in metrics.items()}, **(curves or {})}
        _call(_finish_run, run_id, texts, points, tags or {}, list(map(str, files)))

    def fail(self, run_id: str) -> None:
        open_client().set_terminated(run_id, "FAILED")


def _call(function: Callable, *arguments: Any) -> Any:
    helper = _helper.get()
    return helper.call(function, *arguments) if helper else function(*arguments)


def _create_run(experiment: str, name: str, tags: dict[str, str], digests: dict[str, str]) -> tuple[str, str]:
    client = open_client()
    from mlflow.entities import Dataset, DatasetInput

    experiment_id = _experiment_id(client, experiment)
    run_id = client.create_run(experiment_id, run_name=name, tags=tags).info.run_id
    # No path is given as the source, as the name of a file may name a patient.
    inputs = [DatasetInput(Dataset(role, digest, "eigenterm", "{}")) for role, digest in digests.items()]
    client.log_inputs(run_id, inputs)
    return experiment_id, run_id


def _finish_run(
    run_id: str, parameters: dict[str, str], curves: Curves, tags: dict[str, str], files: list[str]
) -> None:
    client = open_client()
    from mlflow.entities import Metric, Param, RunTag

    stamp = int(time.time() * 1000)
    client.log_batch(
        run_id,
        metrics=[Metric(key, value, stamp, step) for key, curve in curves.items() for step, value in curve],
        params=[Param(key, value) for key, value in parameters.items()],
        tags=[RunTag(key, value) for key, value in tags.items()],
    )
    for file in files:
        client.log_artifact(run_id, file)
    client.set_terminated(run_id)


def _experiment_id(client: "MlflowClient", name: str) -> str:
    with FileLock(tracking_folder() / "setup.lock"):
        found = client.get_experiment_by_name(name)
        if found is None:
            served = site_settings().has_tracking_server
            artifacts = None if served else (tracking_folder() / "artifacts").as_uri()
            return client.create_experiment(name, artifacts, EXPERIMENT_TAGS)
        if found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        return found.experiment_id
