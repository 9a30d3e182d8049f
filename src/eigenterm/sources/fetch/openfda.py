"""MAUDE reports by product code and date, from openFDA's API."""

import filecmp
import gzip
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any

import httpx

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.sources.fetch.client import Client, OverQuota, Refused, open_client, read_json
from eigenterm.sources.fetch.download import staging
from eigenterm.sources.fetch.settings import fetch_settings


@dataclass(frozen=True)
class _Quota:
    page: int  # reports in one reply
    daily_requests: int

    def allows(self, reports: int) -> bool:
        # A last page that is exactly full still links to another.
        return reports // self.page + 1 <= self.daily_requests


WITH_KEY = _Quota(page=1000, daily_requests=120_000)
WITHOUT_KEY = _Quota(page=999, daily_requests=1000)  # a full page may be refused without a key


@dataclass(frozen=True)
class FetchedReports:
    path: Path
    reports: int
    other_products: int  # sent by the server though not asked for, and left out
    last_updated: str | None  # the date of openFDA's data
    changed: bool  # whether the file differs from the one that was there


@dataclass(frozen=True)
class _Page:
    records: list[dict[str, Any]]
    total: int
    last_updated: str | None
    next_query: dict[str, str] | None


def fetch_reports(
    folder: Path,
    product_codes: Sequence[str],
    since: date | None = None,
    until: date | None = None,
) -> FetchedReports:
    """Write every match into one file in `folder`, named after the query, once the count is the server's.

    openFDA revises old reports at any refresh, so the whole query is read each time. OPENFDA_API_KEY is
    used if it is set.
    """
    settings = fetch_settings()
    codes = sorted({code.upper() for code in product_codes})
    key = os.environ.get("OPENFDA_API_KEY", "").strip()
    quota = WITH_KEY if key else WITHOUT_KEY
    query = {
        "search": _search(codes, since, until),
        "sort": "date_received:asc",
        "limit": str(quota.page),
    }
    dates = [f"{word}-{day}" for word, day in (("since", since), ("until", until)) if day]
    target = folder / f"{'-'.join(['openfda', *codes, *dates])}.json.gz"
    with open_client(settings, user=key) as client, staging(folder) as hidden:
        pages = _pages(client, settings.openfda_url, query)
        first = next(pages, None)
        if first is None:
            raise UserError(f"openFDA has no report that matches {query['search']}.")
        if not quota.allows(first.total):
            raise UserError(
                f"{first.total:,} reports match, more than openFDA's {quota.daily_requests:,} requests a day "
                f"can bring. {_ways_out()}"
            )
        fresh = hidden / target.name
        received, written = _write(fresh, first, pages, set(codes))
        if received != first.total:
            raise UserError(
                f"openFDA counted {first.total:,} reports but sent {received:,}, so nothing was saved. "
                "Its data may have been refreshed meanwhile: try again."
            )
        changed = not (target.exists() and filecmp.cmp(fresh, target, shallow=False))
        if not changed:
            fresh.unlink()
    return FetchedReports(target, written, received - written, first.last_updated, changed)


def _ways_out() -> str:
    return (
        f"Set OPENFDA_API_KEY to a free key, fetch fewer at a time with {option('since')} and "
        f"{option('until')}, or download FDA's own files with {option('files')}."
    )


def _search(codes: list[str], since: date | None, until: date | None) -> str:
    for code in codes:
        if not re.fullmatch("[A-Z]{3}", code):
            raise UserError(f"{code!r} is not a product code: those are three letters, such as FRN.")
    terms = [f"device.device_report_product_code:({' OR '.join(codes)})"] if codes else []
    if since or until:
        terms.append(
            f"date_received:[{since or date(1900, 1, 1):%Y%m%d} TO {until or date(2999, 12, 31):%Y%m%d}]"
        )
    if not terms:
        choices = f"{option('product_code')}, {option('since')} or {option('until')}"
        raise UserError(f"Say which reports to fetch, with {choices}.")
    return " AND ".join(terms)


def _pages(client: Client, address: str, first_query: dict[str, str]) -> Iterator[_Page]:
    """Follow the `next` links, which, unlike `skip`, go past 26,000 hits."""
    query: dict[str, str] | None = first_query
    asked = []
    while query and query not in asked:
        asked.append(query)
        try:
            page = client.get(address, lambda reply: _read_page(address, reply), query, also_read=[403, 404])
        except OverQuota:
            raise UserError(
                f"Today's requests to openFDA are used up (HTTP 429), so nothing was saved. {_ways_out()}"
            ) from None
        if page is None or not page.records:
            return
        yield page
        query = page.next_query


def _read_page(address: str, reply: httpx.Response) -> _Page | None:
    if reply.status_code == httpx.codes.FORBIDDEN:
        raise UserError("openFDA refused the request (HTTP 403). Set OPENFDA_API_KEY to a valid key.")
    if reply.status_code == httpx.codes.NOT_FOUND:
        if b'"NOT_FOUND"' in reply.read():  # openFDA's way to say "no match"
            return None
        raise Refused(address, reply.status_code)
    body = read_json(reply)
    # Only the link's query is used, so that the key goes to no address but the configured one.
    link = reply.links.get("next", {}).get("url")
    next_query = dict(httpx.URL(link).params) if link else None
    try:
        meta = body["meta"]
        return _Page(body["results"], meta["results"]["total"], meta.get("last_updated"), next_query)
    except (KeyError, TypeError):
        raise UserError(f"{address} did not answer in openFDA's form, with `meta` and `results`.") from None


def _write(path: Path, first: _Page, rest: Iterator[_Page], codes: set[str]) -> tuple[int, int]:
    """Write the pages as one reply. Returns how many distinct reports came, and how many were wanted."""
    seen: set[str] = set()
    written = 0
    with (
        gzip.GzipFile(path, "wb", compresslevel=3, mtime=0) as file,
        progress.task("Reports", first.total) as advance,
    ):
        file.write(f'{{"meta": {json.dumps({"last_updated": first.last_updated})}, "results": [\n'.encode())
        for page in chain([first], rest):
            for record in page.records:
                line = json.dumps(record, sort_keys=True)
                identity = record.get("mdr_report_key") or line
                products = {device.get("device_report_product_code") for device in record.get("device") or ()}
                if identity not in seen and (not codes or codes & products):
                    file.write(f"{',' if written else ''}{line}\n".encode())
                    written += 1
                seen.add(identity)
            advance(len(page.records))
        file.write(b"]}\n")
    return len(seen), written
