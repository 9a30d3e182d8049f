"""Trading the token for a cookie. It comes by POST, so that no address bar or history holds it."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from eigenterm.web.access import COOKIE

router = APIRouter()


@router.post("/sign-in")
def sign_in(request: Request, token: Annotated[str, Form()] = "") -> Response:
    access = request.app.state.access
    if not access.accepts(token.strip()):
        raise HTTPException(401, "That is not the token.")
    response = RedirectResponse("/", 303)
    if access.token:
        secure = request.url.scheme == "https"
        response.set_cookie(COOKIE, access.token, httponly=True, samesite="strict", secure=secure)
    return response
