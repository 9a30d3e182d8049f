"""Trading the token, or the code in the printed address, for a cookie."""

import re

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from eigenterm.web.forms import Text
from eigenterm.web.rendering import render

COOKIE_SECONDS = 30 * 86_400
# Browsers take //name and /\\name for another site, and drop white space first.
_OWN_PAGE = re.compile(r"/(?![/\\])\S*")

router = APIRouter()


@router.get("/sign-in")
def by_link(request: Request, code: str = "") -> Response:
    if not code:
        return render("sign_in.html", message="", next="/")
    if not request.app.state.access.accepts_link(code):
        message = "That address is from an earlier `eigenterm serve`. Open the one that it printed last."
        return render("sign_in.html", 401, message=message, next="/")
    return _signed_in(request, "/")


@router.post("/sign-in")
def by_token(request: Request, token: Text = "", next: Text = "/") -> Response:
    """The token comes by POST, so that no address bar or history holds it."""
    if not request.app.state.access.accepts(token.strip()):
        return render("sign_in.html", 401, message="That is not the token.", next=next)
    return _signed_in(request, next if _OWN_PAGE.fullmatch(next) else "/")


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(request.app.state.access.cookie)
    return response


def _signed_in(request: Request, page: str) -> Response:
    access, response = request.app.state.access, RedirectResponse(page, 303)
    secure = request.url.scheme == "https"
    response.set_cookie(
        access.cookie, access.token, COOKIE_SECONDS, httponly=True, samesite="lax", secure=secure
    )
    return response
