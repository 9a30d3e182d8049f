import subprocess
import sys
from pathlib import Path

import eigenterm
from eigenterm.pipelines.definitions import definitions

SNAPSHOT = Path(__file__).with_name("asset_graph.txt")


def test_the_asset_graph_is_as_recorded_and_every_asset_is_described():
    specs = sorted(definitions().resolve_all_asset_specs(), key=lambda spec: (spec.group_name, spec.key))
    lines = [
        " ".join(
            [f"{spec.group_name}/{spec.key.path[0]} <-", *sorted(dep.asset_key.path[0] for dep in spec.deps)]
        )
        for spec in specs
    ]
    assert lines == SNAPSHOT.read_text().splitlines()
    assert all(spec.description for spec in specs)


def test_every_public_name_is_there():
    assert all(callable(getattr(eigenterm, name)) for name in eigenterm.__all__)


def test_the_command_line_starts_without_the_heavy_libraries():
    script = "import sys, eigenterm.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"dagster", "mlflow", "numpy", "pyarrow", "duckdb", "fastapi"} & set(loaded.split())
