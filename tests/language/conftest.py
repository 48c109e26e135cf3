"""Running templates in this process, against a loopback site and in one shared Chromium."""

import asyncio
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.loopback import Site
from webjig import ScraperManager
from webjig.demo.server import serving_demo
from webjig.fetch.browser import Browser
from webjig.fetch.contract import Session
from webjig.fetch.http.client import HttpClient
from webjig.fetch.http.tab import StaticTab
from webjig.fetch.tabs import browser_options
from webjig.fetch.throttle import DelayThrottle
from webjig.language.runtime.output import Output
from webjig.language.runtime.request import Request
from webjig.language.template.compiled import Template


class Runner:
    def __init__(self, site: Site, loop: asyncio.Runner, downloads: Path) -> None:
        self.site, self._loop = site, loop
        self._session = Session("webjig-test")
        self._session.downloads, self._session.retries = downloads, 0
        self._session.guard.trust("127.0.0.1", site.server_port)
        loop.run(self._start())

    async def _start(self) -> None:
        self._http, self._throttle = HttpClient(self._session), DelayThrottle(0)
        self._browser = Browser(self._session, self._http)

    def close(self) -> None:
        self._loop.run(self._browser.close())
        self._loop.run(self._http.close())

    def run(self, template: Template, pages: dict, path: str = "/", carried: dict | None = None) -> Output:
        self.site.pages = pages
        return self._loop.run(self._run(template, Request(self.site.origin + path, carried=carried)))

    async def _run(self, template: Template, request: Request) -> Output:
        if template.in_browser:
            async with self._browser.visit(request, self._throttle, **browser_options([template])) as tab:
                return await template.run(tab, request)
        page = await self._http.fetch(request, self._throttle)
        return await template.run(StaticTab(page, self._http, self._throttle), request)


@pytest.fixture(scope="module")
def runner(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Runner]:
    with Site({}) as site, asyncio.Runner() as loop:
        runner = Runner(site, loop, tmp_path_factory.mktemp("downloads"))
        yield runner
        runner.close()


@pytest.fixture(scope="module")
def shop() -> Iterator[str]:
    with serving_demo() as origin:
        yield origin


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WEBJIG_DB", raising=False)


@pytest.fixture
def manager(database_url: str) -> Iterator[ScraperManager]:
    with ScraperManager(database_url) as manager:
        yield manager


@pytest.fixture
def webjig():
    """Runs the command, and checks its exit status."""

    def run(*arguments: object, status: int = 0) -> subprocess.CompletedProcess:
        command = [sys.executable, "-m", "webjig", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
