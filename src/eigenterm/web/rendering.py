"""Templates and downloads. Jinja escapes every value, and no template marks one as safe."""

import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from fastapi import Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from eigenterm.builds.status import readable_size
from eigenterm.files.export import Row, write_csv, write_xlsx
from eigenterm.files.json_files import name_from
from eigenterm.web import limits

FileFormat = Literal["csv", "xlsx"]
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader("eigenterm.web"), PackageLoader("eigenterm.reports.brief", ".")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["limits"] = limits
TEMPLATES.filters |= {
    "thousands": "{:,}".format,
    "percent": "{:.0%}".format,
    "counted": lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
    "local_time": lambda stamp: f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}",
    "size": lambda size: readable_size(size).replace(".0", ""),
    "spaced": lambda name: name.replace("_", " "),
}


def render(
    template: str, status: int = 200, headers: Mapping[str, str] | None = None, /, **values: Any
) -> Response:
    return HTMLResponse(TEMPLATES.get_template(template).render(values), status, headers)


def download(name: str, format: FileFormat, columns: Sequence[str], rows: Iterable[Row]) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name_from(name)}.{format}"'}
    if format == "xlsx":
        write_xlsx(binary := io.BytesIO(), columns, rows)
        return Response(binary.getvalue(), headers=headers, media_type=XLSX)
    write_csv(text := io.StringIO(), columns, rows)
    # Without the byte-order mark, Excel garbles every letter beyond ASCII.
    return Response(text.getvalue().encode("utf-8-sig"), headers=headers, media_type="text/csv")
