"""NCBI's MedGen, which needs no licence key."""

from pathlib import Path

from eigenterm.sources.fetch.client import open_client
from eigenterm.sources.fetch.download import download, staging
from eigenterm.sources.fetch.settings import fetch_settings

FILES = ("MGCONSO.RRF.gz", "MGREL.RRF.gz", "MGSTY.RRF.gz", "NAMES.RRF.gz", "MERGED.RRF.gz")


def fetch_medgen(folder: Path) -> list[Path]:
    """Bring `folder` up to date, and return the files that changed.

    NCBI reuses the names every week, so no file is replaced until all have arrived.
    """
    settings = fetch_settings()
    stem = settings.medgen_url.rstrip("/")
    with open_client(settings) as client, staging(folder) as hidden:
        return [
            folder / name
            for name in FILES
            if download(client, f"{stem}/{name}", hidden / name, old_copy=folder / name)
        ]
