"""What a browser does when a TLS handshake fails: it fetches missing intermediate certificates."""

import ssl
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from webjig.fetch.contract import Session
from webjig.fetch.tls import client_context, issuer_urls, read_intermediates
from webjig.page.urls import endpoint_of, site_of

_MOST_FETCHES = 5
_MOST_KEPT = 10_000


@dataclass(frozen=True)
class _Options:
    intermediates: bytes = b""
    dhe: bool = True


class Handshakes:
    """The TLS context for each server. `fetch` gives a URL's content, or nothing if it fails."""

    def __init__(self, session: Session, fetch: Callable[[str], Awaitable[bytes]]) -> None:
        self._session, self._fetch = session, fetch
        self._options: dict[tuple[str, int], _Options] = {}

    def context(self, url: str) -> ssl.SSLContext:
        options = self._options.get(endpoint_of(url)) or _Options()
        verify = site_of(url) not in self._session.unverified_sites
        return client_context(self._session.ca_file, options.intermediates, verify=verify, dhe=options.dhe)

    async def adapt(self, url: str, error: ssl.SSLError) -> None:
        """Changes the server's context, if another may succeed where this error came."""
        options = self._options.get(endpoint_of(url)) or _Options()
        if error.reason == "DH_KEY_TOO_SMALL":  # browsers don't offer DHE, so the server picks another
            options = replace(options, dhe=False)
        elif intermediates := await self._intermediates(getattr(error, "chain", [])):
            options = replace(options, intermediates=intermediates)
        if len(self._options) >= _MOST_KEPT:
            self._options.clear()
        self._options[endpoint_of(url)] = options

    async def _intermediates(self, chain: list[str]) -> bytes:
        from cryptography.hazmat.primitives.serialization import Encoding

        urls = [
            url for pem in chain for each in read_intermediates(pem.encode()) for url in issuer_urls(each)
        ]
        found: dict[bytes, None] = {}
        for number, url in enumerate(urls):  # it grows with the issuers of what is fetched
            if number < _MOST_FETCHES and url not in urls[:number]:
                for certificate in read_intermediates(await self._fetch(url)):
                    found[certificate.public_bytes(Encoding.DER)] = None
                    urls += issuer_urls(certificate)
        return b"".join(found)
