"""A loopback server that stands in for NLM, NCBI and FDA."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    time: float


@dataclass
class Services:
    """`routes` maps a path to a function from a Request to (status, headers, body)."""

    address: str = ""
    routes: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)

    def file(self, path, body, modified="Wed, 07 Oct 2026 10:00:00 GMT"):
        def answer(request):
            if request.headers.get("If-Modified-Since") == modified:
                return 304, {}, b""
            return 200, {"Last-Modified": modified}, body

        self.routes[path] = answer

    def first(self, path, *replies):
        """Give these replies, then go back to the usual ones."""
        usual, waiting = self.routes[path], list(replies)
        self.routes[path] = lambda request: waiting.pop(0) if waiting else usual(request)


@pytest.fixture(autouse=True)
def services(monkeypatch):
    """Automatic, so that no test here can reach a real address."""
    state = Services()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            request = Request(url.path, dict(parse_qsl(url.query)), dict(self.headers), time.monotonic())
            state.requests.append(request)
            status, headers, body = state.routes.get(url.path, lambda _: (404, {}, b"<html>"))(request)
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.address = f"http://127.0.0.1:{server.server_port}"
        for name in ("uts", "medgen", "openfda", "fda_files"):
            monkeypatch.setenv(f"EIGENTERM_FETCH_{name.upper()}_URL", f"{state.address}/{name}")
        for name in ("backoff", "request", "fda_file"):
            monkeypatch.setenv(f"EIGENTERM_FETCH_{name.upper()}_SECONDS", "0")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("UMLS_API_KEY", raising=False)
        monkeypatch.delenv("OPENFDA_API_KEY", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield state
        server.shutdown()
