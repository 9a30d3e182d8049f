"""A workbench started as a user starts it, and a crowd of clients for it. The tests use both too."""

import os
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

TOKEN = secrets.token_urlsafe(24)
SIGNED_IN = {"Authorization": f"Bearer {TOKEN}"}
PHRASES = ("heart failure", "kidney failure", "lung cancr", "no evidence of pneumonia", "skin abscess")


@contextmanager
def running_workbench(home: Path, log: Path, token: str = TOKEN) -> Iterator[str]:
    """Serve a home on a free loopback port, and yield its address."""
    environment = os.environ | {"EIGENTERM_HOME": str(home), "EIGENTERM_TOKEN": token}
    command = [sys.executable, "-m", "eigenterm", "serve", "--port", "0"]
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server,
    ):
        try:
            while not (address := re.search(r"http://127\.0\.0\.1:\d+", log.read_text())):
                if server.poll() is not None:
                    raise RuntimeError(f"The workbench did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield address[0]
        finally:
            server.terminate()


def connect(address: str, headers: Mapping[str, str] = SIGNED_IN) -> httpx.Client:
    return httpx.Client(base_url=address, headers=headers, timeout=600, trust_env=False)


@dataclass
class Crowd:
    acknowledged: dict[str, str] = field(default_factory=dict)  # labels by report id
    errors: list[str] = field(default_factory=list)
    seconds: dict[str, list[float]] = field(
        default_factory=lambda: {"/screen/label": [], "/lookup/phrase": []}
    )


def label_and_link(
    address: str,
    chosen: dict[str, str],
    shares: Sequence[Sequence[str]],
    until: Callable[[], bool],
    pause: float,
) -> Crowd:
    """One client for each share of report ids labels them in turn, as the page does, and looks up phrases."""
    crowd = Crowd()

    def post(client: httpx.Client, path: str, form: dict[str, str], expected: str) -> bool:
        start = time.perf_counter()
        try:
            response = client.post(path, data=form, headers={"HX-Request": "true"})
        except httpx.HTTPError as error:
            crowd.errors.append(f"{path}: {type(error).__name__}")
            return False
        crowd.seconds[path].append(time.perf_counter() - start)
        if not (worked := response.status_code == 200 and expected in response.text):
            crowd.errors.append(f"{path}: {response.status_code}")
        return worked

    def work(share: Sequence[str]) -> None:
        with connect(address) as client:
            turn, is_last = 0, False
            while not is_last:
                is_last = until()  # so that every client also meets the new build
                report_id = share[turn % len(share)]
                label = "interesting" if (turn + turn // len(share)) % 3 == 0 else "uninteresting"
                form = chosen | {"report_id": report_id, "label": label, "how": "chosen"}
                if post(client, "/screen/label", form, f"report {report_id} is {label}"):
                    crowd.acknowledged[report_id] = label
                post(client, "/lookup/phrase", {"phrase": PHRASES[turn % len(PHRASES)]}, "Candidates")
                turn += 1
                time.sleep(pause)

    with ThreadPoolExecutor(len(shares)) as clients:
        list(clients.map(work, shares))
    return crowd


def follow_job(client: httpx.Client, started: httpx.Response) -> str:
    """Poll a build as its page does, and return how the page ends."""
    page = started.raise_for_status().text
    while poll := re.search(r'hx-get="(/jobs/\d+)"', page):
        time.sleep(0.2)
        page = client.get(poll[1]).raise_for_status().text
    return page
