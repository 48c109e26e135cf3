import json

import pytest

from webjig.page.page import Page
from webjig.page.pagination import find_next_page


def numbers(current, last=5, href="?page={}"):
    links = (
        f"<b>{n}</b>" if n == current else f'<a href="{href.format(n)}">{n}</a>' for n in range(1, last + 1)
    )
    return " ".join(links)


# name: (the page's path, its markup, the next page's path)
CASES = {
    "rel": ("/l", '<link rel="next" href="/l/more">', "/l/more"),
    "a word": ("/l", '<a href="/m">Nächste Seite »</a>', "/m"),
    "a picture": ("/l", '<a href="/l/2"><img alt="Next"></a>', "/l/2"),
    "older posts": (
        "/page/2/",
        '<a class=next href="/">Newer posts</a><a href="/page/3/">← Older posts</a>',
        "/page/3/",
    ),
    "numbers": ("/l?page=3", f"<p>{numbers(3)}</p>", "/l?page=4"),
    "numbers with offsets": ("/l?start=20", f"<p>{numbers(2, href='?start={}1')}</p>", "/l?start=31"),
    "the last number": ("/l?page=5", f"<div class=pager>{numbers(5)}</div>", None),
    "one arrow, not the two for the end": (
        "/l",
        '<div class=pagination><a href="?page=9">»</a><a href="?page=2">›</a></div>',
        "/l?page=2",
    ),
    "a disabled link": ("/l?page=2", '<li class="next disabled"><a href="?page=3">Next</a>', None),
    "a link to itself": ("/l?page=2", '<a href="?page=2#top">Next</a>', None),
    "round to the start": ("/l?page=4", '<a href="?page=1">Next</a>', None),
    "load more": ("/l", '<button data-url="/l/after/7">Load more</button>', "/l/after/7"),
    "each item's more": ("/l", '<a href="/a">More</a><a href="/b">More</a>', None),
    "a calendar": ("/l", '<table class=calendar><td><a href="/l?month=5">Next</a></table>', None),
    "the following post": ("/post", '<a rel=next href="/other">Next post</a>', None),
    "the following product": ("/item/red-lamp", '<a href="/item/blue-vase">Next</a>', None),
    "show all": ("/l", '<p class=pager><a class=next href="?limit=all">Everything</a>', None),
    "sizes": ("/l", '<p><b>38</b> <a href="/l?size=39">39</a> <a href="/l?size=40">40</a>', None),
    "an icon as the link's class": (
        "/l",
        '<p class=pager><a class="fa fa-angle-right" href="/l/2"></a>',
        "/l/2",
    ),
    "an icon font's word": ("/l", '<p class=pager><a href="/l/2"><i>chevron_right</i></a>', "/l/2"),
    "a drawing with a title": ("/l", '<a href="/l/2"><svg><title>Next page</title></svg></a>', "/l/2"),
    "a count and a noun": ("/cars", '<a href="?offset=20">Next 20 cars</a>', "/cars?offset=20"),
    "an unlisted language": ("/l/2", '<p class=pager><a class=next href="/l/3">Nesaf</a>', "/l/3"),
    "Japanese": ("/l", '<a href="/l_2.html">次の20件を見る ＞</a>', "/l_2.html"),
    "a relative number": ("/l/1", '<a href="2">Next</a>', "/l/2"),
    "a button": ("/l", """<input type=button value=Next onclick="location.href='?p=2'">""", "/l?p=2"),
    "a script that computes the address": ("/l", """<b onclick="location='?p=' + n">Next</b>""", None),
    "the visible link keeps the filter": (
        "/l?c=red",
        '<link rel=next href="?page=2"><p class=pager><a href="?c=red&page=2">›</a>',
        "/l?c=red&page=2",
    ),
    "each item's own word": ("/", "".join(f'<p><a href="/n?id={n}">weiter</a>' for n in (7, 8, 9)), None),
    "next month": ("/events/4", '<p class=pager><a class=next href="/events/5">Next month</a>', None),
    "a carousel": ("/", '<div class=carousel><a class=next href="/offers">Next</a></div>', None),
    "the following lot": ("/lot/red-lamp", '<p class=pager><a href="/lot/blue-vase">Next</a>', None),
    "one thread's pages": ("/?forum=2", f"<p class=pagination>{numbers(0, href='?topic=7&page={}')}", None),
    "numbers with none marked": (
        "/?forum=2",
        f"<p>{numbers(0, href='?forum=2&page={}')}",
        "/?forum=2&page=2",
    ),
    "a month, by its tooltip": ("/l", '<a href="?term=2026-03" title="Next month">Next</a>', None),
    "a calendar, by its address": ("/c", '<p class=pager><a href="?week=12">»</a>', None),
    "JSON": ("/api", json.dumps({"links": {"next": {"href": "/api?after=x"}}}), "/api?after=x"),
    "a flag after a semicolon": ("/l?page=2;all", numbers(2, href="?page={};all"), "/l?page=3;all"),
    "older, in Russian": ("/l", '<a href="/l/x7">Старые</a>', "/l/x7"),
    "a cursor is no URL": ("/api", json.dumps({"next": "abc"}), None),
}


@pytest.mark.parametrize("case", CASES)
def test_next_page(case):
    path, content, wanted = CASES[case]
    kind = "application/json" if content[0] == "{" else "text/html; charset=utf-8"
    found = find_next_page(Page(f"http://a.example{path}", content.encode(), {"content-type": kind}))
    assert (found and found.url) == (wanted and f"http://a.example{wanted}")


def test_the_link_header():
    headers = {
        "link": '</api?page=1>; rel="prev", </api?page=3>; rel="next"',
        "content-type": "application/json",
    }
    assert (
        find_next_page(Page("http://a.example/api?page=2", b"[]", headers)).url
        == "http://a.example/api?page=3"
    )
