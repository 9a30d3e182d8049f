"""The workbench as an ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from threading import Event, Thread

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from eigenterm.web import failures
from eigenterm.web.access import Access
from eigenterm.web.guards import Guard, Notes, SizeLimit
from eigenterm.web.jobs import Jobs
from eigenterm.web.library import warm_up
from eigenterm.web.limits import REQUEST_BYTES
from eigenterm.web.routes import (
    brief,
    builds,
    lookup,
    mapping,
    mapping_table,
    models,
    overview,
    reports,
    screen,
    screen_history,
    sign_in,
    vocabularies,
)
from eigenterm.web.routes.api import brief as brief_api
from eigenterm.web.routes.api import mapping as mapping_api
from eigenterm.web.routes.api import screening, search, terms


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.jobs.resume()
    Thread(target=warm_up, args=[app.state.warm], daemon=True).start()
    yield
    app.state.jobs.stop()


def create_app(access: Access | None = None) -> FastAPI:
    app = FastAPI(
        title="eigenterm",
        summary="Link phrases to concepts, and rank and label device reports.",
        version=version("eigenterm"),
        docs_url=None,  # both of FastAPI's own pages load scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        form_limits={"max_part_size": REQUEST_BYTES},
        exception_handlers=dict.fromkeys(failures.HANDLED, failures.failure),  # type: ignore[arg-type]
        lifespan=_lifespan,
    )
    app.state.access, app.state.jobs = access or Access.for_server("localhost"), Jobs()
    app.state.warm = Event()
    app.add_middleware(Notes)
    app.add_middleware(SizeLimit)
    app.add_middleware(Guard, access=app.state.access)
    app.mount("/static", StaticFiles(packages=[("eigenterm.web", "static")]))
    for subject in (terms, mapping_api, screening, search, brief_api):
        app.include_router(subject.router)
    for page in (
        overview,
        brief,
        builds,
        vocabularies,
        lookup,
        mapping,
        mapping_table,
        models,
        reports,
        screen,
        screen_history,
        sign_in,
    ):
        app.include_router(page.router, include_in_schema=False)
    return app
