"""The processor chains that each page passes in a worker: pre-fetch, fetch, extract, write, post."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from webjig.errors import UsageError, suggestion
from webjig.language.plugins.registry import is_built_in
from webjig.language.runtime.output import Output
from webjig.language.runtime.recording import Recording
from webjig.language.runtime.request import Request
from webjig.language.template.compiled import Template
from webjig.page.page import Page

if TYPE_CHECKING:
    from webjig.crawl.worker.context import WorkerContext
    from webjig.crawl.worker.throttle import WorkerThrottle

Processor = TypeVar("Processor", bound=Callable[..., Any])


@dataclass(slots=True)
class PageContext:
    """One page's work. Processors may rely on `request`, `depth` and `params`; the rest is the engine's."""

    request: Request  # after the fetch, the one that redirects led to
    depth: int
    params: dict[str, str]
    worker: "WorkerContext"
    throttle: "WorkerThrottle"
    cleanup: AsyncExitStack
    templates: Sequence[Template] = ()  # that match the fetched page
    tab: Any = None  # the browser's, if the page is open in one
    is_self_contained: bool = True  # nothing but the page's bytes shaped its output
    recording: Recording | None = None  # if the crawl keeps an archive
    warc: bytes = b""


class Chain(Generic[Processor]):
    """Named processors, run in order. Each may be a plain function or a coroutine function."""

    def __init__(self, name: str, *built_in: str) -> None:
        self.name = name
        self.modules: set[str] = set()  # that have changed it
        self._order = list(built_in)
        self._processors: dict[str, Processor] = {}

    def add(self, name: str, before: str | None = None) -> Callable[[Processor], Processor]:
        """A decorator. The processor goes last, or before another; or replaces the one of that name."""

        def register(processor: Processor) -> Processor:
            if is_built_in(processor.__module__):
                self._processors.setdefault(name, processor)
                return processor
            if name not in self._order:
                self._order.insert(self._position(before) if before else len(self._order), name)
            self._processors[name] = processor
            self.modules.add(processor.__module__)
            return processor

        return register

    def remove(self, name: str) -> None:
        del self._order[self._position(name)]

    def names(self) -> list[str]:
        return list(self._order)

    def arrange(self, names: list[str]) -> None:
        self._order = names

    def processors(self) -> list[tuple[str, Processor]]:
        return [(name, self._processors[name]) for name in self._order]

    def _position(self, name: str) -> int:
        if name not in self._order:
            raise UsageError(
                f"the {self.name} chain has no processor {name!r}{suggestion(name, self._order)}"
            )
        return self._order.index(name)


# Gives another request, or None to keep it. Raises Refused to skip the page.
pre_fetch: Chain[Callable[[PageContext], Request | Awaitable[Request | None] | None]] = Chain("pre-fetch")
# The first that gives a page ends the chain.
fetch: Chain[Callable[[PageContext], Page | Awaitable[Page | None] | None]] = Chain(
    "fetch", "browser", "http"
)
# These three may change the output: its `records`, `links`, `found` and `problems`.
extract: Chain[Callable[[PageContext, Page, Output], object]] = Chain(
    "extract", "sitemap", "links", "templates"
)
write: Chain[Callable[[PageContext, Page, Output], object]] = Chain("write", "archive")
post: Chain[Callable[[PageContext, Page, Output], object]] = Chain("post", "clean-urls")
CHAINS: tuple[Chain[Any], ...] = (pre_fetch, fetch, extract, write, post)
