import pytest

from support.crawling import EMIT, extract, item_pages, links, paths, template, titles, webjig
from support.loopback import Reply


def redirect(to, status=302):
    return Reply("", status, headers={"Location": to})


@pytest.mark.parametrize("frontier", ["sql", "memory"])
def test_priorities_of_seeds_rules_and_follows(jig, serve, frontier):
    site = serve(
        {"/list": links("/plain", "/ruled", "/late") + '<a id="x" href="/followed"></a>', "*": "<p>"}
    )
    seeds = [
        {"url": f"{site.origin}/{path}", "priority": rank}
        for path, rank in [("low", -1), ("s[1-40]", 0), ("list", "HIGHEST")]
    ]
    follow = [{"do": "follow", "css": "#x", "priority": "HIGH"}]
    jig.templates.add(
        template(
            *seeds, script=follow, pattern="/list", links="site", priorities={"ruled": "MEDIUM", "late": -9}
        )
    )
    jig.crawl(concurrency=1, frontier=frontier)
    assert paths(site) == [
        "/list",
        "/followed",
        "/ruled",
        *(f"/s{n}" for n in range(1, 41)),
        "/plain",
        "/low",
        "/late",
    ]


def test_a_whole_hosts_queue_can_go_first(jig, serve):
    usual, urgent = serve({"*": "<p>"}), serve({"*": "<p>"}, "127.0.0.2")
    jig.templates.add(template(f"{usual.origin}/[1-5]", f"{urgent.origin}/[1-5]"))
    jig.crawl(concurrency=1, sites={"127.0.0.2": {"priority": "HIGH"}})
    assert urgent.log[-1].at < usual.log[1].at


@pytest.mark.parametrize("dedupe", ["database", "set", "hash", "bloom", "bloom-lossy"])
def test_each_page_is_fetched_once_but_for_retries_also_across_a_resume(jig, serve, dedupe):
    spellings = links("/item/1", "/item/1#top", "/x/../item/1", "/item/2", "/item/3", "/")
    site = serve({"/item/2": lambda r: Reply(spellings, 200 if r.earlier else 503), "*": spellings})
    jig.templates.add(template(site.origin))
    jig.crawl(dedupe=dedupe, max_pages=2)
    assert jig.crawl(dedupe=dedupe).state == "finished"
    assert sorted(paths(site)) == ["/", "/item/1", "/item/2", "/item/2", "/item/3"]


def test_nofollow_and_dropped_parameters_are_settings(jig, serve):
    front = (
        links("/item?id=1&utm_source=a", "/item?id=1&PHPSESSID=b", "/closed")
        + '<a rel="ugc nofollow" href="/no">'
    )
    site = serve(
        {
            "/": front,
            "/closed": '<meta name="ROBOTS" content="noindex, nofollow">' + links("/behind"),
            "*": "<p>",
        }
    )
    jig.templates.add(template(site.origin))
    jig.crawl(nofollow=True, drop_params=True)
    assert sorted(paths(site)) == ["/", "/closed", "/item?id=1"]
    assert jig.crawl().pages["fetched"] == 6


def test_traps_end_and_are_named(jig, serve):
    site = serve(
        {
            "/": links("/loop/", "/grow?x", "/page?n=1"),
            "/grow": lambda request: links(request.path + "&a=1"),
            "/page": lambda request: f'<a id="next" href="?n={int(request.path[8:]) + 1}">',
            "*": links("again/"),
        }
    )
    script = [{"do": "follow", "css": "#next", "same_depth": True}]
    jig.templates.add(
        template(site.origin, script=script, pattern="/page", links="site", max_depth=8, deny="zzz")
    )
    summary = jig.crawl(max_chain=20)
    assert summary.skipped == {"trap: repeating path": 1, "trap: endless parameters": 1}
    assert summary.cut["max_chain"] == 1
    assert "max_chain" in str(summary)
    assert sum(path.startswith("/page") for path in paths(site)) == 21


def test_redirects_cost_no_depth_and_a_page_behind_several_is_scraped_once(jig, serve):
    pages = {
        "/": links("/item/1", "/a", "/b"),
        "/a": redirect("/item/1"),
        "/b": redirect("/c"),
        "/c": redirect("/item/2", 301),
    }
    site = serve(pages | {"/item/1": "<h1>1</h1>", "/item/2": "<h1>2</h1>" + links("/item/3")})
    jig.templates.add(template(site.origin, max_depth=1))
    summary = jig.crawl()
    assert sorted(record["_url"] for record in jig.records.iterate()) == [
        f"{site.origin}/item/{n}" for n in (1, 2)
    ]
    assert (site.hits["/item/1"], summary.pages["redirected"], summary.pages["fetched"]) == (1, 2, 3)
    assert "/item/3" not in site.hits


def test_only_a_seeds_redirect_makes_a_new_site(jig, serve):
    stranger = serve({"*": "<h1>Stranger</h1>"}, "127.0.0.3")
    moved = serve(item_pages(2) | {"/item/1": redirect(f"{stranger.origin}/away")}, "127.0.0.2")
    jig.templates.add(template(serve({"/": redirect(moved.origin)}).origin, headers={"X-Own": "1"}))
    assert jig.crawl().skipped == {"non-public address": 1}
    assert moved.log == []
    jig.crawl(allow_addresses=["127.0.0.0/29"], max_pages=1)
    summary = jig.crawl(allow_addresses=["127.0.0.0/29"])
    assert (titles(jig), stranger.log, summary.skipped) == (
        ["0"],
        [],
        {"redirect leaves the crawl's sites": 1},
    )
    assert {request.headers["X-Own"] for request in moved.log} == {None}
    assert f"redirects to {moved.origin[7:]}, which is crawled without the template's headers" in str(summary)


def test_cookies_pass_between_workers_and_survive_a_resume(jig, serve):
    front = Reply(item_pages(20)["/"], headers={"Set-Cookie": "visit=7"})
    site = serve({"/": front, "*": lambda request: f"<h1>{request.headers['Cookie']}</h1>"})
    jig.templates.add(template(site.origin))
    jig.crawl(workers=2, max_pages=10, per_host=8)
    jig.crawl(workers=2, per_host=8)
    assert titles(jig) == ["visit=7"] * 20


def test_a_carried_record_whose_page_is_not_scraped_is_kept_aside(jig, serve):
    names = ["good", "gone", "denied", "robots", "other", "deep"]
    rows = "".join(
        f'<li><a href="/{"" if name == "other" else "item/"}{name}">{name}</a>' for name in names[:5]
    )
    pages = {"/": f"{rows}<li>unlinked", "/item/good": "<h1>G</h1>" + links("/list"), "/other": "<p>"}
    pages |= {
        "/list": '<li><a href="/item/deep">deep</a>',
        "/robots.txt": "User-agent: *\nDisallow: /item/robots",
    }
    site = serve(pages)
    each = {
        "do": "loop",
        "css": "li",
        "steps": [extract(name="."), {"do": "follow", "css": "a", "carry": True}],
    }
    detail = [extract(title="//h1"), EMIT, {"do": "follow", "css": "a"}]
    jig.templates.add(
        template(site.origin, name="list", pattern="/(list)?$", script=[each], deny="denied", max_depth=2),
        template(script=detail),
    )
    assert jig.crawl().records["rejected"] == 6
    assert [(record["name"], record["title"]) for record in jig.records.iterate()] == [("good", "G")]
    reasons = {reject.record["name"]: reject.reason for reject in jig.runs.rejects()}
    causes = {
        "gone": "HTTP 404",
        "denied": "deny",
        "robots": "robots.txt",
        "other": "no template",
        "deep": "max_depth",
        "unlinked": "no link",
    }
    assert [name for name, cause in causes.items() if cause not in reasons[name]] == []

    site.pages["/item/gone"] = "<h1>Back</h1>"
    assert "1 failed page queued again" in webjig("retry").stderr
    before = len(paths(site))
    assert jig.crawl().records["rejected"] == 5
    assert (paths(site)[before:], titles(jig)) == (["/item/gone"], ["Back", "G"])


def test_why_tells_the_way_to_a_page_or_the_rule_against_it(jig, serve):
    front = links("/list", "/secret", "/closed", "/gone", "/a.zip", "http://elsewhere.invalid/")
    pages = {"/": front, "/list": links("/item/1"), "/item/1": "<h1>1</h1>" + links("/item/2")}
    site = serve(pages | {"/robots.txt": "User-agent: *\nDisallow: /closed"})
    jig.templates.add(template(site.origin, max_depth=2, deny="secret"))
    jig.crawl()
    told = webjig("why", f"{site.origin}/item/1#top").stdout
    assert "scraped by items" in told
    assert told.endswith(f"depth 2, through:\n    {site.origin}/\n    {site.origin}/list\n")
    expected = {"/secret": "deny secret", "/closed": "robots.txt", "/gone": "HTTP 404", "/a.zip": ".zip file"}
    for path, words in (
        expected | {"/item/2": "max_depth", "/unlinked": "no fetched page has linked"}
    ).items():
        assert words in str(jig.runs.why(site.origin + path)[0])
    assert "not on the crawl's sites" in str(jig.runs.why("http://elsewhere.invalid/")[0])
