"""JSON inside scripts, and links that count from an xml:base."""

import pytest

from webjig.errors import StepError
from webjig.page.page import Page
from webjig.page.sitemaps import listed_by

DATA = '{"a": "x)//y"}'


@pytest.mark.parametrize(
    "wrapping",
    [
        "jQuery17_3(DATA);\n",
        "/**/ typeof show === 'function' && show(DATA);",
        "window.cb && window.cb(DATA)",
        "if (window.cb) cb(DATA)",
        "if (typeof f == 'function') { f(DATA); }",
        "try { cb(DATA); } catch (e) {}",
        "/* cached */\nwindow['cb'](DATA, 200) // 3 ms",
        "cb?.(DATA)",
        ")]}',\nDATA",
        "while(1);cb(DATA)",
    ],
)
def test_jsonp(wrapping):
    assert Page("http://a.example/", wrapping.replace("DATA", DATA).encode()).data == {"a": "x)//y"}


@pytest.mark.parametrize("script", ["f({}); g({})", "var a = f({}) + 1", "<p>f({})</p>"])
def test_a_script_that_does_more_is_not_json(script):
    with pytest.raises(StepError, match="not JSON"):
        assert Page("http://a.example/", script.encode()).data


def test_each_link_of_a_feed_counts_from_the_nearest_base():
    feed = """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/"><entry><link href="1"/></entry>
    <entry xml:base="2024/"><link href="2"/></entry>
    <entry xml:base="x/"><link xml:base="../y/" href="3"/></entry></feed>"""
    page = Page("http://a.example/feeds/all", feed.encode())
    assert [page.resolve(href) for href, _ in listed_by(page)] == [
        f"http://a.example/blog/{path}" for path in ("1", "2024/2", "y/3")
    ]
