"""What both fetchers are given, and how they fail."""

import re
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from webjig.errors import StepError
from webjig.fetch.cookies import CookieJar
from webjig.fetch.credentials import Account, Grants, granted
from webjig.fetch.guard import AddressGuard
from webjig.fetch.proxies import ProxyRotation, ProxySetting
from webjig.language.runtime.request import Request
from webjig.page.page import Page
from webjig.page.urls import site_of

TOO_MANY_FILES = "too many open files on this machine"


class FetchError(StepError):
    """A page could not be fetched. `reason` is short and the same for all failures of its kind."""

    page: Page | None = None  # the response, if the server sent one with its error

    def __init__(
        self,
        reason: str,
        detail: str = "",
        *,
        retry: bool = False,
        status: int | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.detail = detail
        self.reason, self.retry, self.status, self.retry_after = reason, retry, status, retry_after

    @property
    def is_outage(self) -> bool:
        return self.status not in (404, 410)


class Refused(FetchError):
    """A rule of the crawl (robots.txt, scope, the address guard) forbids the request."""


class Permit(Protocol):
    """The right to make one request to a host."""

    def sent(self) -> None:
        """The request has left: the host's delay counts from now."""

    def answered(self, status: int, headers: Mapping[str, str]) -> None:
        """The response's headers have come. Header names are in lower case."""


class Throttle(Protocol):
    """Lets the requests for one page's work through, politely. It lasts as long as that work."""

    def permit(
        self, request: Request, redirected_from: str | None = None
    ) -> AbstractAsyncContextManager[Permit]:
        """Waits for the host, or raises Refused. Held while the request is open, and never two at once."""


@dataclass
class Session:
    """What all requests of a worker share."""

    user_agent: str
    timeout: float = 60.0  # for a whole request
    retries: int = 3
    cookies: CookieJar = field(default_factory=CookieJar)
    guard: AddressGuard = field(default_factory=AddressGuard)
    site_headers: dict[str, dict[str, str]] = field(default_factory=dict)  # by realm; with placeholders
    site_secrets: dict[str, set[str]] = field(default_factory=dict)  # the secrets that each realm may be sent
    grants: Grants = field(default_factory=Grants)
    site_accounts: dict[str, Account] = field(default_factory=dict)  # by realm; with placeholders
    # By template: its URL pattern, and the error statuses whose pages it reads.
    statuses: dict[str, tuple[re.Pattern[str], list[int]]] = field(default_factory=dict)
    proxy: ProxySetting = None
    site_proxies: dict[str, ProxySetting] = field(default_factory=dict)
    proxy_rotation: ProxyRotation = field(default_factory=ProxyRotation)
    ca_file: Path | None = None
    unverified_sites: set[str] = field(default_factory=set)
    downloads: Path = Path("downloads")
    browser_path: str | None = None
    browser_pages: int = 4  # open at once

    def copy(self) -> "Session":
        """For another run: it has no cookies, and shares nothing that a run adds to."""
        return replace(
            self,
            cookies=CookieJar(),
            site_headers={realm: dict(headers) for realm, headers in self.site_headers.items()},
            grants=Grants(
                self.grants.over_http, {realm: dict(own) for realm, own in self.grants.passwords.items()}
            ),
            site_proxies=dict(self.site_proxies),
            unverified_sites=set(self.unverified_sites),
        )

    @property
    def secret_names(self) -> set[str]:
        return set().union(*self.site_secrets.values())

    def secrets_for(self, url: str) -> set[str]:
        return granted(self.site_secrets, url) or set()

    def proxies_for(self, url: str) -> list[str]:
        return self.proxy_rotation.candidates(self.site_proxies.get(site_of(url), self.proxy), url)

    def reads_status(self, url: str, status: int, opener: str | None = None) -> bool:
        """Whether a template reads that error page: one that matches it, or the one whose step opens it."""
        return any(
            status in statuses and (name == opener or pattern.search(url))
            for name, (pattern, statuses) in self.statuses.items()
        )
