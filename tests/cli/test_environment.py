"""What the command line writes, and where it can run."""

import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine

from eigenterm.cli.output import Format, emit
from eigenterm.core.home import home_for_urls, make_home, place_compiled_code
from eigenterm.files import duck
from tests.support import command, run

ARPA = "\\data\\\nngram 1=2\n\n\\1-grams:\n-99\t<s>\n-1\t</s>\n\n\\end\\\n"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_home_that_the_user_made_is_closed_to_others(home):
    home.mkdir()
    home.chmod(0o755)
    assert mode(make_home()) == 0o700


def test_files_in_the_home_are_private_and_results_elsewhere_are_not(home, tmp_path):
    (tmp_path / "in.arpa").write_text(ARPA)
    for folder, expected in [(make_home(), 0o600), (tmp_path, 0o644)]:
        done = run("lm", "convert", tmp_path / "in.arpa", "-o", folder / "out.arpa", umask=0o022)
        assert (done.returncode, mode(folder / "out.arpa")) == (0, expected)


def test_redirected_output_is_utf_8_whatever_the_code_page():
    asked = command("sql", "SELECT 'β-thalassemia' AS name", "--format", "csv")
    done = subprocess.run(asked, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.stdout.decode() == "name\nβ-thalassemia\n"


@pytest.mark.parametrize("format", Format)
def test_no_format_prints_an_escape_code(capsys, format):
    row = {"text": "gout\x1b]0;title\x07\x9b2J"}
    emit(["text"], [row], format)
    printed = capsys.readouterr().out
    assert "gout" in printed and printed.replace("\n", "").isprintable()
    assert format is not Format.jsonl or json.loads(printed) == row


def test_a_read_only_install_keeps_compiled_code_in_the_home(home, monkeypatch):
    monkeypatch.setattr(
        os, "environ", {"EIGENTERM_HOME": str(home), "XDG_CACHE_HOME": str(home.parent / "c")}
    )
    monkeypatch.setattr(os, "access", lambda path, how: Path(path).is_relative_to(home))
    place_compiled_code()
    assert os.environ["NUMBA_CACHE_DIR"] == str(home / "cache")


def test_databases_stay_in_a_home_whose_path_looks_like_a_url(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("EIGENTERM_HOME", str(home := tmp_path / "a%20b?c"))
    create_engine(f"sqlite:///{home_for_urls()}/runs.db", poolclass=NullPool).connect().close()
    assert (home / "runs.db").exists()


def test_a_fault_of_ours_reaches_a_log_without_its_message(monkeypatch):
    monkeypatch.delenv("EIGENTERM_DEBUG")
    script = "from eigenterm.cli import main; main.app = lambda **_: int('Quill' + 'feather'); main.main()"
    log = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "ValueError" in log and "Quillfeather" not in log


def test_duckdb_gets_no_more_threads_than_its_memory_can_feed(monkeypatch):
    monkeypatch.setattr(duck, "thread_count", lambda: 64)
    with duck.connect(memory_limit="600MB") as database:
        assert database.sql("SELECT current_setting('threads')").fetchall() == [(3,)]
