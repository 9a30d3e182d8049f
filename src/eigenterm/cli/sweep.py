"""`eigenterm sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from eigenterm.cli.output import Format, FormatOption, emit


def sweep(
    name: Annotated[str, typer.Argument(help="A shipped sweep's name, or a YAML file.")],
    edition: Annotated[str | None, typer.Option(help="By default, the current edition.")] = None,
    collection: Annotated[str | None, typer.Option(help="For a sweep of the reports pipeline.")] = None,
    gold: Annotated[Path | None, typer.Option(help="Gold phrases, in place of the recipe's.")] = None,
    labels: Annotated[Path | None, typer.Option(help="Labels, in place of the recipe's.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """Evaluate a grid of parameters, log it to MLflow, and print the leaderboard."""
    from eigenterm.api import sweeps

    leaderboard = sweeps.sweep(name, edition=edition, collection=collection, gold=gold, labels=labels)
    emit(leaderboard.column_names, leaderboard.to_pylist(), format)
