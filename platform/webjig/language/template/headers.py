"""Checking the headers that a template asks for."""

import re
from typing import Any

from webjig.errors import StepError

_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_OF_THE_CONNECTION = ("content-length", "transfer-encoding", "connection", "upgrade")


def checked_headers(headers: Any) -> dict[str, str]:
    """Names in lower case and values as text; one that is null is left out. No value reaches an error."""
    if not isinstance(headers, dict):
        raise StepError("headers must be an object")
    checked = {}
    for name, value in headers.items():
        if not _NAME.fullmatch(str(name)) or str(name).lower() in _OF_THE_CONNECTION:
            raise StepError(f"{name!r:.60} is not a header that a template can set")
        if isinstance(value, dict | list) or _CONTROL.search(str(value)):
            raise StepError(f"the header {name} must be one line of text")
        if value is not None:
            checked[str(name).lower()] = str(value).lower() if isinstance(value, bool) else str(value).strip()
    return checked
