"""Error pages that answer 200, in the site's usual layout."""

import pytest

from support.crawling import EMIT, extract, links, template
from support.loopback import Reply
from webjig.page.error_messages import outage_message, says_not_found
from webjig.page.page import Page


def in_layout(main, title="Acme"):
    navigation = links(*(f"/about/{number}" for number in range(12)))
    return f"<title>{title}</title><nav>{navigation}</nav><main>{main}</main><footer>{'Small print. ' * 200}</footer>"


MAINTENANCE = in_layout("<h1>Down for maintenance</h1>")
FOREIGN = in_layout("<h1>Huoltokatko</h1>")


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (MAINTENANCE, "outage"),
        (in_layout("<h1>Goods</h1><p>Something went wrong. Please reload."), "outage"),
        (in_layout("", "Site maintenance"), "outage"),
        ('{"error": "quota", "items": []}', "outage"),
        (in_layout("<h1>Page not found</h1><p>Something went wrong."), "not found"),
        ('{"error": "No such item: not found"}', "not found"),
        ('{"error": null, "items": [{"error": "E12"}]}', None),
        (in_layout("<h1>Garden maintenance tools</h1>"), None),
        (
            in_layout(
                '<a href="/news/1">Something went wrong</a><p hidden>Try again later<script>"rate limit"</script>'
            ),
            None,
        ),
    ],
    ids=range(9),
)
def test_what_a_page_says(body, kind):
    page = Page("http://a.example/", body.encode())
    said = "outage" if outage_message(page, in_body=True) else "not found" if says_not_found(page) else None
    assert said == kind


class Catalogue:
    """Ten rows on one list, each with a page."""

    def __init__(self, serve):
        self.prices, self.site = dict.fromkeys(range(10), 5), serve({})
        self.pages = self.site.pages
        self.pages["/list"] = lambda request: in_layout(
            "".join(f'<li><a href="/item/{n}">s{n}</a><b>{price}</b>' for n, price in self.prices.items())
        )
        self.pages["/robots.txt"] = ""
        self.pages["*"] = lambda request: in_layout(
            f"<h1>{request.path}</h1><i>s{request.path[6:]}</i><q>Fine</q>"
        )

    def rows(self, *steps, **keys):
        loop = {"do": "loop", "css": "li", "steps": list(steps)}
        return template(
            f"{self.site.origin}/list", name="rows", pattern="/list", script=[loop], links="none", **keys
        )


def test_a_list_that_says_it_is_unavailable_is_held_for_as_long_as_it_does(jig, serve, news):
    pages = {f"/item/{n}": f"<h1>s{n}</h1>" for n in range(12)}
    lists = {f"/list/{n}": in_layout("<h1>Goods</h1>" + links(*list(pages)[n::6])) for n in range(6)}
    site = serve({"/": links(*lists), **lists, **pages})
    jig.templates.add(template(site.origin, script=[extract(sku="//h1"), EMIT]))
    jig.crawl()
    news()
    site.pages["/list/0"] = in_layout("<h1>Goods</h1><p>Something went wrong while loading.")
    for _ in range(2):
        jig.crawl()
        assert (news(), "/list/0" in jig.health.list()[0].warnings[0]) == ([], True)
    site.pages["/list/0"] = in_layout("<h1>Goods</h1><p>No products.")
    jig.crawl()
    assert news() == [("gone", "s0"), ("gone", "s6")]


@pytest.mark.parametrize("key", ["sku", "name"])
def test_a_changed_carried_value_does_not_make_an_error_page_believed(jig, serve, news, key):
    shop = Catalogue(serve)
    rows = shop.rows(
        extract(name={"css": "a"}, price={"css": "b"}), {"do": "follow", "css": "a", "carry": True}
    )
    jig.templates.add(
        [rows, template(script=[extract(sku={"css": "i"}, note={"css": "q"}), EMIT], key=[key])]
    )
    jig.crawl()
    news()
    shop.prices |= {1: 6, 2: 6}
    shop.pages |= {"/item/1": MAINTENANCE, "/item/2": FOREIGN}
    jig.crawl()
    assert (news(), jig.health.list("items")[0].held) == ([], 2)
    del shop.pages["/item/2"]
    jig.crawl()
    assert news() == [("changed", "s2")]
    del shop.pages["/item/1"]
    jig.crawl()
    assert (news(), jig.health.list("items")[0].held) == ([("changed", "s1")], 0)


def test_one_bad_opened_page_keeps_its_record_and_gives_only_a_warning(jig, serve, news):
    shop = Catalogue(serve)
    steps = (
        extract(sku={"css": "a"}, price={"css": "b"}),
        {"do": "open", "css": "a"},
        extract(note="//q"),
        EMIT,
    )
    jig.templates.add(shop.rows(*steps, key=["sku"]))
    jig.crawl()
    news()
    for fault, words in ((MAINTENANCE, "unavailable"), (Reply("", 503), "503"), (Reply("", 404), "a step")):
        shop.pages["/item/1"] = fault
        shop.prices[2] += 1
        jig.crawl()
        [report] = jig.health.list()
        assert (news(), report.alarms, words in report.warnings[0]) == ([("changed", "s2")], [], True)
        del shop.pages["/item/1"]
        jig.crawl()


def test_a_sitemap_that_ends_early_is_no_evidence(jig, shop, news):
    entries = "".join(f"<url><loc>{shop.origin}/item/{sku}</loc></url>" for sku in shop.prices)
    jig.templates.add(shop.template(seeds=[f"{shop.origin}/sitemap.xml"]))
    for text, changes in ((f"{entries}</urlset>", 12), (entries[:-150], 0), (entries[:-150], 0)):
        shop.faults["/sitemap.xml"] = Reply(f'<?xml version="1.0"?><urlset>{text}', type="application/xml")
        jig.crawl()
        assert len(news()) == changes
    assert "ends early" in jig.health.list()[0].alarms[0].message
