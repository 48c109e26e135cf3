"""Telling by its URL that a page is one of the numbered pages of a list."""

import re

_PAGE_NUMBER = re.compile(
    r"(?i)[?&;](?:p|pg|\w*page\w*|offset|start|from|skip|cursor|after)=[^&;#]*|/(?:page|p|seite)[-_/]?\d+"
)
_LAST_NUMBER = re.compile(r"[-_/]?\b[1-9]\d{0,2}(?=(?:\.\w+|/)?$)")


def is_numbered(url: str) -> bool:
    return bool(_PAGE_NUMBER.search(url))


def list_name(url: str) -> str:
    """The same for all numbered pages of one list."""
    return _LAST_NUMBER.sub("", _PAGE_NUMBER.sub("", url)).replace("&", "?").rstrip("/?")
