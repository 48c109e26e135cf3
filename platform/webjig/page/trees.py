"""Building the tree of an HTML or XML document."""

import re
from html import escape
from html.entities import html5

import turbohtml
from turbohtml import CData, Document, Element, Text

_CDATA_OR_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(#\d+;|#x[\da-fA-F]+;|\w+;)?", re.DOTALL)
_ONLY_IN_XHTML = re.compile(
    r"<!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)"
    r"|<(?P<raw>script|style)\b[^<>]*+(?<!/)>.*?(?:</(?P=raw)|\Z)"
    r"|<(?!(?:area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr)[\s/])"
    r"(?P<empty>[\w:-]++)[^<>]*+(?<=/)>",
    re.DOTALL,
)
_XML_ENTITIES = ("amp;", "lt;", "gt;", "quot;", "apos;")


def parse_html(markup: str | bytes, encoding: str | None = None) -> Document:
    """The tree that a browser with scripting on builds. Bytes in no given encoding are sniffed."""
    tree = turbohtml.parse(
        markup,
        encoding=encoding,
        detect_encoding=isinstance(markup, bytes),
        positions=False,
        scripting=True,
        allow_declarative_shadow_roots=False,
    )
    settle_templates(tree)
    return tree


def settle_templates(tree: Document) -> None:
    for template in reversed(tree.select("template")):
        _settle_template(template)


def parse_xhtml(text: str) -> Document:
    """As HTML, but <script/> ends where it starts, and a CDATA section is text."""

    def as_html(match: re.Match[str]) -> str:
        if match["empty"]:
            return f"{match[0][:-2]}></{match['empty']}>"
        return match[0] if match["raw"] else escape(match["text"])

    return parse_html(_ONLY_IN_XHTML.sub(as_html, text))


def _settle_template(template: Element) -> None:
    """A template's content is no part of the page; that of an open shadow root follows its host's."""
    host = template.parent
    if template.attr("shadowrootmode") == "open" and isinstance(host, Element):
        host.extend([node for fragment in template.children for node in fragment.children])
        template.extract()
    else:
        template.clear()


def parse_xml(text: str) -> Document:
    """The tree of an XML document, repaired if need be. No DTD and no external entity is ever read."""
    text = text.lstrip()
    try:
        tree = turbohtml.parse_xml(text)
    except turbohtml.HTMLParseError:
        tree = turbohtml.parse_xml(_repaired(text))
    if "<![CDATA[" in text:
        # The XPath engine sees no text in a CDATA section.
        for section in [node for node in tree.descendants if isinstance(node, CData)]:
            parent = section.parent
            section.replace_with(Text(section.data))
            if isinstance(parent, Element):
                parent.normalize()
    return tree


def _repaired(text: str) -> str:
    from lxml import etree

    text = text[max(text.find("<?xml ", 0, 2048), 0) :]  # a server's warnings may come first
    declared = set(re.findall(r"<!ENTITY\s+(\w+)\s+[\"']", text))

    def repair_ampersand(match: re.Match[str]) -> str:
        name = match[1] or ""
        if match[0][0] == "<" or name in _XML_ENTITIES or name.startswith("#") or name[:-1] in declared:
            return match[0]
        return "".join(f"&#{ord(letter)};" for letter in html5[name]) if name in html5 else f"&amp;{name}"

    parser = etree.XMLParser(recover=True, resolve_entities="internal", no_network=True, encoding="utf-8")
    try:
        root = etree.fromstring(_CDATA_OR_AMPERSAND.sub(repair_ampersand, text).encode(), parser)
    except etree.XMLSyntaxError:
        root = None
    if any(
        "amplification" in fault.message or "Excessive depth" in fault.message for fault in parser.error_log
    ):
        raise ValueError("its entities or its nesting exceed the parser's limits")
    if root is None:
        raise ValueError("the page is not XML")
    etree.strip_elements(root, etree.Entity, with_tail=False)
    names = {str(name) for element in root.iter("*") for name in (element.tag, *element.attrib)}
    undeclared = {name.partition(":")[0] for name in names if ":" in name and name[0] != "{"}
    declarations = "".join(
        f' xmlns:{prefix}="undeclared:{prefix}"' for prefix in undeclared - root.nsmap.keys()
    )
    markup = etree.tostring(root, encoding="unicode")
    return re.sub(r"^<[^\s/>]+", lambda match: match[0] + declarations, markup)
