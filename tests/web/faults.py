"""What real servers and pages do, each a kind of fault that users of other crawlers report."""

import gzip
import time
import zlib

from support.loopback import Page, Reply, Request, Site
from web.case import EMIT, TITLES, Case, extract, links, template, titles


def item(name: str, page: Page, title: str) -> Case:
    return Case(name, {"/": links("/item"), "/item": page}, titles(title))


def cookie_gate(request: Request) -> str | Reply:
    if "pass=1" in request.headers.get("Cookie", ""):
        return "<h1>Inside</h1>"
    return Reply("", 302, headers={"Set-Cookie": "pass=1", "Location": "/item"})


def cut_once(request: Request) -> str | Reply:
    whole = "<p>" + "x" * 500 + "<h1>Whole</h1>"
    cut = Reply(whole[:100], headers={"Content-Length": str(len(whole)), "Connection": "close"})
    return whole if request.earlier else cut


def busy_once(request: Request) -> str | Reply:
    return "<h1>Later</h1>" if request.earlier else Reply("", 429, headers={"Retry-After": "3"})


def waited(site: Site) -> bool:
    first, second = (request.at for request in site.log if request.path == "/item")
    return second - first >= 2.9


def slow_shortcut(request: Request) -> str:
    time.sleep(2)
    return links("/c")


def sitemap(request: Request) -> Reply:
    xml = (
        '<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
        f"<url><loc>\n {request.origin}/item?a=1&amp;b=2 </loc></url></urlset>"
    )
    twice = gzip.compress(gzip.compress(xml.encode()))
    return Reply(twice, type="application/gzip", headers={"Content-Encoding": "gzip"})


GZIP = {"Content-Encoding": "gzip"}
JSON_LD = """<script type="application/ld+json">/*<![CDATA[*/
{"@graph": [{"@type": "WebSite"}, {"@type": "Product", "name": "Two
lines"}]} /*]]>*/</script>"""

CASES = [
    item(
        "encoding: gb2312 label on wider characters",
        Reply("<meta charset=gb2312><h1>鄭州 瞭望</h1>".encode("gbk"), type="text/html"),
        "鄭州 瞭望",
    ),
    item(
        "encoding: byte order mark against the header",
        Reply("\ufeff<h1>Привет</h1>", type="text/html; charset=windows-1251"),
        "Привет",
    ),
    item(
        "encoding: none declared, Chinese",
        Reply(("<h1>今日新闻</h1><p>" + "我们今天在这里发布新的产品。" * 20).encode("gbk"), type="text/html"),
        "今日新闻",
    ),
    Case(
        "links: base element and padded href",
        {"/": '<base href="/shop/">' + links(" \n item-1 "), "/shop/item-1": "<h1>One</h1>"},
        titles("One"),
    ),
    Case(
        "links: broken ones beside a good one",
        {
            "/": links("http://[oops/", "http://127.0.0.1:99999/", "javascript:go()", "/item"),
            "/item": "<h1>Good</h1>",
        },
        titles("Good"),
    ),
    item("redirect: to itself, with a cookie", cookie_gate, "Inside"),
    Case(
        "redirect: raw UTF-8 in Location",
        {
            "/": links("/go"),
            "/go": Reply("", 301, headers={"Location": "/item/é".encode().decode("latin-1")}),
            "/item/%C3%A9": "<h1>Accent</h1>",
        },
        titles("Accent"),
    ),
    Case(
        "redirect: meta refresh, but not in noscript",
        {
            "/": '<meta content="0; URL=/item" http-equiv="Refresh">',
            "/item": '<noscript><meta http-equiv="refresh" content="0;url=/no-js"></noscript><h1>Moved</h1>',
        },
        titles("Moved"),
        never=("/no-js",),
    ),
    item("http: body cut short once", cut_once, "Whole"),
    item(
        "http: bytes after the gzip stream",
        Reply(gzip.compress(b"<h1>Packed</h1>") + b"<!-- 0.02 s -->", headers=GZIP),
        "Packed",
    ),
    item(
        "http: deflate with no zlib header",
        Reply(zlib.compress(b"<h1>Raw</h1>")[2:-4], headers={"Content-Encoding": "deflate"}),
        "Raw",
    ),
    Case(
        "http: 429 and Retry-After", {"/": links("/item"), "/item": busy_once}, titles("Later"), check=waited
    ),
    item("tree: NUL in the page", "<p>a\0b</p><h1>After</h1>", "After"),
    item("tree: content after the end tag", "<html><body>a</body></html><h1>Late</h1>", "Late"),
    item("tree: 300 unclosed elements", "<div>" * 300 + "<h1>Deep</h1>", "Deep"),
    Case(
        "tree: XPath from developer tools",
        {"/": "<table><tr><td>a</td><td>b</td></tr></table>"},
        titles("b"),
        [template(extract(title="/html/body/table/tbody/tr/td[2]"), EMIT)],
    ),
    Case(
        "tree: empty cells keep their place",
        {"/": "<table><tr><td>a</td><td></td><td>c</td></tr></table>"},
        [{"cells": ["a", "", "c"]}],
        [template(extract(cells={"css": "td", "all": True}), EMIT)],
    ),
    Case(
        "tree: untidy JSON-LD",
        {"/": JSON_LD},
        titles("Two\nlines"),
        [template(extract(title={"expr": "json_ld('Product')['name']"}), EMIT)],
    ),
    Case(
        "robots: byte order mark",
        {
            "/robots.txt": Reply("\ufeffUser-agent: *\r\nDisallow: /item-2\r\n", type="text/plain"),
            "/": links("/item-1", "/item-2"),
            "/item-1": "<h1>Open</h1>",
            "/item-2": "<h1>Closed</h1>",
        },
        titles("Open"),
        never=("/item-2",),
    ),
    Case(
        "depth: the longer path arrives first",
        {
            "/": links("/a", "/slow"),
            "/a": links("/b"),
            "/b": links("/c"),
            "/slow": slow_shortcut,
            "/c": links("/item"),
            "/item": "<h1>Three</h1>" + links("/item-4"),
            "/item-4": "<h1>Four</h1>",
        },
        titles("Three"),
        [{**TITLES, "max_depth": 3}],
        never=("/item-4",),
        settings={"per_host": 4},
    ),
    Case(
        "seeds: sitemap packed twice",
        {"/map.xml.gz": sitemap, "/item?a=1&b=2": "<h1>Mapped</h1>"},
        titles("Mapped"),
        [{**TITLES, "seeds": ["ORIGIN/map.xml.gz"]}],
    ),
]
