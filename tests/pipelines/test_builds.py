import shutil
import subprocess
import sys

import dagster as dg
import pytest

import eigenterm
from eigenterm.api.demo_reports import write_demo_reports
from eigenterm.builds.drafting import INGEST
from eigenterm.builds.recipes import ReportsRecipe, TermsRecipe
from eigenterm.builds.unchanged import unchanged_build
from eigenterm.core.errors import UserError
from eigenterm.pipelines.definitions import definitions
from eigenterm.pipelines.instance import open_instance
from eigenterm.reports.folders import ReportEvaluation
from eigenterm.resources.dashboards import plot_url
from eigenterm.resources.tracker import open_client
from eigenterm.sources.vocabularies.ingest import ingest_thesaurus
from eigenterm.store.labels import LabelLog
from eigenterm.store.outputs import stages_root
from tests.quick_builds import building_in
from tests.store.test_labels import vote
from tests.support import CONCEPTS, free_port, write_vocabulary


def stored():
    return set(stages_root().glob("*/*/"))


def mlflow_runs(experiment):
    client = open_client()
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


@pytest.fixture
def source(tmp_path):
    return write_vocabulary(tmp_path / "organs")


def test_a_second_build_computes_nothing_and_a_new_rank_starts_at_the_decomposition(source, tmp_path):
    eigenterm.build_terms(source, experiments="lsi")
    before = stored()
    eigenterm.build_terms(source, experiments="lsi")
    assert stored() == before
    assert len(mlflow_runs("term_evaluation")) == 1

    (tmp_path / "low.yaml").write_text("extends: lsi\nlsi: {decomposition: {rank: 3}}")
    eigenterm.build_terms(edition="organs", experiments=tmp_path / "low.yaml")
    assert {folder.parent.name for folder in stored() - before} == {
        "term_space",
        "term_index",
        "term_evaluation",
    }

    (tmp_path / "low.yaml").unlink()
    assert [build.experiment for build in eigenterm.build_terms(edition="organs")] == ["lsi", "low"]
    assert eigenterm.sql("SELECT count(*) AS n FROM concepts").to_pylist() == [{"n": len(CONCEPTS)}]


def test_a_build_with_nothing_to_do_starts_no_run_and_any_change_starts_one(tmp_path, home):
    (reports := tmp_path / "a.csv").write_text("id,text\n1,pump alarmed for air\n2,battery failed\n")

    def starts_a_run():
        with open_instance() as instance:
            before = instance.get_runs_count()
            eigenterm.build_reports(reports, collection="c", experiments="tf")
            return instance.get_runs_count() > before

    assert [starts_a_run(), starts_a_run()] == [True, False]
    (home / "conf/words").mkdir(parents=True)
    for change in (
        lambda: vote(LabelLog("c"), "A", "interesting", "1"),
        lambda: (home / "conf/words/stop_words.txt").write_text("pump\n"),
        lambda: reports.write_text(reports.read_text() + "3,keypad stuck\n"),
        lambda: shutil.rmtree(stages_root() / "report_index"),
        lambda: shutil.rmtree(ReportsRecipe.find("c").folder / "builds"),
    ):
        change()
        assert [starts_a_run(), starts_a_run()] == [True, False]


def test_an_edition_with_nothing_to_do_is_built_without_the_slow_libraries(source):
    eigenterm.build_terms(source, experiments="lsi")
    script = f"import sys, eigenterm; eigenterm.build_terms({str(source)!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"dagster", "mlflow", "numba"} & set(loaded.split())
    assert ingest_thesaurus.__module__ == INGEST


def test_gold_is_scored_tracked_linked_both_ways_and_never_logged(source, tmp_path, home):
    gold = tmp_path / "gold.csv"
    gold.write_text(
        "phrase,concept_id\nheart failure,C1\nlung abscess,C6\nskin injury,C19\nzzyzxpatient,C2\n"
    )
    eigenterm.build_terms(source, experiments="lsi", gold=gold)

    (tracked,) = mlflow_runs("term_evaluation")
    assert tracked.data.metrics["accuracy_at_1"] == tracked.data.metrics["mrr"] == 3 / 4
    assert tracked.data.params["lsi.decomposition.rank"] == "500"
    assert {"peak_mb", "seconds.term_space"} <= tracked.data.metrics.keys()
    assert [file.path for file in open_client().list_artifacts(tracked.info.run_id)] == ["ranks.png"]
    assert {each.dataset.name for each in tracked.inputs.dataset_inputs} == {
        "organs vocabulary",
        "organs gold",
    }
    with open_instance() as instance:
        (run,) = instance.get_runs()
        events = (entry.asset_materialization for entry in instance.all_logs(run.run_id))
        metadata = {event.asset_key.to_user_string(): event.metadata for event in events if event}
    assert tracked.data.tags["dagster_run_id"] == run.run_id
    assert tracked.info.run_id in metadata["term_evaluation"]["mlflow_run"].value
    assert metadata["thesaurus"]["dagster/row_count"].value == len(CONCEPTS)
    assert tracked.data.tags["fingerprint.thesaurus"] == metadata["thesaurus"]["fingerprint"].value

    logs = [file for folder in ("dagster", "mlflow") for file in (home / folder).rglob("*") if file.is_file()]
    assert logs and not any(b"zzyzxpatient" in file.read_bytes() for file in logs)


def test_an_experiment_answers_under_the_path_that_built_it(source, tmp_path, without_dagster):
    (file := tmp_path / "my trial.yaml").write_text("extends: lsi")
    eigenterm.build_terms(source, experiments=file)
    assert eigenterm.load_linker("organs", str(file)).build.experiment == "my-trial"


def test_dagsters_ui_builds_the_stored_recipe_and_materializes_only_what_it_uses(source):
    eigenterm.build_terms(source, experiments="lsi")
    shutil.rmtree(source)
    shutil.rmtree(stages_root())
    with open_instance() as instance:
        job = definitions().resolve_job_def("build_terms")
        result = job.execute_in_process(instance=instance, tags={"dagster/partition": "organs|lsi"})
        (observed,) = instance.fetch_observations(dg.AssetKey("vocabulary_files"), limit=5).records
    assert eigenterm.status()[0].stale is None
    ran = {folder.parent.name for folder in stored()} | {
        "published_edition",
        "current_edition",
        "mapping_review",
    }
    assert {event.asset_key.path[0] for event in result.get_asset_materialization_events()} == ran
    assert {check.asset_key.path[0] for check in result.get_asset_check_evaluations()} <= ran
    assert "term_space" in ran and not {"latent_space", "edition_diff", "baseline_evaluation"} & ran
    assert observed.asset_observation.data_version == TermsRecipe.find("organs").record


def test_a_librarys_error_message_stays_out_of_dagsters_log(source, home, monkeypatch):
    def quote_the_patient(*arguments):
        raise ValueError("zzyzx" + "patient")

    monkeypatch.setattr("eigenterm.terms.selection.filter_names", quote_the_patient)
    with pytest.raises(ValueError, match="zzyzxpatient"):
        eigenterm.build_terms(source, experiments="lsi")
    assert not any(b"zzyzxpatient" in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_a_failed_rebuild_keeps_the_recipe_and_the_index_and_says_why(source, tmp_path, home):
    with building_in(home):
        eigenterm.build_terms(source, experiments="lsi")
    recipe = TermsRecipe.find("organs")
    (tmp_path / "META").mkdir()
    good = "C1|ENG|P|L1|PF|S1|Y|A1||||MSH|MH|D1|Fever|0|N||\n"
    (tmp_path / "META" / "MRCONSO.RRF").write_text(good + "torn|row\n" * 9)
    with pytest.raises(UserError):
        eigenterm.build_terms(tmp_path / "META", edition="organs")

    assert TermsRecipe.find("organs") == recipe
    assert eigenterm.load_linker().link(["heart failure"])[0].best.concept_id == "C1"
    old, new = eigenterm.status()
    assert old.state == "current" and new.problem.startswith("failed")


def test_a_collection_keeps_its_options_and_takes_more_sources(tmp_path, without_dagster):
    (tmp_path / "a.csv").write_text("key,story,other\n1,pump alarmed for air,x\n2,battery failed,y\n")
    (tmp_path / "b.csv").write_text("key,story,other\n2,battery failed again,y\n3,keypad stuck,z\n")
    (build,) = eigenterm.build_reports(
        tmp_path / "a.csv", collection="c", id_column="key", text_column="story"
    )
    assert "label" in build.open(ReportEvaluation).facts.notes[0]

    eigenterm.build_reports(tmp_path / "b.csv", collection="c", add=True)
    found = eigenterm.sql("SELECT description FROM reports WHERE collection = 'c' ORDER BY report_id")
    assert found[0].to_pylist() == ["pump alarmed for air", "battery failed again", "keypad stuck"]
    assert len(ReportsRecipe.find("c").deliveries) == 2


def test_a_sweep_shares_stages_nests_its_runs_and_publishes_nothing(tmp_path, home):
    write_demo_reports(tmp_path, count=200)
    with building_in(home):
        eigenterm.build_reports(
            tmp_path / "reports", collection="c", experiments="glsa", labels=tmp_path / "labels.csv"
        )
    before = stored()
    (tmp_path / "grid.yaml").write_text(
        "pipeline: reports\nextends: glsa\ngrid: {word_vectors.dimensions: [2, 20]}"
    )

    leaderboard = eigenterm.sweep(tmp_path / "grid.yaml", collection="c").to_pylist()

    assert {row["word_vectors.dimensions"] for row in leaderboard} == {2, 20}
    assert leaderboard[0]["auc"] >= leaderboard[1]["auc"]
    assert {folder.parent.name for folder in stored() - before} == {
        "word_vectors",
        "report_vectors",
        "report_evaluation",
    }
    runs = mlflow_runs("report_evaluation")
    (parent,) = [run for run in runs if "sweep" in run.info.run_name]
    children = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert parent.data.metrics["auc"] == max(run.data.metrics["auc"] for run in children)
    assert {run.info.run_name for run in children} == {f"dimensions={n}" for n in (2, 20)}
    assert [file.path for file in open_client().list_artifacts(parent.info.run_id)] == ["sweep.png"]
    assert f"{parent.info.run_id}/artifacts/sweep.png" in plot_url("report_evaluation", "sweep", "c")
    assert [entry.experiment for entry in eigenterm.status()] == ["glsa"]


def test_a_tracking_server_that_is_down_does_not_stop_a_build(source, home, capsys):
    (home / "conf").mkdir()
    (home / "conf" / "settings.yaml").write_text(f"tracking_uri: http://127.0.0.1:{free_port()}")
    eigenterm.build_terms(source, experiments="lsi")
    assert "Not logged to MLflow" in capsys.readouterr().err
    assert eigenterm.status()[0].current
    assert not unchanged_build(TermsRecipe.find("organs"), "lsi")  # so the next build tries again


def test_a_failed_check_stops_the_build_before_it_is_published(source):
    write_vocabulary(
        source, {key: "" if number > 4 else name for number, (key, name) in enumerate(CONCEPTS.items())}
    )
    with pytest.raises(UserError, match="rows_set_aside stopped the build at thesaurus"):
        eigenterm.build_terms(source, experiments="lsi")
    assert [entry.built_at for entry in eigenterm.status()] == [None]
    assert {folder.parent.name for folder in stored()} == {"thesaurus"}
