"""The demo, as a user's shell runs it, and then each example in the docs fenced as `sh` or `python`.

An `output` block right after an example holds lines that it must print, in that order. There, `...` stands
for any text, and the width of a gap does not matter.
"""

import csv
import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

import eigenterm
from eigenterm.core.home import CONF

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```\n(?:\n```output\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
RUNNER = Path(__file__).with_name("run_examples.py")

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


def first_missing(expected, printed):
    """The first expected line that was not printed after those before it, if any."""
    lines = ("".join(line.split()) for line in printed.splitlines())
    for line in expected.splitlines():
        pattern = ".*".join(map(re.escape, "".join(line.split()).split("...")))
        if not any(re.fullmatch(pattern, candidate) for candidate in lines):
            return line
    return None


def test_expected_lines_must_be_printed_whole_and_in_order():
    printed = "a  1  x\nb  2  y\nc  3  z\n"
    assert first_missing("a 1 ...\nc ... z\n", printed) is None
    assert first_missing("a 1\n", printed) == "a 1"
    assert first_missing("b ...\na ...\n", printed) == "a ..."


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def link_or_copy(source, target):
    """Stages are large, and never changed once written."""
    return (os.link if "stages" in Path(source).parts else shutil.copy2)(source, target)


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=page_id)
def test_the_examples_print_what_the_page_shows(shell, page, home, tmp_path):
    shutil.copytree(shell.home, home, copy_function=link_or_copy)
    examples = EXAMPLE.findall(page.read_text())
    assert sum(bool(expected) for *_, expected in examples) == page.read_text().count("```output")
    assert [code for _, code, expected in examples if "eigenterm" in code and not expected] == []

    given, results = tmp_path / "examples.json", tmp_path / "printed.json"
    given.write_text(json.dumps([(language, code) for language, code, _ in examples]))
    done = shell("sh", shlex.join(map(str, [sys.executable, RUNNER, given, results])), home)
    assert done.returncode == 0, done.stderr
    for (*_, expected), printed in zip(examples, json.loads(results.read_text()), strict=True):
        assert first_missing(expected, printed) is None, printed
    assert shell.connections.read_text() == ""


def test_a_users_error_is_one_line(shell):
    done = shell("sh", "eigenterm link fever --edition absent")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: There is no edition named absent.") and done.stderr.count("\n") == 1


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("C*.md"))], ids=page_id)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_default_linker_finds_misspelt_mesh_headings_in_mondo(shell, monkeypatch):
    """A floor that catches a regression, and no measure: the linker has seen these headings spelt right."""
    monkeypatch.setenv("EIGENTERM_HOME", str(shell.home))
    codes = eigenterm.sql("SELECT code, concept_id FROM cross_references WHERE edition = 'mondo'")
    mondo_ids = dict(zip(*codes.to_pydict().values(), strict=True))
    with gzip.open(CONF / "vocabularies/mesh/concepts.tsv.gz", "rt", encoding="utf-8") as file:
        names = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    headings = [row for row in names if row["is_preferred"] == "1" and row["id"] in mondo_ids][::3]
    results = eigenterm.load_linker("mondo").link([row["name"][:3] + row["name"][4:] for row in headings])
    right = [
        result.best is not None and result.best.concept_id == mondo_ids[row["id"]]
        for result, row in zip(results, headings, strict=True)
    ]
    assert len(right) > 500 and sum(right) / len(right) > 0.89


def test_the_default_ranker_puts_the_demos_harms_first(shell, monkeypatch):
    """A floor that catches a regression, and no measure: the reports are generated."""
    monkeypatch.setenv("EIGENTERM_HOME", str(shell.home))
    harms = {report["report_id"] for report in eigenterm.search("demo", "-event:Malfunction")}
    ranked = eigenterm.load_collection("demo").rank().to_pydict()
    assert roc_auc_score([report_id in harms for report_id in ranked["report_id"]], ranked["score"]) > 0.95
