"""Errors as the caller can use them: JSON for the API, an alert for htmx, a page for the browser."""

import traceback

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from eigenterm.core.errors import UserError, explain
from eigenterm.core.progress import say
from eigenterm.terms.mapping.deciding import Conflict
from eigenterm.web.rendering import render

HANDLED = (UserError, HTTPException, RequestValidationError)


def failure(request: Request, error: Exception) -> Response:
    status, message = _status_and_message(error)
    headers = dict(getattr(error, "headers", None) or {})
    if request.scope["path"].startswith(("/api/", "/openapi.json")):
        return JSONResponse({"detail": message}, status, headers)
    if isinstance(error, RequestValidationError):
        message = _in_page_words(error)
    if "hx-request" not in request.headers:
        if status == 401:
            return render("sign_in.html", status, headers, message=message, next=_page_asked_for(request))
        template = "failure.html"
    else:
        template = "alert.html"
        # An error replaces results, which would otherwise pass for the answer. Anything else stays.
        if not request.headers.get("hx-target", "").endswith("-results"):
            headers |= {"HX-Retarget": "#alerts", "HX-Reswap": "innerHTML", "HX-Reselect": ".alert"}
    return render(template, status, headers, message=message)


def _in_page_words(error: RequestValidationError) -> str:
    fault = error.errors()[0]
    field = f"“{str(fault['loc'][-1])[:100].replace('_', ' ').capitalize()}”"
    if fault["type"] == "missing":
        return f"{field} is empty, and it is needed."
    if fault["type"] == "string_too_long":
        return f"{field} may have at most {fault['ctx']['max_length']} characters."
    return f"{field} cannot have that value. {fault['msg']}."


def _page_asked_for(request: Request) -> str:
    if request.method != "GET" or request.scope["path"] == "/sign-in":
        return "/"
    return f"{request.url.path}?{request.url.query}".removesuffix("?")


def _status_and_message(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"][1:])) or "body"
        return 422, f"{place[:100]}: {fault['msg']}."
    return 409 if isinstance(error, Conflict) else 400, str(error)


def unexpected(request: Request, error: Exception) -> Response:
    """The log gets the error's type and place, but not its message, which could quote a user's text."""
    if not (message := explain(error)):
        say(f"{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}")
        message = "eigenterm failed at this. The terminal that runs it shows where."
    return failure(request, HTTPException(500, message))
