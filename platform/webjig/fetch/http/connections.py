"""aiohttp's sessions, set up to leave redirects, cookies and decoding to webjig, and to obey the guard."""

import asyncio
import errno
import socket
import ssl
import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any

import aiohttp

from webjig import limits
from webjig.fetch.contract import FetchError, Refused, Session
from webjig.fetch.http.lenient_parser import LenientHandler
from webjig.page.urls import endpoint_of, site_of

on_sent: ContextVar[Callable[[], None]] = ContextVar("on_sent")
_NOT_PUBLIC = "non-public address"
_UNRELIABLE_SECONDS = 60


def _not_public(url: str) -> Refused:
    host, port = endpoint_of(url)
    return Refused(_NOT_PUBLIC, f"to fetch it, pass --allow-address {host}:{port}")


class _Response(aiohttp.ClientResponse):
    async def start(self, connection: Any) -> aiohttp.ClientResponse:
        on_sent.get()()  # only now: connecting may have taken long
        handler: LenientHandler = connection.protocol
        if handler.unreliable and handler.unreliable.get(self.url.raw_authority, 0) > time.monotonic():
            handler.force_close()
        try:
            return await super().start(connection)
        except aiohttp.ClientConnectionError:
            # Some servers hang up after each reply without saying so. The retry must not meet that again.
            if handler.requests > 1:
                handler.unreliable[self.url.raw_authority] = time.monotonic() + _UNRELIABLE_SECONDS
            raise


class Connections:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._clients: dict[bool, aiohttp.ClientSession] = {}

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()

    async def route(self, url: str) -> tuple[aiohttp.ClientSession, dict[str, Any]]:
        """The client for that URL, and its request's proxy and TLS arguments."""
        session, site = self._session, site_of(url)
        trusted = session.guard.trusts(*endpoint_of(url))
        options: dict[str, Any] = {}
        if proxy := session.site_proxies.get(site, session.proxy):
            options["proxy"] = proxy
            if not trusted:
                await self._check_before_proxy(url)
            trusted = True
        if site in session.unverified_sites:
            options["ssl"] = False
        elif session.ca_file:
            options["ssl"] = self._tls
        return self._clients.get(trusted) or self._new_client(trusted), options

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        context.load_verify_locations(self._session.ca_file)
        return context

    def _new_client(self, trusted: bool) -> aiohttp.ClientSession:
        factory = None if trusted else self._guarded_socket
        connector = aiohttp.TCPConnector(limit=0, ttl_dns_cache=300, socket_factory=factory)
        connector._factory = partial(LenientHandler, asyncio.get_running_loop(), {})  # type: ignore[assignment]
        self._clients[trusted] = client = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=_Response,
            timeout=aiohttp.ClientTimeout(total=None),
            auto_decompress=False,
            max_line_size=limits.HEADER_BYTES,
            max_field_size=limits.HEADER_BYTES,
            max_headers=limits.HEADER_LINES,
        )
        client._retry_connection = False  # it would send a dropped request again without waiting for a turn
        return client

    def _guarded_socket(self, address_info: Any) -> socket.socket:
        family, kind, protocol, _, address = address_info
        if not self._session.guard.permits(address[0], address[1], address[0]):
            raise OSError(errno.EACCES, _NOT_PUBLIC)
        return socket.socket(family, kind, protocol)

    async def _check_before_proxy(self, url: str) -> None:
        """The proxy connects, so the best that can be done is to look the name up here as well."""
        host, port = endpoint_of(url)
        try:
            found = await asyncio.get_running_loop().getaddrinfo(
                host.strip("[]"), port, type=socket.SOCK_STREAM
            )
        except (OSError, UnicodeError):
            return
        if not all(self._session.guard.permits(host, port, str(info[4][0])) for info in found):
            raise _not_public(url)


def fetch_error(error: Exception, url: str, timeout: float) -> FetchError:
    """What an error of aiohttp means. Its text may hold headers or a proxy's password, so is mostly left out."""
    if isinstance(error, TimeoutError):
        return FetchError("timed out", f"no whole reply in {timeout:g} s", retry=True)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = getattr(error.certificate_error, "verify_message", "")
        return FetchError("TLS certificate not trusted", f"{cause}; see the settings ca_file and verify_tls")
    if isinstance(error, aiohttp.ClientSSLError):
        return FetchError("TLS failed", getattr(error.os_error, "reason", None) or "", retry=True)
    if isinstance(error, aiohttp.ClientHttpProxyError | aiohttp.ClientProxyConnectionError):
        return FetchError(
            "proxy failed", f"HTTP {error.status}" if hasattr(error, "status") else "", retry=True
        )
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return FetchError("host not found", retry=True)
    if isinstance(error, aiohttp.ClientConnectorError):
        if _NOT_PUBLIC in str(error.os_error) and error.errno == errno.EACCES:
            return _not_public(url)
        refused = error.errno == errno.ECONNREFUSED
        return FetchError("connection refused" if refused else "can't connect", retry=True)
    if isinstance(error, aiohttp.ClientPayloadError):
        return FetchError("body cut short", retry=True)
    if isinstance(error, aiohttp.ClientResponseError):
        return FetchError("reply is not HTTP", "its head is malformed or too large", retry=True)
    if isinstance(error, ValueError):
        return FetchError("request can't be sent", "its URL or a header is not valid")
    return FetchError("connection lost", retry=True)
