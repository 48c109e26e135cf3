"""Who may talk to the studio."""

import ipaddress
import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from webjig.studio.sessions import Sessions

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none';"
    " form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, token: str | None) -> None:
        self._token = token
        self._sessions = Sessions()

    async def __call__(self, request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        response = self._refusal(request) or self._sign_in(request) or await proceed(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _refusal(self, request: Request) -> Response | None:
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
        if is_foreign or origin not in (None, f"http://{host}", f"https://{host}"):
            return _refused(403, "another site's page may not use the studio")
        given = (
            request.headers.get("authorization", "").removeprefix("Bearer "),
            request.query_params.get("token", "") * (request.url.path == "/"),
        )
        if self._token and not (any(map(self._is_token, given)) or self._sessions.admits(request)):
            return _refused(401, "open /?token=TOKEN, or send the header Authorization: Bearer TOKEN")
        return None

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), (self._token or "").encode())

    def _sign_in(self, request: Request) -> Response | None:
        if not (self._token and self._is_token(request.query_params.get("token", ""))):
            return None
        return self._sessions.start(request)


def _refused(status: int, why: str) -> Response:
    return JSONResponse({"error": why, "kind": "refused"}, status)
