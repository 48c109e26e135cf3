"""A Word document as HTML."""

import io
import zipfile

import mammoth
from turbohtml import Element

from webjig.page.documents.markup import document_html, given_title
from webjig.page.text import text_of
from webjig.page.trees import parse_html, parse_xml

_STYLES = """
p[style-name='Title'] => h1.title:fresh
p[style-name='Quote'] => blockquote > p:fresh
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
br[type='page'] => br.page-break
"""
_PROPERTIES = "docProps/core.xml"


def docx_html(content: bytes) -> str:
    converted = mammoth.convert_to_html(
        io.BytesIO(content),
        style_map=_STYLES,
        include_embedded_style_map=False,
        external_file_access=False,
        convert_image=lambda image: [],
    )
    body = parse_html(converted.value).select("body")[0]
    properties = _properties(content)
    heading = body.select_one("h1.title") or body.select_one("h1")
    title = given_title(properties.get("title")) or (text_of(heading) if heading else None)
    return document_html(_pages(body), title, properties.get("creator"))


def _properties(content: bytes) -> dict[str, str]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if _PROPERTIES not in archive.namelist():
            return {}
        tree = parse_xml(archive.read(_PROPERTIES).decode("utf-8-sig", "replace"))
    return {element.tag.rpartition(":")[2]: element.text.strip() for element in tree.iter_elements()}


def _pages(body: Element) -> list[str]:
    """A DOCX file has no layout, so only the author's own page breaks end a page."""
    pages: list[list[str]] = [[]]
    for block in body.children:
        breaks = block.select("br.page-break")
        is_leading = bool(breaks) and not any(node.text.strip() for node in breaks[0].previous_siblings)
        block.remove("br.page-break")
        if is_leading:
            pages.append([])
        if block.text.strip():
            pages[-1].append(block.html)
        pages += [[] for _ in breaks[is_leading:]]
    return ["".join(blocks) for blocks in pages]
