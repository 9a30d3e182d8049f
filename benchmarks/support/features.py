"""A feature, as each interface offers it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from benchmarks.support.measure import require
from benchmarks.support.workbench import follow_job

Request = Callable[[httpx.Client], object]


class Feature(NamedTuple):
    name: str
    command: Sequence[object] | None = None
    call: Callable[[], object] | None = None
    request: Request | None = None
    once: bool = False  # a second run would find its work done


def ask(method: str, path: str, **content: Any) -> Callable[[httpx.Client], httpx.Response]:
    def send(client: httpx.Client) -> httpx.Response:
        response = client.request(method, path, **content)
        require(response.is_success, f"{path} answered {response.status_code}: {response.text[:300]}")
        return response

    return send


def api(path: str, **body: Any) -> Callable[[httpx.Client], httpx.Response]:
    return ask("POST", f"/api/{path}", json=body)


def form(path: str, file: Path | None = None, **fields: Any) -> Request:
    files = {"file": (file.name, file.read_bytes())} if file else None
    return ask("POST", path, data=fields, files=files)


def job(path: str, file: Path, **fields: Any) -> Request:
    """An upload that starts a build, followed to its end."""

    def follow(client: httpx.Client) -> None:
        started = ask("POST", path, data=fields, files={"files": (file.name, file.read_bytes())})(client)
        require("is ready" in follow_job(client, started), f"the build that {path} started failed")

    return follow
