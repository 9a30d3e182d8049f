"""HTTP with a rate limit, bounded retries, and errors that never hold a key."""

import logging
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx
import tenacity

from eigenterm.core.errors import UserError
from eigenterm.core.progress import say
from eigenterm.sources.fetch.settings import FetchSettings

T = TypeVar("T")

# FDA's file server turns away clients that do not look like a browser.
USER_AGENT = "Mozilla/5.0 (compatible; eigenterm)"
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
LONGEST_WAIT_SECONDS = 120

_KEY = re.compile(r"(api_?key(?:=|%3D))[^&\s\"']+", re.IGNORECASE)


class PassingFault(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, wait_seconds: float = 0, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status
        self.wait_seconds = wait_seconds


class Refused(UserError):
    """The server answered with a status that trying again will not change."""

    def __init__(self, address: str, status: int) -> None:
        super().__init__(f"{address} answered HTTP {status} ({httpx.codes.get_reason_phrase(status)}).")
        self.status = status


class OverQuota(UserError):
    """The server answered "too many requests" to every attempt."""


class Client:
    def __init__(self, http: httpx.Client, settings: FetchSettings, spacing_seconds: float) -> None:
        self._http = http
        self._settings = settings
        self._spacing_seconds = spacing_seconds
        self._next_request = 0.0

    def get(
        self,
        address: str,
        read: Callable[[httpx.Response], T],
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        also_read: Collection[int] = (),
    ) -> T:
        """What `read` makes of a streamed reply that succeeded, or whose status is in `also_read`.

        Messages name `address` and never `query`. `read` may change `headers` for the next attempt.
        """

        def attempt() -> T:
            time.sleep(max(0, self._next_request - time.monotonic()))
            self._next_request = time.monotonic() + self._spacing_seconds
            try:
                with self._http.stream("GET", address, params=query, headers=headers) as reply:
                    if reply.is_success or reply.status_code in also_read:
                        return read(reply)
                    raise _fault(address, reply)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol):
                raise UserError(f"{address} is not a web address.") from None
            except httpx.HTTPError as error:
                cause = type(error).__name__
            # Raised out here so that httpx's exception, which holds the whole URL, is not chained to it.
            raise PassingFault(cause)

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(PassingFault),
            stop=tenacity.stop_after_attempt(self._settings.attempts),
            wait=self._wait,
            before_sleep=lambda state: say(f"{address}: {_failure(state)}; trying again."),
            reraise=True,
        )
        try:
            return retrying(attempt)
        except PassingFault as fault:
            error = OverQuota if fault.status == httpx.codes.TOO_MANY_REQUESTS else UserError
            raise error(f"Gave up on {address} after {self._settings.attempts} attempts: {fault}.") from None

    def _wait(self, state: tenacity.RetryCallState) -> float:
        doubling = self._settings.backoff_seconds * 2 ** (state.attempt_number - 1)
        return min(max(doubling, _failure(state).wait_seconds), LONGEST_WAIT_SECONDS)


@contextmanager
def open_client(
    settings: FetchSettings, spacing_seconds: float | None = None, user: str | None = None
) -> Iterator[Client]:
    """A client whose requests start at least `spacing_seconds` apart. `user` is sent by Basic auth."""
    for name in ("httpx", "httpcore.http11"):
        logging.getLogger(name).addFilter(_hide_keys)
    with httpx.Client(
        follow_redirects=True,
        timeout=settings.timeout_seconds,
        headers={"User-Agent": USER_AGENT},
        auth=(user, "") if user else None,
    ) as http:
        yield Client(http, settings, settings.request_seconds if spacing_seconds is None else spacing_seconds)


def read_json(reply: httpx.Response) -> Any:
    reply.read()
    try:
        return reply.json()
    except ValueError:
        raise PassingFault(f"the reply (HTTP {reply.status_code}) was not JSON") from None


def _fault(address: str, reply: httpx.Response) -> Exception:
    if reply.status_code not in PASSING_STATUSES:
        return Refused(address, reply.status_code)
    wait = reply.headers.get("Retry-After", "")
    cause = f"HTTP {reply.status_code} ({httpx.codes.get_reason_phrase(reply.status_code)})"
    return PassingFault(cause, int(wait) if wait.isdecimal() else 0, reply.status_code)


def _failure(state: tenacity.RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _hide_keys(record: logging.LogRecord) -> bool:
    """httpx logs each URL, and NLM takes its key in the URL."""
    record.msg, record.args = _KEY.sub(r"\1HIDDEN", record.getMessage()), None
    return True
