"""The requests that a page's scripts make: which are worth waiting for, and what they brought."""

import base64
import re
from collections import Counter
from dataclasses import dataclass, field

from webjig import limits
from webjig.fetch.browser.cdp import CdpSession, Json
from webjig.page.encoding import is_readable_type
from webjig.page.page import Page

RESPONSES_KEPT = 500
_AWAITED_TYPES = frozenset({"XHR", "Fetch", "Script", "Document"})
_CACHE_BUSTER = re.compile(r"\d{10,}")
_POLLING_REPEATS = 3


@dataclass
class _Flight:
    key: tuple[str, str]  # the same for each round of polling
    reply: Json = field(default_factory=dict)


class Traffic:
    def __init__(self, cdp: CdpSession, main_frame: str) -> None:
        self._cdp, self._main_frame = cdp, main_frame
        self._flights: dict[str, _Flight] = {}
        self._awaited: set[str] = set()
        self._repeats: Counter[tuple[str, str]] = Counter()
        self._endless: set[str] = set()  # URLs without their queries
        self._reading = 0
        self.begun = 0  # requests worth waiting for, in all
        self.keep_responses = False
        self.responses: list[Page] = []
        cdp.on("Network.requestWillBeSent", self._started)
        cdp.on("Network.responseReceived", self._answered)
        cdp.on("Network.loadingFinished", self._finished)
        cdp.on("Network.loadingFailed", self._ended)

    def is_quiet(self) -> bool:
        return not self._awaited and not self._reading

    def begin_document(self) -> None:
        self._flights.clear()
        self._endless.clear()
        self.responses = []
        self.begin_action()

    def begin_action(self) -> None:
        """What is under way already is not the action's doing."""
        self._awaited.clear()
        polling = (flight.key for flight in self._flights.values())
        self._repeats = Counter({key: n for key in polling if (n := self._repeats[key]) >= _POLLING_REPEATS})

    def give_up(self) -> None:
        """What has outlasted one deadline is not waited for again on this document."""
        self._endless.update(self._flights[name].key[0].partition("?")[0] for name in self._awaited)
        self._awaited.clear()

    def _started(self, event: Json) -> None:
        kind, request = event.get("type"), event["request"]
        is_main_document = kind == "Document" and event.get("frameId") == self._main_frame
        # A worker's script has no loader, and its end is reported to the worker alone.
        if (
            kind not in _AWAITED_TYPES
            or is_main_document
            or not event["loaderId"]
            or "redirectResponse" in event
        ):
            return
        key = (_CACHE_BUSTER.sub("", request["url"]), request.get("postData", ""))
        self._flights[event["requestId"]] = _Flight(key)
        self._repeats[key] += 1
        if self._repeats[key] < _POLLING_REPEATS and key[0].partition("?")[0] not in self._endless:
            self._awaited.add(event["requestId"])
            self.begun += 1

    def _answered(self, event: Json) -> None:
        flight = self._flights.get(event["requestId"])
        if flight and event["type"] in ("XHR", "Fetch"):
            flight.reply = event["response"]
            if event["type"] == "Fetch":  # a body that nobody reads never ends; the page tracks the reading
                self._awaited.discard(event["requestId"])

    def _finished(self, event: Json) -> None:
        flight = self._flights.get(event["requestId"])
        if self.keep_responses and flight and flight.reply and is_readable_type(flight.reply["mimeType"]):
            self._reading += 1
            self._cdp.spawn(self._keep(event["requestId"], flight.reply, self.responses))
        self._ended(event)

    def _ended(self, event: Json) -> None:
        self._flights.pop(event["requestId"], None)
        self._awaited.discard(event["requestId"])

    async def _keep(self, request_id: str, reply: Json, responses: list[Page]) -> None:
        try:
            body = await self._cdp.send("Network.getResponseBody", requestId=request_id)
        finally:
            self._reading -= 1
        headers = {name.lower(): value for name, value in reply["headers"].items()}
        if body["base64Encoded"]:
            page = Page(reply["url"], base64.b64decode(body["body"]), headers, reply["status"])
        else:
            content = body["body"].encode(errors="replace")
            page = Page(reply["url"], content, headers, reply["status"], forced_encoding="utf-8")
        responses.append(page)
        while len(responses) > RESPONSES_KEPT or sum(len(r.content) for r in responses) > limits.BODY_BYTES:
            del responses[0]
