"""The demo, as a user's shell runs it, and then each example in the docs fenced as `sh` or `python`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# Python reports each connection and name look-up to this hook, in every process that loads it.
WATCHER = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        place = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
        if isinstance(place, tuple) and place[0] not in ("127.0.0.1", "::1", "localhost", None):
            with open(os.environ["CONNECTIONS"], "a") as log:
                print(event, place[0], file=log)
            raise OSError("no network")

sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """MLflow keeps quiet under pytest and CI, so the variables that tell it so are left out."""
    folder = tmp_path_factory.mktemp("manual")
    (folder / "sitecustomize.py").write_text(WATCHER)
    (folder / "connections").touch()
    kept = {
        name: value for name, value in os.environ.items() if re.match("HOME|LANG|LC_|OPENBLAS_|TMPDIR", name)
    }
    environment = kept | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": str(folder),
        "CONNECTIONS": str(folder / "connections"),
    }

    def run(language, code, home=folder / "home"):
        program = ["bash", "-euc"] if language == "sh" else [sys.executable, "-c"]
        return subprocess.run(
            [*program, code],
            cwd=folder,
            env=environment | {"EIGENTERM_HOME": str(home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    run.home, run.connections = folder / "home", folder / "connections"
    run.demo = run("sh", "eigenterm demo")
    return run


def test_the_demo_answers_and_opens_no_connection(shell):
    assert shell.demo.returncode == 0, shell.demo.stderr
    assert "myocardial infarction" in shell.demo.stdout
    assert "Generated" in shell.demo.stdout
    assert shell.connections.read_text() == ""

    # The hook stops this one before it is sent, which shows that it was watching.
    assert shell(
        "python", "import sys; sys.audit('socket.connect', None, ('example.invalid', 80))"
    ).returncode
    assert shell.connections.read_text() == "socket.connect example.invalid\n"
    shell.connections.write_text("")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.stem
)
def test_the_examples_run(shell, page, home):
    shutil.copytree(shell.home, home)
    examples = EXAMPLE.findall(page.read_text())
    for language in ("sh", "python"):
        if code := "\n".join(code for kind, code in examples if kind == language):
            done = shell(language, code, home)
            assert done.returncode == 0, done.stderr
    assert shell.connections.read_text() == ""


def test_a_users_error_is_one_line(shell):
    done = shell("sh", "eigenterm link fever --edition absent")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: There is no edition named absent.") and done.stderr.count("\n") == 1


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("C*.md")], ids=lambda page: page.stem)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
