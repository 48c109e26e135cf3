"""Sessions of those who opened the studio with its token.

A browser sends a cookie to every port of its host, so other services there see it. A browser's session
therefore has a second half, its key, which the studio's pages keep in the storage of their own origin.
"""

import re
import secrets

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

KEY_HEADER = "x-webjig-session"
_MOST_SESSIONS = 1000
# Frames and pictures can't send a header. These paths hold no data, or have a random name of their own.
_NEEDS_NO_KEY = re.compile(r"/|/openapi\.json|/api/views/\w+/(?:pages|files)/\d+")


class Sessions:
    def __init__(self) -> None:
        self._keys: dict[str, str] = {}  # by cookie; empty for a client that is no browser

    def start(self, request: Request) -> Response:
        """For one who has opened an address with the token in it."""
        key = secrets.token_urlsafe(24) if is_from_browser(request) else ""
        return self._with_cookie(request, key, RedirectResponse(f"/#session={key}" if key else "/", 303))

    def start_for_page(self, request: Request) -> Response:
        """For one who has typed the token into the studio."""
        key = secrets.token_urlsafe(24)
        return self._with_cookie(request, key, JSONResponse({"key": key}))

    def _with_cookie(self, request: Request, key: str, response: Response) -> Response:
        self._keys[cookie := secrets.token_urlsafe(24)] = key
        if len(self._keys) > _MOST_SESSIONS:
            del self._keys[next(iter(self._keys))]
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


def is_from_browser(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _cookie_name(request: Request) -> str:
    """Two studios on one host must not overwrite each other's cookie."""
    return f"webjig_session_{(request.scope.get('server') or ('', 0))[1]}"
