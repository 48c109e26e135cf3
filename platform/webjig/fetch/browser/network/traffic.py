"""The requests that a page's scripts make: which are worth waiting for, and what they brought."""

import base64
import re
from collections import Counter
from dataclasses import dataclass, field

from webjig import limits
from webjig.fetch.browser.cdp import CdpSession, Json
from webjig.page.encoding import is_readable_type
from webjig.page.page import Page
from webjig.page.suffixes import domain_or_host
from webjig.page.urls import host_of

RESPONSES_KEPT = 500
_AWAITED_TYPES = frozenset({"XHR", "Fetch", "Script", "Document"})
_CACHE_BUSTER = re.compile(r"\d{10,}")
_POLLING_REPEATS = 3
_REFUSALS = (401, 403, 408, 429)  # a 404 may only say that the list has ended


@dataclass
class _PendingRequest:
    key: tuple[str, str]  # the same for each round of polling
    document_url: str
    response: Json = field(default_factory=dict)

    @property
    def address(self) -> str:
        """Its URL without the query."""
        return self.key[0].partition("?")[0]


class Traffic:
    def __init__(self, cdp: CdpSession, main_frame: str) -> None:
        self._cdp, self._main_frame = cdp, main_frame
        self._pending: dict[str, _PendingRequest] = {}
        self._awaited: set[str] = set()
        self._caused: set[str] = set()  # by the last action, and unanswered, however long that takes
        self._held_open: set[str] = set()  # URLs, without their queries, that were unanswered before it
        self.failure: str | None = None  # of a request that the last action caused
        self._failed_at_load: set[str] = set()  # URLs, without their queries, that fail with no action
        self._has_acted = False
        self._repeats: Counter[tuple[str, str]] = Counter()
        self._endless: set[str] = set()  # URLs without their queries
        self._reading = 0
        self.begun = 0  # requests worth waiting for, in all
        self.keep_responses = False
        self.responses: list[Page] = []
        cdp.on("Network.requestWillBeSent", self._started)
        cdp.on("Network.responseReceived", self._answered)
        cdp.on("Network.loadingFinished", self._finished)
        cdp.on("Network.loadingFailed", self._failed)

    def is_quiet(self) -> bool:
        return not self._awaited and not self._reading

    @property
    def is_working(self) -> bool:
        return bool(self._caused)

    def begin_document(self) -> None:
        self._pending.clear()
        self._endless.clear()
        self.responses = []
        self._failed_at_load.clear()
        self.begin_action()
        self._has_acted = False

    def begin_action(self) -> None:
        """What is under way already is not the action's doing."""
        self._awaited.clear()
        self._caused.clear()
        self.failure, self._has_acted = None, True
        self._held_open = {pending.address for pending in self._pending.values() if not pending.response}
        polling = (pending.key for pending in self._pending.values())
        self._repeats = Counter({key: n for key in polling if (n := self._repeats[key]) >= _POLLING_REPEATS})

    def give_up(self) -> None:
        """What has outlasted one deadline is not waited for again on this document."""
        self._endless.update(self._pending[name].key[0].partition("?")[0] for name in self._awaited)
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
        pending = self._pending[event["requestId"]] = _PendingRequest(key, event["documentURL"])
        self._repeats[key] += 1
        if self._repeats[key] < _POLLING_REPEATS and pending.address not in self._held_open:
            self._caused.add(event["requestId"])
        if self._repeats[key] < _POLLING_REPEATS and pending.address not in self._endless:
            self._awaited.add(event["requestId"])
            self.begun += 1

    def _answered(self, event: Json) -> None:
        pending = self._pending.get(event["requestId"])
        if pending and event["type"] in ("XHR", "Fetch"):
            pending.response = event["response"]
            if (status := pending.response["status"]) >= 500 or status in _REFUSALS:
                self._note_failure(event["requestId"], f"got the status {status}", on_any_site=status >= 500)
            if event["type"] == "Fetch":  # a body that nobody reads never ends; the page tracks the reading
                self._awaited.discard(event["requestId"])
                self._caused.discard(event["requestId"])

    def _finished(self, event: Json) -> None:
        pending = self._pending.get(event["requestId"])
        if (
            self.keep_responses
            and pending
            and pending.response
            and is_readable_type(pending.response["mimeType"])
        ):
            self._reading += 1
            self._cdp.spawn(self._keep(event["requestId"], pending.response, self.responses))
        self._ended(event)

    def _failed(self, event: Json) -> None:
        if event["requestId"] in self._pending and not event.get("canceled"):
            self._note_failure(event["requestId"], "failed")
        self._ended(event)

    def _note_failure(self, request_id: str, what: str, on_any_site: bool = False) -> None:
        """Trackers are often refused or blocked, so another site counts once that address has given the page JSON."""
        pending = self._pending[request_id]
        address, host = pending.address, host_of(pending.key[0])
        gave_data = any(
            page.kind == "json" and page.url.partition("?")[0] == address for page in self.responses
        )
        if not self._has_acted:
            self._failed_at_load.add(address)
        if request_id not in self._caused or (address in self._failed_at_load and not gave_data):
            return
        if on_any_site or gave_data or domain_or_host(host) == domain_or_host(host_of(pending.document_url)):
            self.failure = f"its request to {host} {what}"

    def _ended(self, event: Json) -> None:
        self._caused.discard(event["requestId"])
        self._pending.pop(event["requestId"], None)
        self._awaited.discard(event["requestId"])

    async def _keep(self, request_id: str, response: Json, responses: list[Page]) -> None:
        try:
            body = await self._cdp.send("Network.getResponseBody", requestId=request_id)
        finally:
            self._reading -= 1
        headers = {name.lower(): value for name, value in response["headers"].items()}
        if body["base64Encoded"]:
            page = Page(response["url"], base64.b64decode(body["body"]), headers, response["status"])
        else:
            content = body["body"].encode(errors="replace")
            page = Page(response["url"], content, headers, response["status"], forced_encoding="utf-8")
        responses.append(page)
        while len(responses) > RESPONSES_KEPT or sum(len(r.content) for r in responses) > limits.BODY_BYTES:
            del responses[0]
