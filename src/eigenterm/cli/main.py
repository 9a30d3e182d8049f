"""The entry point: it gathers the commands, and turns a user's error into one line."""

import importlib
import importlib.util
import sys
from typing import Annotated

import typer

from eigenterm.cli.output import printable
from eigenterm.errors import explain
from eigenterm.privacy import switch_off_telemetry

COMMANDS = {
    "Start here": ["demo:demo", "build:app", "fetch:app", "serve:serve"],
    "Terms": ["link:link", "annotate:annotate", "curate:app", "diff:diff"],
    "Reports": ["screen:rank", "screen:label", "screen:simulate", "lm:app", "concepts:concepts"],
    "Operations": ["store:sql", "store:status", "store:promote", "store:clean", "sweep:sweep", "ui:ui"],
}

# Typer's own tracebacks print local variables, which may hold patient text.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for panel, commands in COMMANDS.items():
    for command in commands:
        module, _, name = command.partition(":")
        if importlib.util.find_spec(f"eigenterm.cli.{module}"):
            found = getattr(importlib.import_module(f"eigenterm.cli.{module}"), name, None)
            if isinstance(found, typer.Typer):
                app.add_typer(found, name=module, rich_help_panel=panel)
            elif found:
                app.command(name, rich_help_panel=panel)(found)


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
    try:
        app(prog_name="eigenterm")
    except Exception as error:
        message = explain(error)
        if message is None:
            raise
        sys.exit(f"Error: {printable(message)}")
