"""The fields of `extract`."""

import copy
import re
from collections.abc import Awaitable, Callable
from itertools import repeat
from typing import Any, Literal

from pydantic import Field
from turbohtml import Document, Element, Node, Text

from webjig.plugin import Compiler, Context, Page, StepError
from webjig.plugin.helpers import (
    Item,
    Schema,
    Selector,
    as_text,
    copy_json,
    hidden_descendants,
    is_empty,
    lines_of,
    located,
    markdown_of,
    markup_of,
    shown,
    text_of,
    without,
)
from webjig_processors.functions.selecting import page_of

Transform = Callable[[str], str | None]
Fill = Callable[[Context, dict[str, Any]], Awaitable[None]]
_VALUE_ATTRIBUTES = {"meta": "content", "input": "value", "link": "href", "iframe": "src"}


class FieldSchema(Schema):
    """A field is an XPath string, or an object with one source and any other keys, applied in this order."""

    short_forms = ("string",)

    xpath: str | None = Field(
        None,
        description="Selects by XPath. In a loop, `./` starts at the item, and `//` searches the whole page.",
    )
    css: str | None = Field(None, description="Selects by CSS. It may end in `::text` or `::attr(name)`.")
    jmespath: str | None = Field(None, description="Selects by JMESPath, from a JSON page or item.")
    expr: str | None = Field(None, description="Computes the value with an expression.")
    all: bool = Field(
        False,
        description="Gives a list of all matches. The keys below apply to each match, except `default` and "
        "`required`.",
    )
    fields: dict[str, Any] | None = Field(None, description="A nested object, selected from the match.")
    exclude: str | None = Field(None, description="CSS for descendants of the match to leave out.")
    visible: bool = Field(
        False, description="Leaves out descendants that are hidden by an attribute or an inline style."
    )
    format: Literal["text", "lines", "html", "markdown"] = Field(
        "text",
        description="`lines` keeps line breaks, paragraphs and `<pre>`; `html` is markup with absolute links; "
        "`markdown` is CommonMark with tables.",
    )
    between: list[str | None] | None = Field(
        None,
        min_length=1,
        max_length=2,
        description="Two delimiters. Keeps the trimmed text between them, or up to the end if the second is "
        "missing.",
    )
    regex: str | None = Field(
        None, description="Keeps this regex's first group, or its whole match if it has no group."
    )
    split: str | None = Field(
        None,
        min_length=1,
        description="Splits the text at this separator. Pieces are trimmed, and empty ones dropped.",
    )
    then: str | None = Field(
        None,
        description="An expression that transforms `value`. For a list it runs on each item. It is skipped "
        "for null.",
    )
    download: bool = Field(False, description="Saves the file at that URL. Gives `url`, `path` and `sha256`.")
    default: Any = Field(None, description='Replaces null (no match), `""` or `[]`.')
    required: bool = Field(False, description='Rejects the record if the value is null, `""` or `[]`.')

    @classmethod
    def nested_shapes(cls) -> dict[str, type[Schema] | str]:
        return {"fields": cls}


def compile_fields(fields: dict[str, Any], compiler: Compiler, prefix: str = "") -> Fill:
    """Gives a function that sets these fields in an object. `prefix` names the field that they are in."""
    readers = []
    for name, data in fields.items():
        with compiler.at("fields", name):
            readers.append((name, _Reader(data, compiler, prefix + name, is_nested=bool(prefix))))

    async def fill(context: Context, target: dict[str, Any]) -> None:
        for name, reader in readers:
            try:
                target[name] = await reader.read(context)
            except Exception as error:
                raise located(error, reader.path) from None

    return fill


class _Reader:
    def __init__(self, data: Any, compiler: Compiler, name: str, is_nested: bool) -> None:
        if not isinstance(data, str | dict):
            compiler.fail(
                f'must be an XPath or an object, not {shown(data)}; for a constant, write {{"expr": ...}}'
            )
        self.name, self.path, self.is_nested = name, compiler.path, is_nested
        self.keys = keys = FieldSchema.read({"xpath": data} if isinstance(data, str) else data, self.path)
        language, query = compiler.one_of(
            xpath=keys.xpath, css=keys.css, jmespath=keys.jmespath, expr=keys.expr
        )
        self.selector: Selector | None = None
        if language == "expr":
            self.expression = compiler.expression(query, "expr")
        else:
            self.selector = compiler.selector(language, query, None if isinstance(data, str) else language)
        self.on_tree = language in ("xpath", "css")
        if (
            isinstance(data, str)
            and compiler.in_element_loop is False
            and re.fullmatch(r"(?!html$)[\w-]+", data)
        ):
            compiler.warn(
                f'as an XPath, {data} finds only the root; write "//{data}", {{"css": "{data}"}} '
                f'or, for JSON, {{"jmespath": "{data}"}}'
            )
        self.is_typed = compiler.model is not None and name in compiler.model.fields
        self.nested: Fill | None = None
        if keys.fields is not None:
            outer, compiler.in_element_loop = (
                compiler.in_element_loop,
                compiler.in_element_loop or self.on_tree,
            )
            self.nested = compile_fields(keys.fields, compiler, f"{name}.")
            compiler.in_element_loop = outer
        self.excluded = None if keys.exclude is None else compiler.selector("css", keys.exclude, "exclude")
        if keys.fields is not None and (keys.exclude or keys.visible):
            compiler.fail(
                "put it on the nested fields that need it", "exclude" if keys.exclude else "visible"
            )
        self.transforms = _transforms(keys, compiler)
        self.then = None if keys.then is None else compiler.expression(keys.then, "then", takes_value=True)
        self._is_plain_text = keys.model_fields_set <= {"xpath", "css", "all", "required", "default"}

    async def read(self, context: Context) -> Any:
        matches, is_list = self._matches(context)
        if not self.is_nested:
            context.sources[self.name] = list(zip(repeat(context.page), matches)) if self.on_tree else []
        if self._is_plain_text:
            values = [
                text_of(match) if type(match) is Element else self._formatted(match, context)
                for match in matches
            ]
        else:
            values = [await self._value(match, position, context) for position, match in enumerate(matches)]
        value = values if is_list else values[0] if values else None
        if context.explain and not self.is_typed and values and values[0] == "":
            self._note_attribute(matches[0], context)
        if is_empty(value):
            if "default" in self.keys.model_fields_set:
                value = copy.deepcopy(self.keys.default)
            if self.keys.required and is_empty(value):
                context.missing = [*context.missing, self.name]
        return value

    def _note_attribute(self, match: Any, context: Context) -> None:
        if isinstance(match, Element) and (name := _VALUE_ATTRIBUTES.get(match.tag)):
            how = f"/@{name}" if self.keys.xpath else f"::attr({name})"
            context.output.misses[self.path] = f"a <{match.tag}> has no text; for its {name}, add {how}"

    def _matches(self, context: Context) -> tuple[list[Any], bool]:
        """The matches, and whether the field is a list of them."""
        if self.selector and self.on_tree:
            if self.keys.all:
                return context.select(self.selector, self.path), True
            match = context.first(self.selector, self.path)
            return [] if match is None else [match], False
        if self.selector:
            found = copy_json(self.selector.first(context.page, context.item))
            if context.explain:
                context.note(self.selector, self.path, found is not None, context.item)
        else:
            found = self.expression(context)
        if isinstance(found, list):
            return found, True
        return [] if found is None else [found], self.keys.all

    async def _value(self, match: Any, position: int, context: Context) -> Any:
        if self.nested:
            value: Any = {}
            outer = context.loop_item
            context.loop_item = Item(
                match, context.page, context.tab.document, self.selector, position, outer
            )
            try:
                await self.nested(context, value)
            finally:
                context.loop_item = outer
        else:
            value = self._formatted(match, context)
        for transform in self.transforms:
            if value is not None:
                value = transform(_as_text(value))
        if self.keys.split is not None and value is not None:
            pieces = (piece.strip() for piece in _as_text(value).split(self.keys.split))
            return [await self._finished(piece, context) for piece in pieces if piece]
        return await self._finished(value, context) if self.then or self.keys.download else value

    def _formatted(self, match: Any, context: Context) -> Any:
        page = context.page
        if (markup := self._markup_in(match, page)) is not None:
            page = page_of(markup)
            match = page.tree
        if not isinstance(match, Node):
            if self.keys.format == "markdown" and isinstance(match, str):
                return markdown_of(Element("p", children=[Text(match)]), page.resolve)
            return match.strip() if self.on_tree and isinstance(match, str) else match
        keep_breaks = page.kind == "xml"
        if self.excluded or self.keys.visible:
            keep_breaks = keep_breaks or match.closest("pre") is not None  # the copy has no ancestors
            unwanted = self.excluded.all(page, match) if self.excluded else []
            match = without(match, unwanted + (hidden_descendants(match) if self.keys.visible else []))
        element = match.root if isinstance(match, Document) else match
        if self.keys.format == "html":
            return markup_of(element, context.page.resolve) if isinstance(element, Element) else match.html
        if self.keys.format == "markdown" and isinstance(element, Element):
            return markdown_of(element, context.page.resolve)
        if self.keys.format == "lines" or self.keys.between:
            return lines_of(match, keep_breaks)
        if self.keys.download and not self.then and isinstance(match, Element):
            return match.attr("href") or match.attr("src") or text_of(match)
        return text_of(match) if isinstance(match, Element | Document) else match.text.strip()

    def _markup_in(self, match: Any, page: Page) -> str | None:
        """HTML that a JSON value or a feed's element holds as text, if a key needs it as a tree."""
        if self.keys.format != "markdown" and not (self.excluded or self.keys.visible):
            return None
        if page.kind == "xml" and isinstance(match, Element) and match.select_one("*") is None:
            return match.text
        return match if isinstance(match, str) and not self.on_tree else None

    async def _finished(self, value: Any, context: Context) -> Any:
        if self.then and value is not None:
            value = self.then(context, value)
        return await download(value, context, self.path) if self.keys.download else value


async def download(href: Any, context: Context, path: str) -> Any:
    """The saved file's url, path and sha256. A failure is reported and gives null: the record stays."""
    if isinstance(href, list):
        return [await download(each, context, path) for each in href]
    if is_empty(href):
        return None
    try:
        url = context.page.resolve(_as_text(href))
        if url is None:
            raise StepError(f"{shown(href)} is not a URL")
        return await context.tab.download(url)
    except StepError as error:
        context.report(located(error, path))
        return None


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise StepError(f"text is needed here, not {shown(value)}; take it apart with fields or then")
    return as_text(value)


def _transforms(keys: FieldSchema, compiler: Compiler) -> list[Transform]:
    transforms: list[Transform] = []
    if keys.between:
        start, end = [*keys.between, None][:2]
        transforms.append(lambda text: _between(text, start or "", end))
    if keys.regex is not None:
        pattern = compiler.regex(keys.regex, "regex")
        group = min(pattern.groups, 1)
        transforms.append(lambda text: match[group] if (match := pattern.search(text)) else None)
    return transforms


def _between(text: str, start: str, end: str | None) -> str | None:
    at = text.find(start)
    if at < 0:
        return None
    rest = text[at + len(start) :]
    return (rest.partition(end)[0] if end else rest).strip()
