"""The processor chains that each page passes: pre-fetch, fetch, extract, write, post."""

from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

from webjig.crawl.pipeline.context import PageContext
from webjig.errors import UsageError, suggestion
from webjig.language.plugins.registry import is_built_in
from webjig.language.runtime.output import Output
from webjig.language.runtime.request import Request
from webjig.page.page import Page

Processor = TypeVar("Processor", bound=Callable[..., Any])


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


def chain_order() -> dict[str, list[str]]:
    """The names of each chain's processors, for `arrange_chains` in another process."""
    return {chain.name: chain.names() for chain in CHAINS}


def arrange_chains(order: dict[str, list[str]]) -> None:
    for chain in CHAINS:
        chain.arrange(order[chain.name])
