"""Keeping the comments of JSON text when its value is edited."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from webjig.language.parsing.files import parse_json
from webjig.language.parsing.json_format import one_line

JsonPath = tuple[str | int, ...]
_TOKEN = re.compile(r'//[^\n]*|#[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*+"|[\[\]{},:\n]|[\w.+-]+', re.DOTALL)
_WIDTH = 66  # of the studio's editor


@dataclass
class _MemberComments:
    before: list[str] = field(default_factory=list)
    beside: list[str] = field(default_factory=list)
    at_end: list[str] = field(default_factory=list)  # inside an object or a list


_Comments = defaultdict[JsonPath, _MemberComments]


def comments_in(text: str) -> list[str]:
    return [token.rstrip() for token in _TOKEN.findall(text) if token[0] in "/#"]


def with_comments_of(text: str, value: Any) -> str:
    """The value as JSON, with each comment of `text` at its member. If that is gone, it is at the parent's end."""
    comments: _Comments = defaultdict(_MemberComments)
    if comments_in(text):
        moves = dict(_moves(parse_json(text), value, (), ()))
        for path, own in _by_member(text).items():
            parent = next(path[:n] for n in range(len(path), -1, -1) if path[:n] in moves)
            target = comments[moves[parent]]
            if parent == path:
                target.before += own.before
                target.beside += own.beside
            else:
                target.at_end += own.before + own.beside
            target.at_end += own.at_end
    return "\n".join(_lines("", value, "", (), comments))


def _by_member(text: str) -> _Comments:
    comments: _Comments = defaultdict(_MemberComments)
    path: list[str | int] = []
    waiting: list[str] = []
    first_on_line: JsonPath | None = None
    starts_member = True
    for token in _TOKEN.findall(text):
        if token == "\n":
            first_on_line = None
        elif token[0] in "/#":
            (comments[first_on_line].beside if first_on_line else waiting).append(token.rstrip())
        elif token in "]}":
            path.pop()
            comments[tuple(path)].at_end += waiting
            waiting, starts_member = [], False
        elif token == ",":
            starts_member = True
        elif token != ":":
            if starts_member:
                if path:
                    path[-1] = path[-1] + 1 if isinstance(path[-1], int) else json.loads(token)
                comments[tuple(path)].before += waiting
                waiting, first_on_line = [], first_on_line or tuple(path)
            if starts_member := token in "[{":
                path.append(-1 if token == "[" else "")
    comments[()].at_end += waiting
    return defaultdict(_MemberComments, {at: own for at, own in comments.items() if own != _MemberComments()})


def _members(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else dict(enumerate(value)) if isinstance(value, list) else {}


def _moves(old: Any, new: Any, source: JsonPath, target: JsonPath) -> Iterator[tuple[JsonPath, JsonPath]]:
    """Where each part of the old value is in the new one."""
    yield source, target
    before, after = dict(_members(old)), dict(_members(new))
    tests: list[Callable[[Any, Any], bool]] = [
        lambda a, b: isinstance(a, str) and a == b,
        lambda a, b: bool(before[a] == after[b]),  # moved or renamed
        lambda a, b: isinstance(a, int) and _members(before[a]).get("do") == _members(after[b]).get("do"),
    ]
    for is_same in tests:
        for key in list(before):
            if (match := next((each for each in after if is_same(key, each)), None)) is not None:
                yield from _moves(before.pop(key), after.pop(match), (*source, key), (*target, match))


def _lines(key: str, value: Any, comma: str, path: JsonPath, comments: _Comments) -> list[str]:
    own, indent, members = comments.get(path, _MemberComments()), "  " * len(path), _members(value)
    line, before = f"{indent}{key}{one_line(value)}{comma}", own.before + own.beside[:-1]
    has_inner = own.at_end or any(at != path and at[: len(path)] == path for at in comments)
    if members and (has_inner or not path or len(line) > _WIDTH):
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        lines = [f"{indent}{key}{opening}"]
        for number, (step, member) in enumerate(members.items(), 1):
            name = f"{one_line(step)}: " if isinstance(step, str) else ""
            lines += _lines(name, member, "," * (number < len(members)), (*path, step), comments)
        lines += [*(f"{indent}  {comment}" for comment in own.at_end), f"{indent}{closing}{comma}"]
    else:
        lines, before = [line], before + own.at_end
    return [*(indent + comment for comment in before), " ".join([lines[0], *own.beside[-1:]]), *lines[1:]]
