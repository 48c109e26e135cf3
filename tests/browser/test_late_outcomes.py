"""A click whose outcome comes after the page has settled, or never."""

import json
import threading

import pytest

from support.crawling import EMIT, extract, template
from support.loopback import Reply
from webjig.language.runtime.recording import Recording, RecordingTab, ReplayTab
from webjig.language.template.compile import compile_template

ROWS = [extract(rows={"css": "li", "all": True}), EMIT]
CLICK = {"do": "click", "css": "button"}
TURN = [CLICK, {"do": "wait", "css": "li + li", "timeout": 0.1, "optional": True, "while_busy": True}]
MORE = [CLICK | {"until": "end"}]
WORKER = "onmessage = () => setTimeout(() => postMessage(1), 1500)"


def page(on_click, script=""):
    return f"""<!doctype html><ul id=list><li>1</ul><p id=state></p><button id=b>Go</button><script>
    const add = () => {{ list.insertAdjacentHTML("beforeend", "<li>2"); b.remove() }};
    {script}; b.onclick = () => {{ {on_click} }}</script>"""


def outcome(rig, site, steps):
    output = rig.output(site.origin + "/", *steps, *ROWS)
    return [json.loads(record.fields)["rows"] for record in output.records], output.problems


@pytest.mark.parametrize(
    ("steps", "on_click", "script"),
    [
        (TURN, "setTimeout(add, 2500)", ""),
        (MORE, "setTimeout(add, 3500)", ""),
        (TURN, "list.animate({opacity: 1}, 1500).onfinish = add", ""),
        (TURN, "worker.postMessage(1)", "const worker = new Worker('/w.js'); worker.onmessage = add"),
        (
            TURN,
            "state.ariaBusy = true; state.append('…')",
            "let turns = 0; setInterval(() => state.ariaBusy && ++turns == 15 && add(), 100)",
        ),
    ],
    ids=["timer", "load more", "animation", "worker", "sign of loading"],
)
def test_it_is_waited_for(rig, serve, steps, on_click, script):
    site = serve({"/": page(on_click, script), "/w.js": Reply(WORKER, type="text/javascript")})
    assert outcome(rig, site, steps) == ([["1", "2"]], [])


@pytest.mark.parametrize(
    ("on_click", "script"),
    [
        (
            "",
            "(function tick() { state.title = Date.now(); setTimeout(tick, 2500 + 900 * Math.random()) })()",
        ),
        ("setTimeout(add, 30000)", ""),
        ("b.className = 'loading-done'", ""),
        ("fetch('/me')", "fetch('/me')"),
        ("fetch('/no-such-page')", ""),
    ],
    ids=["a clock", "a time-out", "done loading", "refused from the start", "past the last page"],
)
def test_a_click_that_brings_nothing_is_the_end(rig, serve, on_click, script):
    site = serve({"/": page(on_click, script), "/me": Reply("", 401)})
    assert outcome(rig, site, TURN) == ([["1"]], [])


def test_a_tracker_that_is_refused_is_no_failure(rig, serve):
    tracker = serve({"*": Reply("", 403)}, "127.0.0.2")
    rig.trust(tracker)
    site = serve({"/": page(f"fetch('{tracker.origin}/t', {{mode: 'no-cors'}})")})
    assert outcome(rig, site, TURN) == ([["1"]], [])
    assert tracker.hits["/t"] == 1


def test_a_recording_replays_the_failure_and_the_rows_so_far(rig, serve):
    site = serve({"/": page("fetch('/more')"), "/more": Reply("", 503)})
    compiled = compile_template(template(script=[*MORE, *ROWS], fetch="browser"))

    async def record(tab):
        await compiled.run(RecordingTab(tab, recording := Recording([tab.page])))
        return recording

    replayed = rig.run(compiled.run(ReplayTab(rig.within(rig.trust(site) + "/", record), True)))
    assert [json.loads(record.fields) for record in replayed.records] == [{"rows": ["1"]}]
    assert [problem.is_outage for problem in replayed.problems] == [True]


def test_a_failed_request_is_reported_and_the_rows_so_far_are_read(rig, serve):
    site = serve({"/": page("fetch('/more')"), "/more": Reply("", 503)})
    rows, (problem,) = outcome(rig, site, MORE)
    assert (rows, problem.is_outage) == ([["1"]], True)
    assert "503" in problem.reason


def test_a_request_that_is_never_answered_is_reported(own_rig, serve):
    rig, done = own_rig(timeout=10), threading.Event()
    site = serve({"/": page("fetch('/more')"), "/more": lambda _: str(done.wait(120))})
    rig.trust(site)
    try:
        _, (problem,) = outcome(rig, site, TURN)
    finally:
        done.set()
    assert problem.is_outage
