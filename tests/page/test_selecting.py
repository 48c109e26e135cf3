"""Selectors, the text of what they select, links and sitemaps."""

import pytest

from webjig.page.css import HtmlTranslator
from webjig.page.links import hrefs_of, refresh_of
from webjig.page.page import Page
from webjig.page.selectors import selector
from webjig.page.sitemaps import listed_by
from webjig.page.text import lines_of, markup_of, text_of
from webjig.page.xpath_syntax import is_absolute

SITE = "http://a.example"


def page_of(content: str, kind: str = "text/html; charset=utf-8") -> Page:
    return Page(f"{SITE}/d/p", content.encode(), {"content-type": kind})


@pytest.mark.parametrize(
    ("markup", "text", "lines"),
    [
        (" a<b>b</b>\n&nbsp;c<script>x</script><style>y</style>", "ab c", "ab c"),
        ("a<br>b<p>c</p><p>d", "a b c d", "a\nb\n\nc\n\nd"),
        ("<table><tr><td>a<td>b<tr><td>c</table>", "a b c", "a b\nc"),
        ("<pre>if a:\n  <b>b</b></pre>", "if a: b", "if a:\n  b"),
        ("a<noscript>x</noscript><template>y</template><!-- z -->", "a", "a"),
        ("a<svg><title>Cart icon</title><desc>x</desc><text>b</text></svg>", "ab", "ab"),
    ],
)
def test_text_is_what_a_reader_sees(markup, text, lines):
    element = page_of(f"<div>{markup}</div>").tree.select("div")[0]
    assert (text_of(element), lines_of(element)) == (text, lines)


def test_markup_has_absolute_links():
    page = page_of('<base href="/b/"><p><img src="i" srcset="j 2x"></p>')
    wanted = f'<p><img src="{SITE}/b/i" srcset="{SITE}/b/j 2x"></p>'
    assert markup_of(page.tree.select("p")[0], page.resolve) == wanted


def test_the_next_sibling_in_a_long_list():
    page = page_of("<dl>" + "<dt>a<dd>b<dd>c" * 20_000)
    assert selector("css", "dt + dd::text").all(page) == ["b"] * 20_000


def test_the_first_match_may_be_in_a_later_sibling():
    page = page_of("<dl><dt>a<dd>b<dd><i>c</i>")
    term = page.tree.select("dt")[0]
    assert selector("xpath", "following-sibling::dd").first(page, term).text == "b"
    assert selector("xpath", "following-sibling::dd/i").first(page, term).text == "c"


@pytest.mark.parametrize("axis", ["following-sibling::", "./preceding-sibling::"])
@pytest.mark.parametrize(
    "rest", ["dd", "dd[1]", "*[1]", "dd[1]/i", "dd/i[1]/text()", "dd[2]", "dd//@id", "p"]
)
def test_stepping_to_a_sibling_gives_what_the_engine_gives(axis, rest):
    page = page_of("<dl><dd><i>a</i><dt>b</dt> <!-- c --><dd>d<dt>e<dd><i id=f>g</i><dd>h")
    for item in page.tree.select("dt, dd"):
        query, wanted = selector("xpath", axis + rest), item.xpath(axis + rest)
        assert (query.all(page, item), query.first(page, item)) == (wanted, next(iter(wanted), None))


@pytest.mark.parametrize("rest", ["+ dd", "+ dd i::text", "+ * > i::attr(id)", "~ dd", "~ dd i", "+ dd, i"])
def test_css_to_a_sibling_gives_what_the_engine_gives(rest):
    page = page_of("<dl><dd><i>a</i><dt>b</dt> <!-- c --><dd>d<dt>e<dd><i id=f>g</i><dd>h")
    for item in page.tree.select("dt, dd"):
        query = selector("css", f":scope {rest}")
        wanted = item.xpath(HtmlTranslator().css_to_xpath(query.query))
        assert (query.all(page, item), query.first(page, item)) == (wanted, next(iter(wanted), None))


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("application/json", ")]}',\n[1, 2]"),
        ("application/json", "for (;;);[1, 2]"),
        ("text/javascript", "/**/ jQuery1_2.done([1, 2]);\n"),
        ("application/x-ndjson", "1\r\n2\n"),
    ],
)
def test_json_as_apis_wrap_it(kind, content):
    assert page_of(content, kind).data == [1, 2]


def test_a_number_beyond_a_float_is_null():
    assert page_of("[1e999]", "application/json").data == [None]


def test_a_path_from_the_root_starts_at_the_items_own_root():
    page, other = page_of("<h1>a</h1><p>"), page_of("<h1>b</h1><p>")
    items = [each.tree.select("p")[0] for each in (page, other, page)]
    assert [selector("xpath", "//h1").first(page, item).text for item in items] == ["a", "b", "a"]
    assert list(page.whole_page_matches) == ["//h1"]


@pytest.mark.parametrize("query", ["./a", "//a|b", "//a or b", "//a=b", "count(a)", "//a*b"])
def test_a_query_that_may_depend_on_the_item_is_not_absolute(query):
    assert not is_absolute(query)


@pytest.mark.parametrize(
    ("label", "href", "path"),
    [
        ("utf-8", " \n../é?q=é ", "/%C3%A9?q=%C3%A9"),
        ("iso-8859-1", "/é?q=é€", "/%C3%A9?q=%E9%80"),
        ("iso-8859-1", "/?q=я", "/?q=%26%231103%3B"),
        ("gb2312", "/?q=鄭", "/?q=%E0%8D"),
        ("x-sjis", "/?q=ア", "/?q=%83A"),
        ("utf-16", "/?q=é", "/?q=%C3%A9"),
        ("utf-8", "\\a\\100%", "/a/100%"),
    ],
)
def test_a_query_is_sent_in_the_pages_encoding(label, href, path):
    assert page_of("<p>", f"text/html; charset={label}").resolve(href) == SITE + path


def test_links_are_found_in_maps_and_frames():
    assert hrefs_of(page_of("<a href=a></a><map><area href=b></map><iframe src=c></iframe>")) == [
        "a",
        "b",
        "c",
    ]
    assert hrefs_of(page_of("<frameset><frame src=d></frameset>")) == ["d"]


@pytest.mark.parametrize("content", ["1;url=/x", "1; URL='/x'", "1.5, /x", " 1 url = /x#y"])
def test_forms_of_refresh(content):
    assert refresh_of(page_of(f'<meta http-equiv=REFRESH content="{content}">')) == (1, f"{SITE}/x")


@pytest.mark.parametrize(
    "listing",
    [
        "<urlset xmlns='urn:s'><url><image><loc>no</loc></image><loc> <![CDATA[URL]]> </loc></url></urlset>",
        "<s:sitemapindex xmlns:s='urn:s'><s:sitemap><s:loc>URL</s:loc></s:sitemap></s:sitemapindex>",
        "<rss><channel><link>no</link><item><link>URL</link></item></channel></rss>",
        "<rss><channel><item><guid>URL</guid></item></channel></rss>",
        "<feed><entry><link rel='edit' href='no'/><link href='URL'/></entry></feed>",
        "<rdf:RDF xmlns:rdf='urn:r'><item><link>URL</link></item></rdf:RDF>",
        "\ufeff# made today\r\nURL\r\n\r\n",
    ],
)
def test_forms_of_sitemaps_and_feeds(listing):
    assert listed_by(page_of(listing.replace("URL", f"{SITE}/x"), "text/plain")) == [(f"{SITE}/x", None)]


def test_a_label_that_ends_in_a_newline_gets_a_query_that_works():
    page = Page("https://a.example/", b"<table><tr><th>SKU\n</th><td>K-1\n</td></table>")
    better = selector("xpath", "//th[.='SKU']/../td").explain_miss(page).partition("; write ")[2]
    assert [cell.text for cell in selector("xpath", better).all(page)] == ["K-1\n"]
    assert "white space" not in selector("xpath", "//th[.='EAN']/../td").explain_miss(page)
