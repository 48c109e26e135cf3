"""What is gone does go, whichever crawl finds that out, and the sinks are told."""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from support.crawling import item_pages, json_lines, template, webjig
from support.services import consume_until


def current(jig):
    return {record["sku"] for record in jig.records.iterate(current=True)}


def test_a_seed_that_is_not_due_holds_up_no_other_site(jig, open_shop, news):
    daily, other = open_shop(), open_shop(host="127.0.0.2")
    jig.templates.add(
        [daily.template("daily", seeds=[{"url": daily.origin, "every": "1d"}]), other.template()]
    )
    jig.crawl()
    news()
    del other.prices["s3"]
    jig.crawl()
    assert news() == [("gone", "s3")]
    assert [(each.template, each.pages, each.records) for each in jig.health.list()] == [
        ("daily", 12, 12),
        ("shop", 11, 11),
    ]


def test_a_trial_crawl_keeps_nothing_current_and_a_removed_template_s_records_go(jig, open_shop, news):
    shop, other = open_shop(), open_shop(1, "127.0.0.2")
    jig.templates.add([shop.template(), other.template("other")])
    jig.crawl("shop")
    del shop.prices["s3"]
    jig.crawl("all")
    assert ("gone", "s3") in news()
    assert [report.template for report in jig.health.list()] == ["other", "shop"]
    jig.templates.remove("shop")
    assert (len(news()), current(jig)) == (11, {"s0"})
    assert (jig.records.search("*:*").total, jig.records.search("*:*", current=True).total) == (13, 1)


def test_a_template_has_one_verdict_by_whatever_name_it_is_crawled(jig, open_shop, news):
    shop = open_shop()
    jig.templates.add([shop.template(), open_shop(1, "127.0.0.2").template("other")])
    jig.crawl("all")
    news()
    shop.price_class = "cost"
    for name in ("all", "shop"):
        jig.crawl(name)
        [report] = jig.health.list("shop")
        assert (news(), report.state, report.held) == ([], "broken", 12)


def test_edits_of_a_template_are_told_from_the_site_s_and_doubtful_results_get_a_warning(jig, shop):
    def warnings():
        return " ".join(jig.health.list("shop")[0].warnings)

    jig.templates.add(shop.template(fields={"colour": {"css": ".colour"}}, key=["sku"]))
    jig.crawl()
    assert "colour: empty in every record" in warnings()
    shop.prices["s4"] = 1
    jig.templates.add(shop.template(fields={"colour": {"expr": "'red'"}}, key=["sku"]))
    jig.crawl()
    changes = json_lines(webjig("changes", "--since", "1h", "--json"))[12:]
    assert [change["record"]["sku"] for change in changes if change["cause"] == "site"] == ["s4"]
    assert len(changes) == 12
    assert [
        change.fields["price"] for change in jig.records.changes(field="price") if change.change == "changed"
    ] == [{"old": 14, "new": 1}]
    jig.templates.add(shop.template(fields={"price": {"css": "s", "then": "int(value)"}}, key=["sku"]))
    jig.crawl()
    assert "price: 12 of 12 values differ since revision 3" in warnings()


def test_pages_that_an_edited_loop_no_longer_follows_go_because_of_the_template(jig, serve):
    def crawl(rows):
        loop = {"do": "loop", "css": rows, "steps": [{"do": "follow", "css": "a"}]}
        listing = {"name": "list", "url_pattern": "/$", "seeds": [site.origin], "script": [loop]}
        jig.templates.add([listing, template(site.origin, seeds=[])])
        jig.crawl()

    rows = "".join(f'<li><a href="/item/{number}">item</a>' for number in range(3))
    site = serve(item_pages(3) | {"/": f"<ul>{rows}</ul>"})
    crawl("li")
    crawl("li:not(:last-child)")
    assert [(change.change, change.cause) for change in jig.records.changes()] == [("gone", "template")]


def test_a_new_key_is_announced_and_the_records_are_carried_over(jig, shop, news):
    jig.templates.add(shop.template())
    jig.crawl()
    shop.prices["s1"] = 1
    jig.crawl()
    Path("shop.json").write_text(json.dumps(shop.template(key=["sku"])))
    assert "webjig template carry-over shop" in webjig("template", "add", "shop.json").stderr
    webjig("template", "carry-over", "shop")
    news()
    jig.crawl()
    assert news() == []
    assert sorted(record["_version"] for record in jig.records.iterate()) == [1] * 11 + [2]


def test_retention_drops_old_versions_and_log_entries_but_no_record(jig, shop):
    jig.templates.add(shop.template())
    jig.crawl()
    shop.prices["s1"] = 1
    jig.crawl()
    with closing(sqlite3.connect("webjig.db")) as connection, connection:
        connection.execute("UPDATE changes SET at = at - 2 * 3600")
    assert len(list(jig.records.changes(since="1d"))) > 0
    shop.prices["s1"] = 2
    jig.crawl(keep_history="1h")
    assert [change.fields for change in jig.records.changes(since="1d")][-1:] == [
        {"price": {"old": 1, "new": 2}}
    ]
    assert len(list(jig.records.changes(since="1d"))) == 1
    assert (len(current(jig)), len(list(jig.records.iterate(history=True)))) == (12, 13)


def test_sinks_mark_delete_or_keep_gone_records_and_purge_empties_them(jig, shop, solr, activemq):
    def in_solr(core):
        return {document["id"]: "_gone_at" in document for document in solr.select(core)}

    def in_table():
        with closing(sqlite3.connect("copy.db")) as connection, suppress(sqlite3.OperationalError):
            return connection.execute("select count(*) from shop").fetchone()[0]

    def consume(rows):
        consume_until(jig.sinks, activemq.url("gone-copy"), "copy.db", lambda: in_table() == rows)

    marking, deleting = solr.new_core(), solr.new_core()
    webjig("sink", "add", marking, "--gone", "mark")
    for url, gone in (
        (deleting, "delete"),
        (activemq.url("gone-copy"), "delete"),
        (activemq.url("gone-kept"), None),
    ):
        jig.sinks.add(url, gone=gone)
    jig.templates.add(shop.template())
    jig.crawl()
    consume(12)
    price = shop.prices.pop("s3")
    jig.crawl()
    [gone] = [record["_id"] for record in jig.records.iterate() if "_gone_at" in record]
    consume(11)
    assert [record_id for record_id, is_gone in in_solr(marking).items() if is_gone] == [gone]
    assert (len(in_solr(deleting)), in_table(), len(activemq.drain("gone-kept"))) == (11, 11, 12)
    assert jig.records.search("*:*", solr=marking, current=True).total == 11

    shop.prices["s3"] = price
    jig.crawl()
    consume(12)
    assert [in_solr(core)[gone] for core in (marking, deleting)] == [False, False]
    assert (in_table(), activemq.drain("gone-kept")) == (12, [])

    webjig("purge", "--template", "shop", "--dry-run")
    webjig("purge", "--template", "shop", status=2, input="")
    assert len(current(jig)) == 12
    webjig("purge", "--template", "shop", "--yes")
    consume(0)
    webjig("consume", activemq.url("gone-copy"), "--to", "copy.db", "--idle", 0.2)
    assert (current(jig), in_solr(marking), in_solr(deleting), in_table()) == (set(), {}, {}, 0)
    assert jig.crawl().records["new"] == 12
