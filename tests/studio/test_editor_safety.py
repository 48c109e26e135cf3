"""Nothing that a person has made is lost or doubled, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from support.crawling import EMIT, extract, item_pages, template, titles
from support.editor import Editor
from support.services import wait_until

PART = {"name": "Part", "description": "theirs", "fields": {"title": "string"}}


@pytest.fixture
def editor(tab):
    return Editor(tab)


def test_typed_json_comments_and_the_focus_outlast_clicks_undo_and_saving(editor, jig, serve):
    site, tab = serve({"/item": "<h1>Kettle</h1><p class=maker>Acme</p><p class=colour>Red</p>"}), editor.tab
    jig.templates.add(template(f"{site.origin}/item"))
    editor.edit_stored("items")
    area = editor.json()
    commented = area.input_value().replace('"title"', '// as on the label\n"title"')
    area.fill(commented)
    editor.click("Acme")
    editor.sees("Added the field maker")
    picked = area.input_value()
    assert "// as on the label" in picked
    area.fill(broken := picked.replace('"script"', '"max_depth" 2, "script"'))
    expect(tab.locator(".fault")).to_contain_text("not JSON")
    editor.press("New")
    editor.answer("Cancel")
    for action, text in (
        ("Undo", picked),
        ("Undo", commented),
        ("Redo", picked),
        ("Redo", broken),
        ("Undo", picked),
    ):
        editor.press(action)
        expect(area).to_have_value(text)

    editor.show_fields()
    editor.field("maker").fill("title")
    tab.keyboard.press("Enter")
    editor.sees("There is a field title already")
    expect(editor.field("maker")).to_have_value("maker")
    held = []
    tab.route("**/picks?", lambda route: held.append(route))
    editor.click("Red")
    wait_until(lambda: tab.evaluate("true") and held, "the pick")  # routes are handled only during a call
    editor.field("maker").fill("bra")
    held[0].continue_()
    expect(editor.field("colour")).to_be_visible()
    tab.keyboard.type("nd\n")
    editor.has_fields("title", "brand", "colour")
    expect(editor.field("brand")).to_be_focused()

    valid = editor.json().input_value()
    area.fill(valid.replace('"script"', '"model": "Widget", "script"'))
    expect(tab.locator(".fault")).to_contain_text("add it on the Templates screen")
    login = {"url": site.origin, "steps": [{"do": "open", "url": "'/'", "form": "{'password': 'hunter2'}"}]}
    area.fill(valid.replace('"script"', f'"login": {json.dumps(login)}, "script"'))
    editor.save()
    body = jig.templates.get("items").body
    assert "// as on the label" in body and "secret('items_password')" in body and "hunter2" not in body
    assert (jig.secrets.folder / "items_password").read_text() == "hunter2\n"


def test_renaming_rolling_back_and_restoring_keep_sets_and_records(editor, jig, serve):
    site, tab = serve(item_pages(3)), editor.tab
    jig.templates.add(template(site.origin))
    jig.templates.define_set("all", ["items"])
    jig.crawl("all")
    editor.edit_stored("items")
    tab.get_by_label("Template name").fill("wares")
    editor.press("Save")
    editor.answer("Rename")
    editor.sees("wares is saved")
    jig.crawl("all")
    assert jig.templates.sets() == {"all": ["wares"]}
    assert [(r["_template"], r.get("_gone_at")) for r in jig.records.iterate()] == [("wares", None)] * 3

    jig.templates.add(template(site.origin, name="wares", script=[extract(title="//h2"), EMIT], sets=["new"]))
    editor.press("Templates")
    editor.press("wares")
    editor.press("Roll back to this")
    editor.sees("wares stays in new")
    editor.press("Remove")
    editor.answer("Remove")
    editor.press("Restore", tab.get_by_role("row", name="wares"))
    expect(tab.get_by_role("row", name="wares").get_by_role("link", name="Edit")).to_be_visible()
    jig.crawl("new")
    assert titles(jig) == ["0", "1", "2"]


def test_models_and_sets_are_replaced_or_removed_only_after_asking(editor, jig):
    tab = editor.tab
    jig.models.add(PART)
    jig.templates.add(template("http://a.example/", model="Part", sets=["old"]), template(name="other"))
    editor.press("Templates")
    tab.get_by_label("Name of the set").fill("old")
    tab.get_by_role("checkbox", name="other").check()
    editor.press("Save set")
    expect(editor.dialog).to_contain_text("There is a set old already")
    editor.answer("Cancel")
    editor.press("Edit", tab.locator(".card", has_text="Save set"))
    jig.templates.define_set("old", ["items", "other"])
    editor.press("Save set")
    expect(editor.dialog).to_contain_text("Someone else has changed")
    assert jig.templates.sets() == {"old": ["items", "other"]}
    editor.answer("Replace it")
    editor.sees("Saved the set")
    assert jig.templates.sets() == {"old": ["items"]}

    editor.press("New model")
    editor.press("Save")
    expect(editor.dialog).to_contain_text("There is a model Part already")
    editor.answer("Cancel")
    editor.press("Cancel")
    editor.press("Part")
    area = tab.get_by_label("Model JSON")
    area.fill(mine := area.input_value().replace('"theirs",', '"mine", // why'))
    editor.press("Templates")
    editor.press("Part")
    expect(area).to_have_value(mine)
    editor.press("Remove")
    expect(editor.dialog).to_contain_text("It is used by items")
    editor.answer("Cancel")
    jig.models.add(PART | {"description": "edited meanwhile"})
    editor.press("Save")
    expect(editor.dialog).to_contain_text("edited meanwhile")
    editor.answer("Replace it")
    editor.sees("Saved the model")
    assert jig.models.get("Part").text == mine
