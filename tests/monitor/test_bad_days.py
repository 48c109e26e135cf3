"""A page that could not be read proves nothing: no record goes, none is overwritten, and an alarm names the cause."""

import time

import pytest

from support.crawling import extract, links, paths, webjig
from support.loopback import Reply

MAINTENANCE = "<title>Sorry</title><p>We are making things better."


def alarms(jig):
    return [alarm.kind for report in jig.health.list() for alarm in report.alarms]


def test_faults_of_lists_and_of_the_whole_site_change_nothing(jig, shop, news):
    jig.templates.add(shop.template())
    jig.crawl()
    assert len(news()) == 12
    moved = Reply("", 301, headers={"location": "/broken"})
    for faults, alarm in [
        ({"/list/0": Reply("", 500)}, "down"),
        ({"/list/0": Reply("", 403)}, "blocked"),
        ({"/list/0": moved, "/broken": Reply("", 503)}, "down"),
        ({"/item/s1": moved, "/broken": Reply("", 503)}, None),
        ({"/robots.txt": Reply("User-agent: *\nDisallow: /list/", type="text/plain")}, "robots"),
        ({"*": Reply("", 403)}, "blocked"),
        ({"*": Reply("", 404)}, "not-found"),
        ({}, None),
    ]:
        shop.faults = faults
        jig.crawl()
        assert (news(), alarm in (alarms(jig) or [None])) == ([], True), faults


def test_a_site_that_is_down_has_its_own_alarm_and_stays_due(jig, shop):
    jig.templates.add(shop.template(seeds=[{"url": shop.origin, "every": "1d"}]))
    shop.faults = {"*": Reply("", 503)}
    jig.crawl()
    said = webjig("health", status=1)
    assert "the site is down" in said.stdout and "url_pattern" not in said.stdout + said.stderr
    shop.faults = {}
    assert (jig.crawl().records["new"], alarms(jig)) == (12, [])


def test_a_wrong_password_changes_nothing(jig, shop, news, monkeypatch):
    form = "<form method=post><input name=pw></form>"
    welcome = Reply("Welcome", headers={"set-cookie": "member=1"})
    shop.faults = {
        "/login": lambda request: welcome if request.body == b"pw=right" else form,
        "/": lambda request: links("/list/0", "/list/1") if request.headers["cookie"] else form,
    }
    steps = [{"do": "open", "from_form": "form", "form": "{'pw': secret('PW')}"}]
    login = {"url": f"{shop.origin}/login", "steps": steps, "check": "css('form') == null"}
    monkeypatch.setenv("WEBJIG_SECRET_PW", "right")
    jig.templates.add(shop.template(login=login))
    jig.crawl()
    assert len(news()) == 12
    monkeypatch.setenv("WEBJIG_SECRET_PW", "wrong")
    jig.crawl()
    assert (news(), alarms(jig)) == ([], ["login"])


@pytest.mark.parametrize("kind", ["open", "download"])
def test_a_failed_request_of_a_step_keeps_the_old_value(jig, shop, news, kind):
    shop.faults = {"/extra": "<p>In stock"}
    url = f"{shop.origin}/extra"
    if kind == "open":
        keys = {"steps": [{"do": "open", "url": repr(url)}, extract(extra={"css": "p"})]}
    else:
        keys = {"fields": {"extra": {"expr": repr(url), "download": True}}}
    jig.templates.add(shop.template(**keys))
    jig.crawl()
    assert len(news()) == 12
    shop.faults = {"/extra": Reply("", 503)}
    for _ in range(2):
        jig.crawl()
    assert news() == []
    assert [bool(record["extra"]) for record in jig.records.iterate(current=True)] == [True] * 12


def test_maintenance_on_the_whole_site_is_held_until_it_ends_or_is_accepted(jig, shop, news):
    jig.templates.add(shop.template())
    jig.crawl()
    news()
    for faults in ({"*": MAINTENANCE}, {"*": MAINTENANCE}, {}, {"*": MAINTENANCE}):
        shop.faults = faults
        jig.crawl()
        [report] = jig.health.list()
        assert (news(), report.state) == ([], "broken" if faults else "healthy")
    assert jig.health.accept() == ["shop"]
    assert [change for change, _ in news()] == ["gone"] * 12
    shop.faults = {}
    jig.crawl()
    assert [change for change, _ in news()] == ["back"] * 12


def test_a_few_blank_pages_are_not_believed_at_first_sight(jig, open_shop, news):
    shop = open_shop(40)
    jig.templates.add(shop.template())
    jig.crawl()
    news()
    blanks = ["<html></html>", "<h1>Page not found</h1>", "<div id=app></div>", "<h1>Oops</h1>", MAINTENANCE]
    shop.faults = {f"/item/s{number}": page for number, page in enumerate(blanks)}
    shop.prices["s9"] = 1
    jig.crawl()
    assert (news(), jig.health.list()[0].held) == ([("changed", "s9")], 5)
    shop.faults = {}
    jig.crawl()
    assert (news(), jig.health.list()[0].held) == ([], 0)


def test_lastmod_hides_neither_a_second_change_in_a_day_nor_the_end_of_maintenance(jig, shop, news):
    def list_in_sitemap(lastmod):
        entries = (
            f"<url><loc>{shop.origin}/item/{sku}</loc><lastmod>{lastmod}</lastmod></url>"
            for sku in shop.prices
        )
        sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(entries)}</urlset>'
        shop.faults["/sitemap.xml"] = Reply(sitemap, type="application/xml")

    jig.templates.add(shop.template(seeds=[f"{shop.origin}/sitemap.xml"]))
    list_in_sitemap(time.strftime("%Y-%m-%d", time.gmtime()))
    jig.crawl()
    news()
    shop.prices["s1"] = 1
    jig.crawl()
    assert news() == [("changed", "s1")]
    list_in_sitemap("2020-01-01T10:00:00Z")
    shop.prices["s2"], shop.faults["/item/s2"] = 2, MAINTENANCE
    jig.crawl()
    del shop.faults["/item/s2"]
    shop.site.log.clear()
    jig.crawl()
    assert (news(), paths(shop.site)) == ([("changed", "s2")], ["/sitemap.xml", "/item/s2"])


def test_a_first_pass_of_mostly_dead_links_is_not_healthy_until_it_is_accepted(jig, shop):
    shop.faults = {f"/item/s{number}": Reply("", 404) for number in range(9)}
    jig.templates.add(shop.template())
    for _ in range(2):
        assert [(alarm.kind, alarm.message) for alarm in jig.crawl().alarms] == [
            ("dead-links", "9 of 12 linked pages were not found")
        ]
        assert jig.health.list()[0].state == "broken"
    jig.health.accept()
    jig.crawl()
    (report,) = jig.health.list()
    assert report.state == "healthy"
    assert report.warnings[0].startswith("9 of 12 linked pages were not found, such as http")
