"""A SOCKS5 server on loopback. All of Chromium's connections pass it, and so pass the address guard."""

import asyncio
import base64
import socket
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from webjig.fetch.contract import FetchError, Refused, Session
from webjig.fetch.proxies import FROM_ENVIRONMENT, SocksError, is_socks, socks_connection
from webjig.fetch.tls import client_context

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_GREETING = b"\x05\x00"
_CONNECTED = b"\x05\x00\x00\x01" + bytes(6)
_NOT_CONNECTED = b"\x05\x02\x00\x01" + bytes(6)
_CONNECT_BY_NAME = b"\x05\x01\x00\x03"  # Chromium sends addresses as names too
_TLS_HANDSHAKE = b"\x16"
_FAILURES_KEPT = 256
_SECONDS_PER_SPARE_ADDRESS = 3


class SocksProxy:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._server: asyncio.Server | None = None
        self._clients: set[asyncio.Task[None]] = set()
        # Chromium reports all of these alike, so the cause is kept here, by host and port.
        self.failures: dict[tuple[str, int], FetchError] = {}

    async def start(self) -> str:
        """Gives the proxy's URL."""
        self._server = self._server or await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        if self._server:
            self._server.close()
            self._server = None
        for client in self._clients:
            client.cancel()
        await asyncio.gather(*self._clients, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = asyncio.create_task(self._serve(reader, writer))
        self._clients.add(client)
        client.add_done_callback(self._clients.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, EOFError, ValueError, RuntimeError, asyncio.LimitOverrunError):
                await reader.readexactly((await reader.readexactly(2))[1])
                writer.write(_GREETING)
                head = await reader.readexactly(5)
                if head.startswith(_CONNECT_BY_NAME):
                    name = (await reader.readexactly(head[4])).decode("ascii")
                    port = int.from_bytes(await reader.readexactly(2))
                    await self._join((reader, writer), f"[{name}]" if ":" in name else name, port)
        finally:
            writer.close()

    async def _join(self, near: Streams, host: str, port: int) -> None:
        # SOCKS names no scheme, so only the port tells which of the proxy variables applies.
        url = {80: f"http://{host}/", 443: f"https://{host}/"}.get(port, f"http://{host}:{port}/")
        far: Streams | None = None
        try:
            proxies = self._session.proxies_for(url)
            if (
                not proxies
                and port not in (80, 443)
                and self._session.proxy in (FROM_ENVIRONMENT, [FROM_ENVIRONMENT])
            ):
                proxies = self._session.proxies_for(url.replace("http", "https", 1))
            proxy, far = (
                await self._reach_any(proxies, host, port) if proxies else ("", await self._reach(host, port))
            )
            self.failures.pop((host, port), None)
            near[1].write(_CONNECTED)
            if proxy and not is_socks(proxy):
                try:
                    await _ask_proxy(proxy, f"{host}:{port}", near, far)
                except FetchError:
                    self._session.proxy_rotation.note_failure(proxy)
                    raise
            await asyncio.gather(_copy(near[0], far[1]), _copy(far[0], near[1]))
        except FetchError as error:
            self.failures[host, port] = error
            if len(self.failures) > _FAILURES_KEPT:
                del self.failures[next(iter(self.failures))]
            if far is None:
                near[1].write(_NOT_CONNECTED)
        finally:
            if far:
                far[1].close()

    async def _permitted_addresses(self, host: str, port: int) -> list[str]:
        """Empty if the name is unknown."""
        # Browsers keep these names from the resolver.
        name = "localhost" if host.endswith(".localhost") else host.strip("[]")
        try:
            found = await asyncio.get_running_loop().getaddrinfo(name, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            return []
        addresses = dict.fromkeys(str(entry[4][0]) for entry in found)
        if permitted := [
            address for address in addresses if self._session.guard.permits(host, port, address)
        ]:
            return permitted
        raise Refused("non-public address", f"to fetch it, pass --allow-address {host}:{port}")

    async def _reach(self, host: str, port: int) -> Streams:
        addresses = await self._permitted_addresses(host, port)
        for address in addresses:
            seconds = self._session.timeout if address == addresses[-1] else _SECONDS_PER_SPARE_ADDRESS
            with suppress(OSError):
                return await asyncio.wait_for(asyncio.open_connection(address, port), seconds)
        raise FetchError("can't connect" if addresses else "host not found", retry=True)

    async def _reach_any(self, proxies: list[str], host: str, port: int) -> tuple[str, Streams]:
        # The proxy picks the address, so the name's addresses here are all that there is to check.
        if not self._session.guard.trusts(host, port):
            await self._permitted_addresses(host, port)
        for proxy in proxies[:-1]:
            with suppress(FetchError):
                return proxy, await self._reach_proxy(proxy, host, port, self._session.timeout / 3)
        return proxies[-1], await self._reach_proxy(proxies[-1], host, port, self._session.timeout)

    async def _reach_proxy(self, proxy: str, host: str, port: int, seconds: float) -> Streams:
        parts = urlsplit(proxy)
        try:
            if is_socks(proxy):
                return await asyncio.open_connection(sock=await socks_connection(proxy, host, port, seconds))
            tls = client_context(self._session.ca_file) if parts.scheme == "https" else None
            async with asyncio.timeout(seconds):
                return await asyncio.open_connection(
                    parts.hostname, parts.port or (443 if tls else 80), ssl=tls
                )
        except (OSError, SocksError) as error:
            if isinstance(error, SocksError) and not error.is_unreachable:
                raise FetchError("proxy failed", str(error), retry=True) from None
            self._session.proxy_rotation.note_failure(proxy)
            raise FetchError("proxy failed", f"{parts.hostname} can't be reached", retry=True) from None


async def _ask_proxy(proxy: str, authority: str, near: Streams, far: Streams) -> None:
    """Starts the exchange with an HTTP proxy. Many refuse CONNECT for plain HTTP, so that is forwarded."""
    parts = urlsplit(proxy)
    credentials = b""
    if parts.username:
        pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()
        credentials = b"Proxy-Authorization: Basic " + base64.b64encode(pair) + b"\r\n"
    start = await near[0].readexactly(1)
    if start != _TLS_HANDSHAKE:
        start += await near[0].readuntil(b"\r\n\r\n")
        if b"\r\nUpgrade: websocket" not in start:
            # One request to a connection, since only the first is rewritten.
            start = start.replace(b" /", f" http://{authority.removesuffix(':80')}/".encode(), 1)
            start = start.replace(b"Connection: keep-alive\r\n", b"")
            far[1].write(start[:-2] + credentials + b"Connection: close\r\n\r\n")
            return
    far[1].write(f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n".encode() + credentials + b"\r\n")
    status = (await far[0].readuntil(b"\r\n\r\n")).partition(b" ")[2][:3].decode("latin-1")
    if status != "200":
        raise FetchError("proxy failed", f"it answered {status}", retry=True)
    far[1].write(start)


async def _copy(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    try:
        with suppress(OSError, RuntimeError):  # uvloop raises the second for a closed transport
            while chunk := await source.read(1 << 16):
                target.write(chunk)
                await target.drain()
    finally:
        target.close()
