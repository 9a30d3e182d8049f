"""FDA's own MAUDE files, for the years that a user wants."""

from datetime import date
from pathlib import Path

import httpx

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
# The lists that name problem codes: the stem of each one's dated name, and its name before FDA dated them.
CODE_LISTS = {"deviceproblemcodes": "deviceproblemcodes", "patientproblemcodes": "patientproblemdata"}
FIRST_DATED_LIST = 2025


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
        if first <= closed and not server.fetch_history("mdrfoithru", closed):
            closed -= 1
            if first <= closed and not server.fetch_history("mdrfoithru", closed):
                raise UserError(
                    f"The server has neither mdrfoithru{closed + 1}.zip nor mdrfoithru{closed}.zip."
                )
        years = range(first, min(last, closed) + 1)
        # The change files revise reports of any year, so they are always wanted.
        current = [name for name in CURRENT_FILES if last > closed or name.endswith("change")]
        for name in [*dict.fromkeys(name for year in years for name in _files_of(year)), *current]:
            server.fetch(name)
        for kind in PROBLEM_FILES:
            if years and not server.fetch_history(f"{kind}_thru", closed):
                say(f"The server has no {kind}_thru{closed}.zip, so earlier reports will lack problem codes.")
            if not server.fetch_first([kind]):
                say(f"The server has no {kind}.zip, so this year's reports will lack problem codes.")
        for stem, undated in CODE_LISTS.items():
            dated = [f"{stem}{year}" for year in range(this_year, FIRST_DATED_LIST - 1, -1)]
            if not server.fetch_first([*dated, undated]):
                say(f"The server has no {stem} list of any year, so those problems will show as numbers.")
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

    def fetch_history(self, stem: str, last_year: int) -> bool:
        """Fetch the file of all years through `last_year`, in place of one that ends sooner."""
        outdated = [f"{stem}{year}" for year in range(FIRST_YEAR, last_year)]
        return self._replace(outdated, f"{stem}{last_year}")

    def fetch_first(self, names: list[str]) -> bool:
        """Fetch the first of these that the server has, in place of the later ones."""
        return any(self._replace(names[place + 1 :], name) for place, name in enumerate(names))

    def _replace(self, outdated: list[str], name: str) -> bool:
        """False if the server lacks the file. A build reads the whole folder, so what is outdated must go."""
        try:
            self.fetch(name)
        except Refused as refusal:
            if refusal.status == httpx.codes.NOT_FOUND:
                return False
            raise
        for old in (self._folder / f"{old_name}.zip" for old_name in outdated):
            if old.exists():
                old.unlink()
                say(f"{old.name}: removed, as {name}.zip replaces it")
        return True
