"""Telling a document's format from its bytes, since servers often send the wrong type."""

import re
from functools import lru_cache
from typing import Literal

Format = Literal["PDF", "DOCX", "XLSX", "encrypted Office", "old Office"]

MEDIA_TYPES: dict[str, Format] = {
    "application/pdf": "PDF",
    "application/x-pdf": "PDF",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "DOCX",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "XLSX",
    "application/vnd.ms-excel.sheet.macroenabled.12": "XLSX",
}
_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # .doc, .xls, and any Office file with a password
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1024}%PDF-")
_HTML = re.compile(rb"\s{0,1024}<(?:!doctype html|html)", re.IGNORECASE)
_OFFICE_PART = re.compile(rb"\[Content_Types\]\.xml|_rels/|docProps/|word/|xl/|customXml/")
_FIRST_NAME_AT = 30  # in a ZIP file


@lru_cache(maxsize=256)
def _declared(content_type: str) -> Format | None:
    return MEDIA_TYPES.get(re.split("[;,]", content_type)[0].strip().lower())


def _damaged(content: bytes, content_type: str) -> Format | None:
    """The declared format, unless this is a web page sent in the file's place, such as a login form."""
    return None if _HTML.match(content) or not content else _declared(content_type)


def is_document_type(content_type: str) -> bool:
    return _declared(content_type) is not None


def may_be_document(start: bytes, content_type: str) -> bool:
    """By the first bytes of a response."""
    is_office = start.startswith(_ZIP) and _OFFICE_PART.match(start, _FIRST_NAME_AT)
    return bool(
        is_office or _damaged(start, content_type) or _PDF.match(start) or start.startswith(_COMPOUND_FILE)
    )


def document_format(content: bytes, content_type: str) -> Format | None:
    if _PDF.match(content):
        return "PDF"
    if content.startswith(_COMPOUND_FILE):
        return "encrypted Office" if "EncryptedPackage".encode("utf-16-le") in content else "old Office"
    if content.startswith(_ZIP) and may_be_document(content, content_type):
        # A ZIP file names its parts in plain text.
        if b"word/document" in content:
            return "DOCX"
        if b"xl/workbook" in content:
            return "XLSX"
    return _damaged(content, content_type)
