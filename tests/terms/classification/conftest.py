import pytest

import eigenterm
from tests.clinical_releases import ATHENA, diag, write_files, write_icd
from tests.quick_builds import building_in

QUICK = "hybrid: {background: {vocabularies: [], word_lists: false}, latent: {dimensions: 16}}"


@pytest.fixture(scope="package")
def built_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinical")
    (quick := folder / "default.yaml").write_text(QUICK)
    divided = diag("M54.50", "Low back pain, unspecified") + diag("M54.51", "Vertebrogenic low back pain")
    with building_in(folder / "home"):
        for source in (
            write_icd(folder / "old", 2021),
            write_icd(folder / "new", 2026, divided),
            write_files(folder / "athena", ATHENA),
        ):
            eigenterm.build_terms(source, experiments=[quick])
    return folder / "home"


@pytest.fixture(autouse=True)
def home(built_home, monkeypatch):
    monkeypatch.setenv("EIGENTERM_HOME", str(built_home))
