"""Logging evaluations to MLflow. Runs carry parameters, figures and ids, never users' text."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import dagster as dg
from filelock import FileLock

from eigenterm.core.home import home_for_urls
from eigenterm.core.parameters import dotted
from eigenterm.core.privacy import switch_off_telemetry
from eigenterm.core.site_settings import site_settings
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
    switch_off_telemetry()
    for name, value in CLIENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    logging.getLogger("mlflow").setLevel(logging.WARNING)
    folder = tracking_folder()
    with FileLock(folder / "setup.lock"):
        database = folder / "mlflow.sqlite"
        if not site_settings().tracking_uri and not database.exists():
            # Created under another name, as a database killed among its migrations never opens again.
            partial = folder / "partial.sqlite"
            for leftover in folder.glob("partial.sqlite*"):
                leftover.unlink()
            _create_database(partial)
            partial.rename(database)
        if not site_settings().tracking_uri:
            _follow_home(database)
        return MlflowClient(tracking_uri())


def _follow_home(database: Path) -> None:
    """MLflow stores where artifacts are by absolute address, which a move of the home folder makes wrong."""
    here = (database.parent / "artifacts").as_uri()
    with closing(sqlite3.connect(database, timeout=BUSY_SECONDS)) as stored, stored:
        places = {place for (place,) in stored.execute("SELECT artifact_location FROM experiments")}
        for there in {place for place in places if place.endswith("/mlflow/artifacts")} - {here}:
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                stored.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [there, here])


def _create_database(path: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    SqlAlchemyStore(f"sqlite:///{path}", (path.parent / "artifacts").as_uri()).engine.dispose()


class Tracker(dg.ConfigurableResource):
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
        client = open_client()
        experiment_id = _experiment_id(client, experiment)
        run_id = client.create_run(
            experiment_id, run_name=name, tags={**(tags or {}), **from_parent}
        ).info.run_id
        _log_datasets(client, run_id, datasets or {})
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
        client = open_client()
        from mlflow.entities import Metric, Param, RunTag

        stamp = int(time.time() * 1000)
        points = {**{key: [(0, value)] for key, value in metrics.items()}, **(curves or {})}
        client.log_batch(
            run_id,
            metrics=[
                Metric(key, value, stamp, step) for key, curve in points.items() for step, value in curve
            ],
            params=[
                Param(key, str(value)[:PARAMETER_CHARACTERS]) for key, value in dotted(parameters).items()
            ],
            tags=[RunTag(key, value) for key, value in (tags or {}).items()],
        )
        for file in files:
            client.log_artifact(run_id, str(file))
        client.set_terminated(run_id)

    def fail(self, run_id: str) -> None:
        open_client().set_terminated(run_id, "FAILED")


def _log_datasets(client: "MlflowClient", run_id: str, digests: Mapping[str, str]) -> None:
    from mlflow.entities import Dataset, DatasetInput

    # No path is given as the source, as the name of a file may name a patient.
    inputs = [DatasetInput(Dataset(name, digest, "eigenterm", "{}")) for name, digest in digests.items()]
    client.log_inputs(run_id, inputs)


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
