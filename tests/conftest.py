import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from eigenterm.core.collector import collect_rarely
from eigenterm.core.options import SPELLING
from tests.quick_builds import without_dagster  # noqa: F401

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever of our modules are loaded, which depends on earlier tests.
providers.HypothesisProvider._local_constants = providers.Constants()
collect_rarely()
for library in ("OPENBLAS", "OMP"):  # their idle threads spin, and the other core has tests of its own
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
# Each new home would index the bundled MeSH, which few tests need.
os.environ["EIGENTERM_ANNOTATE_UP_TO"] = "0"
# The demo compiles the linker's kernels while the other worker compiles the rest. Long folders come next.
FIRST_FOLDERS = ["project", "reports", "ngrams", "numeric", "web", "pipelines", "terms", "store"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs a whole folder, so that the homes and servers that its tests share are made once."""

    def folder_of(item):
        return item.path.parent.relative_to(Path(__file__).parent)

    def place(item):
        top = folder_of(item).as_posix().partition("/")[0]
        return [*FIRST_FOLDERS, top].index(top)

    items.sort(key=place)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(folder_of(item).as_posix()))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has an empty home of its own, unless a fixture points it at a built one."""
    monkeypatch.setenv("EIGENTERM_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def messages(monkeypatch):
    monkeypatch.setenv("EIGENTERM_DEBUG", "1")
    monkeypatch.setenv(SPELLING, "")  # so that the test's own choice is undone
    monkeypatch.delenv(SPELLING)
