"""Choosing the proxy for a request, and connecting through a SOCKS proxy."""

import socket
import time
import urllib.request
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from webjig.errors import UsageError
from webjig.page.urls import endpoint_of

FROM_ENVIRONMENT = "env"
SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")
_REST_SECONDS = 30

ProxySetting = str | Sequence[str] | None


def is_proxy_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in SCHEMES and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_socks(proxy: str) -> bool:
    return proxy.startswith("socks")


def _from_environment(url: str) -> list[str]:
    variables, scheme = urllib.request.getproxies_environment(), url.partition(":")[0]
    name = scheme if scheme in variables else "all"
    host, port = endpoint_of(url)
    if name not in variables or _is_exempt(host, port, variables):
        return []
    proxy = variables[name] if "://" in variables[name] else f"http://{variables[name]}"
    if not is_proxy_url(proxy):
        raise UsageError(f"{name.upper()}_PROXY must be a URL such as http://HOST:PORT or socks5://HOST:PORT")
    return [proxy]


def _is_exempt(host: str, port: int, variables: dict[str, str]) -> bool:
    from requests.utils import should_bypass_proxies  # unlike urllib, it knows networks such as 10.0.0.0/8

    return "no" in variables and should_bypass_proxies(f"http://{host}:{port}/", variables["no"])


class ProxyRotation:
    """The proxies of a list are used in turn, and one that fails is passed over for a while."""

    def __init__(self) -> None:
        self._last_used: dict[tuple[str, ...], int] = {}
        self._failed_at: dict[str, float] = {}

    def candidates(self, setting: ProxySetting, url: str) -> list[str]:
        """The proxies to try for that URL, in order. None at all means a direct connection."""
        if not setting:
            return []
        proxies = [
            proxy
            for entry in ([setting] if isinstance(setting, str) else setting)
            for proxy in (_from_environment(url) if entry == FROM_ENVIRONMENT else [entry])
            if proxy
        ]
        if len(proxies) < 2:
            return proxies
        first = self._last_used[tuple(proxies)] = (self._last_used.get(tuple(proxies), -1) + 1) % len(proxies)
        return sorted(proxies[first:] + proxies[:first], key=self._is_resting)

    def note_failure(self, proxy: str) -> None:
        self._failed_at[proxy] = time.monotonic()

    def _is_resting(self, proxy: str) -> bool:
        return proxy in self._failed_at and time.monotonic() - self._failed_at[proxy] < _REST_SECONDS


class SocksError(Exception):
    """`is_unreachable` tells the proxy's own failure from its refusal of this one connection."""

    is_unreachable = False


async def socks_connection(proxy: str, host: str, port: int, timeout: float) -> socket.socket:
    """As in a browser, a SOCKS5 proxy resolves the name itself."""
    from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError, ProxyType
    from python_socks.async_.asyncio import Proxy

    parts = urlsplit(proxy)
    client = Proxy(
        ProxyType.SOCKS5 if parts.scheme.startswith("socks5") else ProxyType.SOCKS4,
        parts.hostname or "",
        parts.port or 1080,
        parts.username and unquote(parts.username),
        parts.password and unquote(parts.password),
        rdns=parts.scheme != "socks4",
    )
    try:
        connection: socket.socket = await client.connect(host.strip("[]"), port, timeout)
    except (ProxyError, ProxyTimeoutError, OSError, EOFError) as error:
        is_unreachable = isinstance(error, ProxyConnectionError | ProxyTimeoutError)
        failure = SocksError(f"{parts.hostname} can't be reached" if is_unreachable else str(error))
        failure.is_unreachable = is_unreachable
        raise failure from None
    return connection
