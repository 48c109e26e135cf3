"""Reading an XPath as tokens, to check it, to cut it into steps and to make its namespaces optional."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import turbohtml

from webjig.errors import suggestion

_NAME = r"[^\W\d][\w.-]*"
_TOKEN = re.compile(
    rf"""\s*(?P<token>"[^"]*"|'[^']*'|\d[\d.]*|\.\d+|\.\.|//|::|[!<>]=|(?P<name>\$?{_NAME}(?::(?:{_NAME}|\*))?)|\S)"""
)
_BEFORE_OPERAND = frozenset(
    {"", "@", "::", "(", "[", ",", "/", "//", "|", "+", "-", "=", "!=", "<", "<=", ">", ">="}
)
_NODE_TYPES = ("text", "node", "comment", "processing-instruction")
_COMMON_FUNCTIONS: tuple[str, ...] = (
    "contains",
    "starts-with",
    "ends-with",
    "normalize-space",
    "substring",
    "substring-after",
)
_COMMON_FUNCTIONS += ("substring-before", "concat", "count", "position", "last", "not", "string", "translate")
_DOWNWARD = r"(?://?(?:(?:self|descendant|descendant-or-self)::)?(?:@?[\w*-]+|text\(\))(?:\[[^\[\]]*\])*)*"
_SIBLING_PATH = re.compile(
    rf"(?:\./)?(following|preceding)-sibling::([a-z][a-z0-9-]*|\*)(\[1\])?({_DOWNWARD})"
)
_EMPTY = turbohtml.parse("")


def _names(query: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each name with its role: "function", "variable", "attribute" or "element"."""
    tokens = list(_TOKEN.finditer(query))
    words = ["", "", *(match["token"] for match in tokens), ""]
    expects_operand = True
    for number, match in enumerate(tokens):
        axis, before, word, after = words[number : number + 4]
        if match["name"] and expects_operand and after != "::" and not (after == "(" and word in _NODE_TYPES):
            if after == "(" or word[0] == "$":
                yield match, "variable" if word[0] == "$" else "function"
            else:
                yield (
                    match,
                    "attribute" if before == "@" or (axis, before) == ("attribute", "::") else "element",
                )
        is_operator = not expects_operand and word in ("and", "or", "div", "mod", "*")
        expects_operand = is_operator or word in _BEFORE_OPERAND


def check(query: str) -> None:
    """Raises ValueError for the faults that the engine finds only when a page leads it there."""
    turbohtml.XPath(query)
    for match, role in _names(query):
        name = match["name"]
        if role == "variable":
            raise ValueError(f"XPath has no variable {name}; build the query in an expression: xpath(f'...')")
        if role == "function":
            try:
                _EMPTY.xpath(f"{name}()")
            except (ValueError, TypeError) as error:
                if "unknown function" in str(error):
                    raise ValueError(
                        f"unknown function {name}(){suggestion(name, _COMMON_FUNCTIONS)}"
                    ) from None


def without_namespaces(query: str, xml_names: frozenset[str] | None) -> str:
    """The query with names tested as they are written in the page, so that no prefix needs declaring.

    In XML a bare name also finds prefixed elements, unless the page has elements of that very name.
    In HTML a name in capitals finds the lower-case one too, as in a browser.
    """
    pieces, done = [], 0
    for match, role in _names(query):
        name, test = match["name"], None
        if role in ("element", "attribute") and name.endswith(":*"):
            test = f"*[starts-with(name(), '{name[:-1]}')]"
        elif role == "element" and xml_names is not None:
            local = name.rpartition(":")[2]
            like = (
                [name] if name in xml_names else sorted(n for n in xml_names if n.rpartition(":")[2] == local)
            )
            test = "*[" + " or ".join(f"name()='{found}'" for found in like or [name]) + "]"
        elif role in ("element", "attribute") and ":" in name:
            test = f"*[name()='{name}']"
        elif role in ("element", "attribute") and xml_names is None and name != name.lower():
            test = f"*[name()='{name}' or name()='{name.lower()}']"
        elif name == "local-name" and (call := re.compile(r"\s*\(\s*\.?\s*\)").match(query, match.end())):
            pieces += [query[done : match.start("name")], "replace(name(), '^.*:', '')"]
            done = call.end()
        if test:
            pieces += [query[done : match.start("name")], test]
            done = match.end()
    return "".join(pieces) + query[done:]


def is_absolute(query: str) -> bool:
    """Whether it is one path from the root, and so gives the same from every item of a loop."""
    outline, depth = "", 0
    for match in _TOKEN.finditer(query):
        depth += match["token"] == "["
        outline += "" if depth else match[0]
        depth -= match["token"] == "]"
    return "current" not in query and re.fullmatch(r"\(?/(?:[\w/@:.()-]|(?<=[/@:])\*)*", outline) is not None


class SiblingPath(NamedTuple):
    """A query such as following-sibling::dd[1]/a."""

    is_forward: bool
    name: str
    nearest_only: bool
    rest: str  # from the sibling, and only downwards


def sibling_path(query: str) -> SiblingPath | None:
    match = _SIBLING_PATH.fullmatch(query)
    return SiblingPath(match[1] == "following", match[2], bool(match[3]), f".{match[4]}") if match else None


def prefixes(query: str) -> list[str]:
    """The query cut before each predicate and step: //a[@b]/c gives //a and //a[@b]."""
    found, depth = [], 0
    for match in _TOKEN.finditer(query):
        word = match["token"]
        if depth == 0 and word == "|":
            break
        if depth == 0 and word in ("/", "//", "[") and query[: match.start()].strip() not in ("", "."):
            found.append(query[: match.start()])
        depth += (word in "([") - (word in ")]")
    return found
