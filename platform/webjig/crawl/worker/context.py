"""What the tasks of one worker share."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from webjig.crawl.commit.visits import Links
from webjig.crawl.ipc.messages import Cookies, Message, NewSite
from webjig.crawl.pipeline.links import LinkFinder
from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import Signatures, WorkerConfig, apply_site_settings, new_session
from webjig.fetch.http.client import HttpClient
from webjig.frontier.scope import Scope

if TYPE_CHECKING:
    from webjig.fetch.browser import Browser

_MOST_TOLD = 100_000


class WorkerContext:
    def __init__(self, plan: WorkerConfig, send: Callable[[Message], None]) -> None:
        self.plan, self._send = plan, send
        self.settings = Settings.read(plan.settings, "$")
        self.scope = Scope(plan.bundle.compile(), plan.sites, self.settings.dropped_parameters)
        self.session = new_session(self.settings, self.scope, plan.params, plan.trusted, plan.grants)
        self.http = HttpClient(self.session)
        self.link_finder = LinkFinder(self.scope, self.settings.nofollow)
        self.signatures = Signatures(plan, self.scope, self.settings)
        self.has_checks = any(template.login or template.blocked for template in self.scope.templates)
        self._told: dict[str, int] = {}  # the most depth left that each URL was reported with

    @cached_property
    def browser(self) -> "Browser":
        from webjig.fetch.browser import Browser

        return Browser(self.session, self.http)

    async def close(self) -> None:
        if "browser" in vars(self):
            await self.browser.close()
        await self.http.close()

    def send(self, message: Message) -> None:
        """New cookies go first, so that every worker has them before the requests that this message allows."""
        if cookies := self.session.cookies.take_changes():
            self._send(Cookies(cookies))
        self._send(message)

    def add_site(self, new: NewSite) -> None:
        """The site joins the scope. It gets no headers or secrets, since the user did not name it."""
        self.scope.sites.setdefault(new.site, self.scope.sites.get(new.of_seed, []))
        apply_site_settings(self.session, self.settings, new.site)
        self.link_finder.forget()

    def untold(self, links: Links, depth_left: int) -> Links:
        """The links without those that would tell the frontier nothing. Results are committed in order."""
        if len(self._told) > _MOST_TOLD:
            self._told.clear()
        told = self._told
        found = [url for url in links.found if told.get(url, -1) < depth_left]
        told.update(dict.fromkeys(found, depth_left))
        return Links(found, links.follows, links.listed)
