"""The browser fetcher. Playwright is imported only when the first page is visited."""

from webjig.fetch.browser.install import check_installed
from webjig.fetch.browser.pool import Browser

__all__ = ["Browser", "check_installed"]
