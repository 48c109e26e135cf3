"""What a step may do to a page. `fetch` implements it; a template needs nothing else to run."""

from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from turbohtml import Element

from webjig.language.runtime.request import Request
from webjig.page.page import Page


class Tab(Protocol):
    """The page that a script is on. Every method raises StepError when it fails."""

    @property
    def page(self) -> Page:
        """The page as it is now: another object after every action."""

    @property
    def document(self) -> object:
        """Stays equal while actions only change the page, and differs once they have left it."""

    async def open(self, request: Request) -> None:
        """Goes to another page."""

    async def download(self, url: str) -> dict[str, str]:
        """Saves a file with the page's session, and gives its url, path and sha256."""

    def bookmark(self) -> object:
        """Where the tab is now, for `go_back`."""

    async def go_back(self, bookmark: object) -> None:
        """Returns to the bookmarked page as it was then, if the tab has left it."""


class BrowserTab(Tab, Protocol):
    """A tab in a browser. Elements are those of `page.tree`. An action returns once it has settled."""

    async def click(self, element: Element) -> None: ...

    async def click_for_more(self, element: Element) -> bool | None:
        """Clicks, and tells whether new content came. Gives None for an element that is hidden or disabled."""

    async def click_for_download(self, element: Element) -> dict[str, str]:
        """Clicks, saves the file that this downloads, and gives its url, path and sha256."""

    async def hover(self, element: Element) -> None: ...

    async def press(self, element: Element | None, key: str) -> None:
        """Presses a key in the element, or else wherever the focus is."""

    async def screenshot(self, element: Element | None) -> dict[str, str]:
        """Saves a PNG of the element, or else of the page, and gives its url, path and sha256."""

    async def fill(self, element: Element, value: str) -> None:
        """Types into a field, or picks an option of a <select> by its value or label."""

    async def scroll(self, element: Element | None, one_batch: bool = False) -> bool:
        """Scrolls the element, or else the page, to its end. Tells whether more content came.

        With `one_batch` it stops as soon as some has.
        """

    async def scroll_screen(self, element: Element | None) -> bool:
        """Scrolls down by less than the window's height. Tells whether it moved, or more content came."""

    async def run_js(self, code: str, element: Element | None) -> Any:
        """Runs an expression or a function body, with the element as `item`, and gives its JSON result."""

    async def changed(self, seconds: float) -> None:
        """Waits until the page changes, but no longer than that, and looks at it again."""

    async def await_outcome(self, seconds: float) -> bool:
        """Waits a moment for the last action's outcome, and looks again. False once no more is to be expected.

        That is `seconds` after the action, or when the work that it started ends. Work that fails or never ends
        is a StepError.
        """

    def frame(self, element: Element) -> AbstractAsyncContextManager[None]:
        """Inside the block, the tab's page is that iframe's."""
