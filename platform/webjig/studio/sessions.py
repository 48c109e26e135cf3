"""Sessions of those who opened the studio with its token.

A browser sends a cookie to every port of its host, so other services there see it. A browser's session
therefore has a second half, its key, which the studio's pages keep in the storage of their own origin.
"""

import re
import secrets

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

KEY_HEADER = "x-webjig-session"
_MOST_SESSIONS = 1000
# Frames and pictures can't send a header. These paths hold no data, or have a random name of their own.
_NEEDS_NO_KEY = re.compile(r"/|/openapi\.json|/pages/.*|/api/views/\w+/(?:pages|files)/\d+")


class Sessions:
    def __init__(self) -> None:
        self._keys: dict[str, str] = {}  # by cookie; empty for a client that is no browser

    def start(self, request: Request) -> Response:
        cookie = secrets.token_urlsafe(24)
        is_browser = "text/html" in request.headers.get("accept", "")
        self._keys[cookie] = key = secrets.token_urlsafe(24) if is_browser else ""
        if len(self._keys) > _MOST_SESSIONS:
            del self._keys[next(iter(self._keys))]
        response = RedirectResponse(f"/#session={key}" if key else "/", 303)
        response.set_cookie(
            _cookie_name(request), cookie, httponly=True, samesite="lax", secure=request.url.scheme == "https"
        )
        if "webjig_token" in request.cookies:  # 0.1.0 kept the token itself there
            response.delete_cookie("webjig_token")
        return response

    def admits(self, request: Request) -> bool:
        key = self._keys.get(request.cookies.get(_cookie_name(request), ""))
        if key is None:
            return False
        if not key or (request.method == "GET" and _NEEDS_NO_KEY.fullmatch(request.url.path)):
            return True
        given = request.headers.get(KEY_HEADER) or request.query_params.get("session", "")
        return secrets.compare_digest(given.encode(errors="replace"), key.encode())


def _cookie_name(request: Request) -> str:
    """Two studios on one host must not overwrite each other's cookie."""
    return f"webjig_session_{(request.scope.get('server') or ('', 0))[1]}"
