"""What a worker's tasks for one run share."""

import logging
from collections.abc import Callable
from contextlib import suppress

from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.commit.recent_links import RecentLinks
from webjig.crawl.ipc.messages import Cookies, Message, NewSite
from webjig.crawl.pipeline.links import LinkFinder
from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import WorkerConfig, apply_site_settings
from webjig.errors import WebjigError
from webjig.fetch.clients import Clients
from webjig.fetch.contract import Session
from webjig.frontier.scope import Scope
from webjig.language.runtime.request import Request
from webjig.language.template.compile import compile_template
from webjig.language.template.compiled import Template

log = logging.getLogger("webjig")
_MOST_RESULTS = 100_000


class WorkerContext:
    def __init__(
        self,
        config: WorkerConfig,
        settings: Settings,
        scope: Scope,
        session: Session,
        send: Callable[[Message], None],
    ) -> None:
        self.config, self.settings, self._send = config, settings, send
        self.scope, self.session = scope.copy(), session.copy()
        self.clients = Clients(self.session)
        self.link_finder = LinkFinder(self.scope, settings.nofollow)
        self.signatures = Signatures(config, self.scope, settings)
        self._earlier: dict[tuple[str, int], Template | None] = {}
        self.recent_links = RecentLinks()
        self._results: dict[tuple[str, str], bytes | None] = {}  # by session and URL: the form that led there

    def earlier_revision(self, name: str, revision: int) -> Template | None:
        """None if it is not known, or does not compile with today's models."""
        if (name, revision) not in self._earlier:
            self._earlier[name, revision] = None
            with suppress(KeyError, WebjigError):
                body = self.config.earlier_revisions[name][revision]
                self._earlier[name, revision] = compile_template(body, self.config.bundle.catalog(), revision)
        return self._earlier[name, revision]

    async def close(self) -> None:
        await self.clients.close()

    def send(self, message: Message) -> None:
        """New cookies go first, so that every worker has them before the requests that this message allows."""
        if cookies := self.session.cookies.take_changes():
            self._send(Cookies(cookies))
        self._send(message)

    def add_site(self, new: NewSite) -> None:
        """The site joins the scope. It gets no headers or secrets, since the user did not name it."""
        self.scope.add_site(new.site, new.of_seed)
        apply_site_settings(self.session, self.settings, new.site)
        self.link_finder.forget()

    def note_result(self, request: Request, url: str) -> None:
        """Warns, once, if two forms lead to one URL in one cookie session: the site may mix their results."""
        if url == request.url or self.settings.concurrency == 1:
            return
        if len(self._results) > _MOST_RESULTS:
            self._results.clear()
        if self._results.setdefault((request.session, url), request.key) not in (request.key, None):
            self._results[request.session, url] = None
            log.warning(
                "several forms lead to %s in one cookie session, so the site may mix up their results;"
                " give each a `session` in its follow step, or crawl with --concurrency 1",
                url,
            )
