import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from eigenterm.core.errors import UserError
from eigenterm.files.json_files import read_json, valid_name, write_json
from eigenterm.files.stage_folder import Facts
from eigenterm.store import checks, fingerprints
from eigenterm.store.database import open_database
from eigenterm.store.outputs import stages_root
from eigenterm.store.stages import run_stage


@dataclass(frozen=True)
class Solved(Facts):
    residual: float


def write_ids(out, ids, *inputs):
    pq.write_table(pa.table({"id": ids}), out / "ids.parquet")
    return Solved(0.0 if ids else float("nan"))


def test_only_a_change_of_argument_or_upstream_output_recomputes():
    first, computed = run_stage("a", write_ids, [1, 2])
    assert computed and first.rows == {"ids": 2}
    assert run_stage("a", write_ids, [1, 2]) == (first, False)
    other, _ = run_stage("a", write_ids, [1, 3])

    below, _ = run_stage("b", write_ids, [0], first.folder)
    assert [output.fingerprint for output in below.lineage()] == [first.fingerprint, below.fingerprint]
    assert not run_stage("b", write_ids, [0], first.folder)[1]
    assert run_stage("b", write_ids, [0], other.folder)[1]


@pytest.mark.parametrize("size", [10, 2 << 20])
def test_a_file_edited_under_its_old_date_is_seen_and_a_touched_one_is_not(tmp_path, size):
    source = tmp_path / "source.txt"
    source.write_bytes(b"a" * size)
    run_stage("a", write_ids, [1], source)
    source.touch()
    assert not run_stage("a", write_ids, [1], source)[1]

    before = source.stat()
    source.write_bytes(b"b" * size)
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_stage("a", write_ids, [1], source)[1]


def test_the_code_version_follows_imports_and_ignores_comments(tmp_path, monkeypatch):
    (tmp_path / "stage.py").write_text("def run():\n    from eigenterm import helper\n")
    (tmp_path / "helper.py").write_text("x = 1")
    (tmp_path / "unrelated.py").write_text("x = 1")
    monkeypatch.setattr(fingerprints, "PACKAGE", tmp_path)
    for cached in ("_read_module", "_imported_versions"):
        monkeypatch.setattr(fingerprints, cached, getattr(fingerprints, cached).__wrapped__)
    version = fingerprints.code_version

    before = version("eigenterm.stage")
    (tmp_path / "unrelated.py").write_text("x = 2")
    (tmp_path / "helper.py").write_text('"""A docstring."""\n\nx = (1)  # and a comment')
    assert version("eigenterm.stage") == before
    (tmp_path / "helper.py").write_text("x = 2")
    assert version("eigenterm.stage") != before


def test_a_failed_stage_leaves_no_output_but_keeps_its_shards_for_the_next_try():
    def count(out):
        shards = out.with_name(f"{out.name}.resume")
        if not shards.exists():
            shards.mkdir()
            (out / "half.parquet").write_text("half")
            raise OSError("interrupted")
        return write_ids(out, [1])

    with pytest.raises(OSError, match="interrupted"):
        run_stage("a", count)
    output, _ = run_stage("a", count)
    assert output.rows == {"ids": 1}
    assert [path for path in (stages_root() / "a").iterdir() if path.is_dir()] == [output.folder]


def test_of_two_builds_that_need_one_output_only_one_computes_it():
    started = threading.Barrier(2)

    def attempt(_):
        started.wait()
        return run_stage("a", write_ids, list(range(100_000)))

    with ThreadPoolExecutor(2) as threads:
        (first, one), (second, other) = threads.map(attempt, range(2))
    assert first == second
    assert sorted([one, other]) == [False, True]


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        (checks.unique_key("ids", "id"), [1, 2], [1, 1]),
        (checks.schema({"ids": pa.schema([("id", pa.int64())])}), [1], ["one"]),
        (checks.RESIDUAL, [1], []),
    ],
)
def test_each_check_can_pass_and_fail(check, good, bad):
    for ids, fails in ((good, False), (bad, True)):
        output, _ = run_stage("a", write_ids, ids, checks=[check])
        assert check.fails(output.measures[check.name]) == fails
        assert bool(output.warnings) == fails


@pytest.mark.parametrize("name", ["", "..", "../x", "a/b", "a|b", "a b", "x" * 101, "a\n"])
def test_a_name_that_is_no_safe_path_is_refused(name):
    with pytest.raises(UserError, match="cannot name an edition"):
        valid_name(name, "an edition")


def test_a_record_from_a_newer_release_is_refused(tmp_path):
    write_json(tmp_path / "record.json", {"format_version": 99})
    with pytest.raises(UserError, match="newer eigenterm"):
        read_json(tmp_path / "record.json")


def test_a_database_is_migrated_with_its_rows_and_a_newer_one_is_refused():
    migrations = ["CREATE TABLE t (a)", "ALTER TABLE t ADD COLUMN b DEFAULT 2; CREATE INDEX i ON t (a)"]
    with open_database("trial", migrations[:1]) as database:
        database.execute("INSERT INTO t VALUES (1)")
    with open_database("trial", migrations) as database:
        assert [tuple(row) for row in database.execute("SELECT * FROM t")] == [(1, 2)]
    with pytest.raises(UserError, match="newer eigenterm"), open_database("trial", migrations[:1]):
        pass
