"""`eigenterm fetch`: downloads. Each command prints the path to build from."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eigenterm.cli.output import Format, FormatOption, emit
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.core.progress import say

app = typer.Typer(help="Download UMLS, MedGen or MAUDE reports.", no_args_is_help=True)


class Package(StrEnum):
    metathesaurus = "metathesaurus"
    mrconso = "mrconso"
    full = "full"


Destination = Annotated[
    Path | None,
    typer.Option("--to", help="The folder to write to. By default, one under EIGENTERM_HOME/downloads."),
]
DAY = ["%Y-%m-%d"]


def _folder(chosen: Path | None, name: str) -> Path:
    return chosen or home() / "downloads" / name


@app.command()
def umls(
    edition: Annotated[str | None, typer.Option(help="Such as 2026AB. By default, the current one.")] = None,
    package: Annotated[
        Package, typer.Option(help="mrconso is the smallest, but has no semantic types or relations.")
    ] = Package.metathesaurus,
    list_only: Annotated[bool, typer.Option("--list", help="List the releases; this needs no key.")] = False,
    to: Destination = None,
    format: FormatOption = Format.table,
) -> None:
    """Download a UMLS release, with the key in UMLS_API_KEY."""
    from eigenterm.sources.fetch.umls import download_release, find_release, list_releases

    if list_only:
        releases = [release.model_dump() for release in list_releases(package)]
        emit(["edition", "released", "current", "file_name"], releases, format)
        return
    release = find_release(edition, package)
    say(f"UMLS {release.edition}, released {release.released}.")
    print(download_release(release, _folder(to, "umls")))


@app.command()
def medgen(to: Destination = None) -> None:
    """Download NCBI's MedGen, which needs no key."""
    from eigenterm.sources.fetch.medgen import fetch_medgen

    folder = _folder(to, "medgen")
    changed = fetch_medgen(folder)
    say(f"Downloaded {len(changed)} files." if changed else "MedGen is unchanged.")
    print(folder)


@app.command()
def maude(
    product_code: Annotated[
        list[str] | None, typer.Option(help="Such as FRN, infusion pumps. Repeat it for several.")
    ] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=DAY, help="Received on or after this day.")
    ] = None,
    until: Annotated[
        datetime | None, typer.Option(formats=DAY, help="Received on or before this day.")
    ] = None,
    files: Annotated[
        bool, typer.Option("--files", help="Download FDA's own files for those years, not openFDA's matches.")
    ] = False,
    to: Destination = None,
) -> None:
    """Download MAUDE reports. OPENFDA_API_KEY, if set, raises openFDA's daily limit."""
    from eigenterm.sources.fetch.fda_files import fetch_fda_files
    from eigenterm.sources.fetch.openfda import fetch_reports
    from eigenterm.sources.reports.settings import ReportOptions

    if since and until and since > until:
        raise UserError("--since is later than --until.")
    wanted = ReportOptions.model_validate({"product_codes": product_code, "since": since, "until": until})
    if files:
        if wanted.product_codes:
            raise UserError("FDA's files hold every product: give --product-code to `build reports` instead.")
        folder = _folder(to, "maude-files")
        fetch_fda_files(folder, wanted.since, wanted.until)
        print(folder)
        return
    fetched = fetch_reports(_folder(to, "openfda"), wanted.product_codes, wanted.since, wanted.until)
    say(
        f"{fetched.reports:,} reports{'' if fetched.changed else ', unchanged'}. "
        f"The count agrees with openFDA's, whose data is dated {fetched.last_updated}."
    )
    if fetched.other_products:
        say(f"Left out {fetched.other_products:,} more that it sent on other products.")
    print(fetched.path)
