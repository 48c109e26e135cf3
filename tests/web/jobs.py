"""Jobs that people really do, each in small, with the templates that should do it."""

import json
from urllib.parse import parse_qs

from support.loopback import Reply, Request
from web.case import EMIT, Case, extract, links, template, titles


def api(request: Request) -> Reply:
    pages = {"/api": ([1, 2], "k2"), "/api?after=k2": ([3], None)}
    numbers, cursor = pages[request.path]
    body = {"data": [{"n": n} for n in numbers], "next": cursor}
    return Reply(json.dumps(body), type="application/json")


def postback(request: Request) -> str:
    form = parse_qs(request.body.decode())
    second = form == {"__VIEWSTATE": ["a+/="], "__EVENTTARGET": ["next"]}
    pager = (
        '<form method="post" action="/"><input type="hidden" name="__VIEWSTATE" value="a+/=">'
        '<input type="hidden" name="__EVENTTARGET"></form>'
    )
    return "<h1>Second</h1>" if second else f"<h1>First</h1>{pager}"


def sign_in(request: Request) -> str | Reply:
    if parse_qs(request.body.decode()) == {"csrf": ["t0"], "user": ["demo"]}:
        return Reply("<p>Welcome</p>", headers={"Set-Cookie": "session=1; Path=/"})
    return '<form method="post"><input type="hidden" name="csrf" value="t0"><input name="user"></form>'


def members_only(request: Request) -> str:
    inside = "session=1" in request.headers.get("Cookie", "")
    return '<p id="me"></p><h1>Member price</h1>' if inside else "<h1>Guest price</h1>"


def quote(text: str) -> str:
    return f'<div class="quote"><q>{text}</q><a href="/author/1">about</a></div>'


LOAD_MORE = """<ul></ul><button id="more">More</button><script>
let page = 0;
more.onclick = async () => {
  const rows = await (await fetch(`/rows?page=${++page}`)).text();
  document.querySelector("ul").insertAdjacentHTML("beforeend", rows);
  if (page === 3) more.remove();
};</script>"""
ENDLESS = """<!doctype html><ul></ul><script>
let n = 0;
const grow = () => n < 4 && document.querySelector("ul")
  .insertAdjacentHTML("beforeend", `<li style="height:2000px">row ${++n}</li>`);
grow();
onscroll = () => innerHeight + scrollY >= document.body.offsetHeight - 5 && setTimeout(grow, 200);
</script>"""
EACH_ROW = {"do": "loop", "css": "li", "steps": [extract(title="."), EMIT]}

CASES = [
    Case(
        "static: seeds are pooled",
        {"/": links("/item", "/other"), "/item": "<h1>A</h1>", "/other": "<h2>B</h2>"},
        titles("A", "B"),
        [
            template(extract(title="//h1"), EMIT, pattern="/item"),
            template(extract(title="//h2"), EMIT, pattern="/other", name="other", seeds=[]),
        ],
    ),
    Case(
        "static: list, next page, and two rows carried to one detail page",
        {
            "/": quote("One") + '<a rel="next" href="/?page=2">next</a>' + links("/logout"),
            "/?page=2": quote("Two"),
            "/author/1": "<h1>Anonymous</h1>" + links("/logout"),
        },
        [{"text": "One", "author": "Anonymous"}, {"text": "Two", "author": "Anonymous"}],
        [
            template(
                {
                    "do": "loop",
                    "css": ".quote",
                    "steps": [extract(text="./q"), {"do": "follow", "css": "a", "carry": True}],
                },
                {"do": "follow", "css": "a[rel=next]", "same_depth": True},
                pattern=r"/(\?page=\d+)?$",
                max_depth=1,
            ),
            template(extract(author="//h1"), EMIT, pattern="/author/", name="author", seeds=[]),
        ],
        never=("/logout",),
    ),
    Case(
        "static: a region cut by delimiters",
        {
            "/": '<div id="info"><span>导演</span>: <a>甲</a> / <a>乙</a><br>'
            "<span>上映日期:</span> 2021年3月5日 14:30<br>票房: 3.5万</div>"
        },
        [{"directors": ["甲", "乙"], "released": "2021-03-05T06:30:00Z", "gross": 35000}],
        [
            template(
                extract(
                    directors={"css": "#info", "between": ["导演:", "\n"], "split": "/"},
                    released={"css": "#info", "between": ["上映日期:", "\n"], "then": "pubDate(value)"},
                    gross={"css": "#info", "between": ["票房:", "\n"], "then": "number(value)"},
                ),
                EMIT,
                timezone="Asia/Shanghai",
            )
        ],
    ),
    Case(
        "static: variables, a conditional loop and a script",
        {"/": "<ul><li>2</li><li>3</li></ul>"},
        [{"total": 20, "label": "20 in all"}],
        [
            template(
                {"do": "set-var", "name": "total", "value": "sum([int(n) for n in css_all('li')])"},
                {
                    "do": "loop",
                    "while": "total < 12",
                    "steps": [{"do": "set-var", "name": "total", "value": "total * 2"}],
                },
                extract(total={"expr": "total"}),
                {"do": "run-script", "code": ["if total > 10:", "    record['label'] = f'{total} in all'"]},
                EMIT,
            )
        ],
    ),
    Case(
        "static: a JSON API with a cursor",
        {"/api": api},
        [{"n": 1}, {"n": 2}, {"n": 3}],
        [
            template(
                {"do": "loop", "jmespath": "data", "steps": [extract(n={"jmespath": "n"}), EMIT]},
                {"do": "set-var", "name": "cursor", "value": "json(body)['next']"},
                {"do": "follow", "url": "f'/api?after={cursor}' if cursor else null", "same_depth": True},
                seeds=["ORIGIN/api"],
            )
        ],
    ),
    Case(
        "forms: a postback pager",
        {"/": postback},
        titles("First", "Second"),
        [
            template(
                extract(title="//h1"),
                EMIT,
                {"do": "follow", "from_form": "form", "form": "{'__EVENTTARGET': 'next'}"},
            )
        ],
    ),
    Case(
        "forms: signing in with a CSRF token",
        {"/login": sign_in, "/": members_only},
        titles("Member price"),
        [
            template(
                extract(title="//h1"),
                EMIT,
                login={
                    "url": "ORIGIN/login",
                    "steps": [{"do": "open", "from_form": "form", "form": "{'user': 'demo'}"}],
                    "check": "css('#me') != null",
                },
            )
        ],
    ),
    Case(
        "forms: one article over three pages",
        {
            "/": '<h1>Long</h1><p>a</p><a rel="next" href="/2">2</a>',
            "/2": '<p>b</p><a rel="next" href="/3">3</a>',
            "/3": "<p>c</p>",
        },
        [{"title": "Long", "text": "a b c"}],
        [
            template(
                extract(title="//h1"),
                {"do": "set-var", "name": "parts", "value": "css_all('p')"},
                {
                    "do": "loop",
                    "while": "css('a[rel=next]')",
                    "steps": [
                        {"do": "open", "css": "a[rel=next]"},
                        {"do": "set-var", "name": "parts", "value": "parts + css_all('p')"},
                    ],
                },
                extract(text={"expr": "' '.join(parts)"}),
                EMIT,
                links="none",
            )
        ],
    ),
    Case(
        "data: a JavaScript literal, a table with spans, and code",
        {
            "/": "<script>var stores = [{id: 7, name: 'North', open: true,},];</script>"
            '<table><tr><th>Size<th>Colour<tr><td rowspan="2">S<td>red<tr><td>blue</table>'
            "<pre>if x:\n    y</pre>"
        },
        [
            {
                "stores": [{"id": 7, "name": "North", "open": True}],
                "rows": [{"Size": "S", "Colour": "red"}, {"Size": "S", "Colour": "blue"}],
                "code": "if x:\n    y",
            }
        ],
        [
            template(
                extract(
                    stores={"expr": "js_object(css('script'))"},
                    rows={"expr": "table('table')"},
                    code={"css": "pre", "format": "lines"},
                ),
                EMIT,
            )
        ],
    ),
    Case(
        "browser: click until the button goes",
        {"/": LOAD_MORE, "/rows": lambda request: f"<li>row {request.path[-1]}</li>"},
        titles("row 1", "row 2", "row 3"),
        [
            template(
                {"do": "loop", "while": "css('#more')", "steps": [{"do": "click", "css": "#more"}]},
                EACH_ROW,
                fetch="browser",
            )
        ],
    ),
    Case(
        "browser: run JavaScript",
        {"/": "<script>window.state = {stock: [4, 5]}</script>"},
        [{"stock": 9}],
        [
            template(
                {"do": "run-js", "code": "return state.stock", "as": "stock"},
                extract(stock={"expr": "sum(stock)"}),
                EMIT,
                fetch="browser",
            )
        ],
    ),
    Case(
        "browser: scroll to the end",
        {"/": ENDLESS},
        titles("row 1", "row 2", "row 3", "row 4"),
        [template({"do": "scroll", "until": "end"}, EACH_ROW, fetch="browser")],
    ),
]
