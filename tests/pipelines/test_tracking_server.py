"""A build logs to a real MLflow server."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

import eigenterm
from eigenterm.resources.tracker import open_client
from tests.support import free_port, wait_until_served, write_vocabulary


@pytest.fixture
def server(tmp_path, empty_databases):
    port = free_port()
    shutil.copy(empty_databases / "mlflow/mlflow.sqlite", tmp_path / "server.sqlite")
    store = ["--backend-store-uri", f"sqlite:///{tmp_path}/server.sqlite"]
    arguments = ["-m", "mlflow", "server", *store, "--port", str(port), "--workers", "1"]
    quiet = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
    }
    address = f"http://127.0.0.1:{port}"

    with subprocess.Popen([sys.executable, *arguments], cwd=tmp_path, env=os.environ | quiet) as process:
        try:
            wait_until_served(f"{address}/health", process)
            yield address
        finally:
            for started in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    started.kill()


def test_an_evaluation_reaches_the_server_with_its_plot_and_no_phrase(server, home, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (home / "conf").mkdir(parents=True)
    (home / "conf" / "settings.yaml").write_text(f"tracking_uri: {server}")
    gold = tmp_path / "gold.csv"
    gold.write_text("phrase,concept_id\nfailure of the heart,C1\nzebrawood,C2\n")
    eigenterm.build_terms(write_vocabulary(tmp_path / "organs"), experiments="lsi", gold=gold)

    client = open_client()
    assert client.tracking_uri == server
    (run,) = client.search_runs([client.get_experiment_by_name("term_evaluation").experiment_id])
    assert (run.info.status, run.data.metrics["accuracy_at_1"]) == ("FINISHED", 0.5)
    assert "zebrawood" not in str(run.to_dictionary())
    assert {file.suffix for file in (tmp_path / "mlartifacts").rglob("*.*")} == {".png"}
