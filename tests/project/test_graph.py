import re
import subprocess
import sys
from itertools import pairwise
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
    assert all(spec.code_version for spec in specs if spec.group_name != "sources")
    feeding = {dep.asset_key for spec in specs for dep in spec.deps}
    ends = {spec.key.path[0] for spec in specs if spec.key not in feeding}
    assert ends == {"mapping_review", "published_collection"}


def test_the_architectures_diagram_has_every_asset_and_no_false_arrow():
    upstream = {line.split()[0].split("/")[1]: line.split()[2:] for line in SNAPSHOT.read_text().splitlines()}
    diagram = (Path(__file__).parents[2] / "docs/architecture.md").read_text().split("```")[1]
    drawn = set()
    for line in diagram.splitlines()[1:]:
        for left, right in pairwise(re.findall(r"\w+", part) for part in line.split("->")):
            assert all(one in upstream[other] for one in left for other in right), line
            drawn |= {*left, *right}
    assert drawn == upstream.keys()


def test_every_public_name_is_there():
    assert all(callable(getattr(eigenterm, name)) for name in eigenterm.__all__)


def test_the_command_line_starts_without_the_heavy_libraries():
    script = "import sys, eigenterm.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"dagster", "mlflow", "numpy", "pyarrow", "duckdb", "fastapi"} & set(loaded.split())
