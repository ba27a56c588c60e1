"""Refusing requests that do not come from our own page, before anything is read from them."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 1_000_000
MAX_FILE_BYTES = 20_000_000  # a notebook or a PDF carries its pictures
_BASE64_GROWTH = 1.4
LOOPBACK_NAMES = ("127.0.0.1", "localhost")
RESPONSE_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def refusal(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status)


def _objection(method: str, path: str, headers: Headers) -> JSONResponse | None:
    host = headers.get("host", "")
    # Another site can point its own name at loopback, but then the browser sends that name here.
    if host.partition(":")[0] not in LOOPBACK_NAMES:
        return refusal(403, "this server answers only at 127.0.0.1 and localhost")
    if method != "POST":
        return None
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return refusal(403, "pages of other sites may not call this server")
    # A form cannot send JSON, and a script on another site must first ask for a permission that we never give.
    if headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        return refusal(415, "the request must be JSON")
    length = headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in headers:
        return refusal(411, "the request must state its length")
    limit = MAX_FILE_BYTES if path == "/api/open" else MAX_REQUEST_BYTES
    if int(length) > limit * _BASE64_GROWTH:
        return refusal(413, f"the page takes up to {limit // 10**6} MB: run symreg check on the file")
    return None


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        objection = (
            _objection(scope["method"], scope["path"], Headers(scope=scope)) if scope["type"] == "http" else None
        )
        await (objection or self.app)(scope, receive, send_with_headers)
