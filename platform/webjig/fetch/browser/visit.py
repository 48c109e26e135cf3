"""What holds for one loan of a browser page."""

from dataclasses import dataclass

from webjig.fetch.contract import Throttle


@dataclass(frozen=True)
class BrowserVisit:
    throttle: Throttle
    load: frozenset[str]  # of "images", "fonts" and "media"
    keep_responses: bool
    encoding: str | None  # overrules what the documents declare
