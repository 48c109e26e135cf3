"""One frame as a script sees it: settling it, looking at it, and reaching its live elements."""

import json
from typing import Any

from webjig.errors import StepError
from webjig.fetch.browser.cdp import CdpError, Json, timed_out
from webjig.fetch.browser.snapshot import Snapshot
from webjig.fetch.browser.window import AGENT, Window
from webjig.page.snapshots import Place

SETTLE_SECONDS = 10.0
_OBJECTS = "webjig"  # the protocol's group of the handles that are held here
_RETRY_SECONDS = 0.02


class FrameView:
    snapshot: Snapshot

    def __init__(self, window: Window, owner: int | None = None) -> None:
        self._cdp, self._navigator, self._traffic = window.cdp, window.navigator, window.traffic
        self._window = window
        self._owner = owner  # the <iframe>'s node; None for the main frame
        self._settle_seconds = min(SETTLE_SECONDS, self._cdp.timeout / 2)

    async def evaluate(self, expression: str, seconds: float = 0, **options: Any) -> Json:
        """The protocol's answer. `seconds` is how long the expression itself may wait."""
        options = {"returnByValue": True, "awaitPromise": True, **options}
        limit = max(self._cdp.timeout, seconds + self._cdp.timeout / 2)
        if self._owner is None:
            return await self._cdp.call("Runtime.evaluate", limit, expression=expression, **options)
        node = (await self._cdp.call("DOM.describeNode", backendNodeId=self._owner))["node"]
        if "contentDocument" not in node:
            raise CdpError("the frame is no longer on the page")
        document = node["contentDocument"]["backendNodeId"]
        handle = await self._cdp.call("DOM.resolveNode", backendNodeId=document, objectGroup=_OBJECTS)
        options |= {"objectId": handle["object"]["objectId"], "functionDeclaration": f"() => ({expression})"}
        return await self._cdp.call("Runtime.callFunctionOn", limit, **options)

    async def ask(self, function: str, *arguments: Any, seconds: float = 0, gesture: bool = False) -> Any:
        """Calls a function of the agent in the page."""
        expression = f"{AGENT}.{function}(...{json.dumps(arguments)})"
        answer = await self.evaluate(expression, seconds, userGesture=gesture)
        if "exceptionDetails" in answer:
            cause = answer["result"].get("description", "").partition("\n")[0]
            raise CdpError(f"the browser can't act on the page: {cause:.200}")
        return answer["result"].get("value")

    async def look(self) -> None:
        """Waits until the frame has settled, or has had its time, and takes a snapshot."""
        cdp, navigator = self._cdp, self._navigator
        commits, soon, last = -1, 0.0, 0.0
        while True:
            if not await cdp.until(lambda: not navigator.is_busy, navigator.deadline()):
                raise timed_out("the page does not load")
            if commits != navigator.commits:
                if self._owner is not None and commits >= 0:
                    raise CdpError("the frame is no longer on the page")
                commits, soon, last = (
                    navigator.commits,
                    cdp.now() + self._settle_seconds,
                    cdp.now() + cdp.timeout,
                )
            if navigator.response.kind != "html":
                return
            if not await cdp.until(self._is_worth_a_look, soon):
                self._traffic.give_up()
            if navigator.is_busy or commits != navigator.commits:
                continue
            begun = self._traffic.begun
            try:
                left = max(soon - cdp.now(), 0.1)
                taken = await self.ask("look", 1000 * left, seconds=left)
            except CdpError:  # mostly the document has been replaced
                if cdp.now() >= soon and commits == navigator.commits and not navigator.is_busy:
                    raise
                await cdp.until(lambda: False, cdp.now() + _RETRY_SECONDS)
                continue
            if navigator.is_busy or commits != navigator.commits:
                continue
            # A request that began meanwhile may have ended after the snapshot, though it has ended by now.
            is_settled = begun == self._traffic.begun and self._traffic.is_quiet()
            if taken["parsed"] and (is_settled or cdp.now() >= soon):
                self.snapshot = Snapshot.read(taken)
                return
            if cdp.now() >= last:
                raise timed_out("the page does not load")

    def _is_worth_a_look(self) -> bool:
        return self._navigator.is_busy or (self._navigator.is_parsed and self._traffic.is_quiet())

    async def snapshot_now(self) -> None:
        """Takes a snapshot at once, unless the document is on its way out or in."""
        commits = self._navigator.commits
        try:
            taken = await self.ask("snapshot")
            is_same = taken["born"] == self.snapshot.born and commits == self._navigator.commits
        except CdpError:
            is_same = False
        if is_same and not self._navigator.is_busy:
            self.snapshot = Snapshot.read(taken)
        else:
            await self.look()

    async def locate(self, place: Place, waits: bool = False) -> int:
        """The agent's number for the element. If it has been rendered anew, that of the one in its place."""
        deadline = self._cdp.now() + (self._settle_seconds if waits else 0)
        index = self.snapshot.index_at(place)
        if index is not None and await self.ask("isPresent", index):
            return index
        while True:
            await self.snapshot_now()
            if (index := self.snapshot.index_at(place)) is not None:
                return index
            if (left := deadline - self._cdp.now()) <= 0:
                raise StepError(f"the <{place[-1][0]}> element is no longer on the page")
            await self.ask("change", 1000 * left, seconds=left)

    async def enter(self, index: int) -> "FrameView":
        """The view of that <iframe>."""
        handle = await self.evaluate(f"{AGENT}.element({index})", returnByValue=False, objectGroup=_OBJECTS)
        node = (await self._cdp.call("DOM.describeNode", objectId=handle["result"]["objectId"]))["node"]
        if "contentDocument" not in node:
            raise StepError(f"the <{node['localName']}> element is not a frame")
        self._traffic.begin_action()
        if "loading" in node["attributes"][::2]:  # a lazy frame starts only once it is in sight
            await self.ask("beginAction")
            await self.ask("act", "reveal", index)
            await self.look()
        view = FrameView(self._window, node["backendNodeId"])
        await view.look()
        if await view.origin() == "chrome-error://chromewebdata":
            raise StepError("the frame's page could not be loaded")
        return view

    async def origin(self) -> str:
        """Read from `location`, which no script of the page can forge."""
        answer = await self.evaluate("location.protocol + '//' + location.host")
        return str(answer["result"].get("value"))
