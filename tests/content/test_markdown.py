"""`"format": "markdown"`, `exclude` and `visible`."""

from html import escape

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from webjig.errors import TemplateError
from webjig.page.markdown import markdown_of

MARKDOWN = {"css": "main", "format": "markdown"}
READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>Care</h2><p>Use <strong>no</strong> <em>soap</em>.", "## Care\n\nUse **no** *soap*."),
        ("<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n   - b\n4. c"),
        (
            '<pre><code class="language-py">if a:\n    b("```")</code></pre>',
            '````py\nif a:\n    b("```")\n````',
        ),
        (
            '<a href="../x">x</a> <a href="javascript:go()">y</a><a href="/icon"></a>',
            "[x](https://site.example/x) y",
        ),
        ('<img src="data:," data-src="/p.png" alt="P">', "![P](https://site.example/p.png)"),
        ('<a href="/x"><h3>T</h3><p>More</p></a>', "### [T](https://site.example/x)\n\nMore"),
        ("a<script>b</script><noscript>c</noscript><svg><title>d</title></svg>", "a"),
        (
            "<table><caption>Sizes<tr><th>a|b<th>c<th>d<tr><td rowspan=2>1<td colspan=2>2<tr><td>3</table>",
            "Sizes\n\n| a\\|b | c | d |\n| --- | --- | --- |\n| 1 | 2 |  |\n| 1 | 3 |  |",
        ),
        ("<table><tr><td><h1>Title</h1><p>Text<td>Side</table>", "# Title\n\nText\n\nSide"),
    ],
)
def test_structure_survives(value_of, html, markdown):
    assert value_of(MARKDOWN, f"<main>{html}</main>") == markdown


MARKUP = [*"*_`~[]()<>#|\\!&=+-:. ", "1.", "<b>", "&amp;", "a", "---", "```", "<!--", "http://a.example"]
TEXTS = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=6).map("".join)


@settings(max_examples=400, deadline=None, derandomize=True)
@given(
    TEXTS,
    TEXTS,
    st.sampled_from(
        [
            "<p>{}<br>{}</p>",
            "<p>{}<span>{}</span></p>",
            "<h2>{}</h2><ul><li>{}</ul>",
            "<blockquote>{}</blockquote><pre>{}</pre>",
            '<p>{}<a href="http://b.example/">x{}</a></p>',
            "<table><tr><th>{}<th>b<tr><td>{}</table>",
        ]
    ),
)
def test_text_never_becomes_markup(first, second, layout):
    def tags_and_text(html):
        body = turbohtml.parse(html).select_one("body")
        tags = {element.tag for element in body.iter_elements()}
        return tags - {"p", "span", "br", "thead", "tbody", "code"}, "".join(body.text.split())

    html = layout.format(escape(first), escape(second))
    markdown = markdown_of(turbohtml.parse(html).root, lambda href: href)
    tags, text = tags_and_text(READER.render(markdown))
    assert tags <= tags_and_text(html)[0]
    assert text == tags_and_text(html)[1]


PAGE = """<main><h2>Care<span class="edit">[edit]</span></h2>
<p><span style="color: red; DISPLAY : none">0001</span>8,200<i hidden>x</i><b hidden style="display:inline">!</b></p>
<pre><code>a<span class="edit">#</span>\n  b</code></pre></main>"""


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ({"css": "h2", "exclude": ".edit", "format": "markdown"}, "## Care"),
        ({"css": "h2", "exclude": ".edit", "format": "html"}, "<h2>Care</h2>"),
        ({"css": "main", "exclude": "> p, pre, h2 > span"}, "Care"),
        ({"css": "h2", "exclude": "h2"}, "Care[edit]"),
        ({"css": "code", "exclude": ".edit", "format": "lines"}, "a\n  b"),
        ({"css": "p", "visible": True}, "8,200!"),
        ({"css": "p", "visible": True, "exclude": "b"}, "8,200"),
        ({"css": "p"}, "00018,200x!"),
        ({"css": ".edit::text", "format": "markdown"}, "\\[edit\\]"),
        ({"expr": "'<p>a <b>b</b><i>c</i>'", "format": "markdown", "exclude": "i"}, "a **b**"),
    ],
)
def test_leaving_out(value_of, field, value):
    assert value_of(field, PAGE) == value


def test_the_page_keeps_what_a_field_leaves_out(trial):
    [record] = trial(PAGE, {"a": {"css": "h2", "exclude": "span"}, "b": {"css": "h2"}}).records
    assert (record["a"], record["b"]) == ("Care", "Care[edit]")


def test_html_inside_a_feed(value_of):
    feed = "<rss><item><description>&lt;p>A &lt;b>bold&lt;/b> move</description></item></rss>"
    assert value_of({"css": "description", "format": "markdown"}, feed, name="a.xml") == "A **bold** move"


def test_a_table_leaves_out_what_is_hidden(value_of):
    table = """<table hidden><tr><th>People<th hidden>Key<tr style="display:none"><td>0<td>0
    <tr><td><span style="display:none">0001</span>8,200<td hidden>1</table>"""
    assert value_of("table()", table) == [{"People": "8,200"}]


@pytest.mark.parametrize("keys", [{"exclude": "a["}, {"exclude": "a", "fields": {"b": "./b"}}])
def test_a_wrong_exclude_is_refused(trial, keys):
    with pytest.raises(TemplateError, match="exclude"):
        trial(PAGE, {"a": {"css": "main", **keys}})
