"""Each shortcut that saves time for a page gives what the long way gives."""

import random
import re

import pytest

from support.crawling import links, template
from webjig.crawl.changes.visits import Links
from webjig.crawl.commit import recent_links
from webjig.crawl.pipeline.links import LinkFinder
from webjig.frontier.pattern_index import PatternIndex
from webjig.frontier.scope import Scope
from webjig.language.runtime.output import Output
from webjig.language.template.compile import compile_template
from webjig.page.page import Page
from webjig.page.selectors import selector
from webjig.page.urls import absolute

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


def test_plain_paths_are_resolved_as_a_browser_does():
    chance = random.Random(3)
    hrefs = [
        "/" + "".join(chance.choices(["a", "B", "/", ".", "..", "-", "~", "_", "%2e", "é"], k=5))
        for _ in range(500)
    ]
    page = Page(
        "http://a.example:81/b/c?d", links(*hrefs).encode(), {"content-type": "text/html; charset=utf-8"}
    )
    scope, output = Scope([compile_template(template())], {"a.example:81": ["items"]}), Output()
    LinkFinder(scope, False).find(page, output)
    resolved = {absolute(href, page.url) or "" for href in hrefs}
    assert set(output.found) == {url for url in resolved if url.startswith("http://a.example:81/")}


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
