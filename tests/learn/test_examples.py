import json
from datetime import date
from pathlib import Path

import pytest

from support.crawling import webjig
from support.loopback import Reply
from webjig import WebjigError
from webjig.demo.goods import GOODS
from webjig.demo.server import serving_demo

PEOPLE = [
    ("Ann Lee", 1299.5, "2024-03-05"),
    ("Bo", 7.25, "2023-11-30"),
    ("Cy D", 80.0, "2022-01-09"),
    ("Dee", 3.1, "2021-07-14"),
]


def spelled(day):
    return date.fromisoformat(day).strftime("%B %d, %Y")


# Each is a page, the value to learn, and what its field must have in it.
PAGES = {
    "structured data first": (
        lambda name, price, day: (
            f'<script type="application/ld+json">{{"@type": "Product", "offers": {{"price": "{price}"}}}}'
            f"</script><b>{price}</b>"
        ),
        lambda name, price, day: price,
        "json_ld",
    ),
    "a label before a position": (
        lambda name, price, day: (
            f"<table>{'<tr><th>Size<td>L' * (len(name) % 3)}<tr><th>Maker<td>{name}</table>"
        ),
        lambda name, price, day: name,
        "Maker",
    ),
    "a meaningful class before a generated one": (
        lambda name, price, day: f'<p>x</p><p class="css-1x9z7q author mt-2">{name}</p>',
        lambda name, price, day: name,
        ".author",
    ),
    "an attribute": (
        lambda name, price, day: f'<img src="/logo"><img class="photo" alt="{name}">',
        lambda name, price, day: name,
        "attr(alt)",
    ),
    "inside longer text": (
        lambda name, price, day: f"<p id=by>Posted by {name} in News, {len(name)} comments</p>",
        lambda name, price, day: name,
        "regex",
    ),
    "a line after its label": (
        lambda name, price, day: (
            f"<div>Year: 19{len(name)}9<br>{'Cast: X<br>' * (len(name) % 2)}<b>Director:</b> {name}<br></div>"
        ),
        lambda name, price, day: name,
        "Director",
    ),
    "a number": (
        lambda name, price, day: f'<s>$9,999.00</s><span class="cost">${price:,.2f}</span>',
        lambda name, price, day: price,
        "current_price",
    ),
    "a date": (
        lambda name, price, day: f'<p class="meta">{spelled(day)}</p>',
        lambda name, price, day: f"{day}T00:00:00Z",
        "pubDate",
    ),
    "a date with the day first": (
        lambda name, price, day: f"<p id=by>By {name} | {day[8:]}/{day[5:7]}/{day[:4]}</p>",
        lambda name, price, day: f"{day}T00:00:00Z",
        "en-GB",
    ),
    "not a struck-out price": (
        lambda name, price, day: (
            "<del><b class=sum>$99</b></del>" * (price < 10) + f"<b class=sum>${price}</b>"
        ),
        lambda name, price, day: price,
        "current_price",
    ),
    "not after a menu": (
        lambda name, price, day: (
            f"<header><a>Home{' Cart' * (price < 5)}</a></header><div><u>{name}</u></div>"
        ),
        lambda name, price, day: name,
        "u",
    ),
    "a list": (
        lambda name, price, day: (
            f'<ul><li>Home</ul><ul class="tags"><li>{name}<li>{day[:4]}x{"<li>z" * (price < 5)}</ul>'
        ),
        lambda name, price, day: [name, f"{day[:4]}x", *["z"] * (price < 5)],
        '"all": true',
    ),
    "not the menu that happens to name it": (
        lambda name, price, day: f'<a id="top">Ann Lee</a><div><div><i>{name}</i></div></div>',
        lambda name, price, day: name,
        "i",
    ),
}


@pytest.mark.parametrize("kind", PAGES)
def test_what_is_learnt_holds_on_an_unseen_page(author, kind):
    page, value, mark = PAGES[kind]
    files = [Path(f"{number}.html") for number in range(4)]
    for file, person in zip(files, PEOPLE, strict=True):
        file.write_text(page(*person))
    example = value(*PEOPLE[0])
    learned = author.learn_template(
        *files[:3], examples={"x": example if isinstance(example, list) else str(example)}
    )
    assert mark in json.dumps(learned.template["script"][0]["fields"]["x"])
    assert [record["x"] for record in author.try_template(learned.template, files[3]).records] == [
        value(*PEOPLE[3])
    ]


def crawl_learned(jig, *arguments):
    Path("t.json").write_text(webjig("template", "learn", *arguments, "--delay", 0).stdout)
    jig.templates.add("t.json")
    jig.crawl()
    return sorted(jig.records.iterate(), key=lambda record: record["title"])


@pytest.mark.parametrize(
    "pages", [["/product/P001", "/product/P002", "/product/P003"], ["/products"], ["/prices"]]
)
def test_a_learnt_template_crawls_the_whole_shop(jig, pages):
    with serving_demo() as origin:
        examples = ("--example", f"title={GOODS[0].title}", "--example", f"price={GOODS[0].price:.2f}")
        records = crawl_learned(jig, *(origin + page for page in pages), *examples)
    assert [(record["title"], record["price"]) for record in records] == sorted(
        (good.title, good.price) for good in GOODS
    )


def test_a_value_that_a_script_makes_gives_a_browser_template(jig, serve):
    site = serve({"/": "<h1></h1><script>document.querySelector('h1').textContent = 'Ket' + 'tle'</script>"})
    assert [record["title"] for record in crawl_learned(jig, site.origin, "-e", "title=Kettle")] == ["Kettle"]
    assert jig.templates.list()[0].fetch == "browser"


def test_rows_of_pairs_a_numbered_pager_and_json(jig, serve):
    def listing(request):
        page = int(request.path[-1])
        pairs = "".join(f"<dt>Tea {page}{n}</dt><dd><i>{page}.{n}5</i></dd>" for n in range(3))
        return (
            f"<dl>{pairs}</dl><div class=pager>"
            + "".join(f'<a href="/list?p={n}">{n}</a>' for n in (1, 2, 3))
            + "</div>"
        )

    data = {"data": {"items": [{"n": "A", "p": {"v": 1.5}}, {"n": "B", "p": {"v": 2}}]}}
    site = serve({"/list": listing, "/api": Reply(json.dumps(data), type="application/json")})
    records = crawl_learned(jig, f"{site.origin}/list?p=1", "-e", "title=Tea 11", "-e", "price=1.15")
    assert (len(records), records[-1]["price"]) == (9, 3.25)
    template = jig.learn_template(f"{site.origin}/api", examples={"name": "A", "price": 1.5}).template
    assert [record["price"] for record in jig.try_template(template, f"{site.origin}/api").records] == [
        1.5,
        2,
    ]


def test_a_missing_value_shows_the_nearest_text():
    Path("p.html").write_text("<h1>Copper kettle</h1><p>In stock</p>")
    assert (
        "the nearest text is 'Copper kettle'"
        in webjig("template", "learn", "p.html", "-e", "t=Coper ketle", status=1).stderr
    )
    assert "FIELD=VALUE" in webjig("template", "learn", "p.html", "-e", "title", status=2).stderr


def test_items_of_several_rows_and_a_first_page_with_two_addresses(jig, serve):
    def listing(request):
        page = 2 if request.path.endswith("2") else 1
        rows = "".join(
            f"<tr class=thing><td>{n}.<td><td class=title>Story {page}{n}"
            f"<tr><td><td><i class=score>{page}{n}7 points</i><tr class=gap>"
            for n in range(4)
        )
        return f'<table>{rows}</table><a href="/list?p={3 - page}">More</a>'

    records = crawl_learned(
        jig, f"{serve({'/list': listing}).origin}/list", "-e", "title=Story 11", "-e", "points=117"
    )
    assert [(own["title"], own["points"]) for own in records] == [
        (f"Story {p}{n}", int(f"{p}{n}7")) for p in (1, 2) for n in range(4)
    ]


def test_a_saved_file_makes_no_request(author, serve):
    site = serve({})
    Path("p.html").write_text(
        f'<h1>Kettle</h1><script src="{site.origin}/app.js"></script><a href="/b">b</a>'
    )
    with pytest.raises(WebjigError, match="scripts are not run"):
        author.learn_template("p.html", examples={"title": "Ketle"}, url=f"{site.origin}/a")
    author.learn_template("p.html", examples={"title": "Kettle"}, url=f"{site.origin}/a")
    assert site.log == []


def test_it_signs_in_and_sends_headers_as_its_base_does(author, serve):
    def private(request):
        is_known = request.headers["Cookie"] == "user=ann" and request.headers["X-Shop"] == "7"
        return "<h1>Kettle</h1>" if is_known else Reply("who?", 403)

    site = serve({"/login": Reply("ok", headers={"Set-Cookie": "user=ann"}), "/item/1": private})
    login = {"url": f"{site.origin}/login", "steps": []}
    base = {"name": "base", "url_pattern": ".", "login": login, "script": []}
    learned = author.learn_template(
        f"{site.origin}/item/1", examples={"title": "Kettle"}, base=base, headers={"X-Shop": "7"}
    )
    assert [
        own["title"] for own in author.try_template(learned.template, f"{site.origin}/item/1").records
    ] == ["Kettle"]


def test_a_messages_first_line_and_not_a_file_name_with_its_letters(author, serve):
    def commit(subject):
        file = subject.lower().replace(" ", "-")
        return f"<p class=message><span>{subject}\n\nIt leaked.</span><p class=filename><a>{file}.txt</a>"

    site = serve({"/c/1": commit("Copper kettle"), "/c/2": commit("Mend the oak stool")})
    template = author.learn_template(f"{site.origin}/c/1", examples={"title": "Copper kettle"}).template
    (record,) = author.try_template(template, f"{site.origin}/c/2").records
    assert record["title"] == "Mend the oak stool"


@pytest.mark.parametrize("written", ["Jul {}", "2024-07-{}"])
def test_the_items_own_date_and_not_its_last_change_on_the_same_day(author, serve, written):
    def question(asked, changed):
        return (
            f"<h1>Why?</h1><p>Asked: <b><abbr>2024-07-{asked} 16:19:00+00:00 +0000</abbr></b>"
            f"<p>Last updated: <strong class=when>{written.format(changed)}</strong>"
        )

    site = serve({"/q/1": question(22, 22), "/q/2": question(13, 25)})
    template = author.learn_template(f"{site.origin}/q/1", examples={"date": "2024-07-22"}).template
    assert author.try_template(template, f"{site.origin}/q/2").records[0]["date"].startswith("2024-07-13")
