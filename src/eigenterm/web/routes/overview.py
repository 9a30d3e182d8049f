"""What is built, and each build's results."""

import base64
import hashlib
import re
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from eigenterm.builds.editions import promote
from eigenterm.builds.inbox import dismiss_drop
from eigenterm.builds.outcomes import record_problem
from eigenterm.builds.status import BuildStatus, status, unattended_status
from eigenterm.builds.summaries import accounting_summary, main_table
from eigenterm.core.errors import UserError
from eigenterm.core.site_settings import site_settings
from eigenterm.files.json_files import valid_name
from eigenterm.store import catalog
from eigenterm.store.catalog import Kind
from eigenterm.store.families import families
from eigenterm.store.fingerprints import digest
from eigenterm.store.outputs import stage_folder
from eigenterm.store.repairs import without_repairs
from eigenterm.terms.diff.edition_diff import EditionDiff
from eigenterm.terms.diff.kinds import MEANINGS
from eigenterm.terms.mapping.progress import list_projects
from eigenterm.web.rendering import render

router = APIRouter()

Evaluation = Literal["term_evaluation", "report_evaluation", "lm_evaluation"]
WAY_BACK = '<p><a href="/">Back to the overview</a></p>'


@router.get("/")
def overview(request: Request) -> Response:
    named: dict[Kind, dict[str, list[dict[str, Any]]]] = {kind: {} for kind in catalog.KINDS}
    for entry in status():
        if entry.kind != "sensor" and not entry.drop:
            named[entry.kind].setdefault(entry.name, []).append(_summary(entry))
    return render(
        "overview/page.html",
        editions=named["edition"],
        collections=named["collection"],
        families=families(),
        projects=list_projects(),
        changes=list(MEANINGS),
        jobs=request.app.state.jobs.shown(),
        **_unattended(),
        site=site_settings(),
    )


@router.get("/unattended")
def unattended(seen: str = "") -> Response:
    values = _unattended()
    if seen == values["unattended_state"]:
        return Response(status_code=204)
    return render("overview/unattended.html", 200, {"HX-Trigger": "built"}, **values)


@router.post("/unattended/dismiss")
def dismiss_failed_drop(place: Annotated[str, Form()]) -> Response:
    dismiss_drop(place)
    return unattended()


@router.post("/problems/{kind}/{name}/{experiment}/dismiss")
def dismiss_problem(kind: Kind, name: str, experiment: str) -> Response:
    record_problem(kind, name, valid_name(experiment, "an experiment"), None)
    return Response(status_code=204, headers={"HX-Trigger": "built"})


@router.get("/results/{kind}/{name}/{experiment}")
def results(kind: Kind, name: str, experiment: str) -> Response:
    build = catalog.open_build(kind, name, experiment)
    stages = [
        {
            "output": output,
            "table": main_table(output),
            "notes": [*accounting_summary(output), *output.notes, *output.warnings],
            "plots": sorted(plot.name for plot in output.folder.glob("*.png")),
        }
        for output in sorted(build.outputs(), key=lambda output: len(output.lineage()))  # upstream first
    ]
    return render("overview/results.html", build=build, stages=stages, site=site_settings())


@router.get("/dashboards/{evaluation}")
def compare_runs(evaluation: Evaluation) -> Response:
    from eigenterm.resources.dashboards import runs_url  # slow to import

    return RedirectResponse(runs_url(evaluation))


@router.get("/dashboards/{evaluation}/{plot}/{name}")
def newest_plot(evaluation: Evaluation, plot: Literal["sweep", "editions"], name: str) -> Response:
    from eigenterm.resources.dashboards import plot_url

    return RedirectResponse(plot_url(evaluation, plot, name))


@router.get("/plots/{stage}/{fingerprint}/{name}.png")
def plot(stage: str, fingerprint: str, name: str) -> Response:
    for part in (stage, fingerprint, name):
        valid_name(part, "a plot")
    if not (file := stage_folder(stage, fingerprint) / f"{name}.png").is_file():
        raise HTTPException(404, "There is no such plot.")
    return FileResponse(file)


@router.get("/editions/{name}/{experiment}/changes")
def changes(name: str, experiment: str) -> Response:
    build = catalog.open_edition(name, experiment)
    if not build.has(EditionDiff):
        raise UserError(f"{name} was built as its family's first edition, so it has no changes to show.")
    report = build.open(EditionDiff).report.read_text(encoding="utf-8")
    # The report stands alone, with its own style sheet. The policy allows that sheet and nothing else.
    style = "".join(re.findall(r"<style>(.*?)</style>", report, re.DOTALL)[:1])
    style_hash = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{style_hash}'; base-uri 'none'; frame-ancestors 'none'"
    return HTMLResponse(
        report.replace("<body>", f"<body>{WAY_BACK}", 1), headers={"Content-Security-Policy": policy}
    )


@router.post("/editions/{name}/promote")
def make_current(name: str) -> Response:
    promote(name)
    return Response(status_code=204, headers={"HX-Refresh": "true"})


def _unattended() -> dict[str, Any]:
    entries = unattended_status()
    return {"unattended": entries, "unattended_state": digest(entries)}


def _summary(entry: BuildStatus) -> dict[str, Any]:
    """Its figures, if they can be read as they are. The Overview computes nothing."""
    summary = {"status": entry, "metrics": {}, "diff": None}
    if entry.built_at and entry.kind != "sensor":
        with without_repairs(), suppress(UserError):
            build = catalog.open_build(entry.kind, entry.name, entry.experiment)
            summary["metrics"] = {
                name: it for output in build.outputs() for name, it in output.metrics.items()
            }
            summary["diff"] = build.has(EditionDiff) and build.open(EditionDiff).facts
    return summary
