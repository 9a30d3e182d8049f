"""The entry point: it gathers the commands, and turns a user's error into one line."""

import io
import os
import sys
import traceback
from collections.abc import Callable
from typing import Annotated

import typer

from eigenterm.cli import (
    annotate,
    brief,
    build,
    collection,
    concepts,
    curate,
    demo,
    diff,
    fetch,
    link,
    lm,
    mapping,
    same_event,
    screen,
    search,
    serve,
    store,
    sweep,
    themes,
    ui,
)
from eigenterm.cli.output import printable
from eigenterm.core.collector import collect_rarely
from eigenterm.core.errors import explain
from eigenterm.core.options import SPELLING, as_flag, spell_options
from eigenterm.core.privacy import keep_files_private, switch_off_telemetry

PANELS: dict[str, dict[str, Callable[..., None] | typer.Typer]] = {
    "Start here": {"demo": demo.demo, "serve": serve.serve, "build": build.app, "fetch": fetch.app},
    "Terms": {
        "link": link.link,
        "annotate": annotate.annotate,
        "map": mapping.app,
        "diff": diff.diff,
        "curate": curate.app,
    },
    "Reports": {
        "search": search.search,
        "makers": search.makers,
        "collection": collection.app,
        "themes": themes.themes,
        "same-event": same_event.same_event,
        "rank": screen.rank,
        "label": screen.label,
        "simulate": screen.simulate,
        "brief": brief.brief,
        "ratios": brief.ratios,
        "concepts": concepts.concepts,
        "lm": lm.app,
    },
    "Operations": {
        "sql": store.sql,
        "status": store.status,
        "promote": store.promote,
        "clean": store.clean,
        "sweep": sweep.sweep,
        "ui": ui.ui,
    },
}

# Typer's own tracebacks print local variables, which may hold patient text.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for panel, commands in PANELS.items():
    for name, command in commands.items():
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            context = {"ignore_unknown_options": name == "search"}  # a query may begin with a minus
            app.command(name, rich_help_panel=panel, context_settings=context)(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("eigenterm"))
        raise typer.Exit


@app.callback()
def eigenterm(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Map diagnosis phrases to UMLS concepts, and screen FDA MAUDE reports from a few labels.

    Everything is stored under EIGENTERM_HOME. New here? Run `eigenterm demo`.
    """


def main() -> None:
    switch_off_telemetry()
    keep_files_private()
    collect_rarely()
    for stream in (sys.stdout, sys.stderr):  # redirected on Windows, they would use its code page
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if SPELLING not in os.environ:  # else the workbench started this command, and shows what it says
        spell_options(as_flag)
    try:
        app(prog_name="eigenterm")
    except Exception as error:
        message = explain(error)
        if message is None:
            if sys.stderr.isatty() or os.environ.get("EIGENTERM_DEBUG"):
                raise
            traceback.print_tb(error.__traceback__)  # this may be a log, and the message may quote a cell
            message = f"eigenterm failed with {type(error).__name__}. EIGENTERM_DEBUG=1 shows its message."
        sys.exit(f"Error: {printable(message)}")
