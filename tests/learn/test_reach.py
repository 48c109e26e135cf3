"""Whether a crawl with a template for an item's page finds every item, and nothing else."""

import re

import pytest

from support.crawling import links
from support.loopback import Reply
from webjig.authoring.preview.outline import fields_in, page_steps

ITEMS = [f"/shop/item-{n}" for n in range(8)]
NUMBERS = "<nav aria-label=pagination><a href=#>1</a><a href=#>2</a></nav>"


def xml(root, entry, urls):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return Reply(f'<?xml version="1.0"?><{root}>{entries}</{root}>', type="application/xml")


def shop(serve, pager, more=None):
    pages = {path: f"<h1 class=name>Thing {path[-1]}</h1>{links('/shop')}" for path in ITEMS}
    return serve({"/shop": f"<div>{links(*ITEMS[:4])}</div>{pager}", **pages, **(more or {})})


def learn(author, site):
    return author.learn_template(site.origin + ITEMS[0], examples={"title": "Thing 0"})


@pytest.mark.parametrize(
    ("pager", "is_short"),
    [
        (NUMBERS, True),
        ("<button>Load more</button>", True),
        ("<a href='javascript:go(2)'>Next</a>", True),
        ("<p>Showing 1–4 of 8 results", True),
        ("<p>Showing 1–4 of 4 results", False),
        ("<button disabled>Next</button>", False),
        ("<div class=carousel><button>Next</button></div>", False),
        ("<div class=sizes><button>2</button></div><button>More</button>", False),
        ("<p>Showing 1–4 of 8 results <a href='/shop?page=2'>Next</a>", False),
    ],
)
def test_a_list_that_links_do_not_continue_is_noted(author, serve, pager, is_short):
    notes = learn(author, shop(serve, pager)).notes
    assert any(note.startswith("a crawl may miss items") for note in notes) == is_short


@pytest.mark.parametrize(("listed", "is_seed"), [(ITEMS, True), (ITEMS[:2], False), (["/about"], False)])
def test_a_sitemap_with_more_items_is_a_seed(author, serve, listed, is_seed):
    more = {
        "/robots.txt": lambda _: Reply(f"Sitemap: {site.origin}/maps.xml", type="text/plain"),
        "/maps.xml": lambda _: xml("sitemapindex", "sitemap", [f"{site.origin}/{n}.xml" for n in (1, 2)]),
        "/1.xml": lambda _: xml("urlset", "url", [f"{site.origin}/shop"]),
        "/2.xml": lambda _: xml("urlset", "url", [site.origin + path for path in listed]),
    }
    site = shop(serve, NUMBERS, more)
    learned = learn(author, site)
    assert learned.template["seeds"] == [site.origin + ITEMS[0], *[f"{site.origin}/maps.xml"] * is_seed]
    assert any("may miss items" in note for note in learned.notes) != is_seed


def wiki(serve, missing):
    def page(request):
        name = request.path.partition("=")[2]
        menu = links(*(f"/wiki.php?id={own}" for own in ("tea", "milk", "rye")))
        known = f"<h1>All about {name}</h1><p class=editor>Ed {name}</p>"
        return (known if name in ("tea", "milk", "rye", "oats") else missing.format(name)) + menu

    return serve({"/wiki.php": page})


@pytest.mark.parametrize("missing", ["<h1>This topic does not exist yet</h1>", "<h1>Create {}</h1>"])
def test_a_missing_page_with_status_200_gives_no_record(author, serve, missing):
    url = wiki(serve, missing).origin + "/wiki.php?id="
    learned = author.learn_template(url + "tea", examples={"title": "All about tea", "editor": "Ed tea"})
    counts = [len(author.try_template(learned.template, url + name).records) for name in ("oats", "figs")]
    assert counts == [1, 0]
    assert list(fields_in(page_steps(learned.template["script"]))) == ["title", "editor"]  # for the studio


def test_a_missing_page_that_nothing_tells_apart_is_noted(author, serve):
    url = wiki(serve, "<h1>Create {}</h1>").origin + "/wiki.php?id=tea"
    notes = author.learn_template(url, examples={"title": "All about tea"}).notes
    assert any("a broken link may give a record" in note for note in notes)


def test_a_list_that_only_a_menu_leads_to_is_found(author, serve):
    pages = {path: f"<nav>{links('/shoplist')}</nav><h1>Thing {path[-1]}</h1>" for path in ITEMS[:3]}
    site = serve({"/shoplist": links(*pages), **pages})
    assert learn(author, site).confidence["title"].reason == "3 of 3 pages have it"


@pytest.mark.parametrize(
    ("following", "denied", "allowed"),
    [
        ("/shop?page=2", ["/shop?sort=price", "/shop?page=2&tags=a,b"], ["/shop?tags=a", "/sale?sort=price"]),
        (
            "/shop/sort:new/page:2/",
            ["/shop/sort:old/", "/shop/sort:new/tags:a,b/"],
            ["/shop/sort:new/page:9/"],
        ),
    ],
)
def test_a_lists_other_orders_and_combined_filters_are_denied(author, serve, following, denied, allowed):
    site = shop(serve, f"{links(*denied)}<p class=pager><a rel=next href='{following}'>Next</a>")
    rule = re.compile("|".join(learn(author, site).template["deny"]))
    assert [
        path for path in (following, *denied, *allowed, *ITEMS) if rule.search(site.origin + path)
    ] == denied
