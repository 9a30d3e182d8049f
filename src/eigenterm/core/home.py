"""Where the user's data and the shipped configuration live."""

import os
from pathlib import Path

import platformdirs

from eigenterm import conf

CONF = Path(conf.__file__).parent


def home() -> Path:
    """The folder that holds everything a user stores."""
    chosen = os.environ.get("EIGENTERM_HOME") or platformdirs.user_data_dir("eigenterm")
    return Path(chosen).expanduser().resolve()


def make_home() -> Path:
    """The home folder, created for its owner's eyes only, as it holds patient text."""
    folder = home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def scratch_folder() -> Path:
    """For temporary files, which may hold patient text and so stay under the home folder."""
    folder = make_home() / "scratch"
    folder.mkdir(exist_ok=True)
    return folder


def conf_layers(relative: str) -> list[Path]:
    """The shipped copy of a `conf/` file or folder, then the user's copy, where each exists."""
    return [path for path in (CONF / relative, home() / "conf" / relative) if path.exists()]
