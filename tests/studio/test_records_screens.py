"""The home, records and changes screens in Chromium, over an HTTPS site and PostgreSQL."""

import pytest
from playwright.sync_api import expect

from support.crawling import item_pages, template
from support.screens import Bookshop, answer, exported, finds, go, has_heading, press, sees
from webjig import ScraperManager


@pytest.fixture
def shop(stack, tmp_path):
    return Bookshop(stack, tmp_path)


@pytest.fixture
def jig(stack, postgres, shop):
    return stack.enter_context(
        ScraperManager(postgres.new_database(), delay=0, workers=1, ca_file=shop.ca_file)
    )


def test_what_two_crawls_found(tab, jig, shop, serve):
    jig.templates.add(shop.template(), template(serve(item_pages(4)).origin, pattern="^http:.*/item"))
    jig.crawl(archive=True)
    shop.prices |= {0: 5, 1: 22, 30: 40, 31: 41, 32: 42}
    del shop.prices[29]
    jig.crawl("books")

    check_the_home_screen_and_the_changes(tab, shop)
    check_a_changed_and_a_gone_record(tab)
    check_that_a_run_shows_only_its_own_records(tab)
    check_facets_and_export(tab)
    check_columns(tab)


def check_the_home_screen_and_the_changes(tab, shop):
    go(tab, "home")
    row = tab.get_by_role("row").filter(has_text=shop.site.origin.removeprefix("https://"))
    expect(row.get_by_role("cell").nth(4)).to_have_text("32")
    expect(row.get_by_role("cell").nth(2)).not_to_have_text("never")
    press(row, "2 changed, 3 new, 1 gone")
    has_heading(tab, "Changes")
    expect(tab.locator("tbody tr")).to_have_count(6)
    press(tab, "2 changed")
    expect(tab.locator("tbody tr")).to_have_count(2)
    sees(tab, "price 10 → 5 -50%")
    tab.get_by_label("With first crawls").check()
    sees(tab, "33 new")
    go(tab, "changes?field=language")
    sees(tab, "No change to show")


def check_a_changed_and_a_gone_record(tab):
    go(tab, "changes")
    press(tab, "Book 0")
    expect(tab.get_by_role("img", name="price over time: from 10 to 5")).to_be_visible()
    sees(tab, "as fetched on")
    sees(tab, "This copy is older than the values above")
    go(tab, 'records?q=title:"Book 29"')
    expect(tab.get_by_role("cell", name="gone Book 29")).to_be_visible()
    press(tab, "Book 29")
    sees(tab, "It was found gone on")
    expect(tab.frame_locator("iframe").locator("b")).to_have_text("39")
    expect(tab.get_by_text("This copy")).to_have_count(0)


def check_that_a_run_shows_only_its_own_records(tab):
    for run, count in ((1, 34), (2, 32)):
        go(tab, f"runs/{run}")
        press(tab, "See the records")
        finds(tab, f"{count} records")
    assert {row["title"] for row in exported(tab)} == {f"Book {n}" for n in range(33) if n != 29}


def check_facets_and_export(tab):
    go(tab, "records")
    finds(tab, "37 records")
    tab.get_by_label("Hide gone records").check()
    finds(tab, "36 records")
    tab.get_by_label("Search", exact=True).fill("price:[20 TO *]")
    tab.keyboard.press("Enter")
    finds(tab, "23 records")
    press(tab.get_by_label("Facets"), "C++ 7")
    finds(tab, "7 records")
    assert sorted(float(row["price"]) for row in exported(tab)) == [22, 25, 28, 31, 34, 37, 40]


def check_columns(tab):
    go(tab, "records?filter=_template:books")
    expect(tab.get_by_role("columnheader")).to_have_count(8)
    press(tab, "Columns (2 hidden)")
    tab.get_by_role("dialog").get_by_label("_extra6").check()
    tab.get_by_role("dialog").get_by_label("language").uncheck()
    answer(tab, "Show")
    press(tab.locator("thead"), "_extra6")
    sees(tab, "_extra6 ↑")
    press(tab, "Next")
    sees(tab, "26–33 of 33")
    expect(tab.get_by_role("columnheader").nth(2)).to_have_text("extra0")
    expect(tab.get_by_label("Facets").locator("summary")).to_have_count(11)
