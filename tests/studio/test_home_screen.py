"""Signing in, and managing schedules, notifications and secrets in Chromium."""

import json

from playwright.sync_api import expect

from support.crawling import item_pages, template
from support.screens import answer, go, has_heading, is_told, press, sees


def fill(tab, **values):
    for label, value in values.items():
        tab.get_by_role("dialog").get_by_label(label.replace("_", " "), exact=True).fill(value)


def test_a_visitor_is_asked_for_the_token(jig, studio_of, open_tab):
    tab = open_tab(studio_of(jig), "/#/records")
    fill(tab, Token="wrong-token")
    answer(tab, "Sign in")
    sees(tab, "That is not this studio's token.")
    fill(tab, Token="long-enough")
    answer(tab, "Sign in")
    sees(tab, "No record yet")
    tab.reload()
    sees(tab, "No record yet")


def test_a_template_with_every_is_scheduled_from_its_row(jig, serve, studio_of, open_tab):
    site = serve(item_pages(3))
    detail = template(name="detail", sets=["shop"])
    jig.templates.add(template({"url": site.origin, "every": "6h"}, pattern="/$", sets=["shop"]), detail)
    tab = open_tab(studio_of(jig, runs_schedules=True))
    has_heading(tab, "Sites")
    row = tab.get_by_role("row").filter(has_text="127.0.0.1")
    sees(row, "“every 6h”, but only a schedule repeats a crawl")
    row.get_by_role("button", name="Schedule").click()
    fill(tab, How_often="soon")
    answer(tab, "Save")
    sees(tab.get_by_role("dialog"), "'soon' is not a length of time")
    fill(tab, How_often="1d", User_agent="nightly/1")
    answer(tab, "Save")
    sees(row, "in 6 hours")
    expect(row.get_by_role("cell").nth(4)).to_have_text("4")

    press(tab, "Pause schedule 1")
    sees(row, "paused")
    press(tab, "Edit schedule 1")
    fill(tab, How_often="0 6 1 1 *")
    answer(tab, "Save")
    sees(tab, "0 6 1 1 *")
    assert [own.settings["user_agent"] for own in jig.schedules.list()] == ["nightly/1"]
    tab.get_by_role("button", name="Remove schedule").click()
    answer(tab, "Remove")
    sees(row, "not scheduled")


def test_secrets_and_notifications_and_messages_that_name_no_command(tab, jig, serve):
    hook = serve({"*": "ok"})
    jig.templates.add(template(hook.origin + "/{shelf}", headers={"x-key": {"expr": "secret('key')"}}))
    go(tab, "home?tab=Secrets")
    tab.get_by_role("button", name="Crawl 127.0.0.1").click()
    fill(tab, shelf="top")
    answer(tab, "Crawl")
    is_told(tab, "the secret 'key' is not set: add it under Secrets")
    press(tab, "Add a secret")
    fill(tab, Name="key", Value="open-sesame")
    answer(tab, "Save")
    expect(tab.get_by_role("cell", name="key", exact=True)).to_be_visible()
    assert (jig.secrets.folder / "key").read_text().strip() == "open-sesame"
    assert "open-sesame" not in tab.content()

    tab.get_by_role("tab", name="Notifications").click()
    press(tab, "Add a notification")
    fill(tab, URL=f"{hook.origin}/hook", Only_these_fields="price, stock")
    tab.get_by_label("changed", exact=True).check()
    answer(tab, "Save")
    sees(tab, "changed in price, stock")
    press(tab, "Test notification 1")
    is_told(tab, "Sent a test message")
    assert "text" in json.loads(hook.log[-1].body)
    press(tab, "Remove notification 1")
    answer(tab, "Remove")
    expect(tab.get_by_text("changed in price, stock")).to_have_count(0)
    assert jig.notifications.list() == []
