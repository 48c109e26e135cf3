"""Which kind of document some bytes are, and in which encoding."""

import codecs
import re
from functools import lru_cache
from typing import Literal

import turbohtml.detect

from webjig.page.documents.formats import MEDIA_TYPES, document_format, is_document_type

Kind = Literal["html", "xml", "json", "text", "document", "other"]

_BYTE_ORDER_MARKS = {b"\xef\xbb\xbf": "utf-8", b"\xff\xfe": "utf-16le", b"\xfe\xff": "utf-16be"}
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([^\s"';,]+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_PROLOGUE = re.compile(r"(?:\s+|<\?.*?\?>|<!--.*?-->)*+", re.DOTALL)
_HTML_START = re.compile(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
_XML_ROOT = re.compile(r"<(?:\w+:)?(?:rss|feed|urlset|sitemapindex|RDF)[\s>]")
_OTHER_THAN_HTML = re.compile(
    r"<(?!(?:a|b|br|center|div|form|h[1-6]|link|meta|p|script|span|style|table|title|ul)[\s/>]|!--)",
    re.IGNORECASE,
)
_META_CHARSET = re.compile(rb"<meta[^<>]+charset", re.IGNORECASE)
_BINARY = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_BINARY_STARTS = (b"%PDF-", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04", b"\x1f\x8b", b"RIFF")
_UNTYPED = (
    "",
    "application/octet-stream",
    "binary/octet-stream",
    "unknown/unknown",
    "application/unknown",
    "application/x-httpd-php",
    "*/*",
    # Downloads, which are often CSV files.
    "application/download",
    "application/x-download",
    "application/force-download",
    "application/vnd.ms-excel",
    "application/msword",
    *MEDIA_TYPES,
)
_TEXT_APPLICATIONS = (
    "application/javascript",
    "application/x-javascript",
    "application/x-ndjson",
    "application/csv",
    "application/x-csv",
)


@lru_cache(maxsize=256)
def known_encoding(label: str) -> str | None:
    """The standard name of the encoding that browsers mean by this label, if they know it."""
    try:
        codecs.lookup(f"whatwg-{label}")
        return turbohtml.parse(b"", encoding=label).encoding
    except (LookupError, ValueError):
        return None


@lru_cache(maxsize=256)
def header_encoding(content_type: str) -> str | None:
    match = _CHARSET.search(content_type)
    return known_encoding(match[1]) if match else None


def marked_encoding(content: bytes) -> str | None:
    return _BYTE_ORDER_MARKS.get(content[:3]) or _BYTE_ORDER_MARKS.get(content[:2])


def xml_encoding(content: bytes) -> str | None:
    match = _XML_ENCODING.match(content[:200])
    label = known_encoding(match[1].decode()) if match else None
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    return "utf-8" if label and label.lower().startswith("utf") else label


def _is_mostly_utf8(content: bytes) -> bool:
    """One stray byte, as from a teaser cut within a letter, makes a detector rule UTF-8 out."""
    text = content.decode(errors="replace")
    bad = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - bad > 3 * bad


def detected_encoding(content: bytes) -> str:
    try:
        content.decode()
    except UnicodeDecodeError:
        if not _is_mostly_utf8(content):
            return turbohtml.detect.detect(content).encoding or "windows-1252"
    return "utf-8"


def overlooked_encoding(content: bytes) -> str | None:
    """For HTML with no <meta> charset: what is better evidence than the parser's guess."""
    if _META_CHARSET.search(content):
        return None
    return xml_encoding(content) or ("utf-8" if not content.isascii() and _is_mostly_utf8(content) else None)


def decode(content: bytes, encoding: str) -> str:
    return content.decode(f"whatwg-{encoding}").removeprefix("\ufeff")


def is_readable_type(content_type: str) -> bool:
    """Whether a response of this type may be a page, and so is worth reading."""
    return _declared_kind(content_type) != "other"


@lru_cache(maxsize=256)
def _declared_kind(content_type: str) -> Kind | None:
    essence = re.split("[;,]", content_type)[0].strip().lower()
    if essence in _UNTYPED or "/" not in essence or essence.endswith("gzip"):
        return None
    if essence in ("text/html", "application/xhtml+xml"):
        return "html"
    if essence.endswith(("/xml", "+xml")) and not essence.startswith("image/"):
        return "xml"
    if essence.endswith(("/json", "+json")):
        return "json"
    return "text" if essence.startswith("text/") or essence in _TEXT_APPLICATIONS else "other"


def sniff_kind(content: bytes, content_type: str) -> Kind:
    """The declared kind, unless there is none or the first bytes plainly contradict it."""
    declared = _declared_kind(content_type)
    if declared == "html" and content[:5] in (b"<!doc", b"<!DOC", b"<html"):
        return "html"
    if declared != "other" and document_format(content, content_type):
        return "document"
    if (
        declared == "other"
        or content.startswith(_BINARY_STARTS)
        or (not content and is_document_type(content_type))
    ):
        return "other"
    marked = marked_encoding(content)
    start = decode(content[:2048], marked or "windows-1252").lstrip()
    first_tag = _PROLOGUE.sub("", start, count=1)
    if _HTML_START.match(first_tag):
        return "html"
    if _XML_ROOT.match(first_tag):
        return "xml"
    if start.startswith("<?xml") and (declared != "html" or _OTHER_THAN_HTML.match(first_tag)):
        return "xml"
    if declared and not (declared == "json" and start.startswith("<")):
        return declared
    if start.startswith(("{", "[")):
        return "json"
    if start.startswith("<"):
        return "html"
    return "other" if not marked and _BINARY.search(content[:1024]) else "text"
