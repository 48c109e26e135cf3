"""Pages that hang, browsers that die, and a process that is killed."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from webjig.fetch.contract import FetchError
from webjig.fetch.throttle import DelayThrottle
from webjig.language.runtime.request import Request

GOOD = {"/good": "<h1>Good</h1>"}
HOLD_A_PAGE = """
import asyncio
from webjig.fetch.browser import Browser
from webjig.fetch.contract import Session
from webjig.fetch.throttle import DelayThrottle
from webjig.language.runtime.request import Request
from webjig.page.page import Page

async def main():
    browser = Browser(Session("test"), None)
    async with browser.visit(Request("http://127.0.0.1/"), DelayThrottle(), content=Page("", b"<p>")) as tab:
        print("open", flush=True)
        await tab.run_js("while (true) {}", None)

asyncio.run(main())
"""


def living() -> dict[int, int]:
    """Each process's parent."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = stat.read_text().rpartition(") ")[2].split()[:2]
            if state != "Z":
                parents[int(stat.parent.name)] = int(parent)
    return parents


def descendants(root: int) -> set[int]:
    parents, found = living(), [root]
    for process in found:
        found += [child for child, parent in parents.items() if parent == process]
    return set(found[1:])


def command_of(process: int) -> str:
    with suppress(OSError):
        return Path(f"/proc/{process}/cmdline").read_text()
    return ""


def survivors(processes: set[int]) -> set[int]:
    deadline = time.monotonic() + 45
    while (left := processes & living().keys()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return left


def test_what_never_ends_costs_only_its_page(own_rig, serve):
    released = threading.Event()
    pages = {
        "/spin": "<script>while (true) {}</script>",
        "/hang": lambda _request: str(released.wait(60)),
        "/long-poll": "<h1>Shown</h1><script>fetch('/hang')</script>",
    }
    rig, site = own_rig(timeout=4), serve(pages | GOOD)
    rig.trust(site)
    for path in ("/spin", "/hang"):
        with pytest.raises(FetchError) as caught:
            rig.page(site.origin + path)
        assert (caught.value.reason, caught.value.retry, rig.throttle.held) == ("timed out", True, False)
    assert rig.heading(site.origin + "/long-poll") == "Shown"
    released.set()
    rig.throttle.delay = 8.5  # longer than any deadline, and it counts against none
    assert rig.heading(site.origin + "/good") == "Good"


def test_a_crash_costs_only_its_page_and_closing_leaves_nothing(own_rig, serve):
    site, others = serve(GOOD), descendants(os.getpid())
    rig = own_rig()
    url = rig.trust(site) + "/good"

    for marker in ("--type=renderer", "--remote-debugging-pipe", "run-driver"):

        async def crash(tab, marker=marker):
            await tab.run_js("document.cookie = 'kept=1'", None)
            for process in descendants(os.getpid()) - others:
                if marker in command_of(process):
                    with suppress(ProcessLookupError):
                        os.kill(process, signal.SIGKILL)
            await tab.run_js("new Promise(() => {})", None)

        with pytest.raises(FetchError, match="browser crashed"):
            rig.within(url, crash)
        assert rig.heading(url) == "Good"
        assert site.log[-1].headers["Cookie"] == "kept=1"
    started = descendants(os.getpid()) - others
    rig.run(rig.browser.close())
    assert started and not survivors(started)


def test_no_chromium_outlives_a_killed_process():
    with subprocess.Popen([sys.executable, "-c", HOLD_A_PAGE], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "open\n"
        started = descendants(process.pid)
        process.kill()
    assert len(started) > 2 and not survivors(started)


def test_no_more_pages_are_open_than_the_session_allows(rig, serve):
    site, inside, counts = serve({"*": lambda request: f"<h1>{request.path}</h1>"}), set(), []

    async def visit(number: int) -> str:
        async with rig.browser.visit(Request(f"{site.origin}/{number}"), DelayThrottle()) as tab:
            inside.add(number)
            counts.append(len(inside))
            await tab.run_js("1", None)
            inside.remove(number)
            return tab.page.tree.select_one("h1").text

    async def visit_all() -> list[str]:
        return await asyncio.gather(*map(visit, range(16)))

    assert rig.run(visit_all()) == [f"/{number}" for number in range(16)]
    assert max(counts) <= rig.session.browser_pages
