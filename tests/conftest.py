import os

import pytest
from hypothesis import settings

from eigenterm.core.options import SPELLING

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# Each new home would index the bundled MeSH, which few tests need.
os.environ["EIGENTERM_ANNOTATE_UP_TO"] = "0"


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
