"""A request as it leaves: with its site's headers, and with the secrets that its site may have."""

from urllib.parse import quote, quote_plus

from webjig.fetch.contract import FetchError, Session
from webjig.language.headers import checked_headers
from webjig.language.request import Request
from webjig.language.secrets import json_escape, placeholder, reveal
from webjig.page.urls import site_of


def outgoing(session: Session, request: Request) -> tuple[str, dict[str, str], bytes | None]:
    """The URL, the headers (names in lower case) and the body."""
    site, url, body = site_of(request.url), request.url, request.body
    headers = dict(session.site_headers.get(site, ()))
    permitted = session.site_secrets.get(site, ())
    if permitted:
        headers = {name: reveal(value, permitted) for name, value in headers.items()}
    if request.secrets:
        written = f"{url} {request.headers} {body!r}"
        if any(placeholder(name) in written for name in request.secrets if name not in permitted):
            raise FetchError("secret withheld", f"{site} is not one of the template's sites")
    for name, value in (request.headers or {}).items():
        headers[name] = reveal(value, request.secrets)
    if request.secrets:
        url = reveal(url, request.secrets, lambda value: quote(value, safe=""))
        if body:
            kind = headers.get("content-type", "")
            escape = json_escape if "json" in kind else quote_plus if "urlencoded" in kind else str
            text = reveal(body.decode(errors="surrogateescape"), request.secrets, escape)
            body = text.encode(errors="surrogateescape")
    return url, checked_headers(headers) if permitted else headers, body
