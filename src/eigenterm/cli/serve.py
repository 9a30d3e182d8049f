"""`eigenterm serve`."""

import os
from typing import Annotated

import typer


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    host: Annotated[
        str,
        typer.Option(help="The address to listen on. Any but loopback lets other machines in."),
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also answer to this host name. Repeatable."),
    ] = None,
) -> None:
    """Start the web workbench: screen reports, look up phrases, and see what is built."""
    from eigenterm.web.server import run_workbench

    run_workbench(host, port, os.environ.get("EIGENTERM_TOKEN"), allow_host or ())
