"""Which requests may carry a template's headers and secrets, or the password of a seed."""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import unquote_to_bytes

import msgspec

from webjig.page.urls import path_of, site_of, userinfo_of

T = TypeVar("T")
_HTTPS = "https://"


def https_realm(site: str) -> str:
    """Credentials are filed by realm: a site over https alone, or a bare site, which means either scheme."""
    return _HTTPS + site


def site_in(realm: str) -> str:
    return realm.removeprefix(_HTTPS)


def realm_of(url: str) -> str:
    return https_realm(site_of(url)) if url.startswith(_HTTPS) else site_of(url)


def granted(by_realm: Mapping[str, T], url: str) -> T | None:
    """What is filed for that URL. An http URL never gets what was given for https."""
    if not by_realm:
        return None
    realm = realm_of(url)
    return by_realm[realm] if realm in by_realm else by_realm.get(site_in(realm))


def is_downgrade(url: str, next_url: str) -> bool:
    return url.startswith(_HTTPS) and not next_url.startswith(_HTTPS)


def basic_authorization(userinfo: str) -> str:
    """The Authorization header for a URL's USER:PASSWORD."""
    pair = unquote_to_bytes(userinfo if ":" in userinfo else f"{userinfo}:")
    return f"Basic {base64.b64encode(pair).decode()}"


@dataclass(frozen=True)
class Account:
    """A user and password for HTTP authentication."""

    user: str
    password: str = field(repr=False)
    is_from_url: bool = False

    @property
    def basic(self) -> str:
        pair = f"{self.user}:{self.password}".encode(errors="surrogateescape")
        return f"Basic {base64.b64encode(pair).decode()}"

    def is_sent_unasked(self, url: str) -> bool:
        """Over http, `auth` waits for the challenge: a server that wants a digest must not see the password."""
        return self.is_from_url or url.startswith(_HTTPS)


class Grants(msgspec.Struct):
    """What the URLs that the user wrote say about credentials. It is stored with a run."""

    over_http: dict[str, list[str]] = {}  # by site: the templates that name it with http://
    passwords: dict[str, dict[str, str]] = {}  # by realm and folder: an Authorization header

    def add(self, url: str, templates: Iterable[str]) -> None:
        if not url.startswith(_HTTPS):
            names = self.over_http.setdefault(site_of(url), [])
            names += [name for name in templates if name not in names]
        if userinfo := userinfo_of(url):
            self.add_password(url, userinfo)

    def add_password(self, url: str, userinfo: str) -> None:
        self.passwords.setdefault(realm_of(url), {})[_folder_of(url)] = basic_authorization(userinfo)

    def account(self, url: str) -> Account | None:
        """That of the nearest folder above the URL which has one, or else the site's first."""
        by_folder = granted(self.passwords, url)
        if not by_folder:
            return None
        folder = _folder_of(url)
        while folder and folder not in by_folder:
            folder = folder.rpartition("/")[0]
        header = by_folder.get(folder) or next(iter(by_folder.values()))
        pair = base64.b64decode(header.removeprefix("Basic ")).decode(errors="surrogateescape")
        user, _, password = pair.partition(":")
        return Account(user, password, is_from_url=True)


def _folder_of(url: str) -> str:
    return path_of(url).partition("?")[0].partition("#")[0].rpartition("/")[0]
