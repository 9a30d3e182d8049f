"""Where the user's data and the shipped configuration live."""

import atexit
import hashlib
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from eigenterm import conf

CONF = Path(conf.__file__).parent


def home() -> Path:
    """The folder that holds everything a user stores."""
    chosen = os.environ.get("EIGENTERM_HOME") or platformdirs.user_data_dir("eigenterm")
    return Path(chosen).expanduser().resolve()


def make_home() -> Path:
    """The home folder, for its owner's eyes only, as it holds patient text."""
    folder = home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = folder.stat().st_mode
    # The user may have made it. A sticky folder, such as /tmp, is everyone's and not ours to close.
    if mode & 0o077 and not mode & stat.S_ISVTX:
        with suppress(OSError):
            folder.chmod(mode & 0o700)
    return folder


def home_for_urls() -> Path:
    """The home, or a link to it. Dagster and MLflow put its path in URLs, where ? and % are syntax."""
    folder = make_home()
    if not set("?%#") & set(str(folder)):
        return folder
    links = platformdirs.user_cache_path("eigenterm") / "homes"
    links.mkdir(mode=0o700, parents=True, exist_ok=True)
    link = links / hashlib.sha256(bytes(folder)).hexdigest()[:16]
    with suppress(FileExistsError):
        link.symlink_to(folder, target_is_directory=True)
    return link


def scratch_folder() -> Path:
    """For temporary files. They may hold patient text, so they stay in the home unless that is read-only."""
    folder = make_home() / "scratch"
    return folder if _can_write(folder) else Path(tempfile.gettempdir())


def place_compiled_code() -> None:
    """Numba keeps compiled code beside the source, and fails if it finds nowhere to write."""
    if "NUMBA_CACHE_DIR" in os.environ or os.access(Path(__file__).parent, os.W_OK):
        return
    folder = next(filter(_can_write, (platformdirs.user_cache_path("eigenterm"), home() / "cache")), None)
    if folder is None:
        folder = Path(tempfile.mkdtemp())
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ["NUMBA_CACHE_DIR"] = str(folder)


def _can_write(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def conf_layers(relative: str) -> list[Path]:
    """The shipped copy of a `conf/` file or folder, then the user's copy, where each exists."""
    return [path for path in (CONF / relative, home() / "conf" / relative) if path.exists()]
