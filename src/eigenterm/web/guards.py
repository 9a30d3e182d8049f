"""What every request must pass, and what a browser may do with every response."""

from urllib.parse import quote

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from eigenterm.core.progress import listening
from eigenterm.web.access import Access
from eigenterm.web.failures import failure, unexpected
from eigenterm.web.limits import MB, REQUEST_BYTES, UPLOAD_BYTES

NOTE_BYTES = 1300  # once quoted, this still fits a cookie
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def _is_cross_site(request: Request) -> bool:
    """Browsers send one or both of these headers with every write. Other programs send neither."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != request.headers["host"].lower()


def _offered_token(request: Request, cookie: str) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else request.cookies.get(cookie, "")


class Guard:
    """Middleware for host names, cross-site writes, the token, security headers and unexpected errors."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        is_static = scope["path"].startswith("/static/")
        started = False

        async def send_guarded(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                headers = MutableHeaders(scope=message)
                # Pages may hold patient text, which must not reach the browser's disk cache.
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            refusal = self._refusal(request, is_public=is_static or scope["path"] == "/sign-in")
            await (failure(request, refusal) if refusal else self._app)(scope, receive, send_guarded)
        except Exception as error:
            response = unexpected(request, error)
            if not started:
                await response(scope, receive, send_guarded)
        return None

    def _refusal(self, request: Request, is_public: bool) -> HTTPException | None:
        if not self._access.answers_to(request.headers.get("host", "")):
            return HTTPException(400, "The workbench does not answer to this host name. See --allow-host.")
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            return HTTPException(403, "The workbench takes no requests from other sites' pages.")
        if not is_public and not self._access.accepts(_offered_token(request, self._access.cookie)):
            message = "Open the address that the workbench printed as it started, or give its token."
            return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        return None


class Notes:
    """Middleware that hands a page what the library says during its request, as a terminal would show it.

    They travel in a cookie, which outlasts a redirect; `workbench.js` shows and deletes it.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith("/api/"):
            return await self._app(scope, receive, send)
        with listening() as notes:

            async def send_with_notes(message: Message) -> None:
                if message["type"] == "http.response.start" and notes:
                    text = "\n".join(dict.fromkeys(notes)).encode(errors="replace")[:NOTE_BYTES]
                    cookie = f"eigenterm_notes={quote(text.decode(errors='ignore'))}; Path=/; SameSite=Strict"
                    MutableHeaders(scope=message).append("Set-Cookie", cookie)
                await send(message)

            return await self._app(scope, receive, send_with_notes)


class SizeLimit:
    """Middleware that refuses a body by its stated length, or else as soon as too much of it has come."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, limit = Request(scope), UPLOAD_BYTES.get(scope["path"], REQUEST_BYTES)
        refusal = HTTPException(
            413,
            f"That is over the workbench's limit of {limit // MB:,} MB. The command line takes larger input.",
        )
        if int(request.headers.get("content-length", 0)) > limit:
            return await failure(request, refusal)(scope, receive, send)
        received = 0

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise refusal
            return message

        return await self._app(scope, receive_counted, send)
