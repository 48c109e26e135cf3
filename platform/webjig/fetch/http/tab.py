"""The tab of static mode: one page after another, over plain HTTP."""

from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from webjig.errors import StepError
from webjig.fetch.contract import FetchError, Throttle
from webjig.fetch.retries import with_retries
from webjig.language.runtime.request import Request
from webjig.page.page import Page
from webjig.page.urls import without_userinfo

if TYPE_CHECKING:
    from webjig.fetch.http.client import HttpClient


class StaticTab:
    def __init__(
        self, page: Page, http: "HttpClient", throttle: Throttle, encoding: str | None = None
    ) -> None:
        self.page = page.in_encoding(encoding)
        self.acted = False  # what the script saw depends on more than its first page
        self._http, self._throttle, self._encoding = http, throttle, encoding

    @property
    def document(self) -> object:
        return self.page

    async def open(self, request: Request) -> None:
        self.acted, request = True, replace(request, session=self.page.session)
        try:
            page = await with_retries(
                lambda: self._http.fetch(request, self._throttle, opener=request.template or ""),
                self._http.session.retries,
            )
        except FetchError as error:
            raise StepError(f"can't open {request.url}: {error}") from None
        if page.kind == "other":
            raise StepError(f"can't open {request.url}: it is a file, not a page; to save it, use download")
        self.page = page.in_encoding(self._encoding)

    async def download(self, url: str) -> dict[str, str]:
        self.acted = True
        try:
            return await self._http.download(url, self._throttle, self.page.url, self.page.session)
        except FetchError as error:
            raise StepError(f"can't download {without_userinfo(url):.200}: {error}") from None

    def bookmark(self) -> object:
        return self.page

    async def go_back(self, bookmark: object) -> None:
        self.page = cast(Page, bookmark)
