"""Compiled XPath, CSS and JMESPath queries. A wrong one raises ValueError when it is built."""

import math
import re
from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import turbohtml
from turbohtml import Element, Node

from webjig.errors import StepError
from webjig.page import xpath_syntax
from webjig.page.page import Page

WHOLE_PAGE: Any = object()  # in place of an item; a JSON item may itself be null
_EMPTY = turbohtml.parse("")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`""")
_CURLY_QUOTE = re.compile(r"[=(,]\s*([“”„‘’])")
_EXACT_TEXT = re.compile(r"""(?<=\[)\s*(\.|text\(\))(?=\s*=\s*["'])""")
_FROM_THE_ITEM = "descendant-or-self::*[position() = 1]/"  # :scope, translated
_WITH_ATTRIBUTE = re.compile(r"(.+)::attr\(([\w:-]+)\)", re.DOTALL)
# The first CSS query indexes a page by tag name, while each XPath walks all of it. These forms can use the index.
_ONLY_A_TAG = re.compile(r"//([a-z][a-z0-9]*)")
_ONE_ATTRIBUTE = re.compile(r"([^,]*[^,\s>+~])::attr\(((?!src\))[a-z][a-z-]*)\)")
_CSS_PART = re.compile(r"""(?:"[^"]*"|'[^']*'|\[[^\]]*\]|\([^)]*\)|\\.|[^\s>+~,.#:\[(])+|[.#]|:+|[\s>+~,]+""")


class Selector(ABC):
    """A query. It gives elements, strings, or for JMESPath any JSON value."""

    language: ClassVar[str]
    reads_json: ClassVar[bool] = False

    def __init__(self, query: str) -> None:
        if not query.strip():
            raise ValueError("it is empty")
        if curly := _CURLY_QUOTE.search(_QUOTED.sub("q", query)):  # the engines take it for part of a name
            raise ValueError(f"{curly[1]} is a curly quote; write a straight one (')")
        self.query = query

    @abstractmethod
    def all(self, page: Page, item: Any = WHOLE_PAGE) -> list[Any]: ...

    def first(self, page: Page, item: Any = WHOLE_PAGE) -> Any:
        matches = self.all(page, item)
        return matches[0] if matches else None

    @abstractmethod
    def prefixes(self) -> list[str]:
        """Ever longer beginnings of the query. Not all of them need be valid."""

    def explain_miss(self, page: Page, item: Any = WHOLE_PAGE) -> str:
        """Says how far into the query the matching went."""
        trimmed = (
            _EXACT_TEXT.sub(r"normalize-space(\1)", self.query) if self.language == "XPath" else self.query
        )
        if trimmed != self.query and selector("xpath", trimmed).all(page, item):
            return f"{self.query} matches nothing, because of white space in the page's text; write {trimmed}"
        for prefix in reversed(self.prefixes()):
            try:
                count = len(type(self)(prefix).all(page, item))
            except (ValueError, StepError):
                continue
            if count:
                return f"{self.query} matches nothing; the last part that matches is {prefix} ({count} found)"
        return f"{self.query} matches nothing, not even its first part"


@lru_cache(maxsize=4096)
def _compiled(query: str, xml_names: frozenset[str] | None) -> turbohtml.XPath:
    # A src remembers its element, where a lazily loaded image keeps its real address.
    return turbohtml.XPath(
        xpath_syntax.without_namespaces(query, xml_names), smart_strings=query.endswith("@src")
    )


def _evaluate(query: str, page: Page, node: Node) -> list[Any]:
    try:
        found = _compiled(query, page.xml_names)(node)
    except (ValueError, TypeError, RecursionError) as error:
        raise StepError(f"XPath {query!r}: {error}") from None
    if isinstance(found, list):
        return found
    if isinstance(found, float):
        return [int(found) if found.is_integer() else found] if math.isfinite(found) else []
    return [found]


def _at_nearest_sibling(
    path: xpath_syntax.SiblingPath | None, page: Page, item: Node, only_first: bool
) -> list[Any] | None:
    """The matches, or None if the nearest siblings don't settle them.

    The engine's time grows with the number of siblings, which makes a loop over rows quadratic.
    """
    if not (path and page.kind == "html" and (path.nearest_only or (only_first and path.is_forward))):
        return None
    node: Node | None = item
    while node is not None:
        node = node.next_sibling if path.is_forward else node.previous_sibling
        if isinstance(node, Element) and path.name in ("*", node.tag):
            found = _evaluate(path.rest, page, node)
            if found or path.nearest_only:
                return found
    return []


class XPath(Selector):
    language = "XPath"

    def __init__(self, query: str) -> None:
        super().__init__(query)
        xpath_syntax.check(query)
        try:
            _compiled(query, None)(_EMPTY)
        except TypeError as error:
            raise ValueError(str(error)) from None
        self._is_absolute = xpath_syntax.is_absolute(query)
        self._tag = only[1] if (only := _ONLY_A_TAG.fullmatch(query)) else None
        self._siblings = xpath_syntax.sibling_path(query)

    def all(self, page: Page, item: Any = WHOLE_PAGE) -> list[Any]:
        return list(self._matches(page, item))

    def first(self, page: Page, item: Any = WHOLE_PAGE) -> Any:
        matches = self._matches(page, item, only_first=True)
        return matches[0] if matches else None

    def _matches(self, page: Page, item: Any, only_first: bool = False) -> list[Any]:
        if self.query == "." and item is not WHOLE_PAGE:
            return [item]
        if not isinstance(item, Node):
            if self._tag and page.kind == "html":
                return [each for each in page.tree.select(self._tag) if each.tag == self._tag]
            return _evaluate(self.query, page, page.tree)
        if (found := _at_nearest_sibling(self._siblings, page, item, only_first)) is not None:
            return found
        if not (self._is_absolute and page.tree in item.ancestors):
            return _evaluate(self.query, page, item)
        if self.query not in page.whole_page_matches:
            page.whole_page_matches[self.query] = _evaluate(self.query, page, item)
        return page.whole_page_matches[self.query]

    def prefixes(self) -> list[str]:
        return xpath_syntax.prefixes(self.query)


def _is_standard_css(query: str) -> bool:
    try:
        _EMPTY.select(query)
    except ValueError:
        return False
    return "::" not in query


class Css(Selector):
    """parsel's CSS. Where a browser's would give the same, the parser's own faster engine runs it."""

    language = "CSS"

    def __init__(self, query: str) -> None:
        if query.lstrip().startswith((">", "+", "~")):
            query = f":scope {query.lstrip()}"  # as jQuery and nested CSS have it
        super().__init__(query)
        self._is_standard = _is_standard_css(query)
        self._attribute_of: tuple[str, str] | None = None
        simple = _ONE_ATTRIBUTE.fullmatch(query)
        self._on_whole_page = (simple[1], simple[2]) if simple and _is_standard_css(simple[1]) else None
        if not self._is_standard:
            try:
                self._translate(xml=False)
            except ValueError:  # parsel lacks some standard forms, such as :is(a b)
                parts = _WITH_ATTRIBUTE.fullmatch(query)
                if not (parts and _is_standard_css(parts[1])):
                    raise
                self._attribute_of = parts[1], parts[2].lower()

    def _translate(self, xml: bool) -> str:
        from cssselect import SelectorError

        from webjig.page.css import HtmlTranslator, XmlTranslator

        query = re.sub(r"(?<=\w)\\:(?=\w)", "|", self.query) if xml else self.query  # dc\:creator
        try:
            return (XmlTranslator if xml else HtmlTranslator)().css_to_xpath(query)
        except SelectorError as error:
            if self._is_standard:
                return ""
            raise ValueError(str(error)) from None

    @cached_property
    def _html_xpath(self) -> str:
        return self._translate(xml=False)

    @cached_property
    def _xml_xpath(self) -> str:
        return self._translate(xml=True)

    @cached_property
    def _siblings(self) -> xpath_syntax.SiblingPath | None:
        return xpath_syntax.sibling_path(self._html_xpath.removeprefix(_FROM_THE_ITEM))

    def all(self, page: Page, item: Any = WHOLE_PAGE) -> list[Any]:
        return self._matches(page, item)

    def first(self, page: Page, item: Any = WHOLE_PAGE) -> Any:
        matches = self._matches(page, item, only_first=True)
        return matches[0] if matches else None

    def _matches(self, page: Page, item: Any, only_first: bool = False) -> list[Any]:
        node = item if isinstance(item, Node) else page.tree
        is_whole_html = node is not item and page.kind == "html"
        if parts := self._attribute_of or (is_whole_html and self._on_whole_page):
            values = (element.attr(parts[1]) for element in node.select(parts[0]))
            return [value for value in values if value is not None]
        if (
            isinstance(item, Element)
            and (found := _at_nearest_sibling(self._siblings, page, item, only_first)) is not None
        ):
            return found
        is_xml = page.kind == "xml"
        # A browser's engine lets "div a" match through a div outside the item; parsel's does not.
        if is_xml or node is item or not self._is_standard:
            xpath = self._xml_xpath if is_xml else self._html_xpath
            if xpath:
                return _evaluate(xpath, page, node)
        return node.select(self.query)

    def prefixes(self) -> list[str]:
        ends = [match.end() for match in _CSS_PART.finditer(self.query) if match[0].strip(" >+~,.#:")]
        return [self.query[:end] for end in ends[:-1]]


class JmesPath(Selector):
    language = "JMESPath"
    reads_json = True

    def __init__(self, query: str) -> None:
        super().__init__(query)
        import jmespath.exceptions
        import jmespath.functions

        try:
            self._compiled = jmespath.compile(query)
        except jmespath.exceptions.JMESPathError as error:
            raise ValueError(str(error)) from None
        nodes: list[Any] = [self._compiled.parsed]
        for node in nodes:
            is_call = node["type"] == "function_expression"
            if is_call and node["value"] not in jmespath.functions.Functions.FUNCTION_TABLE:
                raise ValueError(f"unknown function {node['value']}()")
            nodes += [child for child in node["children"] if isinstance(child, dict)]

    def search(self, data: Any) -> Any:
        try:
            return self._compiled.search(data)
        except (ValueError, TypeError, RecursionError) as error:
            raise StepError(f"JMESPath {self.query!r}: {error}") from None

    def first(self, page: Page, item: Any = WHOLE_PAGE) -> Any:
        """The query's whole result, be it a list."""
        if isinstance(item, Node):  # such as a <script type="application/json">
            return self.search(Page(page.url, item.text.encode(), forced_encoding="utf-8").data)
        return self.search(page.data if item is WHOLE_PAGE else item)

    def all(self, page: Page, item: Any = WHOLE_PAGE) -> list[Any]:
        found = self.first(page, item)
        return found if isinstance(found, list) else [] if found is None else [found]

    def prefixes(self) -> list[str]:
        return [self.query[: match.start()] for match in re.finditer(r"(?<=.)[.\[|]", self.query)]


_LANGUAGES: dict[str, type[Selector]] = {"xpath": XPath, "css": Css, "jmespath": JmesPath}


@lru_cache(maxsize=1024)
def selector(language: str, query: str) -> Selector:
    """The compiled query in "xpath", "css" or "jmespath"."""
    kind = _LANGUAGES[language]
    try:
        return kind(query)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{query!r:.200} is not valid {kind.language}: {error}") from None
