"""Keeping Chromium's cookies and the session's jar alike."""

import asyncio
from contextlib import suppress
from typing import Any

from msgspec.structs import replace
from playwright.async_api import BrowserContext, Error

from webjig.fetch.cookies import Cookie, CookieJar, Identity, as_shown

Cookies = dict[Identity, Cookie]

_LONG_AGO = 1.0
_LATEST_EXPIRY = 253_402_300_799  # Playwright refuses a later one


class CookieSync:
    """Each side is compared with its own earlier state: a cookie that Chromium refuses is not deleted."""

    def __init__(self, jar: CookieJar, context: BrowserContext, session: str = "") -> None:
        self._jar, self._context, self._session = jar, context, session
        self._lock = asyncio.Lock()
        self._version = -1
        self._in_jar: Cookies = {}
        self._in_browser: Cookies = {}

    async def push(self) -> None:
        """Gives the browser what has changed in the jar."""
        if self._version == self._jar.version:
            return
        async with self._lock:
            version, present = (
                self._jar.version,
                {
                    cookie.identity: replace(cookie, set_at=0.0)
                    for cookie in self._jar
                    if cookie.session == self._session and _is_text(cookie)
                },
            )
            if changes := _changes(self._in_jar, present):
                await self._add(changes)
                await self._pull(pushed={cookie.identity: cookie for cookie in changes}, jar=present)
            self._version, self._in_jar = version, present

    async def pull(self) -> None:
        """Gives the jar what has changed in the browser."""
        async with self._lock:
            await self._pull(pushed={}, jar=self._in_jar)

    async def _pull(self, pushed: Cookies, jar: Cookies) -> None:
        found = (
            _from_browser(entry, self._session)
            for entry in await self._context.cookies()
            if not entry.get("partitionKey")
        )
        present = {cookie.identity: cookie for cookie in found if _is_text(cookie)}
        for cookie in _changes(self._in_browser, present):
            ours = pushed.get(cookie.identity)
            if ours and (cookie.is_expired() or ours.value == cookie.value):
                continue
            self._jar.set(cookie)
            if cookie.is_expired():
                jar.pop(cookie.identity, None)
            else:
                jar[cookie.identity] = cookie
        self._in_browser = present

    async def _add(self, cookies: list[Cookie]) -> None:
        try:
            await self._context.add_cookies([_for_browser(cookie) for cookie in cookies])
        except Error:  # one that Chromium refuses fails them all
            for cookie in cookies:
                with suppress(Error):
                    await self._context.add_cookies([_for_browser(cookie)])


def _is_text(cookie: Cookie) -> bool:
    """The protocol can't carry other bytes than UTF-8, so such a cookie stays on the side that got it."""
    written = cookie.name + cookie.value
    return written.isascii() or ("\ufffd" not in written and as_shown(written) == written)


def _changes(before: Cookies, after: Cookies) -> list[Cookie]:
    deleted = [replace(cookie, expires=_LONG_AGO) for key, cookie in before.items() if key not in after]
    return deleted + [cookie for key, cookie in after.items() if before.get(key) != cookie]


def _from_browser(entry: Any, session: str) -> Cookie:
    return Cookie(
        entry["name"],
        entry["value"],
        entry["domain"].lstrip("."),
        entry["path"],
        host_only=not entry["domain"].startswith("."),
        secure=entry["secure"],
        http_only=entry["httpOnly"],
        expires=entry["expires"] if entry["expires"] > 0 else None,
        session=session,
    )


def _for_browser(cookie: Cookie) -> Any:
    return {
        "name": cookie.name,
        "value": cookie.value,
        "domain": cookie.domain if cookie.host_only else f".{cookie.domain}",
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": cookie.http_only,
        "expires": -1 if cookie.expires is None else min(cookie.expires, _LATEST_EXPIRY),
    }
