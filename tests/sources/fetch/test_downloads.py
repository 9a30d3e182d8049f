import gzip
import logging
import traceback
from datetime import date

import pytest
from typer.testing import CliRunner

from eigenterm.cli.fetch import app
from eigenterm.core.errors import UserError
from eigenterm.sources.fetch import medgen
from eigenterm.sources.fetch.fda_files import fetch_fda_files
from eigenterm.sources.fetch.umls import fetch_new_release, find_release
from tests.sources.fetch.stand_ins import KEY, RELEASE, release, serve_uts, zipped


@pytest.fixture
def uts(services, monkeypatch):
    serve_uts(services)
    monkeypatch.setenv("UMLS_API_KEY", KEY)
    return services


def test_the_current_release_is_downloaded_once(uts, tmp_path):
    path = fetch_new_release(tmp_path)
    assert (path.name, path.read_bytes()) == ("umls-2026AB-metathesaurus-full.zip", RELEASE)
    assert fetch_new_release(tmp_path) is None
    assert list(tmp_path.iterdir()) == [path]


def test_commands_list_releases_and_print_the_path(uts, home):
    listing = CliRunner().invoke(app, ["umls", "--list", "--format", "csv"]).stdout.splitlines()
    assert [line[:17] for line in listing[1:]] == ["2026AB,2026-11-02", "2026AA,2026-05-04"]
    printed = CliRunner().invoke(app, ["umls", "--edition", "2026ab"]).stdout
    assert printed == f"{home}/downloads/umls/umls-2026AB-metathesaurus-full.zip\n"


def test_an_unknown_edition_gets_the_choices(uts):
    with pytest.raises(UserError, match="2026AB, 2026AA"):
        find_release("1990AA")


def test_a_listed_name_cannot_leave_the_folder(uts, tmp_path):
    uts.first("/uts/releases", (200, {}, [release("2026AB", "2026-11-02", True, "../outside.zip")]))
    with pytest.raises(UserError, match="list of releases"):
        fetch_new_release(tmp_path / "inside")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, {}, b""), "refused the key"),
        ((200, {}, b"<html>Sign in</html>"), "web page"),
        ((503, {}, b""), "after 6 attempts: HTTP 503"),
        ((200, {}, RELEASE[:2000]), "cut short"),
        ((200, {"Content-Length": len(RELEASE)}, RELEASE[:2000]), "after 6 attempts"),
    ],
)
def test_a_failure_leaves_no_file_and_shows_no_key(uts, tmp_path, caplog, capsys, reply, cause):
    uts.routes["/stored/2026AB"] = lambda request: reply
    with caplog.at_level(logging.DEBUG), pytest.raises(UserError, match=cause) as failure:
        fetch_new_release(tmp_path)
    assert "apiKey=HIDDEN" in caplog.text
    assert KEY not in caplog.text + str(capsys.readouterr()) + "".join(
        traceback.format_exception(failure.value)
    )
    assert not list(tmp_path.iterdir())


def test_a_missing_key_is_named(uts, tmp_path, monkeypatch):
    monkeypatch.delenv("UMLS_API_KEY")
    with pytest.raises(UserError, match="UMLS_API_KEY"):
        fetch_new_release(tmp_path)


@pytest.mark.parametrize("rest", [(206, {}, RELEASE[2000:]), (200, {}, RELEASE)])
def test_a_broken_transfer_resumes_or_restarts(uts, tmp_path, rest):
    uts.first("/stored/2026AB", (200, {"Content-Length": len(RELEASE), "ETag": '"1"'}, RELEASE[:2000]), rest)
    assert fetch_new_release(tmp_path).read_bytes() == RELEASE
    assert uts.requests[-1].headers["Range"] == "bytes=2000-"


def test_waits_double_and_obey_the_server(uts, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    monkeypatch.setenv("EIGENTERM_FETCH_BACKOFF_SECONDS", "2")
    uts.first("/uts/releases", (500, {}, b""), (502, {}, b""), (429, {"Retry-After": 30}, b""))
    assert find_release().edition == "2026AB"
    assert [wait for wait in waits if wait] == [2, 4, 30]


def test_medgen_is_replaced_whole_or_not_at_all(services, tmp_path):
    for name in medgen.FILES:
        services.file(f"/medgen/{name}", gzip.compress(b"old"))
    assert len(medgen.fetch_medgen(tmp_path)) == len(medgen.FILES)
    assert medgen.fetch_medgen(tmp_path) == []
    next_week = "Wed, 14 Oct 2026 10:00:00 GMT"
    services.file(f"/medgen/{medgen.FILES[0]}", gzip.compress(b"new"), next_week)
    services.file(f"/medgen/{medgen.FILES[1]}", gzip.compress(b"new")[:-4], next_week)
    with pytest.raises(UserError, match="cut short"):
        medgen.fetch_medgen(tmp_path)
    assert {gzip.decompress(file.read_bytes()) for file in tmp_path.iterdir()} == {b"old"}


def test_fda_files_cover_the_years_though_last_year_is_still_open(services, tmp_path):
    wanted = {"mdrfoithru2025", "foitext2025", "device2025", "foidevproblem_thru2025", "deviceproblemcodes"}
    wanted |= {kind + part for kind in ("mdrfoi", "device", "foitext") for part in ("", "add", "change")}
    for name in wanted | {"foitext2024", "device2024"}:
        services.file(f"/fda_files/{name}.zip", zipped(name))
    fetch_fda_files(tmp_path, since=date(2025, 6, 1), today=date(2027, 1, 5))
    assert {file.stem for file in tmp_path.iterdir()} == wanted
    del services.routes["/fda_files/foitext2025.zip"]
    with pytest.raises(UserError, match=r"foitext2025\.zip answered HTTP 404"):
        fetch_fda_files(tmp_path, since=date(2025, 6, 1), today=date(2027, 1, 5))


def serve_fda_year(services, closed, code_lists):
    for path in [path for path in services.routes if path.startswith("/fda_files/")]:
        del services.routes[path]
    names = [kind + part for kind in ("mdrfoi", "device", "foitext") for part in ("", "add", "change")]
    names += [f"{kind}{year}" for kind in ("foitext", "device") for year in range(2025, closed + 1)]
    names += [f"mdrfoithru{closed}", f"foidevproblem_thru{closed}", "foidevproblem", *code_lists]
    for name in names:
        services.file(f"/fda_files/{name}.zip", zipped(name))
    return set(names)


def test_next_years_files_replace_this_years_and_code_lists_are_found_under_any_year(services, tmp_path):
    (tmp_path / "mdrfoithru2024 notes.zip").write_bytes(b"the user's own")
    served = serve_fda_year(services, 2025, ["deviceproblemcodes", "patientproblemdata"])
    fetch_fda_files(tmp_path, since=date(2025, 6, 1), today=date(2026, 6, 1))
    assert {file.stem for file in tmp_path.iterdir()} == served | {"mdrfoithru2024 notes"}

    served = serve_fda_year(services, 2026, ["deviceproblemcodes2025", "patientproblemcodes2026"])
    fetch_fda_files(tmp_path, since=date(2025, 6, 1), today=date(2027, 6, 1))
    assert {file.stem for file in tmp_path.iterdir()} == served | {"mdrfoithru2024 notes"}
