"""The studio in Chromium with PostgreSQL, an HTTPS site and a real Solr."""

import pytest
from playwright.sync_api import expect

from support.screens import Bookshop, answer, exported, finds, go, has_heading, is_told, press, sees
from webjig import ScraperManager


@pytest.mark.timeout(600)  # it may be the test that waits for Solr and PostgreSQL to start
def test_from_a_new_sink_to_an_export_of_its_hits(stack, tmp_path, postgres, solr, studio_of, open_tab):
    shop, core = Bookshop(stack, tmp_path, books=9), solr.new_core()
    jig = stack.enter_context(
        ScraperManager(postgres.new_database(), delay=0, workers=1, ca_file=shop.ca_file)
    )
    jig.templates.add(shop.template())
    jig.crawl()
    tab = open_tab(studio_of(jig))

    tab.get_by_role("tab", name="Sinks").click()
    press(tab, "Add a sink")
    tab.get_by_role("dialog").get_by_label("URL").fill(core)
    answer(tab, "Save")
    expect(tab.get_by_role("cell", name=core)).to_be_visible()
    go(tab, "runs/1")
    has_heading(tab, "#1 undelivered")
    sees(tab, "has yet to get 9 records")
    press(tab, "See the sinks")
    with tab.expect_response(lambda response: "/init" in response.url) as reply:
        press(tab, "Set up the core sink 1")
    assert reply.value.ok
    jig.sinks.deliver()
    assert len(solr.select(core)) == 9
    go(tab, "runs/1")
    has_heading(tab, "#1 finished")

    go(tab, "records?q=price:[12 TO *]")
    tab.get_by_label("Where to search").select_option(label=core)
    tab.wait_for_url("**/*sink=1*")
    go(tab, "records?q=price:[12 TO *]&sink=1")
    finds(tab, "7 records")
    press(tab.get_by_label("Facets"), "C++ 2")
    finds(tab, "2 records")
    assert sorted(row["title"] for row in exported(tab)) == ["Book 3", "Book 6"]

    jig.sinks.remove(core)
    press(tab, "Export")
    is_told(tab, "The export failed: there is no sink 1")
