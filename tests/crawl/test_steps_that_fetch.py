"""What a script's own requests meet: lost logins, block pages, error statuses, and sessions on the server."""

import itertools
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from support.crawling import EMIT, extract, links, template, titles
from support.loopback import Reply

TITLE = [extract(title="//h1"), EMIT]
SIGN_IN = "<h1>Please sign in</h1><form method=post action=/login></form>"


class Members:
    """Each page that is named in `ends_at` ends the session, once."""

    def __init__(self, ends_at, signed_out):
        self.ends_at, self.signed_out, self.is_live = set(ends_at), signed_out, False

    def __call__(self, request):
        if request.path == "/login":
            self.is_live |= request.method == "POST"
            return "<p id=me>" if request.method == "POST" else SIGN_IN
        if request.path in self.ends_at:
            self.ends_at.remove(request.path)
            self.is_live = False
        if not self.is_live:
            return self.signed_out
        if request.path.endswith("/file"):
            return Reply("a,b", type="text/csv")
        if request.path.endswith("/api"):
            return Reply('{"title": "api"}', type="application/json")
        return f"<p id=me><h1>{request.path}</h1>" + links(f"{request.path}/1", f"{request.path}/2")


def each_link(step):
    return [{"do": "loop", "css": "a", "steps": [step, *TITLE]}]


TO_LOGIN = Reply("", 302, headers={"Location": "/login"})
OPEN, CLICK = {"do": "open", "xpath": "."}, {"do": "click", "xpath": "."}
DOWNLOAD = extract(file={"expr": "url + '/file'", "download": True})


@pytest.mark.parametrize(
    ("signed_out", "robots", "fetch"),
    [
        (TO_LOGIN, "", "browser"),
        (TO_LOGIN, "Disallow: /login", "static"),
        (Reply(SIGN_IN, 403), "", "static"),
    ],
    ids=["redirect", "redirect that robots.txt forbids", "403"],
)
def test_a_login_that_ends_in_a_step_is_renewed(jig, serve, signed_out, robots, fetch):
    members = Members(["/open/2", "/click/2", "/download/file"], signed_out)
    site = serve({"/robots.txt": f"User-agent: *\n{robots}", "*": members})
    outside = serve({"*": "<h1>outside</h1>"}).origin
    api = [{"do": "open", "url": "'/api'"}, extract(title={"jmespath": "title"}), EMIT]
    scripts = {
        "open": [*each_link(OPEN), *api, {"do": "open", "url": f"'{outside}'"}, *TITLE],
        "click": each_link(CLICK if fetch == "browser" else OPEN),
        "download": [DOWNLOAD, *TITLE],
    }
    login = {
        "url": f"{site.origin}/login",
        "steps": [{"do": "open", "from_form": "form"}],
        "check": "css('#me') != null",
    }
    for name, script in scripts.items():
        keys = {"login": login, "links": "none", "fetch": fetch}
        jig.templates.add(
            template(f"{site.origin}/{name}", name=name, pattern=f"/{name}$", script=script, **keys)
        )
    summary = jig.crawl(allow_addresses=[outside[7:]], concurrency=1)
    assert (summary.failures, summary.problems) == ({}, [])
    assert titles(jig) == ["/click/1", "/click/2", "/download", "/open/1", "/open/2", "api", "outside"]
    assert [file.read_text() for file in Path("downloads").iterdir()] == ["a,b"]


def test_a_block_page_after_a_step_fails_the_page(jig, serve):
    site = serve({"/": links("/1", "/2"), "/1": "<h1>One</h1>", "/2": "<h1>Robot?</h1><p id=captcha>"})
    jig.templates.add(
        template(
            site.origin, pattern="/$", script=each_link(OPEN), links="none", blocked="css('#captcha') != null"
        )
    )
    assert (jig.crawl(retries=0).failures, titles(jig)) == ({"blocked": 1}, [])


def test_only_the_template_that_names_a_status_reads_its_pages(jig, serve, monkeypatch):
    monkeypatch.setenv("WEBJIG_SECRET_PW", "pw")
    pages = {"/": links("/item/sold", "/item/broken"), "/item/sold": Reply("<h1>Sold</h1>", 410)}
    pages |= {"/item/broken": Reply("<h1>Broken</h1>", 400), "/stock": Reply("<h1>None left</h1>", 410)}
    site = serve(
        {
            "*": lambda r: (
                pages.get(r.path, "") if r.headers["Authorization"] == "Basic bWU6cHc=" else Reply("", 401)
            )
        }
    )
    status = [extract(title={"expr": "str(http_status()) + ' ' + css('h1')"}), EMIT]
    script, auth = (
        [*status, {"do": "open", "url": "'/stock'"}, *status],
        {"user": "me", "password": {"expr": "secret('PW')"}},
    )
    jig.templates.add(template(site.origin, script=script, statuses=[410], auth=auth), template(name="other"))
    assert jig.crawl().failures == {"HTTP 400": 1}
    assert titles(jig) == ["410 None left", "410 Sold"]


@pytest.mark.parametrize("fetch", ["static", "browser"])
def test_each_search_has_its_own_cookie_session(jig, serve, fetch):
    numbers, words = itertools.count(), {}

    def search(request):
        cookie = request.headers["Cookie"] or f"s={next(numbers)}"
        words[cookie] = parse_qs(request.body.decode())["q"][0]
        return Reply("", 303, headers={"Location": "/results", "Set-Cookie": cookie})

    def results(request):
        return f"<h1>{words[request.headers['Cookie']]} {request.path}</h1>" + links("/results/2")

    site = serve(
        {
            "/": "<form method=post action=/search><input name=q></form>",
            "/search": search,
            "*": results,
            "/robots.txt": "",
        }
    )
    follow = {"do": "follow", "from_form": "form", "form": "{'q': item}", "session": "item"}
    jig.templates.add(
        template(
            site.origin,
            pattern="/$",
            links="matching",
            script=[{"do": "loop", "over": "['jam', 'tea']", "steps": [follow]}],
        ),
        template(name="results", pattern="/results", fetch=fetch),
    )
    assert jig.crawl(per_host=4).failures == {}
    assert titles(jig) == ["jam /results", "jam /results/2", "tea /results", "tea /results/2"]


def test_guesses_yield_to_the_template_and_are_listed(jig, serve):
    deep = "/item/a/a/a/a/a"
    front = links("/list.pdf", "/photo.JPEG", "/song.mp3", "/tune.mp3", "/chosen.zip", f"{deep}/b")
    site = serve(
        {"/": front, "/hop": Reply("", 302, headers={"Location": f"{deep}/c"}), "*": "<h1>Page</h1>"}
    )
    follow = {"do": "follow", "url": f"['{deep}', '/hop', '/chosen.zip']"}
    jig.templates.add(
        template(site.origin, pattern="/$", script=[follow], links="site"),
        template(name="files", pattern=r"(?i)\.(csv|pdf|jpe?g)$"),
    )
    summary = jig.crawl()
    assert site.hits.keys() == {
        "/robots.txt",
        "/",
        "/list.pdf",
        "/photo.JPEG",
        "/chosen.zip",
        deep,
        "/hop",
        f"{deep}/c",
    }
    assert summary.skipped == {"trap: repeating path": 1}
    assert "Built-in rules left out links (2 x a .mp3 file is no page)" in str(summary)
    assert "a .mp3 file is no page" in str(jig.runs.why(f"{site.origin}/song.mp3"))
