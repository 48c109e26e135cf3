"""The studio as a person uses it, in Chromium."""

import csv
import io
from pathlib import Path

from playwright.sync_api import expect

from support.crawling import EMIT, extract, links, template
from support.loopback import Reply
from support.redesigns import redesigned, rename_classes
from webjig.demo.goods import GOODS
from webjig.demo.server import serving_demo


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).first.click()


def open_page(page, url):
    page.get_by_label("Page address").fill(url)
    press(page, "Open")
    return page.frame_locator("iframe[data-ready]")


def test_from_a_url_to_searchable_records_by_clicking_alone(page, jig):
    with serving_demo() as origin:
        shown = open_page(page, f"{origin}/products")
        press(page, "Clear")
        for text in (GOODS[0].title, GOODS[1].title, f"${GOODS[0].price:.2f}", "Next"):
            shown.get_by_text(text, exact=True).click()
        expect(page.get_by_text("/products?page=2")).to_be_visible()
        expect(page.get_by_text("10 records on this page")).to_be_visible()
        page.get_by_label("Name of the field price").click()
        expect(shown.locator("[data-webjig-chosen]")).to_have_count(10)
        press(page, "Open each item's own page")
        expect(page.get_by_role("button", name="Item's page")).to_have_attribute("aria-pressed", "true")
        press(page, "Clear")
        for text in (GOODS[0].sku, GOODS[0].description):
            shown.get_by_text(text, exact=True).click()
        expect(page.get_by_label("Name of the field description")).to_be_visible()
        press(page, "Save and crawl")
        expect(page.get_by_role("img", name="Pages a second")).to_be_visible()
        expect(page.get_by_role("heading", level=1)).to_contain_text("finished")
    wanted = sorted((good.sku, good.title, good.price, good.description) for good in GOODS)
    assert (
        sorted((r["sku"], r["title"], r["price"], r["description"]) for r in jig.records.iterate()) == wanted
    )
    press(page, "See the records")
    page.get_by_label("Search", exact=True).fill("copper kettle")
    page.keyboard.press("Enter")
    expect(page.locator("mark").first).to_have_text("Copper")
    page.get_by_label("Facets").locator("details", has_text="template").get_by_role("button").last.click()
    expect(page.get_by_label("Remove the filter _template:=")).to_be_visible()
    with page.expect_download() as download:
        press(page, "Export")
    hits = list(csv.DictReader(io.StringIO(Path(download.value.path()).read_text())))
    assert len(hits) == jig.records.search("copper kettle").total < len(GOODS)
    press(page, "Copper kettle")
    expect(page.frame_locator("iframe").get_by_role("heading")).to_have_text("Copper kettle")


def test_the_keyboard_the_editor_and_two_people_on_one_template(page, jig, serve):
    site = serve({"/item": "<h1>Kettle</h1><p class=maker>Acme</p>"})
    open_page(page, f"{site.origin}/item").locator("h1").wait_for()
    page.locator("iframe").focus()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("Name of the field title")).to_be_visible()
    page.get_by_role("tab", name="Fields").focus()
    page.keyboard.press("ArrowRight")
    editor = page.get_by_label("Template JSON")
    editor.click()
    for key in ("Control+Home", "End", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type('"max_d')
    expect(page.get_by_role("option", name="max_depth")).to_be_visible()
    page.keyboard.press("Enter")
    page.keyboard.type("-1,")
    expect(page.locator(".fault")).to_contain_text("Line 2  $.max_depth")
    editor.fill(editor.input_value().replace("-1", "0").replace('{"css": "h1"}', '{"css": ".maker"}'))
    page.get_by_role("tab", name="Fields").click()
    expect(page.get_by_role("cell", name="Acme")).to_be_visible()
    press(page, "Keep as sample")
    expect(page.get_by_text("Kept this page")).to_be_visible()

    jig.templates.add(jig.templates.get("site").data() | {"description": "theirs"})
    page.get_by_label("Name of the field title").fill("maker")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name of the field maker")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("This changes its samples")
    press(page, "Save, and expect this")
    expect(page.get_by_role("dialog")).to_contain_text('"description": "theirs"')
    assert jig.templates.get("site").revision == 2
    press(page, "Replace theirs")
    press(page, "Save, and expect this")
    expect(page.get_by_text("saved as revision 3")).to_be_visible()

    press(page, "Templates")
    page.get_by_label("Name of the set").fill("mine")
    page.get_by_role("checkbox", name="site").check()
    press(page, "Save set")
    expect(page.get_by_role("cell", name="mine").first).to_be_visible()
    press(page, "New model")
    press(page, "Save")
    expect(page.get_by_role("link", name="Part", exact=True)).to_be_visible()
    press(page, "site")
    expect(page.locator(".added").first).to_be_visible()
    press(page, "Roll back to this")
    expect(page.get_by_text("site stays in mine")).to_be_visible()


def test_stepping_through_a_browser_script(page, jig, serve):
    site = serve({"/item": "<button onclick=\"p.textContent = '555 0100'\">Show</button><p id=p></p>"})
    script = [
        {"do": "set-var", "name": "n", "value": "6 * 7"},
        {"do": "click", "css": "button"},
        extract(phone="//p"),
        EMIT,
    ]
    jig.templates.add(template(f"{site.origin}/item", script=script, fetch="browser"))
    press(page, "Templates")
    press(page, "Edit")
    press(page, "Run the script")
    expect(page.get_by_role("cell", name="555 0100")).to_be_visible()
    page.get_by_role("tab", name="Steps").click()
    for step, text in ((1, "555 0100"), (0, "")):
        page.get_by_label("Steps, in the order").select_option(index=step)
        expect(page.frame_locator("iframe").locator("p")).to_have_text(text)
    expect(page.get_by_role("cell", name="42")).to_be_visible()


def test_a_scraped_page_runs_nothing_and_its_values_stay_text(page, jig, serve):
    studio = page.url.partition("/#")[0].rstrip("/")
    other = serve({"*": "x"}, "127.0.0.2")
    markup = "<img src=x onerror=alert(1)>"
    hostile = (
        f'<h1>{markup.replace("<", "&lt;")}</h1><script>top.document.title = "ran"</script>'
        "<link rel=stylesheet href=/own.css>"
        f'<img src="{studio}/api/export"><img src="{other.origin}/a.png" onerror="top.document.title = `ran`">'
        f'<meta http-equiv=refresh content="9; url={other.origin}"><iframe src="{other.origin}"></iframe>'
        f'<a href="javascript:top.document.title = `ran`">go</a>'
        f"<div style=\"background: image-set('{other.origin}/b' 1x)\">b</div>"
    )
    site = serve({"/item": hostile, "/own.css": Reply("h1 { color: rgb(1, 2, 3) }", type="text/css")})
    shown = open_page(page, f"{site.origin}/item")
    expect(shown.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    for selector in ("h1", "a"):
        shown.locator(selector).click()
    expect(page.get_by_role("cell", name=markup)).to_be_visible()
    assert "allow-scripts" not in page.locator("iframe").get_attribute("sandbox")
    assert (page.title(), other.log, page.locator("main img").count()) == ("Author · webjig", [], 0)


def test_steering_a_run_and_repairing_its_template(page, jig, serve):
    pages = {f"/item/{n}": f'<h1>Kettle {n}</h1><p class="price">${n + 1}.50</p>' for n in range(12)}
    site = serve({"/": links(*pages, "/gone"), **pages})
    jig.templates.add(template(site.origin, script=[extract(title="//h1", price={"css": ".price"}), EMIT]))
    press(page, "Runs")
    page.get_by_label("Delay (s)").fill("0.9")
    press(page, "Start")
    for action, state in (("Pause", "paused"), ("Stop", "stopped"), ("Resume", "finished")):
        press(page, action)
        expect(page.get_by_role("heading", level=1).locator(".badge")).to_have_text(state)
    page.get_by_role("tab", name="Failures").click()
    expect(page.get_by_role("cell", name="failed after 1 attempt: HTTP 404")).to_be_visible()
    page.get_by_role("tab", name="Why this URL?").click()
    page.get_by_label("URL to explain").fill(f"{site.origin}/item/3")
    press(page, "Explain")
    expect(page.get_by_text("scraped by items")).to_be_visible()

    site.pages = {path: redesigned(html, [rename_classes]) for path, html in site.pages.items()}
    jig.crawl()
    press(page, "Health")
    press(page, "Find a repair")
    expect(page.get_by_text("8 of 8 earlier values")).to_be_visible()
    press(page, "Save the repair and crawl")
    expect(page.get_by_role("heading", level=1)).to_contain_text("#3 finished")
    assert [(report.state, report.held) for report in jig.health.list()] == [("healthy", 0)]
