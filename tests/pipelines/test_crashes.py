"""The last good index keeps answering through a killed build, a full disk and two builds at once."""

import errno
import subprocess
import threading
from contextlib import contextmanager

import dagster as dg
import pytest

import eigenterm
from eigenterm.core.errors import UserError, explain
from eigenterm.pipelines.instance import open_instance
from eigenterm.pipelines.sensors import leftovers
from eigenterm.store.outputs import stages_root
from tests.quick_builds import building_in
from tests.support import CONCEPTS, command, wait_for, write_vocabulary


def answer(phrase):
    return eigenterm.load_linker().link([phrase])[0].best.concept_id


@contextmanager
def reading_meanwhile():
    answers, done = [], threading.Event()

    def read():
        while not done.wait(0.1):
            try:
                answers.append(answer("heart failure"))
                answers.extend(
                    eigenterm.sql("SELECT DISTINCT concept_id FROM concepts WHERE name = 'heart failure'")[
                        0
                    ].to_pylist()
                )
            except Exception as error:
                answers.append(error)

    reader = threading.Thread(target=read)
    reader.start()
    try:
        yield
    finally:
        done.set()
        reader.join()
    assert set(answers) == {"C1"}


@pytest.fixture
def changed_source(tmp_path, home):
    with building_in(home):
        eigenterm.build_terms(write_vocabulary(tmp_path / "organs"), experiments="lsi")
    return write_vocabulary(tmp_path / "organs", {**CONCEPTS, "C99": "bone injury"})


def test_builds_killed_at_several_stages_and_then_two_at_once(changed_source, monkeypatch):
    with reading_meanwhile():
        for stage in ("thesaurus", "term_evaluation"):
            folder = stages_root() / stage
            before = set(folder.iterdir())
            with subprocess.Popen(
                command("build", "terms", changed_source), stderr=subprocess.DEVNULL
            ) as build:
                wait_for(lambda folder=folder, before=before: set(folder.iterdir()) - before, stage)
                build.kill()
        builds = [subprocess.Popen(command("build", "terms", changed_source)) for _ in range(2)]
        assert [build.wait() for build in builds] == [0, 0]
    assert answer("bone injury") == "C99"

    monkeypatch.setattr("eigenterm.pipelines.sensors.STARTING_SECONDS", 0)
    with open_instance() as instance:
        leftovers(dg.build_sensor_context(instance))
        assert {run.status.value for run in instance.get_runs()} == {"SUCCESS", "FAILURE"}
    eigenterm.clean()
    assert max(len(list(stage.iterdir())) for stage in stages_root().iterdir()) == 2  # one for each edition


@pytest.mark.parametrize("writer", ["numpy.save", "os.fsync"])
def test_a_full_disk_is_named_and_the_next_build_finishes(
    changed_source, monkeypatch, writer, without_dagster
):
    def no_room(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(writer, no_room)
        with pytest.raises(OSError) as raised:
            eigenterm.build_terms(changed_source)
    assert explain(raised.value).startswith("The disk is full")
    assert answer("heart failure") == "C1"
    assert not list(stages_root().glob("*/.*.draft"))
    eigenterm.build_terms(changed_source)
    assert answer("bone injury") == "C99"


def test_clean_frees_nothing_while_a_build_runs(tmp_path, monkeypatch):
    def try_to_clean(*arguments):
        eigenterm.clean()

    monkeypatch.setattr("eigenterm.terms.selection.filter_names", try_to_clean)
    with pytest.raises(UserError, match="A build is running"):
        eigenterm.build_terms(write_vocabulary(tmp_path / "organs"), experiments="lsi")
    assert list(stages_root().glob("thesaurus/*/concepts.parquet"))
    eigenterm.clean()
