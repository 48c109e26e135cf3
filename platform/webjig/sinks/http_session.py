"""A `requests` session that connects as the crawler does, and not by that library's own defaults."""

import socket
import ssl
from pathlib import Path
from typing import Any

import requests
from requests.adapters import HTTPAdapter

from webjig.fetch.guard import is_public
from webjig.fetch.proxies import FROM_ENVIRONMENT, ProxyRotation
from webjig.fetch.tls import client_context
from webjig.page.urls import absolute, endpoint_of
from webjig.sinks.network import current_network

_rotation = ProxyRotation()


class _ContextAdapter(HTTPAdapter):
    def __init__(self, context: ssl.SSLContext) -> None:
        self._context = context
        super().__init__()

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {**pool, "ssl_context": self._context}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The context decides. The library would add its own list of authorities to it."""


def connect_as_crawler(session: requests.Session, url: str, own_authorities: str | None) -> None:
    """A sink's `own_authorities` are trusted alone."""
    network, url = current_network(), absolute(url) or url
    host, port = endpoint_of(url)
    own_proxy, session.verify = network.of_host(host)
    session.trust_env = False
    if url.startswith("https:"):
        if own_authorities:
            context, session.verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), True
            context.load_verify_locations(own_authorities)
        else:
            context = client_context(
                Path(network.ca_file) if network.ca_file else None, verify=session.verify
            )
        session.mount("https://", _ContextAdapter(context))
    setting = network.proxy if own_proxy is None else own_proxy
    is_general = own_proxy is None and setting not in (FROM_ENVIRONMENT, [FROM_ENVIRONMENT])
    # A proxy for crawling can't reach a Solr on this machine or its network.
    if setting and not (is_general and _is_private(host, port)):
        for proxy in _rotation.candidates(setting, url)[:1]:
            session.proxies = {"all": proxy.replace("socks5:", "socks5h:", 1)}


def _is_private(host: str, port: int) -> bool:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return False
    return not any(is_public(str(entry[4][0])) for entry in found)


def post_json(url: str, body: bytes, seconds: float, as_crawler: bool = True) -> int:
    """Gives the status, and neither follows a redirect nor reads the answer. Raises OSError or ValueError."""
    with requests.Session() as session:
        if as_crawler:
            connect_as_crawler(session, url, None)
        headers = {"content-type": "application/json"}
        with session.post(
            url, body, headers=headers, timeout=seconds, allow_redirects=False, stream=True
        ) as reply:
            return reply.status_code
