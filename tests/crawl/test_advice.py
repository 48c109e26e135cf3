"""The summary's advice names the real cause."""

from support.crawling import EMIT, extract, item_pages, links, template
from support.loopback import Reply


def test_a_template_that_ran_on_no_page_says_why(jig, serve):
    pages = item_pages(2) | {
        "/picture": Reply(b"\x89PNG\r\n\x1a\n", type="image/png"),
        "/report": Reply(b"%PDF-1.4 cut short", type="application/pdf"),
        "/moved": Reply(status=302, headers={"location": "/item/1"}),
    }
    origin = serve(pages).origin
    names = ("picture", "report", "moved", "missing")
    jig.templates.add(
        template(origin, name="typo", pattern="/iten/"),
        *(template(f"{origin}/{name}", name=name, pattern=f"/{name}$") for name in names),
    )
    summary = jig.crawl()
    assert summary.unmatched == ["missing", "moved", "picture", "typo"]
    for words in (
        f"missing ran on no page. Its url_pattern matches {origin}/missing, but that answered HTTP 404.",
        "/moved, but that redirects to a URL that does not match",
        "/picture, but that is empty, or is a file that templates can't read",
        "typo matched no page: check its url_pattern",
        "the PDF file is damaged",
    ):
        assert words in str(summary)
    assert str(summary).count("check its url_pattern") == 1


def test_a_template_that_is_not_due_gets_no_advice(jig, serve):
    origin = serve({"/item/1": "<h1>One</h1>", "/weekly": "<h1>Week</h1>"}).origin
    jig.templates.add(
        template(f"{origin}/item/1"),
        template({"url": f"{origin}/weekly", "every": "7d"}, name="weekly", pattern="/weekly"),
    )
    assert jig.crawl().records["new"] == 2
    summary = jig.crawl()
    assert (summary.templates["weekly"]["pages"], summary.unmatched) == (0, [])
    assert "url_pattern" not in str(summary)


def test_an_alarm_after_an_edit_of_the_model_does_not_blame_the_site(jig, serve):
    pages = item_pages(14)
    fields = {"title": "string", "currency": {"type": "string", "default": "USD"}}
    jig.models.add({"name": "Item", "fields": fields})
    jig.templates.add(template(serve(pages).origin, model="Item"))
    jig.crawl()
    jig.models.add({"name": "Item", "fields": {"title": "string"}})
    advice = str(jig.crawl())
    assert "its model was edited" in advice and "site may have changed" not in advice

    jig.health.accept()
    pages |= {path: page.replace("h1", "h2") for path, page in pages.items()}
    advice = str(jig.crawl())
    assert "site may have changed" in advice and "was edited" not in advice


def test_clashes_are_explained(jig, serve):
    site = serve({"/": links("/item/1", "/item/2"), "/item/1": "<h1>A</h1><p>1", "/item/2": "<h1>A</h1><p>2"})
    jig.templates.add(template(site.origin, script=[extract(title="//h1", n="//p"), EMIT], key=["title"]))
    assert "same key as one from another page or row. Only one of them is kept (1 left out)" in str(
        jig.crawl()
    )
