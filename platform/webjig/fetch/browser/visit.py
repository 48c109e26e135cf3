"""What holds for one use of a browser page."""

from dataclasses import dataclass

from webjig.fetch.contract import Throttle


@dataclass(frozen=True)
class BrowserVisit:
    throttle: Throttle
    load: frozenset[str]  # of "images", "fonts" and "media"
    keep_responses: bool
    encoding: str | None  # overrules what the documents declare
    session: str = ""  # the cookie session
    reads_cookies: bool = False  # a template calls cookie(), so they are read after each action
