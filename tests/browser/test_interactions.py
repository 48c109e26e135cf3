"""Scrolling, "load more", keys, hovering, new windows, pictures and downloads."""

import json
import struct
from pathlib import Path

import pytest

from support.crawling import EMIT, extract
from support.loopback import Reply
from webjig.language.runtime.recording import Recording, RecordingTab, ReplayTab
from webjig.language.template.compile import compile_template
from webjig.store.warc import from_warc, to_warc

ROWS = [extract(rows={"css": "li", "all": True}), EMIT]
HEADING = [extract(title="//h1"), EMIT]


@pytest.fixture
def run(rig, serve, tmp_path, monkeypatch):
    monkeypatch.setattr(rig.session, "downloads", tmp_path / "downloads")

    def records(page, *script, errors=(), **others):
        site = serve({"/": f"<!doctype html>{page}", **{f"/{path}": reply for path, reply in others.items()}})
        output = rig.output(site.origin + "/", *script)
        assert len(output.problems) == len(errors), output.problems
        assert all(error in problem.reason for error, problem in zip(errors, output.problems, strict=True))
        return [json.loads(record.fields) for record in output.records]

    return records


def growing(footer, row, grow="grow()"):
    return f"""<ul></ul><p id=more>Loading</p><footer style="height:{footer}px"></footer><script>
    let n = 0;
    const grow = () => n < 4 && document.querySelector("ul")
      .insertAdjacentHTML("beforeend", `<li style="height:{row}px">${{++n}}</li>`);
    grow();
    new IntersectionObserver(([marker]) => marker.isIntersecting && {grow}).observe(more);</script>"""


LAZY_PARTS = """<li></li><li></li><li></li><li></li><style>li {height: 30px; margin-bottom: 1200px}</style><script>
let timer;
const show = () => document.querySelectorAll("li").forEach((li, n) => {
  const top = li.getBoundingClientRect().top;
  if (top >= 0 && top < innerHeight) li.textContent = n + 1;
});
onscroll = () => (clearTimeout(timer), timer = setTimeout(show, 30));
show();</script>"""
PANE = """<body style="margin:0"><div style="height:90vh; overflow:auto"><ul><li style="height:900px">1</ul></div>
<script>const pane = document.querySelector("div"), list = pane.firstChild;
pane.onscroll = () => pane.scrollTop + pane.clientHeight > pane.scrollHeight - 5 && list.children.length < 4 &&
  list.insertAdjacentHTML("beforeend", `<li style="height:900px">${list.children.length + 1}`)</script>"""


@pytest.mark.parametrize(
    "page",
    [growing(900, 1500), growing(2500, 800, "fetch('/').then(grow)"), LAZY_PARTS, PANE],
    ids=["tall footer", "taller footer and late rows", "lazy parts", "one pane scrolls"],
)
def test_scrolling_passes_every_part_through_the_window(run, page):
    assert run(page, {"do": "scroll", "until": "end"}, *ROWS) == [{"rows": ["1", "2", "3", "4"]}]


def test_a_list_that_keeps_only_its_visible_rows_gives_each_once(run):
    page = """<div id=box style="height:300px; overflow:auto"><ul style="height:2000px; position:relative"></ul></div>
    <script>(box.onscroll = () => {
      const first = Math.floor(box.scrollTop / 50);
      box.firstChild.innerHTML = Array.from({length: 8}, (_, n) => first + n).filter((n) => n < 40)
        .map((n) => `<li style="position:absolute; top:${50 * n}px">${n}</li>`).join("");
    })()</script>"""
    each = {"do": "loop", "css": "li", "steps": [extract(n="."), EMIT]}
    assert run(page, {"do": "scroll", "css": "#box", "steps": [each]}) == [{"n": str(n)} for n in range(40)]


@pytest.mark.parametrize(
    "ending",
    ["b.remove()", "b.hidden = true", "b.disabled = true", "b.className = 'disabled'", "b.onclick = null"],
)
def test_load_more_ends_however_the_button_does(run, ending):
    page = f"""<ul><li>1</ul><button id=b>More</button><script>let n = 1;
    b.onclick = () => fetch("/").then(() => {{
      document.querySelector("ul").insertAdjacentHTML("beforeend", `<li>${{++n}}`);
      if (n === 4) {ending};
    }})</script>"""
    assert run(page, {"do": "click", "css": "#b", "until": "end"}, *ROWS) == [{"rows": ["1", "2", "3", "4"]}]


def test_load_more_counts_revealed_rows_and_heeds_max(run):
    page = "<li>1<li hidden>2<li hidden>3<li hidden>4</li>"
    page += "<button onclick=\"document.querySelector('[hidden]').hidden = false\">More"
    shown = [extract(rows={"css": "li:not([hidden])", "all": True}), EMIT]
    assert run(page, {"do": "click", "css": "button", "until": "end", "max": 2}, *shown) == [
        {"rows": ["1", "2", "3"]}
    ]
    assert run("<li>1", {"do": "click", "css": "button", "until": "end"}, *ROWS) == [{"rows": ["1"]}]


def test_keys_edit_a_field_and_submit_its_form(run):
    def press(key, **more):
        return {"do": "press", "key": key, **more}

    keys = [press("Control+A", css="input"), press("x"), press("+"), press("Enter")]
    found = run(
        "<form action=/find><input name=q value=old></form>", *keys, *HEADING, find=lambda r: f"<h1>{r.path}"
    )
    assert found == [{"title": "/find?q=x%2B"}]


def test_hovering_over_each_item(run):
    page = "<li onmouseenter='tip.textContent = 1'>a<li onmouseover='tip.textContent = 2' hidden>b</li><h1 id=tip>"
    each = {"do": "loop", "css": "li", "steps": [{"do": "hover"}, extract(tip="//h1"), EMIT]}
    assert run(page, each) == [{"tip": "1"}, {"tip": "2"}]


@pytest.mark.parametrize(
    "code",
    [
        "const w = window.open('', '_blank'); w.location = '/offer'",
        "const w = window.open(); w.opener = null; w.document.write('Wait');"
        "fetch('/').then(() => w.location.href = '/offer')",
        "window.open('about:blank', 'pop').location.replace('offer')",
        "window.open('/offer').focus()",
    ],
)
def test_a_window_that_is_opened_blank_and_then_sent_on(run, code):
    page = f'<h1>List</h1><button onclick="{code}">Offer</button>'
    assert run(page, {"do": "click", "css": "button"}, *HEADING, offer="<h1>Offer") == [{"title": "Offer"}]


def test_screenshots_of_the_page_and_of_an_element(run):
    page = '<body style="margin:0"><p style="margin:0; height:1500px"></p><div style="width:120px; height:40px">x</div>'
    (record,) = run(page, {"do": "screenshot"}, {"do": "screenshot", "css": "div", "field": "part"}, EMIT)
    sizes = {
        name: struct.unpack(">II", Path(file["path"]).read_bytes()[16:24]) for name, file in record.items()
    }
    assert sizes == {"screenshot": (1280, 1540), "part": (120, 40)}


MADE = """const a = document.createElement('a'); a.download = 'list.csv'; a.href = {};
a.click(); window.URL.revokeObjectURL(a.href)"""


@pytest.mark.parametrize(
    "control",
    [
        "<a id=get href=/attached>Get</a>",
        "<a id=get href=/list.csv target=_blank>Get</a>",
        "<a id=get href=/list.csv download>Get</a>",
        "<form method=post action=/attached><button id=get>Get</button></form>",
        "<button id=get onclick=\"window.open('/attached')\">Get</button>",
        "<button id=get onclick=\"setTimeout(() => out.src = '/attached', 50)\">Get</button><iframe id=out>",
        f'<button id=get onclick="{MADE.format("window.URL.createObjectURL(new Blob([`a,b`]))")}">Get</button>',
        f'<button id=get onclick="{MADE.format("`data:text/csv,a%2Cb`")}">Get</button>',
    ],
    ids=["attachment", "new tab", "download link", "form", "window", "frame", "blob", "data URL"],
)
def test_a_click_saves_what_it_downloads_and_stays_on_the_page(run, control):
    files = {
        "attached": Reply(
            "a,b", type="text/csv", headers={"Content-Disposition": "attachment; filename=list.csv"}
        ),
        "list.csv": Reply("a,b", type="text/csv"),
    }
    (record,) = run(
        f"<h1>List</h1>{control}", {"do": "click", "css": "#get", "download": "file"}, *HEADING, **files
    )
    saved = Path(record["file"]["path"])
    assert (record["title"], saved.read_text(), saved.name[17:]) == ("List", "a,b", "list.csv")


def test_a_download_that_fails_is_an_error(run):
    click = {"do": "click", "css": "a", "download": "file"}
    assert run("<a href=/missing>Get</a>", click, EMIT, errors=["HTTP 404"]) == []


def test_actions_are_replayed_from_the_archive(rig, serve, tmp_path, monkeypatch):
    monkeypatch.setattr(rig.session, "downloads", tmp_path)
    page = """<ul><li>1</ul><input><a href=/file>Get</a>
    <button onclick="const ul = document.querySelector('ul'); ul.innerHTML += `<li>${ul.children.length + 1}`;
    this.hidden = ul.children.length > 2">More</button>"""
    site = serve({"/": page, "/file": Reply("a,b", type="text/csv")})
    script = [{"do": "click", "css": "button", "until": "end"}, {"do": "hover"}, {"do": "screenshot"}]
    script += [{"do": "press", "css": "input", "key": "a"}, {"do": "click", "css": "a", "download": "file"}]
    template = compile_template(
        {"name": "t", "url_pattern": ".", "fetch": "browser", "script": script + ROWS}
    )

    async def record(tab):
        return await template.run(RecordingTab(tab, recording := Recording([tab.page]))), recording

    live, recording = rig.within(site.origin + "/", record)
    replayed = rig.run(template.run(ReplayTab(from_warc(to_warc(recording, set())), in_browser=True)))
    assert json.loads(live.records[0].fields)["rows"] == ["1", "2", "3"]
    assert [each.fields for each in replayed.records] == [live.records[0].fields]
