"""Host names, cross-site writes, the token, size limits and the log."""

import http.client
import re
import socket
from urllib.parse import unquote, urlsplit

import pytest
from fastapi.testclient import TestClient

from benchmarks.support.workbench import SIGNED_IN, TOKEN, connect, running_workbench
from eigenterm.core.errors import UserError
from eigenterm.reports.screening.opening import load_collection
from eigenterm.web import library, limits
from eigenterm.web.access import Access
from eigenterm.web.app import create_app
from eigenterm.web.server import run_workbench

pytestmark = pytest.mark.usefixtures("pumps")


@pytest.mark.parametrize("host", ["localhost:9", "LOCALHOST", "127.0.0.1:80", "[::1]:8765"])
def test_loopback_names_are_answered(client, host):
    assert client.get("/lookup", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example", "127.0.0.1@other.example", "192.0.2.1", ""]
)
def test_foreign_host_headers_are_refused(client, host):
    response = client.get("/screen", headers={"Host": host})
    assert response.status_code == 400
    assert "pumps" not in response.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_cross_site_writes_are_refused(client, headers):
    form = {
        "collection": "pumps",
        "question": "forged",
        "report_id": "markup",
        "label": "yes",
        "how": "chosen",
    }
    assert client.post("/screen/label", data=form, headers=headers).status_code == 403
    assert client.post("/api/label", json=form, headers=headers).status_code == 403
    assert load_collection("pumps").labels("forged") == {}


def test_our_own_origin_may_write(client, address):
    assert (
        client.post("/lookup/phrase", data={"phrase": "cold"}, headers={"Origin": address}).status_code == 200
    )


@pytest.mark.parametrize("path", ["/", "/lookup", "/no-such-page", "/openapi.json"])
def test_every_response_is_under_the_policy_and_never_cached(client, path):
    headers = client.get(path).headers
    policy = dict(rule.split(" ", 1) for rule in headers["content-security-policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}
    assert headers["cache-control"] == "no-store"


def test_fastapis_own_pages_are_off(client):
    assert [client.get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]


def test_only_a_wider_server_answers_to_other_names():
    wider = [Access.for_server(host) for host in ("0.0.0.0", "::", "", "192.0.2.1")]
    wider.append(Access.for_server("127.0.0.1", allowed_hosts=["terms.example"]))
    assert wider[-1].answers_to("terms.example:443") and wider[0].answers_to("192.0.2.1:8765")
    assert not any(access.answers_to("other.example") for access in wider)
    with pytest.raises(UserError, match="16 to 256"):
        Access.for_server("0.0.0.0", "short")


@pytest.mark.parametrize(
    "wrong", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é".encode()}]
)
def test_pages_and_api_need_the_token(address, wrong):
    with connect(address, wrong) as stranger:
        assert stranger.post("/api/link", json={"phrases": ["cold"]}).status_code == 401
        for path in (
            "/",
            "/api/next?collection=pumps",
            "/screen/labels.csv?collection=pumps",
            "/openapi.json",
        ):
            assert stranger.get(path).status_code == 401


def test_by_default_the_token_is_in_the_home_and_the_printed_address_signs_in(tmp_path):
    with running_workbench(tmp_path / "own", tmp_path / "log", "") as address, connect(address, {}) as client:
        assert client.get("/").status_code == 401
        assert client.get("/sign-in?code=old").status_code == 401
        link = re.search(r"http\S+code=\S+", (tmp_path / "log").read_text())[0]
        assert "HttpOnly" in client.get(link).headers["set-cookie"]
        assert client.get("/").status_code == 200
        client.post("/sign-out")
        assert client.get("/").status_code == 401
        token = (tmp_path / "own" / "token").read_text().strip()
        assert client.get("/", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert token not in (tmp_path / "log").read_text()
    assert (tmp_path / "own" / "token").stat().st_mode & 0o077 == 0


def test_signing_in_leads_to_the_page_that_was_asked_for(address):
    with connect(address, {}) as client:
        assert client.get("/sign-in").status_code == 200
        assert 'name="next" value="/screen?collection=pumps"' in client.get("/screen?collection=pumps").text
        assert client.post("/sign-in", data={"token": "wrong"}).status_code == 401
        for asked, given in [
            ("/screen?a=b", "/screen?a=b"),
            ("//other.example", "/"),
            ("/\\other.example", "/"),
        ]:
            assert client.post("/sign-in", data={"token": TOKEN, "next": asked}).headers["location"] == given


def test_a_page_is_handed_what_the_terminal_would_say(client, server_log):
    form, labels = {"collection": "pumps", "question": "notes"}, ("mine.csv", "id,decision\nmarkup,yes\n")
    cookie = unquote(client.post("/screen/import", data=form, files={"file": labels}).headers["set-cookie"])
    assert "Read mine.csv, columns “id” as report_id, “decision” as label" in cookie
    assert "mine.csv" not in server_log.read_text()


def test_a_port_in_use_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="another --port"):
        run_workbench("127.0.0.1", taken.getsockname()[1])


@pytest.mark.parametrize(
    ("path", "limit"), [("/collections", "2,000 MB"), ("/mapping/new", "50 MB"), ("/api/link", "16 MB")]
)
def test_a_large_body_is_refused_before_it_is_sent(address, path, limit):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=600)
    connection.request("POST", path, headers=SIGNED_IN | {"Content-Length": str(3 * 10**9)})
    response = connection.getresponse()
    assert response.status == 413
    assert limit in response.read().decode()


def test_a_large_body_of_unstated_length_is_refused_too(client):
    chunks = (b" " * limits.MB for _ in range(17))
    response = client.post("/api/link", content=chunks, headers={"Content-Type": "application/json"})
    assert response.status_code == 413


def test_long_text_and_long_sheets_are_refused(client):
    response = client.post("/lookup/text", data={"text": "é" * (limits.TEXT_CHARACTERS + 1)})
    assert (response.status_code, "200000 characters" in response.text) == (422, True)
    response = client.post(
        "/mapping/new", files={"file": ("a.csv", "phrase\n" + "cold\n" * (limits.SHEET_ROWS + 1))}
    )
    assert (response.status_code, "limit of 100,000" in response.text) == (400, True)


def test_the_log_holds_no_requests_or_text(client, server_log):
    client.post("/lookup/phrase", data={"phrase": "Quillfeather has pneumonia"})
    client.get("/screen", params={"question": "Quillfeather"})
    refused = client.post("/api/link", json={"phrases": "Quillfeather"})
    assert refused.status_code == 422
    assert "Quillfeather" not in refused.text + server_log.read_text()


def test_a_fault_of_ours_is_logged_without_its_message(monkeypatch, capsys):
    def fail(edition, experiment):
        raise KeyError(edition)

    monkeypatch.setattr(library, "linker", fail)
    client = TestClient(create_app(Access(TOKEN)), "http://localhost", headers=SIGNED_IN)
    response = client.post("/api/link", json={"phrases": [], "edition": "Quillfeather"})
    log = capsys.readouterr().err
    assert response.status_code == 500
    assert "KeyError" in log
    assert "Quillfeather" not in log + response.text
