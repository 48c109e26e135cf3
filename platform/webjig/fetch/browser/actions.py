"""Carrying out one action in a frame. Actions are plain data, so that they can be done again."""

import base64
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from webjig.errors import StepError
from webjig.fetch.browser.cdp import CdpError, CdpSession
from webjig.fetch.browser.frame import FrameView
from webjig.fetch.browser.window import AGENT, Window
from webjig.fetch.contract import Session
from webjig.language.runtime import secrets
from webjig.page.snapshots import Place
from webjig.page.urls import site_of

_PLACEHOLDER = re.compile(re.escape(secrets.placeholder("NAME")).replace("NAME", f"({secrets.NAME.pattern})"))
# What the code throws is caught, so an exception that gets out is a syntax error.
_RUN = """(async (code, item) => {{
  try {{
    let value = await code(item);
    if (typeof value === "function") value = await value(item);
    const plain = (_, v) => v instanceof Node ? v.textContent : v instanceof NodeList || v instanceof Set
      || v instanceof HTMLCollection ? [...v] : typeof v === "bigint" ? Number(v) : v;
    return {{json: JSON.stringify(value, plain) ?? "null"}};
  }} catch (error) {{ return {{error: String(error)}}; }}
}})(async (item) => {{{{
{body}
}}}}, {item})"""
_SCROLL_SECONDS = 5.0  # for each call, so that a page which hangs is still noticed
_TALLEST_PICTURE = 16_384  # pixels; Chromium draws no more

Kind = Literal["click", "fill", "press", "hover", "scroll", "scroll_batch", "scroll_screen", "run_js"]


@dataclass(frozen=True)
class Action:
    kind: Kind
    frames: tuple[Place, ...]  # the iframes that lead to the element's own
    place: Place | None
    text: str = ""  # the value, with its secrets concealed; the key; or the code


async def perform(
    action: Action, index: int | None, view: FrameView, window: Window, session: Session
) -> Any:
    """Starts the action on the agent's element of that number. `run_js` and `scroll_screen` give a result."""
    if action.kind == "run_js":
        return await _run(action.text, index, view)
    if action.kind.startswith("scroll"):
        return await _scroll(action.kind, index, view)
    if action.kind == "press":
        await view.ask("act", "focus", index)
        return await window.press(action.text)
    value = await _revealed(action.text, view, session)
    outcome = await view.ask("act", action.kind, index, value, gesture=True)
    if isinstance(outcome, str):
        raise StepError(secrets.conceal(outcome, session.secret_names))
    if outcome:
        cdp = window.cdp
        if action.kind == "hover":
            await cdp.call("Input.dispatchMouseEvent", type="mouseMoved", **outcome)
            return None
        cdp.post("Input.dispatchMouseEvent", type="mouseMoved", **outcome)
        with suppress(CdpError):  # the click has taken the document away
            for stage in ("mousePressed", "mouseReleased"):
                await cdp.call("Input.dispatchMouseEvent", type=stage, button="left", clickCount=1, **outcome)
    return None


async def _scroll(kind: Kind, index: int | None, view: FrameView) -> bool:
    with suppress(CdpError):  # the page has gone elsewhere meanwhile
        if kind == "scroll_screen":
            return bool(await view.ask("scrollScreen", index, seconds=_SCROLL_SECONDS))
        resumes = False
        while not await view.ask(
            "scrollThrough",
            index,
            1000 * _SCROLL_SECONDS,
            resumes,
            kind == "scroll_batch",
            seconds=_SCROLL_SECONDS + 2,
        ):
            resumes = True
    return False


async def screenshot(index: int | None, view: FrameView, cdp: CdpSession) -> bytes:
    """A PNG of the agent's element of that number, or of the whole page."""
    if index is not None:
        await view.ask("act", "reveal", index)
    metrics = await cdp.call("Page.getLayoutMetrics")
    area = metrics["cssContentSize"]
    if index is not None:
        handle = await view.evaluate(f"{AGENT}.element({index})", returnByValue=False)
        quads = (await cdp.call("DOM.getContentQuads", objectId=handle["result"]["objectId"]))["quads"]
        xs, ys = ([value for quad in quads for value in quad[axis::2]] for axis in (0, 1))
        if not xs or min(xs) == max(xs) or min(ys) == max(ys):
            raise StepError("the element is not shown, so there is no picture of it")
        left, top = (
            min(xs) + metrics["cssLayoutViewport"]["pageX"],
            min(ys) + metrics["cssLayoutViewport"]["pageY"],
        )
        area = {"x": left, "y": top, "width": max(xs) - min(xs), "height": max(ys) - min(ys)}
    clip = area | {side: min(area[side], _TALLEST_PICTURE) for side in ("width", "height")} | {"scale": 1}
    picture = await cdp.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
    return base64.b64decode(picture["data"])


async def _revealed(text: str, view: FrameView, session: Session) -> str:
    names = set(_PLACEHOLDER.findall(text))
    if not names:
        return text
    origin = await view.origin()
    if withheld := names - session.secrets_for(f"{origin}/"):
        place = origin if site_of(f"{origin}/") else "a frame with no origin"
        raise StepError(f"the secret {min(withheld)!r} is not for {place}")
    return secrets.reveal(text, names)


async def _run(code: str, index: int | None, view: FrameView) -> Any:
    item = "null" if index is None else f"{AGENT}.element({index})"
    for body in (f"return ({code.strip().rstrip(';')}\n)", code):
        try:
            answer = await view.evaluate(_RUN.format(body=body, item=item), userGesture=True)
        except CdpError:  # the code has taken the document away
            return None
        if "exceptionDetails" not in answer:
            result = answer["result"]["value"]
            if "error" in result:
                raise StepError(f"the JavaScript failed: {result['error']:.500}")
            try:
                return json.loads(result["json"])
            except (ValueError, RecursionError):
                raise StepError("the JavaScript's result is not JSON") from None
    cause = answer["result"].get("description", "").partition("\n")[0]
    raise StepError(f"the JavaScript is not valid: {cause}")
