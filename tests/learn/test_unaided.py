"""Learning with no example, and `scrape`."""

import csv
import io
import json
import os
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from support.crawling import json_lines, paths, webjig
from support.loopback import Reply
from webjig import WebjigError
from webjig.demo.goods import GOODS
from webjig.demo.server import serving_demo

MENU = "<nav><ul>" + "".join(f'<li><a href="/s{n}">Section {n}</a>' for n in range(12)) + "</ul></nav>"
TEAS = [{"id": n, "name": f"Tea number {n}", "cents": 100 * n + 50} for n in range(1, 12)]
URL = "https://a.example/list"


def own_fields(records):
    return [{name: value for name, value in record.items() if name[0] != "_"} for record in records]


def learnt_records(author, html):
    Path("p.html").write_text(f"<meta charset=utf-8>{MENU}{html}")
    template = author.learn_template("p.html", url=URL).template
    return template, own_fields(author.try_template(template, "p.html").records)


def test_cards(author):
    template, records = learnt_records(
        author,
        "".join(
            f'<div class="card"><img src="data:," data-src="/{n}.jpg"><div class="card-body">'
            f'<h3><a href="/p/{n}" title="A long name {n}">A long n...</a>'
            f"{'<span class=badge>New</span>' * (n == 2)}</h3>"
            f'<span class="card-brand">Maker {n % 2}</span><time datetime="2024-03-0{n}">{n} days ago</time>'
            f"<span>{n + 1} reviews</span>{'<a class=tag href=/t>green</a>' * n}"
            f'<p class="price">{"<del>$9.00</del>" * (n == 2)} ${n}.50</p><button>Add to cart</button></div></div>'
            for n in (1, 2, 3)
        ),
    )
    assert template["key"] == ["url"]
    assert records[1] == {
        "title": "A long name 2",
        "url": "https://a.example/p/2",
        "price": 2.5,
        "old_price": 9,
        "image": "https://a.example/2.jpg",
        "date": "2024-03-02T00:00:00Z",
        "brand": "Maker 0",
        "reviews": 3,
        "tag": ["green", "green"],
        "badge": "New",
    }


@pytest.mark.parametrize("cell", ["th", "td"])
def test_a_table(author, cell):
    header = "".join(f"<{cell}>{name}" for name in ("Name", "Postcode", "Founded", "People"))
    rows = [
        ("Aston", "01234", "03/04/1901", "1,200"),
        ("Bray", "20500", "25/12/1950", "n/a"),
        ("Cole", "30100", "01/02/2000", "87"),
    ]
    template, records = learnt_records(
        author, f"<table><tr>{header}" + "".join("<tr><td>" + "<td>".join(row) for row in rows)
    )
    assert records[0] == {
        "title": "Aston",
        "date": "1901-04-03T00:00:00Z",
        "postcode": "01234",
        "people": 1200,
    }
    assert (len(records), records[1]["people"], len(template["key"])) == (3, None, 1)


def test_groups_and_items_of_several_elements(author):
    def talks(day):
        return "".join(
            f'<dt><a href="/{day}/{n}">Talk {day}{n}</a><dd>Given by speaker {day}{n}' for n in range(day)
        )

    _, records = learnt_records(
        author, "".join(f"<h2>June {day}, 2025</h2><dl>{talks(day)}</dl>" for day in (1, 2, 3))
    )
    assert [(own["title"], own["date"][:10], own["text"]) for own in records] == [
        (f"Talk {day}{n}", f"2025-06-0{day}", f"Given by speaker {day}{n}")
        for day in (1, 2, 3)
        for n in range(day)
    ]


def test_a_product_or_an_article_wins_over_the_list_beside_it(author):
    related = "".join(
        f'<div class=tile><a href="/{n}">Other thing {n}</a><b>${n}.00</b></div>' for n in range(1, 5)
    )
    _, (product,) = learnt_records(
        author,
        '<script type="application/ld+json">{"@type": "Product", "name": "Pot", "offers": {"price": "9.50"}}</script>'
        f"<h1>Pot</h1><p class=price>$9.50</p><button>Add to cart</button>"
        f"<table><tr><th>Colour<td>red</table>{related}",
    )
    assert (product["title"], product["price"], product["colour"]) == ("Pot", 9.5, "red")
    assert product["name"] == "Pot"  # as 0.1.0 named it
    text = "".join(
        f"<p>Paragraph {n} is about the brewing of tea, and goes on for a while, as they do.</p>"
        for n in range(9)
    )
    _, (article,) = learnt_records(
        author, f"<article><h1>Brewing</h1>{text}</article><aside>{related}</aside>"
    )
    assert (article["title"], article["text"].count("Paragraph")) == ("Brewing", 9)
    with pytest.raises(WebjigError, match="--example"):
        learnt_records(author, "<h1>Pot</h1>")


def api(envelope, parameter, first=0, step=1):
    """Four teas a page. `envelope` is given them, and the parameter's next value if there are more."""

    def answer(request):
        position = int(dict(parse_qsl(request.path.partition("?")[2])).get(parameter, first))
        start = (position - first) // step * 4
        body = envelope(TEAS[start : start + 4], position + step if start + 4 < len(TEAS) else None)
        return Reply(json.dumps(body), type="application/json")

    return answer


APIS = {
    "a next URL": api(lambda teas, on: {"results": teas, "next": on and f"/api?p={on}"}, "p"),
    "a cursor": api(lambda teas, on: {"data": teas, "meta": {"next_cursor": on and str(on)}}, "cursor"),
    "a cursor with another name": api(
        lambda teas, on: {
            "edges": [{"node": own} for own in teas],
            "pageInfo": {"endCursor": str(on or 9), "hasNextPage": bool(on)},
        },
        "after",
    ),
    "an offset": api(lambda teas, on: {"items": teas, "total": len(TEAS)}, "offset", step=4),
    "page numbers": api(lambda teas, on: teas, "page", first=1),
}


def followed_to_the_end(author, template):
    records, pending = [], list(template["seeds"])
    while pending:
        trial = author.try_template(template, pending.pop())
        assert not trial.errors and not trial.notes
        records, pending = records + trial.records, trial.follows
    return records


@pytest.mark.parametrize("kind", APIS)
def test_json_apis(author, serve, kind):
    template = author.learn_template(serve({"/api": APIS[kind]}).origin + "/api").template
    assert [record["title"] for record in followed_to_the_end(author, template)] == [
        tea["name"] for tea in TEAS
    ]
    assert template["key"] == ["id"]


def card(tea):
    return f'<li class=tea><a href="/tea/{tea["id"]}">{tea["name"]}</a> <b>${tea["cents"] / 100:.2f}</b></li>'


DRAW = "t => `<li class=tea><a href='/tea/${t.id}'>${t.name}</a> <b>$${(t.cents / 100).toFixed(2)}</b></li>`"


def test_a_list_that_a_script_extends_from_json_is_read_without_a_browser(author, serve):
    page = f"""<ul>{"".join(map(card, TEAS[:4]))}</ul><button>Load more</button><script>let page = 1;
    document.querySelector('button').onclick = async () => document.querySelector('ul').innerHTML +=
        (await (await fetch('/api?page=' + ++page)).json()).map({DRAW}).join('')</script>"""
    site = serve({"/": page, "/api": APIS["page numbers"]})
    template = author.learn_template(site.origin).template
    assert "fetch" not in template
    assert [(own["title"], own["price"], own["url"]) for own in followed_to_the_end(author, template)] == [
        (tea["name"], tea["cents"] / 100, f"{site.origin}/tea/{tea['id']}") for tea in TEAS
    ]


@pytest.mark.parametrize(("label", "start"), [("Show more", "0"), ("Next", "end - 4")])
def test_a_button_on_a_route_with_no_api(author, serve, label, start):
    page = f"""<ul></ul><button>{label}</button><script>let end = 0; const button = document.querySelector('button');
    button.onclick = () => {{ end += 4; button.disabled = end > 11;
        document.querySelector('ul').innerHTML = {json.dumps(TEAS)}.slice({start}, end).map({DRAW}).join('') }};
    if (location.hash == '#/teas') button.click()</script>"""
    template = author.learn_template(serve({"/": page}).origin + "/#/teas").template
    assert [record["title"] for record in followed_to_the_end(author, template)] == [
        tea["name"] for tea in TEAS
    ]


def test_a_next_page_that_comes_after_the_page_seems_settled(author, serve):
    # A short timer would be waited for, and an animation is not.
    page = f"""<ul>{"".join(map(card, TEAS[:6]))}</ul><button aria-label=Next></button><script>
    const list = document.querySelector('ul');
    document.querySelector('button').onclick = click => list.animate({{opacity: 1}}, 900).onfinish = () => {{
        click.target.remove(); list.innerHTML = {json.dumps(TEAS[6:])}.map({DRAW}).join('') }}</script>"""
    template = author.learn_template(serve({"/": page}).origin).template
    assert [own["title"] for own in followed_to_the_end(author, template)] == [tea["name"] for tea in TEAS]


def test_scrape_waits_for_a_slow_next_page_and_warns_of_one_that_fails(author, serve):
    page = f"""<ul>{"".join(map(card, TEAS[:6]))}</ul><button>Next</button><script>let clicks = 0;
    const turn = () => document.querySelector('ul').innerHTML = {json.dumps(TEAS[6:])}.map({DRAW}).join('');
    document.querySelector('button').onclick = () => clicks++ ? fetch('/third') : setTimeout(turn, 5000)</script>"""
    scraped = author.scrape(serve({"/": page, "/third": Reply("", 503)}).origin)
    assert sorted(own["title"] for own in scraped.records) == sorted(tea["name"] for tea in TEAS)
    assert not scraped.is_complete
    assert "may be incomplete" in str(scraped.notes)


def test_a_list_that_grows_as_it_is_scrolled(author, serve):
    page = f"""<style>li {{ height: 400px }}</style><ul>{"".join(map(card, TEAS[:4]))}</ul><script>let end = 4;
    onscroll = () => {{ if (innerHeight + scrollY > document.body.scrollHeight - 50) document.querySelector('ul')
        .insertAdjacentHTML('beforeend', {json.dumps(TEAS)}.slice(end, end += 4).map({DRAW}).join('')) }}</script>"""
    template = author.learn_template(serve({"/": page}).origin).template
    assert [own["title"] for own in followed_to_the_end(author, template)] == [tea["name"] for tea in TEAS]


def test_scrape_prints_the_whole_list_and_leaves_no_file():
    with serving_demo() as origin:
        records = json_lines(webjig("scrape", f"{origin}/products", "--delay", 0))
    assert [(own["title"], own["price"], own["url"]) for own in records] == [
        (good.title, good.price, f"{origin}/product/{good.sku}") for good in GOODS
    ]
    assert os.listdir() == []


def test_details_and_saving_and_pages_that_fail(jig, serve):
    def listing(request):
        page = int(request.path.partition("=")[2] or 1)
        teas = "".join(map(card, TEAS[4 * page - 4 : 4 * page]))
        return f'<ul>{teas}</ul><a href="/?page={page + 1}">Next</a>' if page < 3 else Reply("down", 500)

    def details(tea):
        return f"<main><h1>{tea['name']}</h1><dl><dt>Origin<dd>Hill {tea['id']}</dl></main>"

    site = serve({"/": listing} | {f"/tea/{tea['id']}": details(tea) for tea in TEAS if tea["id"] != 2})
    done = webjig(
        "scrape",
        site.origin,
        "--details",
        "--save",
        "teas",
        "--format",
        "csv",
        "--delay",
        0,
        "--retries",
        0,
        status=1,
    )
    rows = csv.DictReader(io.StringIO(done.stdout.removeprefix("\ufeff")))
    assert sorted((row["title"], row["origin"]) for row in rows) == [
        (f"Tea number {n}", f"Hill {n}" * (n != 2)) for n in range(1, 9)
    ]
    assert "1 of the records have no details" in done.stderr
    assert f"incomplete, since {site.origin}/?page=3" in done.stderr
    assert jig.templates.sets() == {"teas": ["teas", "teas-details"]}
    with pytest.raises(WebjigError, match="there is a template teas already"):
        jig.scrape(site.origin, save="teas")


def test_scrape_obeys_robots_txt(author, serve):
    site = serve({"/robots.txt": Reply("User-agent: *\nDisallow: /", type="text/plain")})
    with pytest.raises(WebjigError, match=r"robots\.txt forbids"):
        author.scrape(site.origin)
    assert paths(site) == []
