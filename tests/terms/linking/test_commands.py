"""`link` and `curate` on an edition that the pipeline built."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

import eigenterm
from eigenterm.core.errors import UserError
from eigenterm.core.parallel import open_executor
from eigenterm.files.export import write_file
from eigenterm.sources.phrases import read_phrases
from tests.quick_builds import building_in, train_quickly
from tests.support import invoke, jsonl
from tests.terms.linking.editions import NO_BACKGROUND, write_umls

pytestmark = pytest.mark.slow


def run(*arguments):
    return invoke(*arguments).stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    train_quickly(folder / "home", json.dumps({"hybrid": NO_BACKGROUND}))
    with building_in(folder / "home"):
        eigenterm.build_terms(
            write_umls(folder / "umls"), edition="2026AA", experiments=["default", "lsi-complex"]
        )
    return folder / "home"


@pytest.fixture(autouse=True)
def own_copy(built, home):
    shutil.copytree(built, home)


def test_jsonl_has_one_object_for_each_phrase_in_order():
    attack, blank, both = jsonl("link", "heart attack", "", "breast and ovarian cancer", "--top", 2)
    assert (attack["phrase"], attack["status"], attack["edition"]) == ("heart attack", "matched", "2026AA")
    assert (
        attack["matches"][0].items()
        >= {"concept_id": "C01", "name": "Myocardial Infarction", "score": 1}.items()
    )
    assert "parts" not in attack
    assert (blank["status"], blank["matches"]) == ("no_match", [])
    assert [part["matches"][0]["concept_id"] for part in both["parts"]] == ["C23", "C24"]


def test_negation_shows_in_every_format():
    assert jsonl("link", "no headache")[0]["negated"] is True
    assert (
        next(csv.DictReader(io.StringIO(run("link", "no headache", "--format", "csv"))))["negated"] == "true"
    )
    assert "matched, negated" in run("link", "no headache")


def test_a_spreadsheet_comes_back_with_the_answers_beside_its_own_columns(tmp_path):
    phrases = ["stroke", "", "=1+1", "Ménière's disease, 38°", "breast and ovarian cancer", "stroke"]
    rows = [
        {"MRN": f"00{number}", "Diagnosis": phrase, "status": "open"} for number, phrase in enumerate(phrases)
    ]
    write_file(tmp_path / "in.xlsx", list(rows[0]), rows)
    run("link", "--file", tmp_path / "in.xlsx", "--output", tmp_path / "out.xlsx", "--target-source", "MSH")
    found = read_phrases(tmp_path / "out.xlsx", "Diagnosis").rows
    assert [{column: row[column] for column in rows[0]} for row in found] == rows
    assert [row["concept_id"] for row in found] == ["C16", "", "", "C18", "C23|C24", "C16"]
    assert (found[0]["link_status"], found[0]["target_codes"]) == ("matched", "D020521")


def test_the_input_is_never_overwritten(tmp_path):
    (file := tmp_path / "in.csv").write_text("phrase\nstroke\n")
    with pytest.raises(UserError, match="would replace"):
        run("link", "--file", file, "--output", file)


def test_lsi_gives_cosines_and_their_imaginary_parts():
    run("curate", "veto", "asthma", "C12")
    found, nonsense, vetoed = jsonl("link", "no stroke", "xyzzy", "asthma", "--experiment", "lsi-complex")
    assert (found["status"], found["negated"], found["matches"][0]["concept_id"]) == ("matched", True, "C16")
    assert (found["matches"][0]["score"], found["matches"][0]["imaginary"]) == pytest.approx((1, 0), abs=1e-3)
    assert nonsense["status"] == "no_match"
    assert vetoed["matches"][0]["concept_id"] == "C13"
    assert "imaginary" in run("link", "stroke", "--experiment", "lsi-complex")


def test_an_alias_survives_a_rebuild_from_new_files(tmp_path, without_dagster):
    run("curate", "alias", "NSTEMI-2", "C01")
    eigenterm.build_terms(write_umls(tmp_path / "umls", shuffle=3), edition="2026AA", experiments=["default"])
    assert jsonl("link", "NSTEMI-2")[0]["matches"][0]["concept_id"] == "C01"
    run("curate", "export", tmp_path / "decisions.csv")
    run("curate", "remove", "NSTEMI-2")
    assert jsonl("curate", "list") == []
    run("curate", "import", tmp_path / "decisions.csv")
    assert jsonl("curate", "list")[0]["state"] == "active"


def test_a_look_up_imports_nothing_heavy_and_opens_no_socket():
    program = """
import sys
sys.addaudithook(lambda event, arguments: event == "socket.connect" and sys.exit("a connection"))
import eigenterm
assert eigenterm.load_linker().link("hart attack", semantic_types=["T047"], target_source="MSH")[0].matches
print([name for name in ("dagster", "mlflow", "pandas", "sklearn", "duckdb") if name in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr


def test_a_cluster_gives_the_same_answers_though_a_worker_is_killed(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("eigenterm.terms.linking.batches.BATCH", 2)
    run("curate", "alias", "NSTEMI-2", "C01")
    phrases = ["NSTEMI-2", "cold", "no hedache", "breast and ovarian cancer", "", "renal abscess"] * 10
    linker = eigenterm.load_linker()
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, processes=True, silence_logs=50, **local
        ) as cluster,
        open_executor(cluster.scheduler_address) as workers,
    ):
        results = linker.stream(phrases, executor=workers)
        found = [next(results)]
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        found += results
    assert found == linker.link(phrases)
    assert found[0].best.source == "curator"
