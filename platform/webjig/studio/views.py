"""The pages that are being looked at, and their pictures and style sheets."""

import secrets
import threading
from dataclasses import dataclass, field

from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import new_session
from webjig.errors import StepError, UsageError
from webjig.fetch.http.client import HttpClient
from webjig.fetch.throttle import DelayThrottle
from webjig.frontier.scope import Scope
from webjig.language.runtime.request import Request
from webjig.page.inert import inert_css, inert_html
from webjig.page.urls import endpoint_of
from webjig.store.warc import from_warc

MOST_VIEWS, MOST_FILES, FILE_BYTES = 50, 2000, 5_000_000
_SHOWN_TYPES = ("image/", "font/", "text/css")


@dataclass
class View:
    url: str
    warcs: list[bytes]  # the page's recording, then those of pages like it
    params: dict[str, str] = field(default_factory=dict)
    trusted: str | None = None  # the URL that the user named, whose host and port its files may come from
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    files: dict[str, int] = field(default_factory=dict)  # only what the page names can be asked for

    @property
    def files_path(self) -> str:
        return f"/api/views/{self.id}/files/"

    def _local(self, url: str) -> str:
        return f"{self.files_path}{self.files.setdefault(url, len(self.files))}"

    def html(self, number: int) -> str:
        pages = from_warc(self.warcs[0]).pages
        if number >= len(pages):
            raise UsageError(f"the view has no page {number}")
        return inert_html(pages[number], self._local)

    async def file(self, number: int, settings: Settings) -> tuple[bytes, str] | None:
        """Its content and type."""
        if number >= min(len(self.files), MOST_FILES):
            return None
        session = new_session(
            settings, Scope([], {}), {}, [endpoint_of(self.trusted)] if self.trusted else []
        )
        session.timeout, request = 10, Request(list(self.files)[number], headers={"accept": "*/*"})
        http = HttpClient(session)
        try:
            reply = await http.fetch_start(request, DelayThrottle(), FILE_BYTES)
        except StepError:
            return None
        finally:
            await http.close()
        kind = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
        if kind == "text/css":
            return inert_css(reply.content.decode(errors="replace"), reply.url, self._local).encode(), kind
        return (
            (reply.content, kind)
            if kind.startswith(_SHOWN_TYPES) and kind.isascii() and kind.isprintable()
            else None
        )


class Views:
    """The latest that were used."""

    def __init__(self) -> None:
        self._views: dict[str, View] = {}
        self._lock = threading.Lock()

    def add(self, view: View) -> View:
        with self._lock:
            self._views[view.id] = view
            if len(self._views) > MOST_VIEWS:
                del self._views[next(iter(self._views))]
        return view

    def get(self, name: str) -> View:
        with self._lock:
            if name not in self._views:
                raise UsageError("this page is no longer kept; open it again")
            self._views[name] = self._views.pop(name)
            return self._views[name]
