from support.crawling import EMIT, extract, item_pages, links, paths, template, titles
from support.loopback import Reply
from support.services import wait_until

LONG_AGO = "Tue, 05 Mar 2024 06:30:00 GMT"


def validated(bodies):
    def page(request):
        body = bodies.get(request.path)
        if body is None:
            return Reply("", 404)
        name, asked, value = ("ETag", "If-None-Match", f'"{hash(body)}"')
        if request.path == "/list":
            name, asked, value = ("Last-Modified", "If-Modified-Since", LONG_AGO)
        return Reply("", 304) if request.headers[asked] == value else Reply(body, headers={name: value})

    return {"*": page}


def versions(jig, **filters):
    return sorted((record["title"], record["_version"]) for record in jig.records.iterate(**filters))


def test_unchanged_pages_are_skipped_but_lead_on_and_a_changed_template_reads_them_again(jig, serve):
    bodies = {
        "/": links("/list"),
        "/list": links("/item/1", "/item/2"),
        "/item/1": "<h1>a</h1>",
        "/item/2": "<h1>b</h1>",
    }
    site = serve(validated(bodies))
    jig.templates.add(template(site.origin))
    jig.crawl()
    bodies["/item/2"] = "<h1>B</h1>"
    summary = jig.crawl()
    assert (summary.pages["unchanged"], summary.pages["fetched"]) == (3, 1)
    assert (summary.records["unchanged"], summary.records["changed"]) == (1, 1)
    assert versions(jig, current=True) == [("B", 2), ("a", 1)]
    assert versions(jig, history=True) == [("B", 2), ("a", 1), ("b", 1)]
    assert jig.crawl().pages["unchanged"] == 4
    jig.templates.add(
        template(site.origin, script=[extract(title={"css": "h1", "then": "value.upper()"}), EMIT])
    )
    assert jig.crawl().pages["unchanged"] == 2  # the lists, on which no template runs
    assert versions(jig) == [("A", 2), ("B", 2)]


def test_a_page_whose_script_opens_another_is_never_taken_for_unchanged(jig, serve):
    bodies = {"/item": "<p>", "/stock": "<h1>1</h1>"}
    script = [{"do": "open", "url": "'/stock'"}, extract(title="//h1"), EMIT]
    jig.templates.add(template(f"{serve(validated(bodies)).origin}/item", script=script))
    jig.crawl()
    bodies["/stock"] = "<h1>2</h1>"
    jig.crawl()
    assert titles(jig) == ["2"]


def test_once_revisits_the_lists_and_fetches_only_new_items_until_a_reset(jig, serve):
    site = serve(item_pages(2))
    jig.templates.add(template(site.origin, once=True, sets=["news"]))
    jig.crawl("news")
    site.pages = item_pages(3)
    jig.templates.add(template(name="added", pattern="nothing", sets=["news"]))
    summary = jig.crawl("news")
    assert (paths(site)[3:], summary.records["total"], titles(jig, current=True)) == (
        ["/", "/item/2"],
        3,
        ["0", "1", "2"],
    )
    jig.runs.reset("news")
    assert jig.crawl("news").pages["fetched"] == 4


def test_sitemap_indexes_lastmod_and_feeds(jig, serve):
    def xml(body):
        return lambda request: Reply(body().replace("@", request.origin), type="application/xml")

    dates = {1: "2024-01-01", 2: "2024-01-01"}
    pages = {
        "/index.xml": xml(lambda: "<sitemapindex><sitemap><loc>@/map.xml</loc></sitemap></sitemapindex>"),
        "/map.xml": xml(
            lambda: (
                "<urlset>"
                + "".join(f"<url><loc>@/item/{n}</loc><lastmod>{d}</lastmod></url>" for n, d in dates.items())
                + "</urlset>"
            )
        ),
        "/rss": xml(
            lambda: "<rss><channel><link>@/home</link><item><link>@/item/3</link></item></channel></rss>"
        ),
        "/atom": xml(
            lambda: (
                '<feed xmlns="http://www.w3.org/2005/Atom">'
                '<entry><link rel="edit" href="/no"/><link href="/item/4"/></entry></feed>'
            )
        ),
    }
    site = serve(item_pages(5) | pages)
    jig.templates.add(
        template(*(site.origin + path for path in ("/index.xml", "/rss", "/atom")), max_depth=0)
    )
    jig.crawl()
    assert titles(jig) == ["1", "2", "3", "4"]
    dates[2] = "2024-02-02"
    jig.crawl()
    assert [site.hits[f"/item/{n}"] for n in (1, 2, 3)] == [1, 2, 2]


def test_the_fuller_record_wins_a_key_until_a_whole_pass_lacks_it(jig, serve):
    bodies = {
        "/": links("/item/a", "/item/b"),
        "/item/a": "<b>k</b><h1>poor</h1>",
        "/item/b": "<b>k</b><h1>full</h1><i>x</i>",
    }
    site = serve(validated(bodies))
    jig.templates.add(
        template(site.origin, key=["k"], script=[extract(k="//b", title="//h1", more="//i"), EMIT])
    )
    assert jig.crawl(per_host=1).records["clashes"] == 1
    first = versions(jig)
    assert (jig.crawl(per_host=1).records["clashes"], versions(jig), titles(jig)) == (1, first, ["full"])
    bodies["/"] = links("/item/a")
    jig.crawl(max_pages=1)
    assert titles(jig) == ["full"]
    jig.crawl()
    assert titles(jig) == ["poor"]


def test_current_leaves_out_what_is_gone_but_not_what_failed_for_now(jig, serve):
    site = serve(item_pages(3))
    jig.templates.add(template(site.origin))
    jig.crawl()
    site.pages |= {"/item/1": Reply("", 404), "/item/2": Reply("", 503)}
    jig.crawl(retries=0)
    assert (titles(jig, current=True), titles(jig)) == (["0", "2"], ["0", "1", "2"])


def test_a_seed_rests_until_it_is_due(jig, serve):
    hourly, always = serve(item_pages(1)), serve(item_pages(2), "127.0.0.2")
    jig.templates.add(template({"url": hourly.origin, "every": "1h"}, always.origin))
    jig.templates.add(template({"url": hourly.origin, "every": "1h"}, name="only-hourly", pattern="nothing"))
    for _ in range(2):
        jig.crawl("items")
    assert (hourly.hits["/"], always.hits["/"], len(titles(jig, current=True))) == (1, 2, 3)
    jig.crawl("items", fresh=True)
    assert hourly.hits["/"] == 2
    assert [jig.crawl("only-hourly").run is None for _ in range(2)] == [False, True]


def test_watch_crawls_when_due_and_takes_up_new_templates(jig, serve):
    often, rarely = serve(item_pages(1)), serve({"/": "<h1>rare</h1>"}, "127.0.0.2")
    jig.templates.add(
        template({"url": often.origin, "every": "1s"}, {"url": rarely.origin, "every": "1d"}, sets=["s"])
    )
    watch = jig.start("s", watch=True)
    wait_until(lambda: often.hits.get("/item/0", 0) >= 3)
    assert rarely.hits["/"] == 1
    jig.templates.add(template(name="added", pattern=r"\.2:", sets=["s"]))
    wait_until(lambda: "rare" in titles(jig))
    jig.runs.stop("s")
    assert watch.wait().stopped_by == "stopped"


def test_old_runs_are_pruned_and_their_records_stay(jig, serve):
    jig.templates.add(template(serve(item_pages(1)).origin))
    for _ in range(3):
        jig.crawl(keep_runs=2)
    assert ([summary.run for summary in jig.runs.list(earlier=True)], titles(jig)) == ([3, 2], ["0"])
