"""What MLflow is given to show, and the links that lead there."""

import pyarrow.parquet as pq
import pytest
from fastapi.testclient import TestClient

import eigenterm
from benchmarks.support.workbench import SIGNED_IN, TOKEN
from eigenterm.builds.comparisons import family_history
from eigenterm.builds.recipes import TermsRecipe
from eigenterm.core.site_settings import site_settings
from eigenterm.pipelines import services
from eigenterm.resources.tracker import open_client
from eigenterm.store.outputs import Output
from eigenterm.terms.index.vectors import LatentSpace
from eigenterm.terms.linking.evaluation import TermEvaluation
from eigenterm.web.access import Access
from eigenterm.web.app import create_app
from tests.support import CONCEPTS, free_port, write_vocabulary


def test_a_family_is_followed_from_edition_to_edition_one_click_away(tmp_path):
    (quick := tmp_path / "default.yaml").write_text("hybrid: {background: {vocabularies: []}}")
    (gold := tmp_path / "gold.csv").write_text("phrase,concept_id\nheart failure,C1\nbone injury,C99\n")
    eigenterm.build_terms(write_vocabulary(tmp_path / "old"), family="organs", experiments=quick, gold=gold)
    source = write_vocabulary(tmp_path / "new", {**CONCEPTS, "C99": "bone injury"})
    (new,) = eigenterm.build_terms(source, family="organs")

    history = family_history(TermsRecipe.find("new"), "default", Output.read(new.open(TermEvaluation).folder))
    assert [(name, it["accuracy_at_1"]) for name, it in history.items()] == [("old", 0.5), ("new", 1.0)]

    mlflow = open_client()
    experiment = mlflow.get_experiment_by_name("term_evaluation").experiment_id
    (run_id,) = [run.info.run_id for run in mlflow.search_runs([experiment], "params.edition = 'new'")]
    assert "editions.png" in [file.path for file in mlflow.list_artifacts(run_id)]
    losses = pq.read_table(new.open(LatentSpace).latent_space)["loss"].to_pylist()
    logged = sorted(mlflow.get_metric_history(run_id, "training_loss"), key=lambda point: point.step)
    assert [point.value for point in logged] == pytest.approx(losses) and losses

    with TestClient(
        create_app(Access(TOKEN)), "http://127.0.0.1", headers=SIGNED_IN, follow_redirects=False
    ) as web:
        assert "/dashboards/term_evaluation/editions/organs" in web.get("/").text
        plot = web.get("/dashboards/term_evaluation/editions/organs").headers["location"]
        assert f"/runs/{run_id}/artifacts/editions.png" in plot
        runs = web.get("/dashboards/term_evaluation").headers["location"]
        assert f"/#/experiments/{experiment}/runs?workflowType=machine_learning&" in runs
        assert "No sweep of new" in web.get("/dashboards/term_evaluation/sweep/new").text
        assert '<a href="/">' in web.get("/editions/new/default/changes").text


def test_links_follow_the_ports_that_the_services_were_last_given(monkeypatch):
    for name in ("_on_stop_signals", "_start", "_watch", "_stop", "_answers"):
        monkeypatch.setattr(services, name, lambda *arguments: None)
    usual, port = site_settings().mlflow_url, free_port()
    services.run_services(mlflow_port=port)
    assert site_settings().mlflow_url == f"http://127.0.0.1:{port}"
    assert site_settings().dagster_url == "http://127.0.0.1:3000"
    services.run_services()
    assert site_settings().mlflow_url == usual
