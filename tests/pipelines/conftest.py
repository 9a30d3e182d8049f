import shutil

import pytest

from eigenterm.pipelines.instance import dagster_home
from eigenterm.resources.tracker import open_client


@pytest.fixture(scope="session")
def empty_databases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("databases")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EIGENTERM_HOME", str(folder))
        dagster_home()
        open_client()
    return folder


@pytest.fixture(autouse=True)
def ready_home(home, empty_databases):
    """Creating Dagster's and MLflow's databases takes longer than a small build."""
    shutil.copytree(empty_databases, home)
