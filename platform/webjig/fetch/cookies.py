"""Cookies by a browser's rules (RFC 6265), in a form that processes can pass on and store."""

import re
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from webjig.page.suffixes import is_address, registered_domain
from webjig.page.urls import host_of, path_of

MAX_SIZE = 4096
MAX_PER_DOMAIN = 180
_CLOCK = re.compile(r"([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
# A byte that is not UTF-8 is kept as a private-use character, which unlike a surrogate can be stored.
_KEPT_BYTES = {0xDC00 + byte: 0xF700 + byte for byte in range(0x80, 0x100)}
_SENT_BYTES = {kept: surrogate for surrogate, kept in _KEPT_BYTES.items()}
_SHOWN_BYTES = {kept: kept - 0xF700 for kept in _SENT_BYTES}

Identity = tuple[str | bool, ...]


def as_sent(header: str) -> bytes:
    return header.translate(_SENT_BYTES).encode(errors="surrogateescape")


def as_shown(header: str) -> str:
    """With bytes that are not UTF-8 read as Latin-1."""
    return header if header.isascii() else header.translate(_SHOWN_BYTES)


class Cookie(msgspec.Struct, array_like=True, frozen=True):
    name: str
    value: str
    domain: str  # with no leading dot
    path: str = "/"
    host_only: bool = True
    secure: bool = False
    http_only: bool = False
    expires: float | None = None  # one in the past deletes the cookie
    session: str = ""
    set_at: float = 0.0  # of two changes, the later one wins; 0 if it is not known

    @property
    def identity(self) -> Identity:
        return self.name, self.domain, self.path, self.host_only, *filter(None, [self.session])

    def is_expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()


def _is_secure(url: str) -> bool:
    host = host_of(url)
    is_loopback = host in ("localhost", "[::1]") or (host.startswith("127.") and is_address(host))
    return url.startswith("https:") or is_loopback


def _expiry(attributes: dict[str, str]) -> float | None:
    if re.fullmatch(r"-?[0-9]+", age := attributes.get("max-age", "")):
        return time.time() + int(age[:12]) if int(age[:12]) > 0 else 0.0
    return _cookie_date(attributes["expires"]) if "expires" in attributes else None


def _cookie_date(text: str) -> float | None:
    """A time, a day, a month and a year, in any order and whatever stands between them."""
    clock, month = _CLOCK.search(text), re.search("|".join(_MONTHS), text.lower())
    numbers = re.findall(r"[0-9]+", _CLOCK.sub(" ", text, count=1))
    day = next((number for number in numbers if len(number) <= 2), None)
    if not (clock and month and day):
        return None
    numbers.remove(day)
    if not numbers or len(numbers[0]) > 4:
        return None
    year = int(numbers[0])
    year += 2000 if year < 70 else 1900 if year < 100 else 0
    hour, minute, second = map(int, clock.groups())
    try:
        moment = datetime(year, _MONTHS.index(month[0]) + 1, int(day), hour, minute, second, tzinfo=UTC)
    except ValueError:
        return None
    return max(moment.timestamp(), 0.0)


def parse_cookie(header: str, url: str, session: str = "") -> Cookie | None:
    """The cookie that a Set-Cookie header from that URL sets, or None if a browser would ignore it."""
    header = header if header.isascii() else header.translate(_KEPT_BYTES)
    pair, *rest = header.split(";")
    name, value = (part.strip() for part in (pair.split("=", 1) if "=" in pair else ("", pair)))
    if not (name or value) or len(name) + len(value) > MAX_SIZE or _CONTROL.search(header):
        return None
    attributes = {key.strip().lower(): text.strip() for key, _, text in (a.partition("=") for a in rest)}
    host, domain = host_of(url), attributes.get("domain", "").lstrip(".").lower()
    if domain and (is_address(host) or registered_domain(domain) is None):
        if domain != host:
            return None
        domain = ""
    if domain and not f".{host}".endswith(f".{domain}"):
        return None
    path, secure = attributes.get("path", ""), "secure" in attributes
    if (secure and not _is_secure(url)) or (name.lower().startswith(("__secure-", "__host-")) and not secure):
        return None
    if name.lower().startswith("__host-") and (domain or path != "/"):
        return None
    if not path.startswith("/"):
        path = path_of(url).partition("?")[0].rpartition("/")[0] or "/"
    return Cookie(
        name,
        value,
        domain or host,
        path,
        not domain,
        secure,
        "httponly" in attributes,
        _expiry(attributes),
        session,
    )


class CookieJar:
    """Jars that exchange their changes end up equal, in whatever order the changes arrive."""

    def __init__(self) -> None:
        # By session and domain. A deleted cookie stays, expired, so that an older change can't bring it back.
        self._by_domain: dict[tuple[str, str], dict[Identity, Cookie]] = {}
        self._changes: list[Cookie] = []
        self.version = 0  # rises at every change, whoever made it

    def __iter__(self) -> Iterator[Cookie]:
        return (c for cookies in self._by_domain.values() for c in cookies.values() if not c.is_expired())

    def adopt(self, cookies: Iterable[Cookie]) -> list[Cookie]:
        """Takes cookies that another process got. Gives those that no later change had overtaken."""
        adopted = []
        for cookie in cookies:
            held = self._held(cookie)
            if (
                held is None
                or not cookie.set_at
                or (cookie.set_at, cookie.value) >= (held.set_at, held.value)
            ):
                self._put(cookie)
                adopted.append(cookie)
        return adopted

    def set(self, cookie: Cookie) -> None:
        """Takes a cookie that this process got."""
        held = self._held(cookie)
        is_absent = held is None or held.is_expired()
        if (is_absent and cookie.is_expired()) or (held and replace(held, set_at=cookie.set_at) == cookie):
            return
        # Later than the one that it replaces, even if that came from a machine whose clock is ahead.
        stamped = replace(cookie, set_at=max(time.time(), held.set_at + 1e-6 if held else 0))
        self._put(stamped)
        self._changes.append(stamped)

    def take_changes(self) -> list[Cookie]:
        changes, self._changes = self._changes, []
        return changes

    def _held(self, cookie: Cookie) -> Cookie | None:
        return self._by_domain.get((cookie.session, cookie.domain), {}).get(cookie.identity)

    def _put(self, cookie: Cookie) -> None:
        cookies = self._by_domain.setdefault((cookie.session, cookie.domain), {})
        self.version += cookies.get(cookie.identity) != cookie
        cookies[cookie.identity] = cookie
        if len(cookies) > MAX_PER_DOMAIN:
            del cookies[
                next((key for key, each in cookies.items() if each.is_expired()), next(iter(cookies)))
            ]

    def header(self, url: str, session: str = "") -> str:
        """The Cookie header for that URL; empty if there is none."""
        if not self._by_domain:
            return ""
        host, path = host_of(url), path_of(url).partition("?")[0]
        labels = [host] if is_address(host) else host.split(".")
        found = [
            cookie
            for start in range(len(labels))
            for cookie in self._by_domain.get((session, ".".join(labels[start:])), {}).values()
            if (start == 0 or not cookie.host_only)
            and (path == cookie.path or path.startswith(cookie.path.removesuffix("/") + "/"))
            and (not cookie.secure or _is_secure(url))
            and not cookie.is_expired()
        ]
        found.sort(key=lambda cookie: -len(cookie.path))
        return "; ".join(f"{c.name}={c.value}" if c.name else c.value for c in found)
