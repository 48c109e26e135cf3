"""Saving the response to a request that a click has started."""

import asyncio
from collections.abc import Mapping

from webjig.fetch.browser.cdp import CdpError, CdpSession
from webjig.fetch.browser.network.responses import body_pieces, is_attachment
from webjig.fetch.contract import FetchError, Session
from webjig.fetch.http.downloads import Download
from webjig.language.runtime.secrets import conceal
from webjig.page.page import Page
from webjig.page.urls import without_userinfo


class ExpectedDownload:
    """Takes the first response that is a file and not a page."""

    def __init__(self, cdp: CdpSession, session: Session) -> None:
        self._cdp, self._session = cdp, session
        self.is_saving = False
        self.saved: dict[str, str] | None = None

    def wants(self, status: int, headers: Mapping[str, str]) -> bool:
        is_file = is_attachment(headers) or "html" not in headers.get("content-type", "html")
        return status == 200 and is_file and not self.is_saving

    async def save(self, request_id: str, url: str, headers: Mapping[str, str]) -> None:
        self.is_saving, url = True, conceal(without_userinfo(url), self._session.secret_names)
        length = "" if "content-encoding" in headers else headers.get("content-length", "")
        with Download(self._session.downloads) as download:
            try:
                async for piece in body_pieces(self._cdp, request_id):
                    download.add(piece)
            except CdpError:
                raise FetchError("body cut short", retry=True) from None
            if length.isdecimal() and download.size < int(length):
                raise FetchError("body cut short", retry=True)
            self.saved = {"url": url, **download.keep(Page(url, b"", headers))}
        self._cdp.wake()

    async def save_from_frame(self, request_id: str, url: str, headers: Mapping[str, str]) -> None:
        """Sites send a hidden frame to a file, so that the page stays."""
        try:
            async with asyncio.timeout(self._session.timeout):
                await self.save(request_id, url, headers)
        except TimeoutError:
            self._cdp.fail(FetchError("timed out", "the file did not arrive", retry=True))
        except FetchError as error:
            self._cdp.fail(error)
        finally:
            self._cdp.post("Fetch.failRequest", requestId=request_id, errorReason="Aborted")
