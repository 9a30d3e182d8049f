"""`eigenterm collection`."""

from typing import Annotated

import typer

from eigenterm.cli.output import Format, FormatOption, emit
from eigenterm.core.progress import say

app = typer.Typer(
    help="List or take back a collection's deliveries; rename or remove it.", no_args_is_help=True
)

Name = Annotated[str, typer.Argument(help="The collection's name.")]
Number = Annotated[int, typer.Argument(help="The delivery's number, as `deliveries` lists it.")]


@app.command()
def deliveries(name: Name, format: FormatOption = Format.table) -> None:
    """List everything that was added to a collection, oldest first."""
    from dataclasses import asdict, fields

    from eigenterm.builds.deliveries import DeliverySummary
    from eigenterm.builds.deliveries import deliveries as list_deliveries

    emit([field.name for field in fields(DeliverySummary)], map(asdict, list_deliveries(name)), format)


@app.command()
def take_back(name: Name, delivery: Number) -> None:
    """Rebuild a collection without one delivery. Its record and its reports' labels stay."""
    from eigenterm.api import building

    building.take_back(name, delivery)
    say(f"Taken back. `eigenterm collection put-back {name} {delivery}` undoes that.")


@app.command()
def put_back(name: Name, delivery: Number) -> None:
    """Rebuild a collection with a delivery that was taken back or replaced."""
    from eigenterm.api import building

    building.put_back(name, delivery)
    say(f"Delivery {delivery} is in {name} again.")


@app.command()
def rename(name: Name, new_name: str) -> None:
    """Rename a collection. Its deliveries, labels and folder in the inbox follow."""
    from eigenterm.builds.cleaning import rename_collection

    rename_collection(name, new_name)
    say(f"{name} is now {new_name}.")


@app.command()
def remove(name: Name) -> None:
    """Delete a collection and its deliveries. Its labels stay, for any later collection of that name."""
    from eigenterm.builds.cleaning import remove_collection

    remove_collection(name)
    say(f"Removed {name}. `eigenterm clean` frees its stages.")
