import base64
from datetime import date

import pytest
from typer.testing import CliRunner

from eigenterm.cli.fetch import app
from eigenterm.core.errors import UserError
from eigenterm.sources.fetch.openfda import fetch_reports
from eigenterm.sources.reports.ingest import ingest_reports
from tests.sources.fetch.stand_ins import keys, record, serve_reports


@pytest.mark.parametrize("count", [2500, 1998, 26_500])
def test_every_hit_arrives(services, tmp_path, count):
    serve_reports(services, [record(key) for key in range(count)])
    fetched = fetch_reports(tmp_path, ["FRN"])
    assert keys(fetched.path) == list(range(count))
    assert (fetched.reports, fetched.last_updated) == (count, "2026-12-01")


def test_other_products_are_checked_for_again_here(services, tmp_path):
    serve_reports(services, [record(1), record(2, "JAA"), record(3, "MEB")])
    fetched = fetch_reports(tmp_path, ["meb", "FRN"], date(2024, 1, 1), date(2024, 1, 31))
    assert (keys(fetched.path), fetched.other_products) == ([1, 3], 1)
    assert services.requests[0].query["search"] == (
        "device.device_report_product_code:(FRN OR MEB) AND date_received:[20240101 TO 20240131]"
    )


def test_a_refresh_says_whether_anything_changed_and_a_short_one_saves_nothing(services, tmp_path):
    serve_reports(services, [record(1)])
    assert [fetch_reports(tmp_path, ["FRN"]).changed for _ in range(2)] == [True, False]
    serve_reports(services, [record(1), record(2)])
    assert fetch_reports(tmp_path, ["FRN"]).changed
    serve_reports(services, [record(1), record(3), record(3)], total=3)
    with pytest.raises(UserError, match="counted 3 reports but sent 2"):
        fetch_reports(tmp_path, ["FRN"])
    assert [keys(file) for file in tmp_path.iterdir()] == [[1, 2]]


def test_the_key_goes_with_every_page_and_into_no_address(services, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENFDA_API_KEY", "made-up")
    serve_reports(services, [record(key) for key in range(1500)])
    services.first("/openfda", (429, {}, b""), (200, {}, b'{"meta": {'))
    assert fetch_reports(tmp_path, ["FRN"]).reports == 1500
    sent = {(request.path, request.headers["Authorization"]) for request in services.requests}
    assert sent == {("/openfda", f"Basic {base64.b64encode(b'made-up:').decode()}")}
    assert not any("made-up" in request.query.values() for request in services.requests)


def test_requests_are_spaced(services, tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    monkeypatch.setenv("EIGENTERM_FETCH_REQUEST_SECONDS", "10000")
    serve_reports(services, [record(key) for key in range(1500)])
    fetch_reports(tmp_path, ["FRN"])
    assert [wait > 5000 for wait in waits] == [False, True]


def test_no_match_differs_from_a_wrong_address(services, tmp_path):
    with pytest.raises(UserError, match="HTTP 404"):
        fetch_reports(tmp_path, ["FRN"])
    serve_reports(services, [])
    with pytest.raises(UserError, match="no report that matches"):
        fetch_reports(tmp_path, ["FRN"])


@pytest.mark.parametrize(("codes", "cause"), [([], "Say which"), (["FRN) OR (X"], "three letters")])
def test_a_bad_query_is_never_sent(services, tmp_path, codes, cause):
    with pytest.raises(UserError, match=cause):
        fetch_reports(tmp_path, codes)
    assert not services.requests


def test_the_command_prints_the_file(services, tmp_path):
    serve_reports(services, [record(1)])
    options = ["--product-code", "frn,MEB", "--since", "2024-01-01", "--to", str(tmp_path)]
    result = CliRunner().invoke(app, ["maude", *options])
    assert result.stdout == f"{tmp_path}/openfda-FRN-MEB-since-2024-01-01.json.gz\n"


def test_what_is_fetched_can_be_ingested(services, tmp_path):
    serve_reports(services, [record(key) | {"mdr_text": [{"text": "IT LEAKED."}]} for key in range(3)])
    fetch_reports(tmp_path / "download", ["FRN"])
    facts = ingest_reports(tmp_path, [tmp_path / "download"])
    assert (facts.reports, facts.reports_without_text, facts.openfda_updated) == (3, 0, "2026-12-01")


def test_a_query_beyond_the_daily_quota_is_refused_after_one_request(services, tmp_path, monkeypatch):
    serve_reports(services, [record(key) for key in range(1500)], total=999_000)
    with pytest.raises(UserError, match=r"999,000 reports match.*1,000 requests a day.*OPENFDA_API_KEY"):
        fetch_reports(tmp_path, ["FRN"])
    assert len(services.requests) == 1
    monkeypatch.setenv("OPENFDA_API_KEY", "made-up")
    with pytest.raises(UserError, match="counted 999,000 reports but sent 1,500"):
        fetch_reports(tmp_path, ["FRN"])


def test_a_spent_quota_is_named_and_the_earlier_file_stays(services, tmp_path):
    serve_reports(services, [record(1)])
    earlier = fetch_reports(tmp_path, ["FRN"]).path
    services.routes["/openfda"] = lambda request: (429, {}, {"error": {"code": "OVER_RATE_LIMIT"}})
    with pytest.raises(UserError, match=r"used up.*OPENFDA_API_KEY"):
        fetch_reports(tmp_path, ["FRN"])
    assert keys(earlier) == [1]
