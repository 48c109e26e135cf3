"""Fetching a page: replies, redirects, the throttle, and what the snapshot holds."""

import gzip
import time

import pytest

from support.loopback import Reply
from webjig.errors import MissingPartError
from webjig.fetch.browser import check_installed
from webjig.fetch.contract import FetchError, Refused
from webjig.language.runtime.request import Request
from webjig.page.page import Page

SHOW = "<h1>early</h1><script>const show = text => document.querySelector('h1').textContent = text;"


def redirect(to: str, status: int = 302) -> Reply:
    return Reply("", status, headers={"Location": to})


def slowly(_request) -> str:
    time.sleep(0.7)
    return "late"


def echo(request) -> str:
    return f"<h1>{request.method} {request.body.decode()} {request.headers.get('X-Own')}</h1>"


@pytest.mark.parametrize(
    "markup",
    [
        "<!doctype html><html lang=de><title>a &amp; b</title> "
        "<table><tr><td>1<td class='a  b'>2</table><!-- c -->",
        "<!doctype html><p>a<div>b</div><pre>\n\nx</pre><textarea>\n\n<y></textarea>"
        "<b><i>c</b>d</i><input disabled>",
        "<!doctype html><svg viewBox='0 0 1 1'><clipPath/><title>t</title>"
        "<foreignObject><p>x</p></foreignObject></svg>",
        "<!doctype html><noscript><p>n</p></noscript><template><p>t</p></template>"
        "<style>a>b{}</style><o:p @a=1>w</o:p>",
        "<!doctype html><div><template shadowrootmode=open><b>shadow</b></template><i>light</i></div>",
        "<!doctype html><form><input name=lastChild><input name=attributes><input name=localName></form>",
        "<!doctype html><frameset><frame src=about:blank></frameset>",
    ],
)
def test_without_scripts_the_tree_is_that_of_static_mode(rig, serve, markup):
    page = rig.page(serve({"/": markup}).origin + "/")
    assert page.snapshot.html == Page(page.url, markup.encode()).tree.html
    assert page.snapshot.xpath("name(/*)") == "html"
    assert page.text == markup


def test_a_tree_that_no_markup_gives_is_kept(rig, serve):
    script = """<table></table><p></p><x-card><i>light</i></x-card><script>
    const add = (to, tag) => to.appendChild(document.createElement(tag)), $ = s => document.querySelector(s);
    add($("table"), "tr").append("row"); add($("p"), "div").append("block");
    add($("x-card").attachShadow({mode: "open"}), "b").append("shadow")</script>"""
    tree = rig.page(serve({"/": script}).origin + "/").tree
    assert [tree.xpath(f"string({path})") for path in ("/html/body/table/tr", "//p/div", "//x-card")] == [
        "row",
        "block",
        "lightshadow",
    ]


@pytest.mark.parametrize(
    "script",
    [
        "setTimeout(() => show('late'), 1500)",
        "fetch('/slow').then(reply => reply.text()).then(show)",
        "const x = new XMLHttpRequest(); x.open('GET', '/slow'); x.onload = () => show(x.response); x.send()",
        "setTimeout(async () => { const t = await (await fetch('/slow')).text(); "
        "setTimeout(show, 300, t) }, 300)",
        "onload = () => setTimeout(() => import('/module.js').then(module => show(module.default)), 50)",
        "const nap = () => new Promise(r => setTimeout(r, 1000)); "
        "(async () => { await nap(); await nap(); show('late') })()",
        "requestAnimationFrame(() => requestAnimationFrame(() => show('late')))",
        "new IntersectionObserver(() => show('late')).observe(document.body)",
        "setInterval(() => fetch('/poll'), 100); "
        "setInterval(() => document.title = Date.now(), 500); show('late')",
        "(function spin() { requestAnimationFrame(spin) })(); show('late')",
        "setTimeout(() => location = '/next', 100)",
        "document.write('<meta http-equiv=refresh content=\"1;url=/next\">')",
        "alert(1); if (confirm('?')) show('late'); open('/next'); "
        "onbeforeunload = event => event.preventDefault()",
    ],
)
def test_a_visit_waits_for_what_the_page_does(rig, serve, script, polls_until_the_deadline):
    module = Reply("export default 'late'", type="text/javascript")
    site = serve(
        {"/": f"{SHOW}{script}</script>", "/slow": slowly, "/module.js": module, "/next": "<h1>late</h1>"}
    )
    assert rig.heading(site.origin + "/") == "late"
    assert site.hits.get("/poll", 0) < polls_until_the_deadline, "polling was waited for until the deadline"


def test_every_hop_has_its_own_permit(rig, serve):
    site = serve({"/": redirect("/b"), "/b": "<script>location = '/c'</script>", "/c": "<h1>C</h1>"})
    a, b, c = (site.origin + path for path in ("/", "/b", "/c"))
    assert rig.page(a).url == c
    assert rig.throttle.permits == [("GET", a, None), ("GET", b, a), ("GET", c, b)]
    assert rig.throttle.events == ["sent", 302, "sent", 200, "sent", 200]
    assert [request.path for request in site.log] == ["/", "/b", "/c"]


def test_the_throttles_refusal_comes_through(rig, serve):
    site = serve({"/": redirect("/private"), "/page": "<a href=/private>in</a>"})
    refusal = rig.throttle.refusals[site.origin + "/private"] = Refused("robots.txt")
    with pytest.raises(Refused) as on_visit:
        rig.page(site.origin + "/")
    with pytest.raises(Refused) as on_click:
        rig.within(site.origin + "/page", lambda tab: tab.click(tab.page.tree.select_one("a")))
    assert on_visit.value is on_click.value is refusal
    assert "/private" not in site.hits


@pytest.mark.parametrize(
    ("path", "heading"), [("/echo", "POST a=1 yes"), ("/303", "GET  yes"), ("/307", "POST a=1 yes")]
)
def test_a_post_with_its_headers(rig, serve, path, heading):
    site = serve({"/echo": echo, "/303": redirect("/echo", 303), "/307": redirect("/echo", 307)})
    headers = {"Content-Type": "application/x-www-form-urlencoded", "X-Own": "yes"}
    assert rig.heading(Request(site.origin + path, "POST", b"a=1", headers)) == heading


def test_each_fragment_is_loaded_afresh(rig, serve):
    site = serve({"/": f"{SHOW}show(location.hash)</script>"})
    assert [rig.heading(f"{site.origin}/#/{route}") for route in "ab"] == ["#/a", "#/b"]


def test_a_page_is_never_taken_from_the_cache(rig, serve):
    site = serve(
        {"/": lambda r: Reply(f"<h1>{r.earlier}</h1>", headers={"Cache-Control": "max-age=999"}), "/x": ""}
    )
    assert rig.heading(site.origin + "/") == "0"
    rig.page(site.origin + "/x")
    assert rig.heading(site.origin + "/") == "1"


@pytest.mark.parametrize(
    ("reply", "kind", "content"),
    [
        (Reply('{"a": 1}', type="application/json"), "json", b'{"a": 1}'),
        (
            Reply(gzip.compress(b"<a/>"), type="text/xml", headers={"Content-Encoding": "gzip"}),
            "xml",
            b"<a/>",
        ),
        (Reply(gzip.compress(b"<urlset></urlset>"), type="application/gzip"), "xml", b"<urlset></urlset>"),
        (Reply("a,b", type="text/csv", headers={"Content-Disposition": "attachment"}), "text", b"a,b"),
        (Reply("%PDF-1.4", type="application/pdf"), "document", b"%PDF-1.4"),
        (Reply("GIF89a", type="image/gif"), "other", b""),
    ],
)
def test_a_reply_that_is_not_html_is_a_plain_page(rig, serve, reply, kind, content):
    page = rig.page(serve({"/": reply}).origin + "/")
    assert (page.kind, page.content, page.snapshot) == (kind, content, None)


def test_encodings_are_those_of_static_mode(rig, serve):
    declared = Reply("<meta charset=gb2312><base href=/d/><h1>鄭州</h1>".encode("gbk"), type="text/html")
    wrong = Reply("<h1>мир</h1>".encode("cp1251"))
    site = serve({"/": declared, "/bare": Reply("<h1>é€</h1>", type="text/html"), "/wrong": wrong})
    page = rig.page(site.origin + "/")
    assert (page.tree.select_one("h1").text, page.resolve("?q=州")) == ("鄭州", site.origin + "/d/?q=%D6%DD")
    assert rig.heading(site.origin + "/bare") == "é€"
    assert rig.heading(site.origin + "/wrong", encoding="windows-1251") == "мир"


@pytest.mark.parametrize(
    ("reply", "reason", "retry"),
    [
        (Reply("", 404), "404", False),
        (Reply("", 503), "503", True),
        (Reply("", 401, headers={"WWW-Authenticate": "Basic realm=a"}), "401", False),
        (redirect("/"), "too many redirects", False),
        (redirect("ftp://127.0.0.1/"), "bad redirect", False),
        (Reply("<p>a", headers={"Content-Length": "900", "Connection": "close"}), "cut short", True),
        (Reply(gzip.compress(bytes(21_000_000)), headers={"Content-Encoding": "gzip"}), "too large", False),
    ],
)
def test_a_bad_reply_fails_only_its_page(rig, serve, reply, reason, retry):
    site = serve({"/": reply, "/good": "<h1>Good</h1>"})
    with pytest.raises(FetchError, match=reason) as caught:
        rig.page(site.origin + "/")
    assert caught.value.retry is retry
    assert rig.heading(site.origin + "/good") == "Good"


def test_an_error_keeps_its_page(rig, serve):
    with pytest.raises(FetchError) as caught:
        rig.page(serve({"/": Reply("<h1>Robot?</h1>", 429, headers={"Retry-After": "7"})}).origin + "/")
    assert (caught.value.retry_after, caught.value.page.text) == (7, "<h1>Robot?</h1>")


def test_a_saved_file_stands_in_for_the_reply(rig, serve):
    site = serve({"/data": "fetched"})
    saved = Page("", f"{SHOW}fetch('/data').then(r => r.text()).then(show)</script>".encode())
    assert rig.heading(site.origin + "/", content=saved) == "fetched"
    assert (list(site.hits), rig.throttle.permits) == (["/data"], [])


def test_images_are_loaded_only_when_asked_for(rig, serve):
    site = serve({"/": "<img src=/a.png>"})
    rig.page(site.origin + "/")
    assert "/a.png" not in site.hits
    rig.page(site.origin + "/", load=frozenset({"images"}))
    assert "/a.png" in site.hits


def test_the_replies_to_scripts_are_kept_when_asked_for(rig, serve):
    api = Reply('{"name": "é"}', type="application/json")
    site = serve({"/": "<script>fetch('/api').then(reply => reply.json())</script>", "/api": api})
    kept = rig.page(site.origin + "/", keep_responses=True).responses
    assert [(reply.url, reply.data) for reply in kept] == [(site.origin + "/api", {"name": "é"})]
    assert rig.page(site.origin + "/").responses == []


def test_a_reused_page_hands_nothing_on(rig, serve):
    leave = "<script>sessionStorage.a = name = 'left'; onpagehide = () => sessionStorage.b = 1</script>"
    site = serve({"/": leave, "/next": f"{SHOW}show(`${{sessionStorage.length}} '${{name}}'`)</script>"})
    rig.page(site.origin + "/")
    assert rig.heading(site.origin + "/next") == "0 ''"


def test_a_missing_browser_is_one_line():
    with pytest.raises(MissingPartError, match=r"^there is no browser at /nowhere/chrome: [^\n]*$"):
        check_installed("/nowhere/chrome")
