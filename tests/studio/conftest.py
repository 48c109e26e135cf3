import re
import socket
import subprocess
import threading
from contextlib import suppress

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from support.crawling import WEBJIG
from support.screens import RECORD_TOASTS
from webjig import WebjigError
from webjig.fetch.browser.install import find_browser
from webjig.studio.app import create_app

TOKEN = "long-enough"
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


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright is open, other tests could start no event loop."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser(None))


@pytest.fixture
def open_tab(browser):
    """Opens a studio in Chromium. Its scripts must raise nothing, and it must ask no other site for anything."""
    tabs, faults = [], []

    def open_at(studio, path=f"/?token={TOKEN}"):
        tabs.append(tab := browser.new_page(viewport={"width": 1360, "height": 820}))
        tab.set_default_timeout(60_000)
        tab.add_init_script(RECORD_TOASTS)
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on(
            "requestfinished", lambda request: request.url.startswith(studio) or faults.append(request.url)
        )
        tab.goto(studio + path)
        tab.locator("main[aria-busy=false], dialog").first.wait_for()  # it chooses a screen by what is stored
        return tab

    yield open_at
    for tab in tabs:
        tab.context.close()
    assert faults == []


@pytest.fixture
def page(start_studio, open_tab):
    """A tab on `webjig serve`."""
    return open_tab(start_studio("--token", TOKEN).origin)


@pytest.fixture
def studio_of(stack):
    """Serves a manager's studio from this process, which starts seconds sooner. Gives its address."""

    def start(manager, **options):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        app = create_app(manager, TOKEN, **options)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=2))
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()

        @stack.callback
        def stop():
            server.should_exit = True
            thread.join()
            with suppress(WebjigError):
                manager.runs.stop()

        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    return start


@pytest.fixture
def tab(jig, studio_of, open_tab, monkeypatch):
    """A tab on the studio of `jig`."""
    monkeypatch.setenv("WEBJIG_WORKERS", "1")
    return open_tab(studio_of(jig))
