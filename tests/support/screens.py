"""Working the studio's screens for runs, records and the service in a Playwright tab."""

import csv
import io
from pathlib import Path

from playwright.sync_api import expect

from support.crawling import EMIT, extract, links, template
from support.loopback import Reply
from support.services import wait_until
from support.tls import TlsSite, certificate, server_context

RECORD_TOASTS = """window.toastsShown = [];
new MutationObserver((changes) => {
  for (const node of changes.flatMap((change) => [...change.addedNodes]))
    if (node.matches?.(".toast")) window.toastsShown.push(node.textContent);
}).observe(document, { childList: true, subtree: true });"""
LANGUAGES = ("C++", "C", "C#")
EXTRAS = [*(f"extra{number}" for number in range(6)), "_extra6"]  # a user's field may look like webjig's own


def press(place, name):
    place.get_by_role("button", name=name, exact=True).or_(
        place.get_by_role("link", name=name, exact=True)
    ).first.click()


def answer(tab, name):
    press(tab.get_by_role("dialog").last, name)


def go(tab, address):
    """Opens a screen anew, and waits for it."""
    tab.evaluate(
        """(hash) => {
            document.querySelector("main").ariaBusy = "true";
            history.pushState(null, "", hash);
            dispatchEvent(new Event("hashchange"));
        }""",
        f"#/{address}",
    )
    expect(tab.locator("main")).to_have_attribute("aria-busy", "false")


def sees(place, text):
    expect(place.get_by_text(text).filter(visible=True).first).to_be_visible()


def is_told(tab, text):
    """By a toast, which may have gone again before a slow machine looks."""
    wait_until(
        lambda: any(text in toast for toast in tab.evaluate("window.toastsShown")), f"the toast {text!r}"
    )


def has_heading(tab, text):
    expect(tab.get_by_role("heading", level=1)).to_contain_text(text)


def finds(tab, records):
    expect(tab.locator(".results .card > h2 > span").first).to_have_text(records)


def exported(tab):
    with tab.expect_download() as download:
        press(tab, "Export")
    return list(csv.DictReader(io.StringIO(Path(download.value.path()).read_text("utf-8-sig"))))


class Bookshop:
    """An HTTPS site whose prices a test can change. Its authority is in `ca_file`."""

    def __init__(self, stack, folder, books=30):
        self.ca_file = str(certificate(folder, "authority"))
        self.prices = {number: 10 + number for number in range(books)}
        pages = {"/": lambda _: links(*(f"/item/{number}" for number in self.prices)), "*": self._book}
        self.site = stack.enter_context(TlsSite(pages, server_context(folder, signer="authority")))

    def _book(self, request):
        number = int(request.path.partition("/item/")[2] or -1)
        if number not in self.prices:
            return Reply("", 404)
        return f"<h1>Book {number}</h1><b>{self.prices[number]}</b><i>{LANGUAGES[number % 3]}</i>"

    def template(self, **keys):
        fields = {"title": "//h1", "price": {"css": "b", "then": "number(value)"}, "language": "//i"}
        script = [extract(**fields, **dict.fromkeys(EXTRAS, "//h1")), EMIT]
        return template(
            {"url": self.site.origin, **keys}, script=script, name="books", pattern="^https.*/item"
        )
