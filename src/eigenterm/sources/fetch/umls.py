"""UMLS releases, from NLM's Terminology Services (UTS)."""

import os
from datetime import date
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from eigenterm.core.errors import UserError
from eigenterm.sources.fetch.client import Refused, open_client, read_json
from eigenterm.sources.fetch.download import NotAnArchive, download, staging
from eigenterm.sources.fetch.settings import fetch_settings

RELEASE_TYPES = {
    "metathesaurus": "umls-metathesaurus-full-subset",
    "mrconso": "umls-metathesaurus-mrconso-file",
    "full": "umls-full-release",
}
_KEY_ADVICE = "Set UMLS_API_KEY to the key in your profile at https://uts.nlm.nih.gov."


class Release(BaseModel):
    edition: str = Field(alias="releaseVersion")
    released: date = Field(alias="releaseDate")
    # It becomes a path, so it has to be a bare name.
    file_name: str = Field(alias="fileName", pattern=r"^\w[\w. -]*$")
    address: str = Field(alias="downloadUrl")
    current: bool = False


def list_releases(package: str = "metathesaurus") -> list[Release]:
    """The releases of one packaging, newest first. This needs no key."""
    if package not in RELEASE_TYPES:
        raise UserError(f"There is no UMLS package {package!r}. Choose from {', '.join(RELEASE_TYPES)}.")
    settings = fetch_settings()
    address = f"{settings.uts_url.rstrip('/')}/releases"
    with open_client(settings) as client:
        listed = client.get(address, read_json, {"releaseType": RELEASE_TYPES[package]})
    try:
        releases = TypeAdapter(list[Release]).validate_python(listed)
    except ValidationError:
        raise UserError(f"{address} did not answer with a list of releases in the form we know.") from None
    return sorted(releases, key=lambda release: release.released, reverse=True)


def find_release(edition: str | None = None, package: str = "metathesaurus") -> Release:
    """The named release, or else the current one."""
    releases = list_releases(package)
    if edition:
        found = [release for release in releases if release.edition.upper() == edition.upper()]
    else:
        found = [release for release in releases if release.current] or releases
    if not found:
        listed = ", ".join(release.edition for release in releases[:8]) or "none"
        raise UserError(
            f"NLM lists no {edition or 'current'} release of {package}. The newest are: {listed}."
        )
    return found[0]


def download_release(release: Release, folder: Path) -> Path:
    """The release's zip in `folder`, downloaded with UMLS_API_KEY unless it is there already."""
    target = folder / release.file_name
    if target.exists():
        return target
    query = {"url": release.address, "apiKey": os.environ.get("UMLS_API_KEY", "").strip()}
    if not query["apiKey"]:
        raise UserError(f"Downloading UMLS needs a licence key. {_KEY_ADVICE}")
    settings = fetch_settings()
    try:
        with open_client(settings) as client, staging(folder) as hidden:
            download(client, f"{settings.uts_url.rstrip('/')}/download", hidden / target.name, query)
    except NotAnArchive:
        raise UserError(
            f"NLM sent a web page in place of the zip, as it does for a bad key. {_KEY_ADVICE}"
        ) from None
    except Refused as refusal:
        if refusal.status in (401, 403):
            raise UserError(f"NLM refused the key (HTTP {refusal.status}). {_KEY_ADVICE}") from None
        raise
    return target


def fetch_new_release(folder: Path, package: str = "metathesaurus") -> Path | None:
    """Download the current release into `folder`. None if it is there already."""
    release = find_release(None, package)
    return None if (folder / release.file_name).exists() else download_release(release, folder)
