"""Who may talk to the studio."""

import ipaddress
import re
import secrets
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import FileResponse, JSONResponse

from webjig.studio.sessions import Sessions, is_from_browser

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none';"
    " form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-cache",
}
START_PAGE = Path(__file__).with_name("pages") / "index.html"
SESSION_PATH = "/session"
LIVENESS_PATH = "/healthz"
# All that the read-only token and the pages of allowed origins can get.
_READ_PATHS = re.compile(r"/api/(?:records(?:/[^/]+)?|changes)")
_PREFLIGHT_HEADERS = {
    "access-control-allow-methods": "GET",
    "access-control-allow-headers": "authorization, content-type",
    "access-control-max-age": "600",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, token: str | None, read_token: str | None, allowed_origins: Sequence[str]) -> None:
        self._token, self._read_token, self._allowed_origins = token, read_token, allowed_origins
        self._sessions = Sessions()

    async def __call__(self, request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        origin, path = request.headers.get("origin", ""), request.scope["path"]
        is_shared = origin in self._allowed_origins and bool(_READ_PATHS.fullmatch(path))
        if path == LIVENESS_PATH:
            response = await proceed(request)
        elif is_shared and request.method == "OPTIONS":
            response = Response(status_code=204, headers=_PREFLIGHT_HEADERS)
        else:
            response = self._refusal(request, is_shared) or self._sign_in(request) or await proceed(request)
        if is_shared:  # with no allow-credentials, so a browser's session is of no use to that origin
            response.headers["access-control-allow-origin"] = origin
        if self._allowed_origins:
            response.headers.append("vary", "Origin")
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _refusal(self, request: Request, is_shared: bool) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        # Another site's name may be made to lead here, and with a token it would still lack that.
        if not self._token and not is_loopback(name):
            return _refused(403, "the studio answers only as localhost, unless it has a token")
        is_foreign = (
            request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.url.path != "/"
        )
        is_read = request.method == "GET" and bool(_READ_PATHS.fullmatch(request.scope["path"]))
        is_foreign |= origin not in (None, f"http://{host}", f"https://{host}")
        if is_foreign and not (is_shared and is_read):
            return _refused(403, "another site's page may not use the studio")
        given = (
            request.headers.get("authorization", "").removeprefix("Bearer "),
            request.query_params.get("token", "") * (request.url.path == "/"),
        )
        if self._read_token and _is_same(given[0], self._read_token):
            return (
                None if is_read else _refused(403, "this token can only search and read records and changes")
            )
        if not self._token or any(map(self._is_token, given)) or self._sessions.admits(request):
            return None
        return _without_token(request)

    def _is_token(self, given: str) -> bool:
        return _is_same(given, self._token or "")

    def _sign_in(self, request: Request) -> Response | None:
        if (request.method, request.scope["path"]) == ("POST", SESSION_PATH):  # the token has been checked
            return self._sessions.start_for_page(request)
        if not (self._token and self._is_token(request.query_params.get("token", ""))):
            return None
        return self._sessions.start(request)


def _without_token(request: Request) -> Response | None:
    """A browser gets the studio's own files, which hold no data, so that they can ask for the token."""
    if request.method == "GET" and request.scope["path"].startswith("/pages/"):
        return None
    if request.scope["path"] == "/" and is_from_browser(request):
        return FileResponse(START_PAGE, 401)
    return _refused(401, "open /?token=TOKEN, or send the header Authorization: Bearer TOKEN")


def _is_same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


def _refused(status: int, why: str) -> Response:
    return JSONResponse({"error": why, "kind": "refused"}, status)
