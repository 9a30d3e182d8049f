"""One built home, one server and one browser for all of the workbench's tests."""

import csv
import shutil
from contextlib import contextmanager

import pytest

import eigenterm
from benchmarks.support.workbench import SIGNED_IN, connect, running_workbench
from eigenterm.api.demo_reports import write_demo_reports
from tests.quick_builds import building_in, train_quickly
from tests.web.examples import NAMES, ODD_REPORTS, PARENTS

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]
# Hostile text in the examples sets this, on whichever page it runs.
REPORT_SCRIPTS = 'Object.defineProperty(window, "scriptRan", {set() { console.error("A text was run.") }})'


def write_table(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([header, *rows])
    return path


def build_edition(folder, edition, names):
    rows = [(id, name, int(place == 0)) for id, own in names.items() for place, name in enumerate(own)]
    write_table(folder / edition / "concepts.csv", ["id", "name", "is_preferred"], rows)
    write_table(folder / edition / "relations.csv", ["child", "parent"], PARENTS.items())
    eigenterm.build_terms(folder / edition, family="clinic")


@pytest.fixture(scope="session")
def built_home(tmp_path_factory):
    """Two editions of the family `clinic`. A test that needs reports also asks for `pumps`."""
    folder = tmp_path_factory.mktemp("workbench")
    train_quickly(folder / "home", "hybrid: {background: {vocabularies: []}}")
    with building_in(folder / "home"):
        build_edition(folder, "first", {id: names for id, names in NAMES.items() if id != "C9"})
        build_edition(folder, "second", NAMES)
    return folder / "home"


@pytest.fixture(scope="session")
def pumps(built_home):
    folder = built_home.parent
    with building_in(built_home):
        write_demo_reports(folder, count=200)
        rows = [
            (id, text, *(("2025-03-04", "L7042") if "zebra" in text else ("", "")))
            for id, text in ODD_REPORTS.items()
        ]
        odd = write_table(folder / "odd.csv", ["report_id", "description", "event_date", "lot"], rows)
        sources = [folder / "reports", odd]
        eigenterm.build_reports(sources, collection="pumps", labels=folder / "labels.csv", edition="clinic")


@pytest.fixture(autouse=True)
def home(built_home, monkeypatch):
    monkeypatch.setenv("EIGENTERM_HOME", str(built_home))
    return built_home


@pytest.fixture(scope="session")
def server_log(built_home):
    return built_home.parent / "server.log"


@pytest.fixture(scope="session")
def address(built_home, server_log):
    with running_workbench(built_home, server_log) as address:
        yield address


@pytest.fixture(scope="session")
def client(address):
    with connect(address) as client:
        yield client


@pytest.fixture(scope="package")  # while it lasts, Playwright holds this thread's event loop
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("The browser tests need Chromium on PATH (Debian: apt-get install chromium).")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)  # a first run compiles kernels
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)


@pytest.fixture(scope="package")
def window(browser, address):
    """A new window costs Chromium far more than a new tab, so a blank tab keeps one open."""
    with browser.new_context(base_url=address, extra_http_headers=SIGNED_IN) as window:
        window.set_default_timeout(90_000)
        window.add_init_script(REPORT_SCRIPTS)
        window.new_page()
        yield window


@pytest.fixture
def page(window):
    """A tab that fails its test on any script error, breach of policy, request elsewhere or text in a URL."""
    window.clear_cookies()
    page, faults, urls = window.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.evaluate("0")  # so that all that the tab has said has arrived
    page.close()
    assert [fault for fault in faults if "status of 4" not in fault] == []
    assert [url for url in urls if not url.startswith("http://127.0.0.1:")] == []
    assert [
        url for url in urls if any(f"{field}=" in url for field in ("phrase", "text", "sentence", "search"))
    ] == []


@pytest.fixture
def own_workbench(browser, tmp_path):
    """Serves another home. Pages poll, so every tab leaves before the server stops."""

    @contextmanager
    def serving(home):
        with running_workbench(home, tmp_path / "log") as address:
            yield address
            for context in browser.contexts:
                for tab in context.pages:
                    tab.goto("about:blank")

    return serving
