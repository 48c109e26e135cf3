"""One running Chromium, and its idle pages."""

import asyncio
import gc
import logging
import os
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.async_api import BrowserContext, BrowserType, Error, async_playwright
from playwright.async_api import Page as PlaywrightPage

from webjig.errors import MissingPartError
from webjig.fetch.browser.cdp import BEST_EFFORT_SECONDS, best_effort, crashed
from webjig.fetch.browser.network.certificates import trust_authorities
from webjig.fetch.browser.network.cookie_sync import CookieSync
from webjig.fetch.browser.network.socks_proxy import SocksProxy
from webjig.fetch.browser.window import VISITS_PER_WINDOW, Window
from webjig.fetch.contract import FetchError, Session

# Chromium heeds only the last --disable-features, so this repeats those of Playwright's that matter here.
_DISABLED_FEATURES = (
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "ThirdPartyStoragePartitioning,Translate,AutofillServerCommunication,"
    # Each of these costs time on every page.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,RenderDocument,ProactivelySwapBrowsingInstance,"
    # A page's frames stay in its process, where its one protocol session sees all their requests.
    "IsolateSandboxedIframes,OriginKeyedProcessesByDefault,"
    # Prerendering would fetch pages past the throttle. The SOCKS proxy, not Chromium, checks local addresses.
    "Prerender2,LocalNetworkAccessChecks"
)
_FLAGS = (
    f"--disable-features={_DISABLED_FEATURES}",
    "--disable-site-isolation-trials",
    "--disable-gpu",
    "--disable-smooth-scrolling",
    # Nothing may bypass the SOCKS proxy: not loopback, and nothing over UDP.
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# All that Chromium gets of the environment, which also holds secrets and the database's URL.
_ENVIRONMENT = re.compile(
    r"PATH|HOME|USER|LOGNAME|TZ|TMPDIR|LANG|LANGUAGE|DISPLAY|LD_LIBRARY_PATH|CHROME_DEVEL_SANDBOX"
    r"|(?:LC|XDG|FONTCONFIG|SSL_CERT)_\w+"
)

log = logging.getLogger("webjig")
_lacks_sandbox: set[str] = set()  # programs that started only without it


class Chromium:
    """Playwright's driver ends it when this process's pipe closes, so it can't outlive even a SIGKILL."""

    _context: BrowserContext
    _cookies: CookieSync

    def __init__(self, session: Session) -> None:
        self._session = session
        self._socks_proxy = SocksProxy(session)
        self._resources = AsyncExitStack()
        self._settings: dict[str, Any] = {
            "user_agent": session.user_agent,
            "accept_downloads": False,
            "service_workers": "block",  # they would answer in the server's place, past the throttle
        }
        self._idle: list[Window] = []
        self._visits = 0
        self.alive = False

    async def start(self, program: str) -> None:
        try:
            self._context = await self._launch(program)
        except BaseException as error:
            await self.close()
            if isinstance(error, Error):
                cause = error.message.partition("\n")[0]
                raise MissingPartError(f"the browser {program} does not start: {cause}") from None
            raise
        self._context.on("close", self._note_end)
        self._context.on("page", _close_pop_up)
        self._cookies = CookieSync(self._session.cookies, self._context)
        self.alive = True

    async def _launch(self, program: str) -> BrowserContext:
        self._resources.push_async_callback(self._socks_proxy.close)
        launch: dict[str, Any] = {
            "executable_path": program,
            "args": [*_FLAGS, f"--proxy-server={await self._socks_proxy.start()}"],
            "env": {name: value for name, value in os.environ.items() if _ENVIRONMENT.fullmatch(name)},
            "ignore_default_args": ["--disable-popup-blocking"],
            "handle_sigint": False,  # Ctrl-C reaches the whole process group, and the crawl ends in order
        }
        profile, settings = None, self._settings
        if self._session.ca_file:
            folder = TemporaryDirectory(prefix="webjig-browser-", ignore_cleanup_errors=True)
            profile = Path(self._resources.enter_context(folder))
            trust_authorities(profile, self._session.ca_file)
        playwright = await async_playwright().start()
        self._resources.push_async_callback(playwright.stop)

        async def launched(chromium: BrowserType, **more: Any) -> BrowserContext:
            if profile:
                return await chromium.launch_persistent_context(profile, **launch, **settings, **more)
            return await (await chromium.launch(**launch, **more)).new_context(**settings)

        # The sandbox refuses root, and needs user namespaces or a setuid helper, which containers often lack.
        if os.geteuid() and program not in _lacks_sandbox:
            with suppress(Error):
                return await launched(playwright.chromium, chromium_sandbox=True)
        context = await launched(playwright.chromium)
        _lacks_sandbox.add(program)
        log.debug("Chromium runs without its sandbox, which does not work for this user or machine")
        return context

    def _note_end(self, _context: BrowserContext) -> None:
        self.alive = False

    @asynccontextmanager
    async def window(self, cookie_session: str) -> AsyncIterator[tuple[Window, CookieSync]]:
        """A named cookie session gets a browser context of its own, which lasts for this visit."""
        if not cookie_session:
            window = await self._take()
            try:
                yield window, self._cookies
            finally:
                await self._give_back(window)
            return
        async with AsyncExitStack() as cleanup:
            async with self._setting_up():
                assert self._context.browser
                context = await self._context.browser.new_context(**self._settings)
                cleanup.push_async_callback(lambda: best_effort(context.close()))
                context.on("page", _close_pop_up)
                cookies = CookieSync(self._session.cookies, context, cookie_session)
                await cookies.push()
                window = await Window.create(await context.new_page(), self._session, self._socks_proxy)
            cleanup.callback(window.cdp.end)
            cleanup.push_async_callback(lambda: best_effort(cookies.pull()))
            cleanup.push_async_callback(window.navigator.cancel)
            yield window, cookies

    @asynccontextmanager
    async def _setting_up(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(max(self._session.timeout, 6 * BEST_EFFORT_SECONDS)):
                yield
        except Exception as error:  # a driver that has died raises plain Exceptions
            self.alive = False
            raise crashed() from error

    async def _take(self) -> Window:
        """An idle page or a new one, with the session's cookies."""
        async with self._setting_up():
            await self._cookies.push()
            while self._idle:
                if (window := self._idle.pop()).reusable:
                    return window
                await window.close()
            return await Window.create(await self._context.new_page(), self._session, self._socks_proxy)

    async def _give_back(self, window: Window) -> None:
        self._visits += 1
        if self._visits % VISITS_PER_WINDOW == 0:
            gc.collect()  # Playwright's records of requests are cycles, and old by the time their page closes
        kept, answers = False, True
        try:
            kept, answers = await asyncio.gather(window.retire(), best_effort(self._cookies.pull()))
        finally:
            if kept:
                self._idle.append(window)
            else:
                await window.close()
                # A driver that has died sends no event to say so.
                self.alive = self.alive and answers

    async def close(self) -> None:
        self.alive = False
        for window in self._idle:
            window.cdp.end()
        with suppress(Error, FetchError):
            await self._resources.aclose()


async def _close_pop_up(page: PlaywrightPage) -> None:
    if await page.opener():
        await best_effort(page.close())
