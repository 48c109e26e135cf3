"""A request as it leaves: with its site's headers, and with the secrets that its site may have."""

from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from webjig.fetch.contract import FetchError, Session
from webjig.fetch.credentials import Account, granted, https_realm
from webjig.language.runtime.request import Request
from webjig.language.runtime.secrets import json_escape, placeholder, reveal
from webjig.language.template.headers import checked_headers
from webjig.page.urls import site_of, userinfo_of, without_userinfo


def site_headers(session: Session, url: str) -> dict[str, str]:
    """The headers that every request to that URL gets, with their secrets filled in."""
    headers = dict(granted(session.site_headers, url) or ())
    if permitted := session.secrets_for(url):
        headers = checked_headers({name: reveal(value, permitted) for name, value in headers.items()})
    return headers


def account_for(session: Session, url: str) -> Account | None:
    if account := granted(session.site_accounts, url):
        names = session.secrets_for(url)
        return Account(reveal(account.user, names), reveal(account.password, names))
    return session.grants.account(url)


def check_secrets(session: Session, url: str, names: Iterable[str], text: str) -> None:
    """Raises FetchError if the text has the placeholder of a secret that may not go to that URL."""
    permitted, site = session.secrets_for(url), site_of(url)
    for name in names:
        if name not in permitted and placeholder(name) in text:
            if name in session.site_secrets.get(https_realm(site), ()):
                raise FetchError("secret withheld", f"the template names {site} with https, and this is http")
            raise FetchError("secret withheld", f"{site} is not one of the template's sites")


def outgoing(session: Session, request: Request) -> tuple[str, dict[str, str], bytes | None]:
    """The URL, the headers (names in lower case) and the body."""
    url, body = without_userinfo(request.url), request.body
    userinfo = request.userinfo or userinfo_of(request.url)
    if request.secrets:
        check_secrets(session, url, request.secrets, f"{url} {userinfo} {request.headers} {body!r}")
    if userinfo:  # kept for the site's next requests, as a browser does
        session.grants.add_password(url, reveal(userinfo, request.secrets, _url_escape))
    headers = site_headers(session, url)
    for name, value in (request.headers or {}).items():
        headers[name] = reveal(value, request.secrets)
    if request.secrets:
        headers, url = checked_headers(headers), reveal(url, request.secrets, _url_escape)
        if body:
            kind = headers.get("content-type", "")
            escape = json_escape if "json" in kind else quote_plus if "urlencoded" in kind else str
            text = reveal(body.decode(errors="surrogateescape"), request.secrets, escape)
            body = text.encode(errors="surrogateescape")
    return url, headers, body


def _url_escape(value: str) -> str:
    return quote(value, safe="")
