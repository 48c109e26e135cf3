import json

import pytest

ONE = "The harbour reopened on Monday, three weeks after a storm carried away most of its northern wall."
TWO = "Fishing boats were the first to return, and the ferry to the islands is expected to follow in May."
THREE = "Repairs have cost four million so far, and the council has asked the government to pay half of it."
FILLER = "This sentence is long enough to pass for a paragraph, but it is no part of the story on the page."
TEXT = f"{ONE}\n\n{TWO}\n\n{THREE}"
BODY = f"<p>{ONE}</p><p>{TWO}</p><p>{THREE}</p>"
H1 = "<h1>Harbour reopens</h1>"
TEASERS = "".join(
    f'<div><h3><a href="/story/{n}">Another story {n}</a></h3><p>{FILLER}</p></div>' for n in range(6)
)


def page(body, head=""):
    return (
        f'<html lang="en"><title>Harbour reopens | The Bugle</title>{head}<header><h1><a href="/">The Bugle</a></h1>'
        f'<nav><a href="/news">News</a></nav></header>{body}<footer><p>{FILLER}</p></footer>'
    )


def json_ld(*things):
    return f'<script type="application/ld+json">{json.dumps({"@graph": things})}</script>'


LAYOUTS = {
    "plain": f"<div>{H1}{BODY}</div>",
    "longer comments": f'<main>{H1}<div>{BODY}</div><div id="comments">{f"<p>{FILLER}</p>" * 9}</div></main>',
    "teasers": f"<div>{H1}<div>{BODY}</div><div>{TEASERS}</div></div>",
    "a wrapper named like a sidebar": f'{H1}<div class="sidebar-layout"><div>{BODY}</div><aside>{FILLER}</aside></div>',
    "parts between advertisements": H1
    + "".join(
        f'<div class="part"><p>{text}</p></div><div class="ad">Advert</div>' for text in (ONE, TWO, THREE)
    ),
    "a link to share it": f'<div>{H1}{BODY}<a class="btn share-twitter" href="/s">Share on Twitter</a></div>',
    "lines in a table": f"<table><tr><td><a href=/>Home</a><td>{H1}{ONE}<br><br>{TWO}<br><br>{THREE}</table>",
    "clutter inside": f"""<article>{H1}<p class="byline">By Ann Lee</p><p>{ONE}</p><p hidden>{FILLER}</p>
        <figure><img src="/wall.jpg"><figcaption>The wall, before the storm came.</figcaption></figure><p>{TWO}</p>
        <p>Read: <a href="/x">Ten harbours to see this summer</a></p><p>{THREE}</p><h3>More</h3>
        <div class="shareButtons">Share this</div></article>""",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_text_is_found_in_any_layout(value_of, layout):
    found = value_of("article()", page(LAYOUTS[layout]))
    assert (found["title"], found["text"]) == ("Harbour reopens", TEXT)


def test_markdown_keeps_structure_and_pictures(value_of):
    more = """<h2 id="sharing-the-cost">Sharing the cost</h2><ul><li>wall</li><li>crane</li></ul>
    <pre><code><span class="comment"># total</span></code></pre>
    <figure><img src="/wall.jpg" alt="Wall"><figcaption>Before</figcaption></figure>"""
    found = value_of("article()", page(f"<article>{H1}{BODY}{more}</article>"))
    assert found["markdown"] == (
        f"{TEXT}\n\n## Sharing the cost\n\n- wall\n- crane\n\n```\n# total\n```\n\n"
        "![Wall](https://site.example/wall.jpg)\n\nBefore"
    )
    assert found["image"] == "https://site.example/wall.jpg"


STORY = {"@type": "NewsArticle", "headline": "Harbour reopens"}
FACTS = {
    "JSON-LD": (
        json_ld(
            {**STORY, "headline": "Another story", "author": "Bob"},
            {**STORY, "author": {"@id": "#ann"}, "datePublished": "2024-03-05T09:00:00+01:00"},
            {"@type": "Person", "@id": "#ann", "name": "Ann Lee"},
        ),
        "",
    ),
    "meta tags": (
        '<meta property="article:author" content="https://social.example/ann"><meta name="author" content="Ann Lee">'
        '<meta property="article:published_time" content="2024-03-05T08:00:00Z">',
        "",
    ),
    "the page": (
        "",
        '<div class="byline">By Ann Lee | Staff</div><time class="updated" datetime="2024-04-01">April</time>'
        "<time>5 March 2024, 08:00</time>",
    ),
}


@pytest.mark.parametrize("source", FACTS)
def test_author_and_date(value_of, source):
    head, byline = FACTS[source]
    found = value_of("article()", page(f"<article>{H1}{byline}{BODY}</article>", head))
    assert (found["author"], found["published"]) == ("Ann Lee", "2024-03-05T08:00:00Z")


def test_a_comment_gives_no_author_or_date(value_of):
    comment = '<div class="comment"><b class="author">Bob</b><time>2024-03-06</time></div>'
    found = value_of("article()", page(f"<article>{H1}{BODY}{comment}</article>"))
    assert (found["author"], found["published"], found["image"]) == (None, None, None)


def test_text_that_only_the_structured_data_has(value_of):
    html = page('<div id="app"></div>', json_ld({**STORY, "articleBody": TEXT}))
    assert value_of("article()", html)["text"] == TEXT


@pytest.mark.parametrize(
    "body", ["", f"<h1>News</h1>{TEASERS}", "<h1>Not found</h1><p>Try the search box.</p>"]
)
def test_a_page_with_no_article(value_of, body):
    assert value_of("[article(), page_type()]", page(body)) == [None, None]


def test_page_type(value_of):
    assert value_of("page_type()", page(f"<div>{H1}{BODY * 3}</div><div>{TEASERS}</div>")) == "article"
    quotes = f'<div class="quote"><p>{FILLER}</p><small>by Ann</small></div>' * 10
    assert value_of("page_type()", page(f"<h1>Quotes</h1><div>{quotes}</div>")) is None


def test_a_row_of_links_beside_the_author_is_not_taken_for_a_post(value_of):
    text = (
        "A good harvest has made tea cheaper than it was last year, and growers expect the same again. " * 4
    )
    html = (
        "<h1>Tea</h1><div class=post-info><a class=author href=/ann>Ann Lee</a><p><a href=/c>Drinks</a></p></div>"
        f"<div class=story><p>{text}</p></div>"
    )
    assert value_of("article()['text']", html) == text.strip()


SENTENCES = [
    f"The harbour reopened on day {n}, three weeks after a storm carried away most of its wall."
    for n in range(6)
]
REPORT = "".join(f"<p>{sentence}</p>" for sentence in SENTENCES)
BYLINE = '<p class=byline>By <a rel=author href="/author/ann">Ann Lee</a></p>'
REMARKS = "".join(
    f'<div class=item><span class=comment-author>{name}</span><time datetime="2024-01-02">Jan</time>'
    f"<div class=comment-content><p>A remark by {name}: it was a fine thing to see the boats again.</p></div></div>"
    for name in ("Bob Stone", "Cy Young", "Di Marsh")
)
LIKE_THREADS = {
    "a text named like a notice": f"{BYLINE}<div class=post-description>{REPORT}</div><section>{REMARKS}</section>",
    "loose text": f"{BYLINE}{'<br><br>'.join(SENTENCES)}<section>{REMARKS}</section>",
    "a label for screen readers": "<article class=post><ul><li class=post-author><span class=screen-reader-text>"
    f"Post author</span><span>By <a href=/ann>Ann Lee</a></span></ul>{REPORT}</article>"
    f"<div id=comments>{REMARKS}</div>",
    "sections with credits": BYLINE
    + "".join(
        f"<section><p>{sentence}</p><figure><span class=photo-author>Snapper {'ABCDEF'[n]}</span></figure></section>"
        for n, sentence in enumerate(SENTENCES)
    ),
}


@pytest.mark.parametrize("markup", LIKE_THREADS.values(), ids=LIKE_THREADS)
def test_an_article_is_not_taken_for_a_thread(value_of, markup):
    article = value_of("article()", f"<main><h1>Harbour reopens</h1>{markup}</main>")
    assert article["author"] == "Ann Lee"
    assert SENTENCES[0] in article["text"] and SENTENCES[-1] in article["text"]
    assert "A remark" not in article["text"]
