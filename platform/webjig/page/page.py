"""One fetched document."""

import copy
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any

from propcache.api import cached_property  # that of Python 3.11 takes a lock, shared by all pages
from turbohtml import Document, Element, HTMLParseError

from webjig.errors import StepError
from webjig.page import encoding as encodings
from webjig.page.documents.formats import Format, document_format
from webjig.page.parsing.form_owners import form_owners
from webjig.page.parsing.json_wrappers import decode_wrapped, without_guard
from webjig.page.parsing.xml_base import resolve_inner_bases, root_base
from webjig.page.text import lines_of
from webjig.page.trees import parse_html, parse_xhtml, parse_xml
from webjig.page.urls import absolute


def _finite(digits: str) -> float | None:
    return number if isfinite(number := float(digits)) else None


DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _name: None, parse_float=_finite)


@dataclass(eq=False)
class Page:
    """A response, read on demand as text, as a tree or as JSON."""

    url: str  # after redirects
    content: bytes
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    status: int = 200
    fetched_at: float = field(default_factory=time.time)
    forced_encoding: str | None = None
    # A browser's page: its present tree, and the responses to its scripts' own requests, oldest first.
    snapshot: Document | None = None
    snapshot_source: tuple[str, str] | None = None  # what `snapshot_tree` builds it from
    responses: "list[Page]" = field(default_factory=list)
    session: str = ""  # the cookie session that it was fetched in
    cookies: str = field(default="", repr=False)  # the Cookie header that its URL would now be sent

    def in_encoding(self, encoding: str | None) -> "Page":
        """The same response, read in an encoding that overrules what it declares."""
        return (
            replace(self, forced_encoding=encoding) if encoding not in (None, self.forced_encoding) else self
        )

    def unrendered(self) -> "Page":
        """The response as static mode sees it."""
        if self.snapshot is None:
            return self
        return Page(
            self.url,
            self.content,
            self.headers,
            self.status,
            self.fetched_at,
            session=self.session,
            cookies=self.cookies,
        )

    @cached_property
    def kind(self) -> encodings.Kind:
        if self.snapshot is not None:
            return "html"
        return encodings.sniff_kind(self.content, self.headers.get("content-type", ""))

    @property
    def document_format(self) -> Format | None:
        return (
            document_format(self.content, self.headers.get("content-type", ""))
            if self.kind == "document"
            else None
        )

    @cached_property
    def _declared_encoding(self) -> str | None:
        return (
            encodings.marked_encoding(self.content)
            or self.forced_encoding
            or encodings.header_encoding(self.headers.get("content-type", ""))
        )

    @property
    def _is_xhtml(self) -> bool:
        return self.headers.get("content-type", "").startswith("application/xhtml")

    @cached_property
    def encoding(self) -> str:
        if self.kind == "document":
            return "utf-8"
        if self.kind == "html" and not self._is_xhtml:
            return self._declared_encoding or self._parsed.encoding or "utf-8"
        return (
            self._declared_encoding
            or encodings.xml_encoding(self.content)
            or encodings.detected_encoding(self.content)
        )

    @cached_property
    def text(self) -> str:
        """The response's text, before any script ran."""
        if self.kind == "document":
            return lines_of(self.tree.select("body")[0])
        return encodings.decode(self.content, self.encoding)

    @property
    def tree(self) -> Document:
        return self._parsed if self.snapshot is None else self.snapshot

    @cached_property
    def _parsed(self) -> Document:
        if self.kind == "html":
            return parse_xhtml(self.text) if self._is_xhtml else self._parse_html()
        if self.kind == "xml":
            try:
                tree = parse_xml(self.text)
            except (ValueError, HTMLParseError) as error:
                raise StepError(f"the XML can't be read: {error}") from None
            if "xml:base" in self.text:
                resolve_inner_bases(tree, self.url)
            return tree
        if format := self.document_format:
            from webjig.page.documents.reading import document_tree

            return document_tree(self.content, format)
        tree = parse_html("<pre></pre>")  # as a browser shows text and JSON
        tree.select("pre")[0].set_text(self.text)
        return tree

    def _parse_html(self) -> Document:
        tree = parse_html(self.content, self._declared_encoding)
        if self._declared_encoding or tree.encoding == "UTF-8":
            return tree
        better = encodings.overlooked_encoding(self.content)
        return parse_html(self.content, better) if better else tree

    @cached_property
    def whole_page_matches(self) -> dict[str, list[Any]]:
        """By XPath: what a loop would otherwise search the page for at every item."""
        return {}

    @cached_property
    def data(self) -> Any:
        """The response as JSON, whatever type it was sent as. JSON Lines give a list."""
        text = without_guard(self.text)
        try:
            if re.search("ndjson|jsonl", self.headers.get("content-type", "")):
                return [DECODER.decode(line) for line in text.split("\n") if line.strip()]
            return decode_wrapped(text, DECODER)
        except (ValueError, RecursionError) as error:
            raise StepError(f"the page is not JSON: {error}") from None

    @cached_property
    def base_url(self) -> str:
        if self.kind == "xml":
            return root_base(self.tree, self.url) if "xml:base" in self.text else self.url
        base = self.tree.select_one("base[href]") if self.kind == "html" else None
        url = absolute(base.attr("href") or "", self.url) if base else None
        return url if url and not url.startswith(("data:", "javascript:")) else self.url

    @cached_property
    def language(self) -> str | None:
        """The language that the page declares, such as "en-GB"."""
        root = self.tree.root if self.kind in ("html", "xml") else None
        declared = (root.attr("lang") or root.attr("xml:lang")) if root else None
        return (declared or self.headers.get("content-language", "")).partition(",")[0].strip() or None

    @cached_property
    def xml_names(self) -> frozenset[str] | None:
        """The names of an XML page's elements, with their prefixes."""
        if self.kind != "xml":
            return None
        return frozenset(node.tag for node in self.tree.descendants if isinstance(node, Element))

    def as_filled(self, element: Element) -> Element:
        """A copy of a form or a control with its present values, which only a browser can have changed."""
        return copy.deepcopy(element)

    @cached_property
    def form_owners(self) -> dict[Element, Element | None]:
        """The form of each control for which that is not the nearest one around it."""
        is_parsed = self.kind == "html" and self.snapshot is None and not self._is_xhtml
        return form_owners(self.tree, self.text if is_parsed else None)

    def resolve(self, href: str) -> str | None:
        """The absolute URL of a link on this page, or None if it is no URL."""
        return absolute(href, self.base_url, "utf-8" if href.isascii() else self.encoding)
