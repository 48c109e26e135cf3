"""The demo shop's pages. Each is one of the jobs that scrapers meet."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from webjig.demo.goods import GOODS, Good
from webjig.demo.pictures import picture_of

PER_PAGE = 10
PASSWORD = "demo-password"
_STYLE = Path(__file__).with_name("shop.css").read_text()
_MENU = {
    "/products": "Products",
    "/prices": "Price list",
    "/news/1": "News",
    "/search": "Search",
    "/more": "Browse",
}


@dataclass
class Asked:
    path: str
    values: dict[str, str]  # of the query or the form
    is_post: bool
    cookie: str
    origin: str


@dataclass
class Reply:
    body: str
    status: int = 200
    type: str = "text/html"
    headers: dict[str, str] = field(default_factory=dict)


def _page(title: str, body: str, head: str = "", status: int = 200) -> Reply:
    menu = "".join(f'<a href="{path}">{name}</a>' for path, name in _MENU.items())
    return Reply(
        f'<!doctype html><html lang="en-GB"><head><meta charset="utf-8"><title>{title}</title>{head}'
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style></head>'
        f'<body><nav><span class="shop">Harbour Goods</span>{menu}</nav><h1>{title}</h1>{body}</body></html>',
        status,
    )


def _number(asked: Asked, name: str) -> int:
    text = asked.values.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 6 else 0


def _cards(goods: list[Good]) -> str:
    return "".join(
        f'<li class="card"><img src="/photo/{good.sku}.svg" alt="">'
        f'<a href="/product/{good.sku}">{good.title}</a> '
        f'<span class="price">${good.price:.2f}</span></li>'
        for good in goods
    )


def _products(asked: Asked) -> Reply:
    page = _number(asked, "page") or 1
    more = f'<a rel="next" href="/products?page={page + 1}">Next</a>' * (page * PER_PAGE < len(GOODS))
    return _page("Products", f"<ul>{_cards(GOODS[(page - 1) * PER_PAGE : page * PER_PAGE])}</ul>{more}")


def _product(good: Good) -> Reply:
    data = {"@type": "Product", "name": good.title, "sku": good.sku, "offers": {"price": good.price}}
    body = (
        f'<img class="photo" src="/blank.svg" data-src="/photo/{good.sku}.svg" alt="">'
        f'<p class="price">${good.price:.2f}</p><p id="description">{good.description}</p>'
        f"<table><tr><th>SKU</th><td>{good.sku}</td></tr><tr><th>Category</th><td>{good.category}</td></tr></table>"
        f'<button id="check">Check stock</button><p id="stock"></p><script>check.onclick = async () => '
        f'stock.textContent = (await (await fetch("/api/stock?sku={good.sku}")).json()).stock + " in stock";'
        "onload = () => document.images[0].src = document.images[0].dataset.src</script>"
    )
    return _page(good.title, body, f'<script type="application/ld+json">{json.dumps(data)}</script>')


def _prices(asked: Asked) -> Reply:
    rows = "".join(f"<tr><td>{good.sku}<td>{good.title}<td>${good.price:.2f}" for good in GOODS)
    return _page("Price list", f'<table id="prices"><tr><th>SKU<th>Name<th>Price{rows}</table>')


def _news(part: int) -> Reply:
    texts = ("The shop has moved.", "It is now by the harbour.", "Come and see it.")
    more = f'<a rel="next" href="/news/{part + 1}">Read on</a>' * (part < len(texts))
    return _page(
        "We have moved", f"<time>5 March 2024, 14:30</time><article>{texts[part - 1]}</article>{more}"
    )


def _story() -> Reply:
    body = (
        '<p class="byline">By Ada Marsh</p><time datetime="2024-04-02">2 April 2024</time><article>'
        "<p>Hard water leaves a crust of lime in a kettle, which then boils slowly and wastes heat.</p>"
        "<p>Fill it with equal parts of water and vinegar, bring that to the boil, and leave it for an hour. "
        "Rinse it twice before you make tea again.</p></article>"
    )
    return _page("How to descale a kettle", body, '<meta property="og:type" content="article">')


def _search(asked: Asked) -> Reply:
    word = asked.values.get("q", "").lower() if asked.is_post and asked.values.get("token") == "t1" else ""
    form = '<form method="post"><input type="hidden" name="token" value="t1">'
    form += '<input name="q"><button>Find</button></form>'
    return _page(
        "Search", f"{form}<ul>{_cards([good for good in GOODS if word and word in good.title.lower()])}</ul>"
    )


def _more(asked: Asked) -> Reply:
    return _page(
        "Browse",
        '<ul id="goods"></ul><button id="more">More</button><script>let after = 0; more.onclick = async () => {'
        "const reply = await (await fetch(`/api/products?after=${after}`)).json(); after = reply.next;"
        'for (const good of reply.products) goods.appendChild(document.createElement("li")).textContent = good.title;'
        "if (!after) more.remove(); }; more.onclick()</script>",
    )


def _api(asked: Asked) -> Reply:
    start = _number(asked, "after")
    end = start + PER_PAGE
    data = {
        "products": [asdict(good) for good in GOODS[start:end]],
        "next": end if end < len(GOODS) else None,
    }
    return Reply(json.dumps(data), type="application/json")


def _stock(asked: Asked) -> Reply:
    stock = next((good.stock for good in GOODS if good.sku == asked.values.get("sku")), 0)
    return Reply(json.dumps({"stock": stock}), type="application/json")


def _login(asked: Asked) -> Reply:
    if asked.is_post and asked.values.get("password") == PASSWORD:
        return Reply("", 303, headers={"Location": "/members", "Set-Cookie": "member=yes; Path=/"})
    return _page(
        "Sign in", '<form method="post"><input name="user"><input name="password" type="password"></form>'
    )


def _members(asked: Asked) -> Reply:
    if "member=yes" not in asked.cookie:
        return Reply("", 302, headers={"Location": "/login"})
    return _page("Offers for members", f'<p id="member">Signed in</p><ul>{_cards(GOODS[:3])}</ul>')


def _sitemap(asked: Asked) -> Reply:
    urls = "".join(
        f"<url><loc>{asked.origin}/product/{g.sku}</loc><lastmod>2024-03-05</lastmod></url>" for g in GOODS
    )
    return Reply(
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>', type="application/xml"
    )


def _front() -> Reply:
    window = "".join(f'<img src="/photo/{GOODS[number].sku}.svg" alt="">' for number in (0, 19, 26))
    return _page(
        "The demo shop",
        f'<p>Things for the kitchen, the garden and the study.</p><div class="window">{window}</div>'
        '<a class="button" href="/products">See all products</a>',
    )


_ROUTES: dict[str, Callable[[Asked], Reply]] = {
    "/products": _products,
    "/prices": _prices,
    "/search": _search,
    "/more": _more,
    "/api/products": _api,
    "/api/stock": _stock,
    "/login": _login,
    "/members": _members,
    "/sitemap.xml": _sitemap,
}
_FIXED = {
    "/": _front(),
    "/blank.svg": Reply('<svg xmlns="http://www.w3.org/2000/svg"/>', type="image/svg+xml"),
    "/robots.txt": Reply("User-agent: *\nDisallow: /basket\n", type="text/plain"),
    "/blog/descaling": _story(),
    **{f"/news/{part}": _news(part) for part in (1, 2, 3)},
    **{f"/product/{good.sku}": _product(good) for good in GOODS},
    **{f"/photo/{good.sku}.svg": Reply(picture_of(good), type="image/svg+xml") for good in GOODS},
}


def answer(asked: Asked) -> Reply:
    if asked.path in _ROUTES:
        return _ROUTES[asked.path](asked)
    return _FIXED.get(asked.path) or _page("Not found", "", status=404)
