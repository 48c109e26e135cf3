"""Things that real sites do, each as a small site. Some keep state, so each is made afresh."""

import json
from dataclasses import replace
from urllib.parse import parse_qs, urlencode, urlsplit

from support.loopback import Page, Reply, Request
from web.case import EMIT, TITLES, Case, extract, links, template, titles

MAKERS = []


def case(make):
    MAKERS.append(make)
    return make


H1 = (extract(title="//h1"), EMIT)


def as_json(value, **headers: str) -> Reply:
    return Reply(json.dumps(value), type="application/json", headers=headers)


def query(request: Request) -> dict[str, str]:
    return {name: values[0] for name, values in parse_qs(urlsplit(request.path).query).items()}


def posted(request: Request) -> dict[str, str]:
    return {name: values[0] for name, values in parse_qs(request.body.decode()).items()}


def in_browser(*script, **keys) -> list[dict]:
    return [template(*script, **{"fetch": "browser", "links": "none", **keys})]


@case
def content_with_404():
    """A static host answers every deep address of an app with status 404 and the app
    itself, which then shows the item. The template says that such pages are read."""
    app = Reply("<h1></h1><script>document.querySelector('h1').textContent = 'Kettle'</script>", 404)
    pages = {"/": links("/item"), "/item": app}
    return Case(
        "content_with_404", pages, titles("Kettle"), [{**TITLES, "fetch": "browser", "statuses": [404]}]
    )


def search_site() -> dict[str, Page]:
    session = {}

    def search(request: Request) -> Reply:
        session["q"] = posted(request)["q"]
        return Reply("", 303, headers={"Location": "/results"})

    form = '<form method="post" action="/search"><input name="q"></form>'
    return {"/": form, "/search": search, "/results": lambda request: f"<h1>{session['q']}</h1>"}


def each_word(*steps) -> dict:
    return {"do": "loop", "over": "['tea', 'jam', 'rye']", "steps": list(steps)}


@case
def post_redirect_get():
    """Each search is posted, kept in the session, and redirected to the one address
    /results. With one request at a time, three searches give three results."""
    follow = {"do": "follow", "from_form": "form", "form": "{'q': item}"}
    templates = [
        template(each_word(follow), pattern="/$"),
        template(*H1, pattern="/results", name="results", seeds=[], links="none"),
    ]
    settings = {"per_host": 1, "concurrency": 1}
    return Case("post_redirect_get", search_site(), titles("tea", "jam", "rye"), templates, settings=settings)


COLUMNS = urlencode(
    [
        (f"columns[{n}]{key}", value)
        for n in range(17)
        for key, value in (
            *(("[data]", n), ("[name]", ""), ("[searchable]", "true"), ("[orderable]", "true")),
            *(("[search][value]", ""), ("[search][regex]", "false")),
        )
    ]
)


EACH_DATUM = {"do": "loop", "jmespath": "data", "steps": [extract(n={"jmespath": "n"}), EMIT]}


THREE = [{"n": 0}, {"n": 1}, {"n": 2}]


@case
def wide_table_api():
    """A table widget sends six parameters for each of 17 columns. The seed is
    its first request, and `follow` asks for the next rows. All three pages are read."""

    def api(request: Request) -> Reply:
        start = int(query(request)["start"])
        return as_json({"data": [{"n": start}], "next": start + 1 if start < 2 else None})

    url = "regex_replace('start=.', 'start=' + str(jmespath('next')), url) if jmespath('next') else null"
    follow = {"do": "follow", "url": url, "same_depth": True}
    templates = [template(EACH_DATUM, follow, seeds=[f"ORIGIN/api?start=0&{COLUMNS}"])]
    return Case("wide_table_api", {"/api": api}, THREE, templates)


@case
def link_header():
    """An API gives its next cursor only in the Link header. All three pages are read."""

    def api(request: Request) -> Reply:
        number = ["", "x9", "k4"].index(query(request).get("after", ""))
        more = {"Link": f'</api?after={["x9", "k4"][number]}>; rel="next"'} if number < 2 else {}
        return as_json({"data": [{"n": number}]}, **more)

    follow = {"do": "follow", "url": "regex('<(.*?)>', header('Link'))", "same_depth": True}
    return Case("link_header", {"/api": api}, THREE, [template(EACH_DATUM, follow, seeds=["ORIGIN/api"])])


def xsrf_site() -> dict[str, Page]:
    def api(request: Request) -> Reply:
        return as_json({"data": THREE}) if request.headers.get("X-XSRF-TOKEN") == "z81" else Reply("", 403)

    return {"/": Reply("<p>App</p>", headers={"Set-Cookie": "XSRF-TOKEN=z81; Path=/"}), "/api": api}


@case
def xsrf_cookie():
    """The forgery token comes only as a cookie, and the API wants
    it again in a header."""
    step = {"do": "open", "url": "'/api'", "json": "{}", "headers": "{'X-XSRF-TOKEN': cookie('XSRF-TOKEN')}"}
    return Case("xsrf_cookie", xsrf_site(), THREE, [template(step, EACH_DATUM)])


LOGIN = {
    "url": "ORIGIN/login",
    "steps": [{"do": "open", "from_form": "form", "form": "{'user': 'demo'}"}],
    "check": "css('#me') != null",
}


def members_site(ends_at: str) -> dict[str, Page]:
    state = {"session": 0, "live": False, "ended": False}
    form = '<h1>Please sign in</h1><form method="post" action="/login"><input name="user"></form>'

    def login(request: Request) -> str | Reply:
        if request.method == "GET":
            return form
        state.update(session=state["session"] + 1, live=True)
        return Reply('<p id="me"></p>', headers={"Set-Cookie": f"s={state['session']}; Path=/"})

    def member(request: Request) -> str | Reply:
        if request.path == ends_at and not state["ended"]:
            state.update(live=False, ended=True)
        if not (state["live"] and request.headers.get("Cookie") == f"s={state['session']}"):
            return Reply("", 302, headers={"Location": f"/login?next={request.path}"})
        return '<p id="me"></p>' + (
            links("/item1", "/item2") if request.path == "/" else f"<h1>{request.path}</h1>"
        )

    return {"/login": login, "/robots.txt": Reply("", 404), "*": member}


def session_ends():
    """The session ends in the middle of a crawl, and the site then shows its login page
    with status 200. The crawler signs in again, and has both items."""
    return Case(
        "session_ends", members_site("/item2"), titles("/item1", "/item2"), [{**TITLES, "login": LOGIN}]
    )


@case
def session_ends_in_open():
    """The session ends in the middle of a loop that opens each item. The login page must not become a record."""
    each = {"do": "loop", "css": "a", "steps": [{"do": "open", "xpath": "."}, *H1]}
    templates = [template(each, pattern="/$", links="none", login=LOGIN)]
    return replace(session_ends(), name="session_ends_in_open", templates=templates)


def routed(name: str, prefix: str) -> Case:
    page = f"""<h1></h1><script>const show = () => document.querySelector("h1").textContent =
    "Page " + (location.hash.slice({len(prefix)}) || 1); onhashchange = show; show()</script>"""
    templates = in_browser(*H1, seeds=[f"ORIGIN/{prefix}[1-3]"])
    return Case(name, {"/": page}, titles("Page 1", "Page 2", "Page 3"), templates)


@case
def plain_hash_routes():
    """An app shows its pages at #page=1, #page=2 and so on.
    Given as seeds of a browser template, they are three pages."""
    return routed("plain_hash_routes", "#page=")


@case
def sitemap_with_two_locs():
    """An index puts two <loc> in one <sitemap>. That is against the
    schema, but forgiving crawlers read both."""

    def xml(text: str) -> Page:
        return lambda request: Reply(text.replace("@", request.origin), type="application/xml")

    pages = {
        "/index.xml": xml(
            "<sitemapindex><sitemap><loc>@/a.xml</loc><loc>@/b.xml</loc></sitemap></sitemapindex>"
        ),
        "/a.xml": xml("<urlset><url><loc>@/item-a</loc></url></urlset>"),
        "/b.xml": xml("<urlset><url><loc>@/item-b</loc></url></urlset>"),
        "/item-a": "<h1>A</h1>",
        "/item-b": "<h1>B</h1>",
    }
    return Case("sitemap_with_two_locs", pages, titles("A", "B"), [{**TITLES, "seeds": ["ORIGIN/index.xml"]}])


@case
def robots_with_version():
    """The site's owner copied the crawler's name from a log, version and all."""
    robots = Reply("User-agent: webjig/0.1.0\nDisallow: /item2\n", type="text/plain")
    pages = {
        "/robots.txt": robots,
        "/": links("/item1", "/item2"),
        "/item1": "<h1>One</h1>",
        "/item2": "<h1>Two</h1>",
    }
    return Case("robots_with_version", pages, titles("One"), never=("/item2",))


@case
def csv_file():
    """A price list is a CSV file, as a German spreadsheet saves it. It reads as a table."""
    body = "Name;Preis\r\nKanne, groß;12,50\r\n".encode("cp1252")
    pages = {"/": links("/prices.csv"), "/prices.csv": Reply(body, type="text/csv")}
    row = extract(name={"expr": "item['Name']"}, price={"expr": "number(item['Preis'])"})
    loop = {"do": "loop", "over": "table()", "steps": [row, EMIT]}
    return Case(
        "csv_file", pages, [{"name": "Kanne, groß", "price": 12.5}], [template(loop, pattern=r"\.(csv|pdf)$")]
    )
