"""A request for a page."""

import hashlib
from typing import Any

import msgspec


class Request(msgspec.Struct, frozen=True, omit_defaults=True):
    """Two requests are the same when their method, URL, body, carried record and cookie session are."""

    url: str  # absolute, http or https; it has a fragment only where a browser is to route by it
    method: str = "GET"
    body: bytes | None = None
    headers: dict[str, str] | None = None
    carried: dict[str, Any] | None = None
    template: str | None = None  # whose step made it
    secrets: tuple[str, ...] = ()  # the names whose placeholders are filled in when it is sent
    userinfo: str | None = None  # USER:PASSWORD, kept out of the URL, which is logged and exported
    session: str = ""  # names its cookie session; the crawl's own has no name

    @property
    def key(self) -> bytes:
        if self.method == "GET" and self.body is None and self.carried is None and not self.session:
            return url_key(self.url)
        parts = (self.method, self.url, self.body, self.carried, *filter(None, [self.session]))
        return hashlib.blake2b(msgspec.json.encode(parts, order="sorted"), digest_size=16).digest()


def url_key(url: str) -> bytes:
    """The key of a plain GET."""
    return hashlib.blake2b(url.encode(), digest_size=16).digest()
