import re
import subprocess
from contextlib import suppress

import pytest
from playwright.sync_api import expect, sync_playwright

from support.crawling import WEBJIG
from webjig import WebjigError
from webjig.fetch.browser.install import find_browser

expect.set_options(timeout=60_000)


@pytest.fixture
def start_studio(stack, jig, monkeypatch):
    monkeypatch.setenv("WEBJIG_WORKERS", "1")
    monkeypatch.setenv("WEBJIG_DELAY", "0.15")

    def start(*flags):
        """The process, with its address as `origin`."""
        server = subprocess.Popen([WEBJIG, "serve", "--port", "0", *flags], stderr=subprocess.PIPE, text=True)
        stack.callback(lambda: (server.terminate(), assert_quiet(server.communicate()[1])))
        server.origin = re.search(r"http://[^/]+", server.stderr.readline())[0]
        return server

    def assert_quiet(said):
        assert "Traceback" not in said, said

    yield start
    with suppress(WebjigError):
        jig.runs.stop()


@pytest.fixture
def studio(start_studio):
    return start_studio().origin


@pytest.fixture
def page(start_studio):
    """The studio in Chromium. Its scripts must raise nothing, and it must ask no other site for anything."""
    studio = start_studio("--token", "long-enough").origin
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(None))
        tab, faults = browser.new_page(viewport={"width": 1360, "height": 820}), []
        tab.set_default_timeout(60_000)
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on(
            "requestfinished", lambda request: request.url.startswith(studio) or faults.append(request.url)
        )
        tab.goto(f"{studio}/?token=long-enough")
        yield tab
        browser.close()
    assert faults == []
