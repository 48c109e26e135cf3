import re

import pytest

from support.crawling import links, paths
from support.loopback import Reply
from webjig.authoring.learn.patterns import url_pattern

SITE = "https://www.a.example"


@pytest.mark.parametrize(
    ("given", "linked", "like", "unlike"),
    [
        (["/p/P01.html", "/p/P22.html"], [], "/p/P333.html", "/p/index.html"),
        (["/sql-abort.html", "/sql-alterrole.html"], [], "/sql-vacuum.html", "/app-psql.html"),
        (["/books/a-tale_10/index.html"], [], "/books/other_7/index.html", "/books/cat/x/index.html"),
        (["/item.php?id=4&ref=a", "/item.php?id=5"], [], "/item.php?ref=b&id=9", "/item.php?id=9&do=edit"),
        (["/shop/kitchen/copper-kettle"], [], "/shop/garden/spade", "/shop/garden"),
        (["/t/a-first-topic/12"], [], "/t/another/7", "/t/another/7/edit"),
        (["/copper-kettle/p/4711"], [], "/spade/p/8", "/spade/c/8"),
        (["/2024/05/hello/"], [], "/2021/11/other-post/", "/2021/11/"),
        (["/product/catch-22"], [], "/product/dune", "/product/dune/reviews"),
        (["/cakes/apple-pie/"], ["/soups/pea-soup/", "/tag/quick-meals/"], "/salads/greek/", "/tag/easy/"),
        (["/hello.html"], ["/index2.html", "/archives.html"], "/other.html", "/archives.html"),
        (["/oak-stool/"], ["/_dir/", "/_history/"], "/tea/", "/_dir/"),
        (["/topic/3"], ["/topic/4-oak-stool"], "/topic/9-tea", "/topic/new"),
        (["/wiki/Tea"], ["/wiki/Special:Search"], "/wiki/Dune:_Part_Two", "/wiki/Talk:Tea"),
        (["/doku.php?id=tea"], [], "/doku.php?id=drinks:milk", "/doku.php?id=tea&do=revisions"),
        (["/index.php?route=product/product&product_id=4"], [], "/index.php?route=product/product&product_id=9",
         "/index.php?route=product/review&product_id=9"),
        (["/a-long-title?utm_source=x"], [], "/another", "/another?replytocom=3"),
        (["/#/items/4"], [], "/#/items/17", "/#/cart"),
    ],
)  # fmt: skip
def test_url_patterns(given, linked, like, unlike):
    pattern = url_pattern([SITE + path for path in given], links=[SITE + path for path in linked])
    urls = (
        SITE + given[0],
        f"http://a.example{like}",
        f"http://a.example{unlike}",
        f"http://b.example{like}",
    )
    assert [bool(re.search(pattern, url)) for url in urls] == [True, True, False, False]


def test_the_pattern_and_the_fields_are_checked_on_more_of_the_site(author, serve):
    posts = [
        "/cakes/apple-pie",
        "/cakes/plum-tart",
        "/soups/pea-soup",
        "/soups/leek-soup",
        "/private/my-draft",
    ]
    menu = links("/", "/help/our-team", "/cakes/apple-pie?action=edit", *posts)

    def post(request):
        name = request.path.rpartition("/")[2]
        time = f"<p class=time>{len(name)} min</p>" * ("soup" not in name)
        return f"<article class=recipe><h1>{name}</h1><p class=cook>Cook {name}</p>{time}</article>{menu}"

    site = serve(
        {"/": menu, "/help/our-team": "<h1>Team</h1>", **dict.fromkeys(posts, post)}
        | {"/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain")}
    )
    examples = {"title": "apple-pie", "cook": "Cook apple-pie", "time": "9 min"}
    learned = author.learn_template(site.origin + posts[0], examples=examples)
    matched = [
        path
        for path in (*posts, "/help/our-team")
        if re.search(learned.template["url_pattern"], site.origin + path)
    ]
    assert matched == posts
    assert [own.level for own in learned.confidence.values()] == ["high", "high", "low"]
    assert learned.confidence["time"].reason == "2 of 4 pages have it"
    assert not [path for path in paths(site) if "private" in path or "edit" in path]
    assert re.search(learned.template["deny"][0], "/cakes/apple-pie?action=edit")
    assert not author.try_template(learned.template, f"{site.origin}/help/our-team").records


def test_a_second_address_of_the_same_page_is_left_out(author, serve):
    def ticket(request):
        code = request.path.rpartition("/")[2]
        return f"<h1>Ticket {code}</h1>{links(f'/info/{code}')}"

    site = serve({"/tkt/a1b2": ticket, "/info/a1b2": ticket})
    learned = author.learn_template(f"{site.origin}/tkt/a1b2", examples={"title": "Ticket a1b2"})
    pattern = re.compile(learned.template["url_pattern"])
    assert [bool(pattern.search(f"{site.origin}/{kind}/c3d4")) for kind in ("tkt", "info")] == [True, False]


@pytest.mark.parametrize(
    ("given", "linked"),
    [
        ("/topic/1", ["/topic/10-mugs", "/topic/1-kettles", "/topic/2-pots"]),
        ("/tkt/a1b2c3d4e5f60718", ["/tkt/b1b2c3d4e5", "/tkt/a1b2c3d4e5", "/tkt/c1b2c3d4e5"]),
    ],
)
def test_the_seed_is_the_address_that_the_site_links_to(author, serve, given, linked):
    pages = {path: f"<h1>Topic {n}</h1>{links('/')}" for n, path in enumerate(linked)}
    site = serve({"/": links(*linked), given: pages[linked[1]], **pages})
    learned = author.learn_template(site.origin + given, examples={"title": "Topic 1"})
    assert learned.template["seeds"] == [site.origin + linked[1]]


def test_a_page_with_a_longer_name_is_not_the_seed(author, serve):
    pages = {f"/p/{name}": f"<h1>The {name}</h1>{links('/')}" for name in ("kettle", "kettle-lid")}
    site = serve({"/": links(*pages), **pages})
    learned = author.learn_template(f"{site.origin}/p/kettle", examples={"title": "The kettle"})
    assert learned.template["seeds"] == [f"{site.origin}/p/kettle"]


@pytest.mark.parametrize("address", ["/{view}/?id={commit}", "/?p=tools;a={view};h={commit}"])
def test_a_commits_other_views_are_neither_records_nor_crawled(author, serve, address):
    def url(view, commit):
        return address.format(view=view, commit=commit)

    own, other = "1a" * 20, "2b" * 20
    views = [url(view, own) for view in ("tree", "log", "diff")]
    pages = {url("commit", own): f"<h1>Mend the lid</h1>{links(*views)}"}
    site = serve(
        {path.partition("?")[0]: lambda request: pages.get(request.path, "<p>None") for path in pages}
    )
    template = author.learn_template(
        site.origin + url("commit", own), examples={"title": "Mend the lid"}
    ).template
    tried = [url("commit", other), url("commit", "HEAD"), url("tree", other), url("log", other) + "&page=2"]
    assert [bool(re.search(template["url_pattern"], site.origin + path)) for path in tried] == [
        True,
        False,
        False,
        False,
    ]
    assert [bool(re.search(template["deny"][0], site.origin + path)) for path in tried] == [
        False,
        False,
        True,
        False,
    ]


@pytest.mark.parametrize("link", ["/accounts/login/?next=/a", "/feedback/?next=" + "eyJh.bGci" * 6])
def test_links_to_sign_in_and_come_back_are_denied(author, serve, link):
    site = serve({"/a": f"<h1>Kettle</h1>{links(link)}"})
    (denied,) = author.learn_template(f"{site.origin}/a", examples={"title": "Kettle"}).template["deny"]
    assert [bool(re.search(denied, path)) for path in ("/accounts/login/?next=/b", "/logins-explained")] == [
        True,
        False,
    ]


def test_a_threads_later_pages_are_not_more_threads(author, serve):
    site = serve({"/topic/3": f"<h1>Kettle</h1>{links('/topic/3?page=2')}"})
    learned = author.learn_template(f"{site.origin}/topic/3", examples={"title": "Kettle"})
    pattern = re.compile(learned.template["url_pattern"])
    assert [bool(pattern.search(f"{site.origin}/topic/4{query}")) for query in ("", "?page=2")] == [
        True,
        False,
    ]


def test_like_pages_are_found_through_the_breadcrumb(author, serve):
    def topic(request):
        return f"<ol class=breadcrumb>{links('/', '/forum/1')}</ol><h1>Topic {request.path[-1]}</h1>"

    topics = [f"/topic/{n}" for n in range(3)]
    site = serve({"/forum/1": links(*topics), **dict.fromkeys(topics, topic)})
    learned = author.learn_template(f"{site.origin}/topic/0", examples={"title": "Topic 0"})
    assert learned.confidence["title"].reason == "3 of 3 pages have it"


def test_a_page_that_a_crawl_may_not_fetch_is_noted(author, serve):
    site = serve(
        {"/a": "<h1>Kettle</h1>", "/robots.txt": Reply("User-agent: *\nDisallow: /", type="text/plain")}
    )
    notes = author.learn_template(f"{site.origin}/a", examples={"title": "Kettle"}).notes
    assert "robots.txt forbids this page, so a crawl will skip it" in notes
