"""Bytes to kind, text and tree."""

import pytest

from webjig.errors import StepError
from webjig.page.page import Page
from webjig.page.selectors import selector
from webjig.page.text import text_of

HELLO = "<h1>Привет</h1>"
RUSSIAN = "<p>" + "Сегодня мы выпускаем новую версию нашей программы. " * 10
XML = "application/xml"


def page_of(content: bytes | str, kind: str = "text/html") -> Page:
    content = content.encode() if isinstance(content, str) else content
    return Page("http://a.example/", content, {"content-type": kind})


def texts(page: Page, query: str) -> list[str]:
    return [text_of(match) for match in selector("xpath", query).all(page)]


ENCODED = {
    "quoted label": (HELLO.encode("cp1251"), "text/html;charset='cp1251'"),
    "upper case label": (HELLO, "text/html; CHARSET=UTF8"),
    "header against meta": ("<meta charset=koi8-r>" + HELLO, "text/html; charset=utf-8"),
    "unknown label": (("<meta charset=koi8-r>" + HELLO).encode("koi8-r"), "text/html; charset=none"),
    "mark against header": ("\ufeff" + HELLO, "text/html; charset=windows-1251"),
    "UTF-16 by mark": (HELLO.encode("utf-16"), ""),
    "UTF-16 by header": (HELLO.encode("utf-16-le"), "text/html; charset=utf-16"),
    "meta that says UTF-16": ("<meta charset=utf-16>" + HELLO, "text/html"),
    "late meta": (
        f"<!--{'x' * 5000}--><meta charset=x-mac-cyrillic>{HELLO}".encode("mac-cyrillic"),
        "text/html",
    ),
    "XML declaration": (
        f'<?xml version="1.0" encoding="x-mac-cyrillic"?><html>{HELLO}'.encode("mac-cyrillic"),
        "text/html",
    ),
    "XML": (f'<?xml version="1.0" encoding="koi8-r"?>{HELLO}'.encode("koi8-r"), XML),
    "XML in UTF-16": (f'<?xml version="1.0" encoding="UTF-16"?>{HELLO}'.encode("utf-16"), XML),
    "undeclared UTF-8": (HELLO, "text/html"),
    "undeclared code page": ((HELLO + RUSSIAN).encode("cp1251"), "text/html"),
    "one bad byte": ((HELLO + RUSSIAN).encode() + b"\xd0...", "text/html"),
    "one bad byte in XML": (f"<a>{HELLO}".encode() + b"\xe9 </a>", XML),
}


@pytest.mark.parametrize("name", ENCODED)
def test_the_encoding_is_found(name):
    page = page_of(*ENCODED[name])
    assert texts(page, "//h1") == ["Привет"]
    assert HELLO in page.text


def test_a_template_overrules_the_declared_encoding():
    page = page_of(HELLO.encode("cp1251"), "text/html; charset=utf-8")
    assert texts(page.in_encoding("windows-1251"), "//h1") == ["Привет"]


@pytest.mark.parametrize(
    ("content", "declared", "kind"),
    [
        ("<!DOCTYPE html><p>a", "text/plain", "html"),
        ("<div>a</div>", "application/octet-stream", "html"),
        ("<div>a</div>", "application/json", "html"),
        ("<div>a</div>", "", "html"),
        ("<meta", "text/html", "html"),
        ('<?xml version="1.0"?><div>a', "text/html", "html"),
        ('<?xml version="1.0"?><Products/>', "text/html", "xml"),
        ("<!-- a --><rss version='2.0'/>", "text/html", "xml"),
        ('<?xml version="1.0"?><a/>', "text/plain", "xml"),
        ('{"a": 1}', "", "json"),
        ("a < b", "", "text"),
        ("%PDF-1.7", "text/html", "document"),
        ("<!DOCTYPE html><p>Please sign in", "application/pdf", "html"),
        ("\0\1\2", "", "other"),
    ],
)
def test_the_kind_is_the_declared_one_unless_the_bytes_contradict_it(content, declared, kind):
    assert page_of(content, declared).kind == kind


@pytest.mark.parametrize("declared", ["text/html", "text/plain", "application/json", ""])
def test_json_is_read_whatever_its_type(declared):
    assert page_of('\ufeff{"a": "<b>é\n", "b": NaN}', declared).data == {"a": "<b>é\n", "b": None}


def test_xhtml_elements_may_close_themselves():
    markup = (
        '<html><head><title/><script src="a"/></head><body><p/><h1>a<br/><![CDATA[<é>]]></h1></body></html>'
    )
    page = page_of(markup, "application/xhtml+xml")
    assert texts(page, "/html/body/h1 | //p") == ["", "a <é>"]


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        ('<r xmlns="urn:r"><a>x</a></r>', "x"),
        ('<r xmlns:n="urn:n"><n:a>x</n:a></r>', "x"),
        ("<r><undeclared:a>x</undeclared:a></r>", "x"),
        ("<a>x <![CDATA[<&>]]></a>", "x <&>"),
        ("<a>Q&A &eacute;</a>", "Q&A é"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "x"),
        ('Warning: odd\n<?xml version="1.0"?><a>x</a>', "x"),
        ("<b>" * 300 + "<a>x</a>" + "</b>" * 300, "x"),
    ],
)
def test_xml_as_it_is_really_written(xml, text):
    assert texts(page_of(xml, XML), "//a") == [text]


def test_an_external_entity_is_not_read(tmp_path):
    (tmp_path / "private").write_text("private")
    xml = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]><a>x&e;</a>'
    assert texts(page_of(xml, XML), "/a") == ["x&e;"]


def test_an_entity_bomb_is_refused():
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    with pytest.raises(StepError, match="limits"):
        texts(page_of(f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><a>&e9;</a>', XML), "/a")


def test_html_is_flattened_below_the_nesting_that_browsers_allow():
    page = page_of("<div>" * 5000 + "<h1>deep</h1>")
    assert len(list(page.tree.select("h1")[0].ancestors)) <= 514
    assert texts(page, "//body") == ["deep"]
