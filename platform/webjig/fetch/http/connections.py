"""Connecting to a request's server: directly or through a proxy, and only where the address guard allows."""

import asyncio
import errno
import re
import socket
import ssl
from contextlib import suppress
from functools import partial
from typing import Any

import aiohttp
from aiohttp.http import HttpProcessingError
from yarl import URL

from webjig.fetch.contract import TOO_MANY_FILES, FetchError, Refused, Session
from webjig.fetch.http.descriptors import BudgetedConnector, is_out_of_descriptors
from webjig.fetch.http.exchange import HttpRequest, HttpResponse, exchange
from webjig.fetch.http.lenient_parser import LenientHandler
from webjig.fetch.http.missing_certificates import Handshakes
from webjig.fetch.proxies import SocksError, is_socks, socks_connection
from webjig.page.urls import absolute, endpoint_of, fetchable

_NOT_PUBLIC = "non-public address"
_ORIGIN_AND_PATH = re.compile(r"(https?://[^/?]*)/?(.*)", re.DOTALL)
_NO_TIMEOUT = aiohttp.ClientTimeout(total=None)
_MOST_DESTINATIONS = 5000
_CERTIFICATE_BYTES, _CERTIFICATE_REDIRECTS = 100_000, 3
_PROXY_ERRORS = (
    SocksError,
    aiohttp.ClientProxyConnectionError,
    aiohttp.ClientHttpProxyError,
    TimeoutError,  # only connecting has a time limit of its own
)
REQUEST_ERRORS = (aiohttp.ClientError, HttpProcessingError, OSError, ValueError, SocksError)


def _not_public(url: str) -> Refused:
    host, port = endpoint_of(url)
    return Refused(_NOT_PUBLIC, f"to fetch it, pass --allow-address {host}:{port}")


class _SocksConnector(BudgetedConnector):
    def __init__(self, proxy: str, timeout: float) -> None:
        super().__init__(limit=0)
        self._proxy, self._seconds = proxy, timeout

    async def _create_connection(self, req: aiohttp.ClientRequest, traces: Any, timeout: Any) -> Any:
        host = req.url.raw_host or ""
        connection = await socks_connection(self._proxy, host, req.port or 0, self._seconds)
        tls: dict[str, Any] = {"ssl": req.ssl, "server_hostname": host.rstrip(".")} if req.is_ssl() else {}
        try:
            return (await self._loop.create_connection(self._factory, sock=connection, **tls))[1]
        except ssl.SSLCertVerificationError as error:
            raise aiohttp.ClientConnectorCertificateError(req.connection_key, error) from None
        except ssl.SSLError as error:
            raise aiohttp.ClientConnectorSSLError(req.connection_key, error) from None


class Connections:
    def __init__(self, session: Session) -> None:
        self._session = session
        # By route: a SOCKS proxy's URL, or whether the address guard is left out.
        self._connectors: dict[str | bool, aiohttp.TCPConnector] = {}
        self._destinations: dict[tuple[object, ...], aiohttp.ClientRequest] = {}
        self._handshakes = Handshakes(session, lambda url: asyncio.create_task(self._certificate_at(url)))

    async def close(self) -> None:
        for connector in self._connectors.values():
            await connector.close()

    async def send(self, request: HttpRequest) -> HttpResponse:
        """Sends it once. Only a connection that failed before that is tried again, in another way."""
        proxies = self._session.proxies_for(request.url)
        is_trusted = self._session.guard.trusts(*endpoint_of(request.url))
        if not proxies:
            return await self._send(request, is_trusted)
        if not is_trusted:
            await self._check_before_proxy(request.url)
        timeout = aiohttp.ClientTimeout(total=None, sock_connect=self._proxy_seconds if proxies[1:] else None)
        for proxy in proxies[:-1]:
            try:
                return await self._send_through(proxy, request, timeout)
            except _PROXY_ERRORS as error:
                if not isinstance(error, SocksError) or error.is_unreachable:
                    self._session.proxy_rotation.note_failure(proxy)
        return await self._send_through(proxies[-1], request, timeout)

    @property
    def _proxy_seconds(self) -> float:
        return self._session.timeout / 3

    async def _send_through(
        self, proxy: str, request: HttpRequest, timeout: aiohttp.ClientTimeout
    ) -> HttpResponse:
        return await (
            self._send(request, proxy) if is_socks(proxy) else self._send(request, True, proxy, timeout)
        )

    async def _send(
        self,
        request: HttpRequest,
        route: str | bool,
        proxy: str = "",
        timeout: aiohttp.ClientTimeout = _NO_TIMEOUT,
    ) -> HttpResponse:
        url, connector = request.url, self._connectors.get(route) or self._new_connector(route)
        if not (parts := _ORIGIN_AND_PATH.match(url)):
            raise ValueError("the URL is not http or https")
        destination = self._destination(parts[1], proxy)
        try:
            connection = await connector.connect(destination, [], timeout)
        except aiohttp.ClientSSLError as error:
            cause = getattr(error, "certificate_error", None) or error.os_error
            if url.startswith("https:") and isinstance(cause, ssl.SSLError):
                await self._handshakes.adapt(url, cause)
            refused, destination = destination, self._destination(parts[1], proxy)
            if destination.ssl is refused.ssl:
                raise
            connection = await connector.connect(destination, [], timeout)
        return await exchange(connection, destination, request, f"/{parts[2]}")

    def _destination(self, origin: str, proxy: str) -> aiohttp.ClientRequest:
        """aiohttp's connectors take a request to say where to connect. This one is never sent."""
        uses_tls = origin.startswith("https:") or proxy.startswith("https:")
        context = self._handshakes.context(f"{origin}/") if uses_tls else None
        if (destination := self._destinations.get((origin, proxy, context))) is None:
            if len(self._destinations) >= _MOST_DESTINATIONS:
                self._destinations.clear()
            destination = self._destinations[origin, proxy, context] = aiohttp.ClientRequest(
                "GET",
                URL(origin, encoded=True),
                loop=asyncio.get_running_loop(),
                proxy=URL(proxy) if proxy else None,
                ssl=context or True,
            )
        return destination

    async def _certificate_at(self, url: str) -> bytes:
        """It passes the address guard, and carries nothing of the crawl's but its user agent."""
        address = fetchable(absolute(url))
        with suppress(*REQUEST_ERRORS, FetchError):
            for _ in range(_CERTIFICATE_REDIRECTS):
                if not (address and address.startswith("http:")):
                    break
                headers = {"user-agent": self._session.user_agent, "accept": "*/*"}
                with await self.send(HttpRequest("GET", address, headers)) as response:
                    if "location" not in response.headers:
                        try:
                            return await response.content.readexactly(_CERTIFICATE_BYTES)
                        except asyncio.IncompleteReadError as whole:
                            return whole.partial
                    address = fetchable(absolute(response.headers["location"], address))
        return b""

    def _new_connector(self, route: str | bool) -> aiohttp.TCPConnector:
        connector: aiohttp.TCPConnector
        if isinstance(route, str):
            connector = _SocksConnector(route, self._proxy_seconds)
        else:
            factory = None if route else self._guarded_socket
            connector = BudgetedConnector(limit=0, ttl_dns_cache=300, socket_factory=factory)
        connector._factory = partial(LenientHandler, asyncio.get_running_loop(), {})  # type: ignore[assignment]
        self._connectors[route] = connector
        return connector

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
    if is_out_of_descriptors(error):
        return FetchError(TOO_MANY_FILES, "the host is not at fault; raise `ulimit -n`", retry=True)
    if isinstance(error, TimeoutError):
        return FetchError("timed out", f"no complete response in {timeout:g} s", retry=True)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = getattr(error.certificate_error, "verify_message", "")
        return FetchError("TLS certificate not trusted", f"{cause}; see the settings ca_file and verify_tls")
    if isinstance(error, aiohttp.ClientSSLError):
        return FetchError("TLS failed", getattr(error.os_error, "reason", None) or "", retry=True)
    if isinstance(error, aiohttp.ClientHttpProxyError | aiohttp.ClientProxyConnectionError):
        return FetchError(
            "proxy failed", f"HTTP {error.status}" if hasattr(error, "status") else "", retry=True
        )
    if isinstance(error, SocksError):
        return FetchError("proxy failed", str(error), retry=True)
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return FetchError("host not found", retry=True)
    if isinstance(error, aiohttp.ClientConnectorError):
        if _NOT_PUBLIC in str(error.os_error) and error.errno == errno.EACCES:
            return _not_public(url)
        refused = error.errno == errno.ECONNREFUSED
        return FetchError("connection refused" if refused else "can't connect", retry=True)
    if isinstance(error, aiohttp.ClientPayloadError):
        return FetchError("body cut short", retry=True)
    if isinstance(error, aiohttp.ClientResponseError | HttpProcessingError):
        return FetchError("reply is not HTTP", "its headers are malformed or too large", retry=True)
    if isinstance(error, ValueError):
        return FetchError("request can't be sent", "its URL or a header is not valid")
    return FetchError("connection lost", retry=True)
