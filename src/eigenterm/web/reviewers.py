"""Who is labelling. A browser keeps a name in a cookie, and is a guest of its own until one is typed."""

import secrets
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import Cookie, Depends, Response

from eigenterm.reports.screening.loop import Screening
from eigenterm.store.label_database import MAX_NAME_CHARACTERS
from eigenterm.web import library
from eigenterm.web.forms import Text

COOKIE = "reviewer"
KEPT_SECONDS = 365 * 24 * 3600

Remembered = Annotated[str, Cookie(alias=COOKIE)]


def page_screening(
    collection: str = "", experiment: str = "", question: str = "", name: Remembered = ""
) -> Screening:
    reviewer = unquote(name).strip()[:MAX_NAME_CHARACTERS] or f"guest-{secrets.token_hex(2)}"
    return library.page_screening(collection, experiment, question, reviewer)


def _of_form(
    collection: Text, experiment: Text = "", question: Text = "", reviewer: Text = "", name: Remembered = ""
) -> Screening:
    return library.screening(collection, experiment, question, reviewer.strip() or unquote(name))


PageScreening = Annotated[Screening, Depends(page_screening)]
PostedScreening = Annotated[Screening, Depends(_of_form)]


def remembering(screening: Screening, response: Response) -> Response:
    response.set_cookie(COOKIE, quote(screening.reviewer, safe=""), KEPT_SECONDS, samesite="strict")
    return response
