"""Each shortcut that saves time for a page gives what the long way gives."""

import random
import re
import zlib

import msgspec
import pytest

from support.crawling import template
from webjig.crawl.changes.visits import Links
from webjig.crawl.commit import recent_links
from webjig.crawl.pipeline.links import LinkFinder
from webjig.frontier.pattern_index import PatternIndex
from webjig.frontier.scope import Scope
from webjig.language.runtime.output import Output
from webjig.language.template.compile import compile_template
from webjig.language.template.seeds import Seed
from webjig.page.page import Page
from webjig.page.selectors import selector
from webjig.page.text import text_of
from webjig.page.urls import absolute, endpoint_of, fetchable

PARTS = [
    "shop",
    "/item/",
    "x",
    r"\d+",
    r"\.",
    "(sale|news)",
    "s?",
    "(?:/page)?",
    "|",
    "[a-z]{2}",
    r"\x73hop",
    "(?!news)",
]


def test_the_index_of_patterns_finds_what_running_them_all_finds():
    chance, matches = random.Random(1), 0
    patterns = [
        re.compile(chance.choice(["", "", "(?i)", "(?x) "]) + "".join(chance.choices(PARTS, k=4)))
        for _ in range(300)
    ]
    index = PatternIndex((pattern, number) for number, pattern in enumerate(patterns))
    for _ in range(1500):
        url = "".join(chance.choices(["shop", "SHOP", "/item/", "x", "12", ".", "sale", "s", "/page"], k=6))
        expected = [number for number, pattern in enumerate(patterns) if pattern.search(url)]
        assert index.search(url) == index.search(url) == expected
        matches += len(expected)
    assert matches > 1500


def test_only_a_few_of_many_sites_patterns_are_run():
    ran = []

    class Counted:
        def __init__(self, pattern):
            self.pattern = pattern

        def search(self, url):
            ran.append(self.pattern)
            return re.search(self.pattern, url)

    index = PatternIndex((Counted(rf"//shop{number}\.example/product/\d+"), number) for number in range(500))
    assert (index.search("https://shop123.example/product/7"), len(ran) < 10) == ([123], True)


def test_a_link_is_dropped_only_if_it_was_reported_with_as_much_depth(monkeypatch):
    monkeypatch.setattr(recent_links, "MOST_REMEMBERED", 50)
    monkeypatch.setattr(recent_links, "MOST_SLOTS", 2**14)
    chance, recent, best, repeats = random.Random(2), recent_links.RecentLinks(), {}, 0
    for _ in range(2000):
        urls, depth = (
            [f"http://a.example/{number}" for number in chance.sample(range(1000), 10)],
            chance.randrange(3),
        )
        new = {url for url in urls if best.get(url, -1) < depth}
        reported = set(recent.unreported(Links(urls), depth).found)
        assert new <= reported
        repeats += len(reported - new)
        best |= dict.fromkeys(new, depth)
    assert repeats < 4000, "of 20,000 links, on a site twenty times the size of the exact cache"


def test_links_are_resolved_as_a_browser_does_whatever_earlier_pages_had():
    chance, found = random.Random(3), 0
    parts = ["a", "B", "/", "/", ".", "..", "../", "-", "~", "_", "%2e", "é", "#", "#x", " ", "?q", "\\"]
    parts += ["a/", "//", "http:", "https:", "a.example:81", "http://a.example:81/", ";", "\t"]
    hrefs = ["".join(chance.choices(parts, k=chance.randrange(5))) for _ in range(1500)]
    finder = LinkFinder(Scope([compile_template(template())], {"a.example:81": ["items"]}), False)
    for path in ["/", "/b/c?d/e", "/b/f", "/b/c/", "/g/h/i/j"] * 20:
        own, output = chance.sample(hrefs, 50), Output()
        markup = "".join(f'<a href="{href}"></a>' for href in own)
        page = Page(
            f"http://a.example:81{path}", markup.encode(), {"content-type": "text/html; charset=utf-8"}
        )
        finder.find(page, output)
        resolved = dict.fromkeys(fetchable(absolute(href, page.url)) or "" for href in own)
        assert output.found == [url for url in resolved if re.match("https?://a.example:81/", url)]
        found += len(output.found)
    assert found > 2000


@pytest.mark.parametrize(
    ("keys", "followed"),
    [
        ({}, ["a/1", "a/b.html", "a/File:c.png", "a/d.png/", "e/1"]),
        ({"deny": ["/a/b", "/e/$"]}, ["a/1", "a/File:c.png", "a/d.png/", "e/1"]),
        ({"links": "matching", "url_pattern": "/1$"}, ["a/1", "e/1"]),
        ({"url_pattern": r"\.PNG$"}, ["a/1", "a/b.html", "a/c.PNG", "a/File:c.png", "a/d.png/", "e/1"]),
    ],
)
def test_each_file_of_a_folder_is_judged_by_its_own_url(keys, followed):
    finder = LinkFinder(Scope([compile_template(template() | keys)], {"a.example": ["items"]}), False)
    hrefs = ["a/1", "a/b.html", "a/c.PNG", "a/File:c.png", "a/d.png/", "e/1", "//b.example/a/2"]
    markup, output = "".join(f'<a href="{href}"></a>' for href in hrefs), Output()
    finder.find(Page("http://a.example/", markup.encode(), {"content-type": "text/html"}), output)
    assert output.found == [f"http://a.example/{path}" for path in followed]


def test_links_that_were_packed_with_zlib_still_unpack():
    own = Links([f"http://a.example/{number}" for number in range(5)])
    assert Links.unpack(zlib.compress(msgspec.msgpack.encode(own), 1)) == Links.unpack(own.pack()) == own


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("a <b>b</b><i>c<!-- d --></i>\n e", "a bc e"),
        ("a<b><br></b>c", "a c"),
        ("a<b><script>b</script></b><svg><title>c</title></svg>", "a"),
        ("<!-- a -->", ""),
    ],
)
def test_the_text_of_inline_markup(markup, text):
    page = Page("http://a.example/", f"<div>{markup}</div>".encode(), {"content-type": "text/html"})
    assert text_of(page.tree.select("div")[0]) == text


@pytest.mark.parametrize(
    "query",
    ["//title", "//a", "//lineargradient", "a::attr(href)", "p > a.x::attr(class)", "input::attr(checked)"],
)
def test_queries_that_use_the_tag_index_find_what_they_find_from_the_root(query):
    markup = (
        "<title>a</title><p><a class='x  y' href=''>b</a><A HREF=/c>c</A><a>d</a></p><input checked>"
        "<svg><title>e</title><linearGradient/><a href=f></a></svg><template><a href=g></a></template>"
    )
    page = Page("http://a.example/", markup.encode(), {"content-type": "text/html"})
    compiled = selector("xpath" if query[0] == "/" else "css", query)
    assert compiled.all(page) == compiled.all(page, page.tree.root)


@pytest.mark.parametrize(
    ("seed", "hosts", "count"),
    [
        ("http://a.example/[1-9000]?p=[1-900]", 1, 4),
        ("http://a[1-5].example:[81-83]/[1-9000]", 15, 30),
        ("http://[1-3].example?p=[1-9]", 3, 6),
        ("http://ann:pass@a.example/[1-9]/", 1, 9),
        ("{site}[1-3]/[1-9]", 3, 6),
    ],
)
def test_samples_of_a_seed_show_all_its_hosts(seed, hosts, count):
    urls = list(Seed(seed).urls({"site": "http://a.example:8"}, only_samples=True))
    assert (len(set(map(endpoint_of, urls))), len(urls)) == (hosts, count)
