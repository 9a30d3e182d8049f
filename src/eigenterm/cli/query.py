"""What the commands that take a query share."""

from typing import Annotated

import typer

QUERY_HELP = "A query, such as '(fire OR burn*) -stapler \"air in line\" event:Death since:2020-01-01'."
Where = Annotated[str | None, typer.Option(help=f"Only these reports. {QUERY_HELP}")]
