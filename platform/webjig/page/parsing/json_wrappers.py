"""Finding the JSON in a response that wraps it: in a guard against being run as a script, or in a JSONP call."""

import json
import re
from typing import Any

_GUARD = re.compile(r"\s*(?:\)\]\}',?|while ?\((?:1|true)\);?|for ?\(;;\);?|\{\} ?&&|throw [^;\n]{1,80};)")
_COMMENTS = r"(?:\s|/\*(?:(?!\*/).)*\*/|//[^\n]*\n)*+"
# Before the call may come a test that the callback exists, as in `typeof f === 'function' && f(...)`.
_CALL = re.compile(
    rf"{_COMMENTS}(?![\[{{\"])(?:[\w$.\s'\"=!&|;?()\[\]]|(?<=[)y\s])\{{){{0,300}}?[\w$\].]\s*\(\s*(?=[\[{{])",
    re.DOTALL,
)
_AFTER_CALL = re.compile(
    rf"(?:\s*,\s*[\w'\"]+)?\s*\)(?:[\s;}}]|catch\s*\(\w*\)\s*\{{[^{{}}]*\}})*+{_COMMENTS}(?://[^\n]*)?",
    re.DOTALL,
)


def without_guard(text: str) -> str:
    return text[guard.end() :] if (guard := _GUARD.match(text)) else text


def decode_wrapped(text: str, decoder: json.JSONDecoder) -> Any:
    """Raises ValueError if it is neither JSON nor JSONP."""
    if call := _CALL.match(text):
        value, end = decoder.raw_decode(text, call.end())
        if _AFTER_CALL.fullmatch(text, end):
            return value
    return decoder.decode(text)
