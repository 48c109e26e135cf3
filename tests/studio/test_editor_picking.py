"""From an address to a template by clicking, in Chromium."""

from threading import Event

import pytest
from playwright.sync_api import expect

from support.crawling import EMIT, extract, template
from support.editor import Editor
from support.services import wait_until
from support.styled_shop import PASSWORD, WARES, styled_shop
from support.tls import TlsSite, certificate, server_context
from webjig import ScraperManager


@pytest.fixture
def editor(tab):
    return Editor(tab)


def test_signing_in_a_proposed_list_and_its_item_pages(postgres, studio_of, open_tab, stack, tmp_path):
    authority = certificate(tmp_path, "authority")
    site = stack.enter_context(
        TlsSite(styled_shop(needs_login=True), server_context(tmp_path, signer="authority"))
    )
    jig = stack.enter_context(
        ScraperManager(postgres.new_database(), ca_file=str(authority), delay=0, workers=1)
    )
    editor = Editor(tab := open_tab(studio_of(jig)))
    editor.start(f"{site.origin}/shop", wait_for="asks for a password")
    editor.shown.get_by_label("Email").click()
    editor.dialog.get_by_label("Email").fill("ann@clay.example")
    editor.dialog.get_by_label("Password").fill("wrong")
    editor.answer("Sign in")
    expect(editor.dialog).to_contain_text("did not accept")
    assert jig.secrets.list() == []
    editor.dialog.get_by_label("Password").fill(PASSWORD)
    editor.answer("Sign in")
    editor.sees("6 records on this page")
    editor.has_cell("Ships in 2 days")
    editor.press("Open each item's own page")
    expect(tab.get_by_role("button", name="Item's page")).to_have_attribute("aria-pressed", "true")
    editor.is_idle()
    editor.click("200 g")
    editor.click("matt")
    editor.has_fields("weight", "glaze")
    expect(tab.locator("aside .notice")).to_have_count(0)
    editor.save()
    assert jig.templates.get("site-details").data()["login"] == jig.templates.get("site").data()["login"]
    jig.crawl("site")
    found = [(r["title"], r["price"], r["weight"], r["glaze"]) for r in jig.records.iterate()]
    wanted = [(ware.title, ware.price, *map(dict(ware.facts).get, ("Weight", "Glaze"))) for ware in WARES]
    assert sorted(found) == sorted(wanted)
    assert [secret.name for secret in jig.secrets.list()] == ["site_password"]
    assert not any("s3cret" in str(body) for body in jig.templates.export())


def test_clicks_go_through_overlays_and_stretched_links_and_correct_fields(editor, jig, serve):
    site, tab = serve(styled_shop(overlay=True)), editor.tab
    editor.start(f"{site.origin}/shop")
    editor.click("Accept all")
    expect(editor.shown.locator(".backdrop")).to_be_hidden()
    editor.press("Clear")
    for text in ("Aldo", "Brera", "$10.50", "— Ships in 2 days", "3"):
        editor.click(text)
    editor.sees("Goes on to the next page")
    editor.has_fields("brand", "price", "note")
    editor.has_cell("11.5")
    editor.field("note").click()
    tab.get_by_role("textbox", name="from the end").fill("days")
    tab.keyboard.press("Tab")
    editor.has_cell("Ships in 2")
    editor.press("Open each item's own page")
    expect(tab.get_by_label("Page address")).to_have_value(f"{site.origin}/ware/0")
    editor.press("List")
    editor.field("brand").click()
    editor.press("Pick again")
    editor.click("Blue teapot")
    editor.has_cell("Blue milk jug")
    editor.save()
    assert "fetch" not in jig.templates.get("site").data()


def test_load_more_an_overlay_and_scrolling_in_a_browser(editor, jig, serve):
    site = serve(styled_shop(overlay=True))
    loop = {"do": "loop", "css": ".card", "steps": [extract(title={"css": "h3"}), EMIT]}
    jig.templates.add(template(f"{site.origin}/more", script=[loop], pattern="/more", links="none"))
    editor.edit_stored("items")
    editor.click("Keep them coming")
    editor.sees("18 records on this page")
    editor.click("Accept all")
    expect(editor.shown.locator(".consent")).to_have_count(0)
    editor.press("Remove: Clicks #further until no more comes")
    editor.sees("6 records on this page")
    editor.open(f"{site.origin}/feed")
    editor.answer("Start here instead")
    editor.sees("now starts at this page")
    editor.press("Scroll to the end")
    editor.sees("18 records on this page")
    editor.save()
    stored = jig.templates.get("items").data()
    assert (stored["seeds"], stored["fetch"]) == ([f"{site.origin}/feed"], "browser")
    assert stored["script"][:2] == [
        {"do": "click", "css": "#accept", "optional": True},
        {"do": "scroll", "until": "end"},
    ]


def test_another_address_moves_the_seed_and_a_running_script_is_cancelled(editor, jig, serve, stack):
    released = Event()
    stack.callback(released.set)
    first = serve(styled_shop())
    second = serve(styled_shop() | {"/slow": lambda _: str(released.wait(120))}, "127.0.0.2")
    editor.start(f"{first.origin}/shop")
    editor.press("Remove the field image")
    editor.open(f"{second.origin}/shop")
    editor.sees("now starts at this page")
    editor.save()
    jig.crawl()
    assert [second.origin in record["url"] for record in jig.records.iterate()] == [True] * len(WARES)

    area = editor.json()
    area.fill(area.input_value().replace('"script": [', '"script": [{"do": "open", "url": "\'/slow\'"},'))
    editor.show_fields()
    editor.press("Run the script")
    wait_until(lambda: second.hits.get("/slow"))
    editor.press("Cancel")
    editor.sees("Cancelled.")
    editor.press("Undo")
    editor.sees("6 records on this page")
