"""Data that a page's script holds as a literal. Nothing is run."""

import re
from math import isfinite
from typing import Any

from webjig.plugin import function
from webjig.plugin.helpers import DECODER, limits

_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`"""
_ONE_LINE_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_REGEX = r"(?:(?<=[(=:,])|(?<=[(=:,]\s))/(?![/*])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,500}+/"
_SPACE = re.compile(rf"(?:\s++|{_COMMENT})*+", re.DOTALL)
_QUOTED = re.compile(_STRING, re.DOTALL)
_START = re.compile(
    rf"JSON\.parse\(\s*(?P<json>{_ONE_LINE_STRING})|(?P<bracket>[{{\[])"
    rf"|(?<![\w\\])(?:{_ONE_LINE_STRING})|(?<!:)(?:{_COMMENT})",
    re.DOTALL,
)
_CODE = re.compile(rf"{_STRING}|{_COMMENT}|{_REGEX}|[^\s\"'`/()\[\]{{}},;]++|.", re.DOTALL)
_KEY = re.compile(r"[\w$.]+")
_NUMBER = re.compile(
    r"[-+]?(?:0[xX][\da-fA-F]{1,200}|0[bB][01]{1,200}|0[oO][0-7]{1,200}|(?:\d[\d_]{0,200}\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)",
    re.ASCII,
)
_WORD = re.compile(r"true|false|![01]")
_ESCAPE = re.compile(r"\\(?:u\{([\da-fA-F]{1,6})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_STARTS_VALUE = re.compile(r"(?:\b(?:return|default|in|of)|[^\w$)\]]|\A)\Z")
_STARTS_BLOCK = re.compile(r"(?:\)|=>|\b(?:else|try|finally|do))\Z")
_TRIES = 8  # times the text's length: false starts may not make the work quadratic


class _NoLiteralError(Exception):
    pass


def _unescaped(escape: re.Match[str]) -> str:
    if escape[4]:
        return _ESCAPED.get(escape[4], escape[4])
    return chr(min(int(escape[1] or escape[2] or escape[3], 16), 0x10FFFF))


def _string(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    halves = _ESCAPE.sub(_unescaped, quoted[1:-1])
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _number(written: str) -> int | float | None:
    written = written.replace("_", "")
    if written.lstrip("+-")[1:2].lower() in ("x", "b", "o"):
        return int(written, 0)
    if written.lstrip("+-").isdigit() and len(written) < 300:
        return int(written)
    return number if isfinite(number := float(written)) else None


class _LiteralReader:
    """Reads one literal. A value in it that is code, such as a call or a variable, becomes null."""

    def __init__(self, text: str, position: int) -> None:
        self.text = text
        self.position = position

    def _take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.text, self.position)
        if not found:
            return ""
        self.position = found.end()
        return found[0]

    def _peek(self) -> str:
        self._take(_SPACE)
        if self.position >= len(self.text):
            raise _NoLiteralError
        return self.text[self.position]

    def container(self, depth: int = 1) -> Any:
        if depth > limits.VALUE_NESTING:
            raise ValueError(f"the literal is nested more than {limits.VALUE_NESTING} deep")
        closer = "}" if self.text[self.position] == "{" else "]"
        self.position += 1
        members: dict[str, Any] = {}
        items: list[Any] = []
        while (ahead := self._peek()) != closer:
            if self.text.startswith("...", self.position):
                self._skip_code()
            elif closer == "]":
                items.append(None if ahead == "," else self._value(depth))
            else:
                self._member(members, depth)
            if self._peek() == ",":
                self.position += 1
            elif self._peek() != closer:
                raise _NoLiteralError
        self.position += 1
        return members if closer == "}" else items

    def _member(self, members: dict[str, Any], depth: int) -> None:
        quoted = self._take(_QUOTED)
        key = _string(quoted) if quoted else self._take(_KEY)
        ahead = self._peek()
        if ahead == ":" and (key or quoted):
            self.position += 1
            members[key] = self._value(depth)
        elif members and (ahead in "(,}" if key else ahead == "["):  # a method, a shorthand or a computed key
            self._skip_code()
        else:
            raise _NoLiteralError

    def _value(self, depth: int) -> Any:
        value: Any = None
        if self._peek() in "{[":
            value = self.container(depth + 1)
        elif quoted := self._take(_QUOTED):
            value = _string(quoted)
            while self._peek() == "+":
                self.position += 1
                self._peek()
                if not (quoted := self._take(_QUOTED)):
                    self._skip_code()
                    return None
                value += _string(quoted)
        elif written := self._take(_NUMBER):
            value = _number(written)
        elif word := self._take(_WORD):
            value = word in ("true", "!0")
        if self._peek() in ",]}":
            return value
        self._skip_code()
        return None

    def _skip_code(self) -> None:
        """Goes to the comma or the bracket that ends this value."""
        open_brackets = 0
        while token := _CODE.match(self.text, self.position):
            if not open_brackets and token[0] in (",", "]", "}"):
                return
            if token[0] in ('"', "'", "`"):  # never closed: the search for its end has read all the rest
                self.position = len(self.text)
                break
            if not open_brackets and token[0] in (";", ")"):
                break
            open_brackets += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
            self.position = token.end()
        raise _NoLiteralError


def _may_start_literal(text: str, position: int) -> bool:
    """Whether the bracket is not that of `window["x"]` or of `function () {}`."""
    before = text[max(0, position - 40) : position].rstrip()
    if text[position] == "[":
        return bool(_STARTS_VALUE.search(before))
    return not _STARTS_BLOCK.search(before)


def first_literal(text: str, position: int = 0) -> Any:
    """The first object or array, or None. An empty default, as in `x = x || []`, does not count."""
    allowance = _TRIES * len(text) + 10_000
    while allowance > 0 and (start := _START.search(text, position)):
        position = start.end()
        if start["json"]:
            try:
                return DECODER.decode(_string(start["json"]))
            except (ValueError, RecursionError):
                continue
        if not start["bracket"] or not _may_start_literal(text, start.start()):
            continue
        try:
            # Most are JSON, which is read much faster. Its error counts lines, so it is tried only early on.
            found = DECODER.raw_decode(text, start.start())[0] if allowance > _TRIES * len(text) else None
        except (ValueError, RecursionError):
            found = None
            allowance -= 1_000
        if found is None:
            reader = _LiteralReader(text, start.start())
            try:
                found = reader.container()
            except _NoLiteralError:
                allowance -= reader.position - start.start()
                continue
        if found or not text[max(0, start.start() - 40) : start.start()].rstrip().endswith(("||", "??")):
            return found
    return None


@function(
    examples={
        "js_object('var shops = [{id: 7, open: true,},];')": [{"id": 7, "open": True}],
        "js_object('a = [1]; stock = {n: 4}', after='stock')": {"n": 4},
    }
)
def js_object(text: str | None, after: str = "") -> Any:
    """The first JavaScript object or array literal in the text, or the first after `after`; else null.

    It takes unquoted keys, single quotes, comments, trailing commas and `JSON.parse('...')`. A value that is
    code, such as a call or a variable, becomes null.
    """
    if text is None or (start := text.find(after)) < 0:
        return None
    start += len(after)
    # The name that was looked for may stand in quotes, as in window["state"] = {...}.
    return first_literal(text[start + bool(after and text.startswith(("'", '"'), start)) :])
