"""URLs by the WHATWG rules. A URL that leaves this module is absolute and normalised."""

import codecs
import re
from functools import lru_cache
from urllib.parse import parse_qsl, quote

from ada_url import join_url, normalize_url

_QUERY = re.compile(r"^([^?#]*\?)([^#]*)")
# Older programs separate parameters so, and may end with a bare flag: ?page=2;all
SEMICOLON = re.compile(r";(?=[\w.\[\]-]+=)|(?<=\d);(?=[a-z]*(?:[;&]|$))")
_USERINFO = re.compile(r"^(https?://)([^/?#]*)@")
_AUTHORITY = re.compile(r"(https?)://(?:[^/@]*@)?(\[[^\]]*\]|[^/:]*)(?::(\d+))?")
# Browsers mean the wider code page by these names.
_PYTHON_CODECS = {"shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs", "windows-874": "cp874"}
_PYTHON_CODECS |= {"x-mac-cyrillic": "mac-cyrillic", "iso-8859-8-i": "iso-8859-8"}


def absolute(href: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The URL that a browser makes of `href` on a page in that encoding, or None if it makes none."""
    if not href.isascii() and "?" in href and (codec := form_codec(encoding)) != "utf-8":
        href = _QUERY.sub(lambda match: match[1] + _encode_query(match[2], codec), href)
    try:
        return join_url(base, href) if base else normalize_url(href)
    except ValueError:
        return None


def parameters_of(url: str, keep_blank: bool = False) -> list[tuple[str, str]]:
    """Those of its query, decoded."""
    return parse_qsl(SEMICOLON.sub("&", url.partition("?")[2]), keep_blank_values=keep_blank)


def fetchable(url: str | None) -> str | None:
    """An absolute URL without its fragment, user and password, or None unless it is http or https."""
    if url and url.startswith(("http://", "https://")):
        return without_userinfo(url.partition("#")[0])
    return None


def userinfo_of(url: str) -> str | None:
    """The USER:PASSWORD before the host, percent-encoded as it is written."""
    match = _USERINFO.match(url) if "@" in url else None
    return match[2] if match else None


def without_userinfo(url: str) -> str:
    return _USERINFO.sub(r"\1", url) if "@" in url else url


def form_codec(encoding: str) -> str:
    """The Python codec in which a page of that encoding sends queries and forms."""
    name = encoding.lower()
    try:
        return "utf-8" if name.startswith("utf") else codecs.lookup(_PYTHON_CODECS.get(name, name)).name
    except LookupError:
        return "utf-8"


def _encode_query(query: str, codec: str) -> str:
    def encode(match: re.Match[str]) -> str:
        encoded = re.sub(rb"&#(\d+);", rb"%26%23\1%3B", match[0].encode(codec, "xmlcharrefreplace"))
        return quote(encoded, safe="!$%&()*+,/:;=?@[\\]^`{|}")  # a letter's second byte may be any of these

    return re.sub(r"[^\x00-\x7f]+", encode, query)


def origin_of(url: str) -> str:
    """Of https://a.example:8443/b, https://a.example:8443."""
    origin = url[: url.find("/", 8)]
    return re.sub(r"//.*@", "//", origin) if "@" in origin else origin


def path_of(url: str) -> str:
    """The path and query."""
    return url[url.find("/", 8) :]


@lru_cache(maxsize=16_384)
def _parts(origin: str) -> tuple[str, int, str]:
    match = _AUTHORITY.match(origin)
    if not match:
        return "", 0, ""
    scheme, host, port = match.groups()
    site = host.removeprefix("www.") + (f":{port}" if port else "")
    return host, int(port) if port else 443 if scheme == "https" else 80, site


@lru_cache(maxsize=512)  # asked several times for each page
def host_of(url: str) -> str:
    """The name or address, whatever the port: the unit of politeness."""
    return _parts(origin_of(url))[0]


def endpoint_of(url: str) -> tuple[str, int]:
    """The host and the port that a request connects to."""
    return _parts(origin_of(url))[:2]


@lru_cache(maxsize=512)
def site_of(url: str) -> str:
    """The host without "www.", and the port unless it is the scheme's own."""
    return _parts(origin_of(url))[2]


def crawlable(url: str | None, in_browser: bool, is_explicit: bool = False) -> str | None:
    """As `fetchable`, but a fragment such as #/items/2 stays where a browser will route by it.

    Any fragment stays for a browser if the URL `is_explicit`: the user wrote it, or the template computed it.
    """
    page = fetchable(url)
    if (
        in_browser
        and url
        and page
        and re.match("." if is_explicit else "[!/].", fragment := url.partition("#")[2])
    ):
        return f"{page}#{fragment}"
    return page
