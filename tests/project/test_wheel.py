import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOP_LEVEL = ["assets", "conf", "pipelines", "resources"]


def test_the_wheel_built_from_the_sdist_holds_every_module_and_data_file(tmp_path):
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist")
    tree = shutil.copytree(ROOT, tmp_path / "tree", symlinks=True, ignore=litter)
    packages = {
        "eigenterm": tree / "src" / "eigenterm",
        **{f"eigenterm/{name}": tree / name for name in TOP_LEVEL},
    }
    expected = {
        f"{package}/{file.relative_to(folder).as_posix()}"
        for package, folder in packages.items()
        for file in folder.rglob("*")
        if file.is_file()
    }

    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, tree], check=True)

    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name for name in names if ".dist-info/" not in name} == expected
    assert {"LICENSE", "NOTICE"} <= {Path(name).name for name in names if ".dist-info/" in name}
