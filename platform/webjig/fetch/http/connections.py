"""aiohttp's sessions, set up to leave redirects, cookies and decoding to webjig, and to obey the guard."""

import asyncio
import errno
import socket
import ssl
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

import aiohttp
from yarl import URL

from webjig import limits
from webjig.fetch.contract import TOO_MANY_FILES, FetchError, Refused, Session
from webjig.fetch.cookies import as_sent
from webjig.fetch.http.descriptors import BudgetedConnector, is_out_of_descriptors
from webjig.fetch.http.lenient_parser import LenientHandler
from webjig.fetch.http.missing_certificates import Handshakes
from webjig.fetch.proxies import SocksError, is_socks, socks_connection
from webjig.page.urls import absolute, endpoint_of, fetchable

on_sent: ContextVar[Callable[[], None]] = ContextVar("on_sent")
_NOT_PUBLIC = "non-public address"
_UNRELIABLE_SECONDS = 60
_CERTIFICATE_BYTES, _CERTIFICATE_REDIRECTS = 100_000, 3
_PROXY_ERRORS = (
    SocksError,
    aiohttp.ClientProxyConnectionError,
    aiohttp.ClientHttpProxyError,
    aiohttp.ConnectionTimeoutError,
)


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
            # Some servers hang up after each response without saying so. The retry must not meet that again.
            if handler.requests > 1:
                handler.unreliable[self.url.raw_authority] = time.monotonic() + _UNRELIABLE_SECONDS
            raise


class _Request(aiohttp.ClientRequest):
    async def send(self, conn: Any) -> aiohttp.ClientResponse:
        if not self.headers.get("cookie", "").isascii():
            conn.protocol.transport = _RawCookieTransport(conn.protocol)
        return await super().send(conn)


class _RawCookieTransport:
    """Stands in for a transport during one write, as aiohttp can write only UTF-8 in a header."""

    def __init__(self, protocol: Any) -> None:
        self._protocol, self._transport = protocol, protocol.transport

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        self._protocol.transport = self._transport
        head, gap, body = bytes(data).partition(b"\r\n\r\n")
        self._transport.write(as_sent(head.decode()) + gap + body)

    def writelines(self, pieces: Iterable[bytes]) -> None:
        self.write(b"".join(pieces))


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
        self._clients: dict[str | bool, aiohttp.ClientSession] = {}
        self._handshakes = Handshakes(session, lambda url: asyncio.create_task(self._certificate_at(url)))

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()

    async def request(self, method: str, url: str, **options: Any) -> aiohttp.ClientResponse:
        """Sends it once. Only a connection that failed before that is tried again, in another way."""
        proxies = self._session.proxies_for(url)
        if not proxies:
            return await self._send(method, url, self._session.guard.trusts(*endpoint_of(url)), options)
        if not self._session.guard.trusts(*endpoint_of(url)):
            await self._check_before_proxy(url)
        if len(proxies) > 1:
            options["timeout"] = aiohttp.ClientTimeout(total=None, sock_connect=self._proxy_seconds)
        for proxy in proxies[:-1]:
            try:
                return await self._send_through(proxy, method, url, options)
            except _PROXY_ERRORS as error:
                if not isinstance(error, SocksError) or error.is_unreachable:
                    self._session.proxy_rotation.note_failure(proxy)
        return await self._send_through(proxies[-1], method, url, options)

    @property
    def _proxy_seconds(self) -> float:
        return self._session.timeout / 3

    async def _send_through(
        self, proxy: str, method: str, url: str, options: dict[str, Any]
    ) -> aiohttp.ClientResponse:
        if is_socks(proxy):
            return await self._send(method, url, proxy, options)
        return await self._send(method, url, True, options | {"proxy": proxy})

    async def _send(
        self, method: str, url: str, route: str | bool, options: dict[str, Any]
    ) -> aiohttp.ClientResponse:
        client = self._clients.get(route) or self._new_client(route)
        send = partial(client.request, method, URL(url, encoded=True), allow_redirects=False, **options)
        if url.startswith("http:") and not options.get("proxy", "").startswith("https:"):
            return await send()
        context = self._handshakes.context(url)
        try:
            return await send(ssl=context)
        except aiohttp.ClientSSLError as error:
            cause = getattr(error, "certificate_error", None) or error.os_error
            if url.startswith("https:") and isinstance(cause, ssl.SSLError):
                await self._handshakes.adapt(url, cause)
            if self._handshakes.context(url) is context:
                raise
        return await send(ssl=self._handshakes.context(url))

    async def _certificate_at(self, url: str) -> bytes:
        """It passes the address guard, and carries nothing of the crawl's but its user agent."""
        on_sent.set(lambda: None)
        address = fetchable(absolute(url))
        with suppress(aiohttp.ClientError, OSError, ValueError, FetchError, SocksError):
            for _ in range(_CERTIFICATE_REDIRECTS):
                if not (address and address.startswith("http:")):
                    break
                headers = {"user-agent": self._session.user_agent, "accept-encoding": "identity"}
                async with await self.request("GET", address, headers=headers) as response:
                    if "location" not in response.headers:
                        try:
                            return await response.content.readexactly(_CERTIFICATE_BYTES)
                        except asyncio.IncompleteReadError as whole:
                            return whole.partial
                    address = fetchable(absolute(response.headers["location"], address))
        return b""

    def _new_client(self, route: str | bool) -> aiohttp.ClientSession:
        connector: aiohttp.TCPConnector
        if isinstance(route, str):
            connector = _SocksConnector(route, self._proxy_seconds)
        else:
            factory = None if route else self._guarded_socket
            connector = BudgetedConnector(limit=0, ttl_dns_cache=300, socket_factory=factory)
        connector._factory = partial(LenientHandler, asyncio.get_running_loop(), {})  # type: ignore[assignment]
        self._clients[route] = client = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            request_class=_Request,
            response_class=_Response,
            timeout=aiohttp.ClientTimeout(total=None),
            auto_decompress=False,
            max_line_size=limits.HEADER_BYTES,
            max_field_size=limits.HEADER_BYTES,
            max_headers=limits.HEADER_LINES,
        )
        client._retry_connection = False  # it would send a dropped request again without a permit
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
    if isinstance(error, aiohttp.ClientResponseError):
        return FetchError("reply is not HTTP", "its headers are malformed or too large", retry=True)
    if isinstance(error, ValueError):
        return FetchError("request can't be sent", "its URL or a header is not valid")
    return FetchError("connection lost", retry=True)
