"""FDA's own MAUDE files, for the years that a user wants."""

from datetime import date
from pathlib import Path

from eigenterm.core.errors import UserError
from eigenterm.core.progress import say
from eigenterm.sources.fetch.client import Client, Refused, open_client
from eigenterm.sources.fetch.download import download, staging
from eigenterm.sources.fetch.settings import fetch_settings

FIRST_YEAR = 1991
CURRENT_FILES = tuple(
    f"{kind}{part}" for kind in ("mdrfoi", "device", "foitext") for part in ("", "add", "change")
)
PROBLEM_FILES = ("foidevproblem", "patientproblemcode")
PROBLEM_LABELS = ("deviceproblemcodes", "patientproblemdata")


def fetch_fda_files(
    folder: Path,
    since: date | None = None,
    until: date | None = None,
    today: date | None = None,
) -> list[Path]:
    """Bring `folder` up to date with the files that cover the dates, and return them."""
    settings = fetch_settings()
    this_year = (today or date.today()).year
    first = since.year if since else FIRST_YEAR
    last = min(until.year, this_year) if until else this_year
    if first > last:
        raise UserError(f"There are no reports from {first} to {last}.")
    with open_client(settings, settings.fda_file_seconds) as client:
        server = _Server(client, settings.fda_files_url.rstrip("/"), folder)
        # FDA closes a year late: until then it stays in the current files.
        closed = this_year - 1
        if first <= closed and not server.fetch_if_there(f"mdrfoithru{closed}"):
            closed -= 1
            if first <= closed:
                server.fetch(f"mdrfoithru{closed}")
        years = range(first, min(last, closed) + 1)
        # The change files revise reports of any year, so they are always wanted.
        current = [name for name in CURRENT_FILES if last > closed or name.endswith("change")]
        for name in [*dict.fromkeys(name for year in years for name in _files_of(year)), *current]:
            server.fetch(name)
        history = [f"{kind}_thru{closed}" for kind in PROBLEM_FILES if years]
        for name in [*history, *PROBLEM_FILES, *PROBLEM_LABELS]:
            if not server.fetch_if_there(name):
                say(f"The server has no {name}.zip, so some reports will lack problem codes or their labels.")
        return server.files


def _files_of(year: int) -> tuple[str, str]:
    text = "foitextthru1995" if year <= 1995 else f"foitext{year}"
    device = "foidevthru1997" if year <= 1997 else f"foidev{year}" if year < 2000 else f"device{year}"
    return text, device


class _Server:
    def __init__(self, client: Client, stem: str, folder: Path) -> None:
        self._client, self._stem, self._folder = client, stem, folder
        self.files: list[Path] = []

    def fetch(self, name: str) -> None:
        target = self._folder / f"{name}.zip"
        with staging(self._folder) as hidden:
            changed = download(
                self._client, f"{self._stem}/{target.name}", hidden / target.name, old_copy=target
            )
        say(f"{target.name}: {'downloaded' if changed else 'unchanged'}")
        self.files.append(target)

    def fetch_if_there(self, name: str) -> bool:
        try:
            self.fetch(name)
        except Refused as refusal:
            if refusal.status == 404:
                return False
            raise
        return True
