"""Working the studio's template editor in a Playwright tab."""

from playwright.sync_api import expect


class Editor:
    def __init__(self, tab):
        self.tab = tab
        self.shown = tab.frame_locator("iframe[data-ready]")
        self.dialog = tab.get_by_role("dialog")

    def press(self, name, within=None):
        place = within or self.tab
        place.get_by_role("button", name=name, exact=True).or_(
            place.get_by_role("link", name=name, exact=True)
        ).first.click()

    def answer(self, name):
        self.press(name, self.dialog)

    def sees(self, text):
        expect(self.tab.get_by_text(text).first).to_be_visible()

    def is_idle(self):
        expect(self.tab.locator(".stage")).to_have_attribute("aria-busy", "false")

    def open(self, url):
        self.tab.get_by_label("Page address").fill(url)
        self.press("Open")

    def start(self, url, wait_for="Found "):
        self.open(url)
        self.sees(wait_for)
        self.is_idle()

    def click(self, text, intent=None):
        """With the mouse, on whatever lies over that text."""
        if intent:
            self.tab.get_by_label("A click picks").select_option(intent)
        self.shown.get_by_text(text, exact=True).first.click(force=True)

    def field(self, name):
        return self.tab.get_by_label(f"Name of the field {name}", exact=True)

    def has_fields(self, *names):
        expect(self.tab.get_by_label("Name of the field")).to_have_count(len(names))
        for name in names:
            expect(self.field(name)).to_be_visible()
        self.is_idle()

    def has_cell(self, text):
        expect(self.tab.get_by_role("cell", name=text, exact=True).first).to_be_visible()

    def json(self):
        self.tab.get_by_role("tab", name="JSON").click()
        return self.tab.get_by_label("Template JSON")

    def show_fields(self):
        self.tab.get_by_role("tab", name="Fields").click()

    def edit_stored(self, name):
        self.tab.goto(f"{self.tab.url.partition('#')[0]}#/author/{name}")
        self.shown.locator("body").wait_for()
        self.is_idle()

    def save(self):
        self.press("Save")
        self.sees("saved as revision")
