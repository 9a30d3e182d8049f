import json
import shutil

import pytest

import eigenterm
from tests.quick_builds import building_in
from tests.terms.linking.conftest import build_edition, edition, linker  # noqa: F401
from tests.terms.linking.editions import NO_BACKGROUND
from tests.terms.mapping.lists import write_athena, write_older_and_newer


@pytest.fixture(scope="session")
def built_editions(tmp_path_factory):
    """A home with two editions of the UMLS, of which the older is current, and one of OMOP."""
    folder = tmp_path_factory.mktemp("editions")
    (quick := folder / "quick.yaml").write_text(json.dumps({"extends": "default", "hybrid": NO_BACKGROUND}))
    with building_in(folder / "home"):
        for name, source in zip(("older", "newer"), write_older_and_newer(folder), strict=True):
            eigenterm.build_terms(source, edition=name, family="umls", experiments=[quick])
        eigenterm.promote("older")
        eigenterm.build_terms(
            write_athena(folder / "athena"), edition="athena", family="omop", experiments=[quick]
        )
    return folder / "home"


@pytest.fixture
def start(built_editions, home, tmp_path):
    """Starts a project from a file's text, in a home of the test's own."""
    shutil.copytree(built_editions, home)

    def start(text, name="ward", file="list.csv", **options):
        (tmp_path / file).write_text(text, encoding="utf-8")
        return eigenterm.new_project(name, tmp_path / file, **options)

    return start
