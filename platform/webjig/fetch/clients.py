"""The HTTP client and the browser of one session."""

from functools import cached_property
from typing import TYPE_CHECKING

from webjig.fetch.contract import Session
from webjig.fetch.http.client import HttpClient

if TYPE_CHECKING:
    from webjig.fetch.browser import Browser


class Clients:
    def __init__(self, session: Session) -> None:
        self.session, self.http = session, HttpClient(session)

    @cached_property
    def browser(self) -> "Browser":
        from webjig.fetch.browser import Browser

        return Browser(self.session, self.http)

    async def close(self) -> None:
        if "browser" in vars(self):
            await self.browser.close()
        await self.http.close()
