"""Reading the files that users write, as their editors and spreadsheets save them."""

import codecs
import json
import re
from os import PathLike
from pathlib import Path
from typing import Any

from webjig import limits
from webjig.errors import TemplateError, UsageError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|#[^\n]*|/\*.*?\*/|[\u00a0\u3000\ufeff\x1a])", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_STRING_OR_BRACKET = re.compile(rf"{_STRING}|[\[\]{{}}]")


def read_text(path: str | PathLike[str]) -> str:
    try:
        return decode_text(Path(path).read_bytes())
    except OSError as error:
        raise UsageError(f"can't read {path}: {error.strerror}") from None
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def decode_text(content: bytes) -> str:
    """UTF-8 or UTF-16 with any line ends. An older code page can't be told from another, so is refused."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError("it is a spreadsheet's or a word processor's own file; save it as CSV or plain text")
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), "utf-8")
    if encoding == "utf-8" and b"\0" in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UsageError(f"line {line} is not {encoding.upper()}; save the file as UTF-8") from None
    return re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff"))


def read_objects(source: Any, place: str) -> list[tuple[str, dict[str, Any]]]:
    """The one object in JSON text or data, or each of a list, with its own place."""
    try:
        data = parse_json(source, limits.TEMPLATE_FILE_BYTES)
        if not data or not all(
            isinstance(each, dict) for each in (data if isinstance(data, list) else [data])
        ):
            raise TemplateError("$: must be an object with keys, or a list of such objects")
    except TemplateError as error:
        raise error.within(place) if place else error from None
    if isinstance(data, dict):
        return [(place, data)]
    return [(f"{place} item {number}".strip(), each) for number, each in enumerate(data, 1)]


def parse_json(source: Any, limit: int = limits.TEMPLATE_BYTES) -> Any:
    """JSON text, with comments and trailing commas allowed; or a checked copy of data."""
    try:
        text = source if isinstance(source, str) else json.dumps(source, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise TemplateError(f"not JSON: {error}") from None
    if len(text) > limit:
        raise TemplateError(f"it is longer than the limit of {limit:,} characters")
    # Blanks take their place, so that an error's line and column stay true.
    cleaned = _TRAILING_COMMA.sub(_blank, _COMMENT.sub(_blank, text))
    depth = 0
    for match in _STRING_OR_BRACKET.finditer(cleaned):
        depth += (match[0] in "[{") - (match[0] in "]}")
        if depth > limits.TEMPLATE_NESTING:
            raise TemplateError(f"it is nested deeper than the limit of {limits.TEMPLATE_NESTING}")
    try:
        data = json.loads(cleaned, object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)
        json.dumps(data, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise TemplateError(f"{place}: not JSON: {error.msg.removesuffix(' at')}{_hint(error)}") from None
    except UnicodeEncodeError:
        raise TemplateError("not JSON: it has half of a surrogate pair") from None
    except ValueError as error:
        raise TemplateError(f"not JSON: {error}") from None
    return data


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise TemplateError(f"the key {key!r} appears twice in one object; keep one")
        found[key] = value
    return found


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _hint(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if not error.doc.strip():
        return "; it is empty"
    if rest.startswith("```"):
        return "; take out the ``` lines around it"
    if "escape" in error.msg:
        return r"; write a backslash twice, as in \\d"
    if rest.startswith(("'", "“", "”", "‘", "„")):
        return '; write straight double quotes (")'
    if rest.startswith(("True", "False", "None")):
        return "; write true, false or null"
    if error.msg == "Extra data":
        return "; put several objects in a list: [{...}, {...}]"
    return "; a bracket or a quote is not closed" if not rest.strip() else ""
