"""The browser steps, run from templates."""

import json

import pytest

from support.loopback import Reply
from webjig.language.plugins.step import STEPS

EMIT = {"do": "emit"}
HEADING = {"do": "extract", "fields": {"value": "//h1"}}
CLICK_ITEM = {"do": "click", "xpath": "."}
DETAILS = {f"/{name}": f"<h1>{name.upper()}</h1>" for name in "abc"}
APP = """<main></main><script>
let names = ["a"];
const render = () => document.querySelector("main").innerHTML = location.pathname !== "/"
  ? `<h1>${location.pathname.slice(1).toUpperCase()}</h1>`
  : names.map(name => `<p onclick="go('${name}')">${name}</p>`).join("")
    + "<button onclick='more()'></button>";
const go = name => { history.pushState(0, "", name); setTimeout(render, 50) };
const more = () => render(names = ["a", "b", "c"]);
onpopstate = () => { FORGET; render() }; render();
</script>"""


def each(css: str, *steps) -> dict:
    return {"do": "loop", "css": css, "steps": list(steps)}


def value(expression: str) -> dict:
    return {"do": "extract", "fields": {"value": {"expr": expression}}}


def values(output) -> list:
    assert output.problems == []
    return [json.loads(record.fields)["value"] for record in output.records]


@pytest.mark.parametrize("name", ["click", "run-js", "fill", "scroll", "wait", "frame"])
def test_the_manuals_example(rig, serve, name):
    example = STEPS.all()[name].example
    output = rig.output(serve({"/": example.page, **example.other_pages}).origin + "/", *example.script)
    assert ([json.loads(record.fields) for record in output.records], output.problems) == (
        example.records,
        [],
    )


def test_clicking_until_the_button_goes_while_the_page_polls(rig, serve, polls_until_the_deadline):
    markup = """<ul></ul><button id=more>More</button><script>let page = 0;
    setInterval(() => fetch("/poll"), 100);
    more.onclick = () => setTimeout(async () => {
      document.querySelector("ul").innerHTML += await (await fetch("/rows", {method: "POST"})).text();
      if (++page === 5) more.remove();
    }, 300)</script>"""
    site = serve({"/": markup, "/rows": lambda request: f"<li>{request.earlier}"})
    more = {"do": "loop", "while": "css('#more')", "steps": [{"do": "click", "css": "#more"}]}
    assert values(rig.output(site.origin + "/", more, each("li", value("item"), EMIT))) == list("01234")
    assert site.hits["/poll"] < polls_until_the_deadline, "polling was waited for until the deadline"


@pytest.mark.parametrize(
    "link",
    [
        "<a class=go href=/{0}>x</a>",
        "<a class=go href=/{0} target=_blank>x</a>",
        "<a class=go href=/{0} hidden>x</a>",
        "<p class=go onclick=\"window.open('/{0}')\">x</p>",
        "<p class=go onclick=\"setTimeout(() => location = '/{0}', 100)\">x</p>",
        "<form method=post action=/{0} target=_blank><button class=go>x</button></form>",
    ],
)
def test_a_loop_goes_back_to_its_page_as_it_was(rig, serve, link):
    later = f"<template>{link.format('b')}{link.format('c')}</template>"
    reveal = "<i onclick=\"this.after(document.querySelector('template').content)\">more</i>"
    site = serve({"/": link.format("a") + reveal + later, **DETAILS})
    output = rig.output(
        site.origin + "/", {"do": "click", "css": "i"}, each(".go", CLICK_ITEM, HEADING, EMIT)
    )
    assert values(output) == ["A", "B", "C"]
    assert [request.path for request in site.log] == ["/", "/a", "/b", "/c"]
    assert [url for _, url, _ in rig.throttle.permits] == [site.origin + request.path for request in site.log]


@pytest.mark.parametrize("on_back", ["", "names = ['a']"])
def test_a_loop_goes_back_in_a_single_page_app(rig, serve, on_back):
    site = serve({"/": APP.replace("FORGET", on_back)})
    output = rig.output(
        site.origin + "/", {"do": "click", "css": "button"}, each("p", CLICK_ITEM, HEADING, EMIT)
    )
    assert values(output) == ["A", "B", "C"]


@pytest.mark.parametrize("event", ["mousemove", "mousedown"])
def test_a_click_follows_an_element_that_moves_from_under_the_mouse(rig, serve, event):
    markup = """<style>p { height: 50px; margin: 0 }</style><ul></ul><script>
    onclick = (event) => document.querySelector("ul").innerHTML += `<li>${event.target.id}`;
    addEventListener("EVENT", () => moves.before(other), {once: true});
    </script><p id=moves>a</p><p id=other>b</p>""".replace("EVENT", event)
    clicks = [{"do": "click", "css": css} for css in ("#moves", "#other")]
    output = rig.output(serve({"/": markup}).origin + "/", *clicks, each("li", value("item"), EMIT))
    assert values(output) == ["moves", "other"]


def test_items_are_found_again_after_an_action(rig, serve):
    row = "<li><a href=# onclick=\"this.after('!'); document.body.innerHTML += ''\">{}</a>"
    site = serve({"/": "".join(map(row.format, "ab"))})
    steps = {"do": "click", "css": "a"}, {"do": "extract", "fields": {"value": "."}}, EMIT
    assert values(rig.output(site.origin + "/", each("li", *steps))) == ["a!", "b!"]


def test_open_in_a_loop(rig, serve):
    site = serve(
        {"/": "<a href=/a></a><a href=/json></a><a href=/b></a>", "/json": Reply("[1]", type=""), **DETAILS}
    )
    output = rig.output(site.origin + "/", each("a", {"do": "open", "xpath": "."}, value("body"), EMIT))
    assert values(output) == ["<h1>A</h1>", "[1]", "<h1>B</h1>"]


def test_a_click_that_downloads_leaves_the_page_in_place(rig, serve):
    markup = "<h1>Here</h1><a href=/file>a<a href=/file download>b<a href=/none>c<a href=mailto:a@b>d"
    site = serve({"/": markup, "/file": Reply("PK", type="application/zip"), "/none": Reply("", 204)})
    assert values(rig.output(site.origin + "/", each("a", CLICK_ITEM, HEADING, EMIT))) == ["Here"] * 4


def test_download_has_the_browsers_cookies(rig, serve, tmp_path, monkeypatch):
    monkeypatch.setattr(rig.session, "downloads", tmp_path)
    pages = {
        "/": "<script>document.cookie = 'pass=1'</script>",
        "/file": lambda request: request.headers["Cookie"],
    }
    site = serve(pages, "127.0.0.5")
    rig.within(site.origin + "/", lambda tab: tab.download(site.origin + "/file"))
    assert [file.read_text() for file in tmp_path.rglob("*") if file.is_file()] == ["pass=1"]


def test_fill_sets_each_kind_of_control_and_no_attribute(rig, serve):
    markup = """<form><input name=a value=old><textarea name=b>old</textarea><input name=c type=checkbox>
    <input name=d type=checkbox checked><select name=e><option selected>x<option value=2>Two</select>
    <input name=f type=date></form>"""
    typed = {"a": "né", "b": "two words", "c": "true", "d": "false", "e": "Two", "f": "2024-03-05"}

    async def work(tab):
        before = tab.page.tree.html
        for name, text in typed.items():
            await tab.fill(tab.page.tree.select_one(f"[name={name}]"), text)
        assert tab.acted and tab.page.tree.html == before
        return tab.page.as_filled(tab.page.tree.select_one("form")).form_data()

    sent = dict(rig.within(serve({"/": markup}).origin + "/", work))
    assert sent == {"a": "né", "b": "two words", "c": "on", "e": "2", "f": "2024-03-05"}


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("1 + 1;", 2),
        ("{a: [null]} // an object", {"a": [None]}),
        (["const a = await Promise.resolve(3);", "return a"], 3),
        ("() => item.id", "me"),
        ("document.querySelectorAll('p')", ["text"]),
        ("location = '/a'; return 1", 1),
    ],
)
def test_run_js_gives_json(rig, serve, code, result):
    site = serve(
        {"/": Reply("<p id=me>text", headers={"Content-Security-Policy": "script-src 'none'"}), **DETAILS}
    )
    steps = each("p", {"do": "run-js", "code": code, "as": "got"}, value("got"), EMIT)
    assert values(rig.output(site.origin + "/", steps)) == [result]


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ({"do": "click", "css": "nav"}, "nothing to click"),
        ({"do": "click", "css": "button"}, "disabled"),
        ({"do": "fill", "css": "p", "value": "1"}, "<p> is not a field"),
        ({"do": "fill", "css": "select", "value": "'z'"}, "no such option; it has x"),
        ({"do": "run-js", "code": "JSON.parse('{')"}, "the JavaScript failed: SyntaxError"),
        ({"do": "run-js", "code": "1 +* 2"}, "the JavaScript is not valid"),
        ({"do": "wait", "until": "css('nav')", "timeout": 0.2}, "after 0.2 s"),
        ({"do": "frame", "css": "p", "steps": [EMIT]}, "not a frame"),
    ],
)
def test_a_step_that_fails_says_why(rig, serve, step, reason):
    site = serve({"/": "<p>a</p><button disabled></button><select><option>x</select>"})
    [problem] = rig.output(site.origin + "/", step).problems
    assert reason in problem.reason


def test_optional_steps_go_on(rig, serve):
    steps = [{"do": "click", "css": css, "optional": True} for css in ("nav", "button")]
    steps += [{"do": "wait", "css": "nav", "timeout": 0.1, "optional": True}, HEADING, EMIT]
    assert values(rig.output(serve({"/": "<h1>On</h1><button disabled>"}).origin + "/", *steps)) == ["On"]


@pytest.mark.parametrize(("limit", "rows"), [({}, 8), ({"max": 2}, 3)])
def test_scrolling_a_box_to_its_end(rig, serve, limit, rows):
    markup = """<div id=box style="height: 99px; overflow: auto"><p style="height: 500px"></div><script>
    box.onscroll = () => box.children.length < 8
      && setTimeout(() => box.append(box.firstChild.cloneNode()), 200)
    </script>"""
    steps = {"do": "scroll", "css": "#box", "until": "end", **limit}, value("len(css_all('p'))"), EMIT
    assert values(rig.output(serve({"/": markup}).origin + "/", *steps)) == [rows]


def test_steps_inside_a_frame_of_another_site(rig, serve):
    links = "<p id=p><script>setTimeout(() => p.innerHTML = '<a href=a>a<a href=b>b', 300)</script>"
    inner = serve({"/": links, **DETAILS}, "127.0.0.2")
    outer = serve({"/": f"<h1>Outer</h1><iframe src={inner.origin}/></iframe>"})
    frame = {
        "do": "frame",
        "css": "iframe",
        "steps": [each("a", CLICK_ITEM, HEADING, EMIT), value("url"), EMIT],
    }
    assert values(rig.output(outer.origin + "/", frame, HEADING, EMIT)) == [
        "A",
        "B",
        inner.origin + "/",
        "Outer",
    ]
