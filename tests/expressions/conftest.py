from collections.abc import Callable
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from webjig.language.runtime.context import Context
from webjig.page.page import Page

FETCHED_AT = datetime(2024, 6, 15, 12, tzinfo=UTC).timestamp()  # a Saturday


@pytest.fixture(scope="session")
def context_on() -> Callable[..., Context]:
    """Makes the context of a script on some HTML."""

    def make(html: str = "", **settings) -> Context:
        headers = {"content-type": "text/html; charset=utf-8"}
        page = Page("https://shop.example/a/b", html.encode(), headers, fetched_at=FETCHED_AT)
        return Context(SimpleNamespace(page=page), **settings)

    return make
