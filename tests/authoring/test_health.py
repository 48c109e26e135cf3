import json

import pytest

from support.crawling import EMIT, extract, links, template, webjig
from support.redesigns import CHANGES, redesigned, rename_classes
from webjig import ScraperManager

FIELDS = {
    "sku": "//th[.='SKU']/../td",
    "title": {"css": "main > h1"},
    "price": {"css": ".price", "then": "number(value) * 100"},
}


def shop(count, price=lambda n: f"${n + 1}.50"):
    def product(n):
        info = f"<table><tr><th>SKU<td>K{n}<tr><th>Colour<td>red</table>"
        offer = f'<p class="price">{price(n)}</p>' * bool(price(n))
        return f"<main><h1>Kettle {n}</h1>{offer}{info}</main>"

    pages = {f"/item/{n}": product(n) for n in range(count)}
    return {"/": f"<main>{links(*pages)}</main>", **pages}


def crawled(jig, site, **keys):
    jig.templates.add(template(site.origin, script=[extract(**FIELDS), EMIT], **keys))
    assert not jig.crawl().alarms


def redesign(site, *changes):
    site.pages = {path: redesigned(html, changes) for path, html in site.pages.items()}


def prices(jig):
    return sorted(record["price"] or 0 for record in jig.records.iterate())


def test_a_collapsed_field_is_named_and_held_until_the_template_is_mended(postgres, serve):
    database_url = postgres.new_database()
    site, hook, db = serve(shop(20)), serve({"/hook": "ok"}), ("--db", database_url)
    with ScraperManager(database_url, delay=0, workers=1, keep_runs=2) as jig:
        crawled(jig, site)
        good = prices(jig)
        webjig("health", *db)
        redesign(site, rename_classes)
        for _ in range(3):  # it does not become the usual
            summary = jig.crawl(webhook=f"{hook.origin}/hook")
            assert "price: filled in 0% of the records, and in 100% before" in str(summary)
        assert (summary.records["held"], prices(jig)) == (20, good)
        assert [alarm["field"] for alarm in json.loads(hook.log[0].body)["alarms"]] == ["price"]
        said = webjig("health", *db, status=1).stdout
        assert all(text in said for text in ("BROKEN price", f"{site.origin}/item/", "20 changes held"))
        proposed = webjig("template", "repair", "items", "--delay", 0, *db)
        assert "price: restored; it gives 8 of the 8" in proposed.stderr
        assert json.loads(proposed.stdout)["script"][0]["fields"]["price"]["then"] == "number(value) * 100"
        assert jig.templates.get("items").revision == 1
        webjig("template", "repair", "items", "--delay", 0, "--apply", *db)
        assert not jig.crawl().alarms
        assert (prices(jig), jig.health.list()[0].held) == (good, 0)
        assert {record["_version"] for record in jig.records.iterate()} == {1}


def test_accepting_stores_what_was_held(jig, serve):
    site = serve(shop(12))
    crawled(jig, site)
    site.pages = shop(12, price=lambda n: "")
    jig.crawl()
    assert "NOT restored" in webjig("template", "repair", "items", "--delay", 0, status=1).stderr
    webjig("health", "--accept")
    assert (prices(jig), jig.records.search("price:*").total, jig.crawl().alarms) == ([0] * 12, 0, [])


@pytest.mark.parametrize(
    ("count", "price", "emptied"),
    [
        (40, lambda n: f"${n + 1}.50" * bool(n % 5), 8),
        (40, lambda n: f"${n + 7}.99", 0),
        (3, lambda n: "", 3),
    ],
    ids=["a fifth sold out", "all prices change", "a small sample"],
)
def test_ordinary_variation_raises_no_alarm_and_is_stored(jig, serve, count, price, emptied):
    site = serve(shop(count))
    crawled(jig, site)
    site.pages = shop(count, price)
    summary = jig.crawl()
    assert (summary.alarms, summary.records["held"], prices(jig).count(0)) == ([], 0, emptied)
    assert summary.records["changed"] == (emptied or count)


def test_a_broken_key_shows_through_the_rejects_and_all_is_repaired(jig, serve):
    site = serve(shop(12))
    crawled(jig, site, key=["sku"])
    redesign(site, *CHANGES)
    assert {"sku", "price", None} <= {alarm.field for alarm in jig.crawl().alarms}
    jig.templates.add(jig.repair_template("items").template)
    assert jig.crawl().records["unchanged"] == 12


def test_a_loop_and_its_next_link_are_repaired(jig, serve):
    def listing(page):
        cards = "".join(
            f'<li class="card"><b class="name">Tea {page}{n}</b><i class="cost">{page}.{n}5</i>'
            for n in range(5)
        )
        return f'<main><ul>{cards}</ul><a class="on" href="/item/{min(page + 1, 3)}">Next</a></main>'

    site = serve({f"/item/{page}": listing(page) for page in (1, 2, 3)})
    fields = extract(name={"css": ".name"}, cost={"css": ".cost", "then": "number(value)"})
    script = [
        {"do": "loop", "css": ".card", "steps": [fields, EMIT]},
        {"do": "follow", "css": ".on", "same_depth": True},
    ]
    jig.templates.add(template(f"{site.origin}/item/1", script=script))
    jig.crawl()
    redesign(site, rename_classes)
    assert [alarm.kind for alarm in jig.crawl().alarms] == ["records"]
    jig.templates.add(jig.repair_template("items").template)
    assert jig.crawl().records["unchanged"] == 15
