"""The smallest page for each way in which learning has gone wrong on real sites."""

from pathlib import Path

import pytest

from support.shops import PRICE_MARKUP


def items(*rows: str) -> str:
    return "<ul>" + "".join(f'<li class="item">{row}</li>' for row in rows) + "</ul>"


def towns(group: object = "") -> str:
    return items(*(f"<b>Name {c}{group}</b> <i>Town {c}{group}</i>" for c in "abc"))


def cards(usual: str, on_sale: str) -> str:
    """Three products, of which the second was 30 and is now 20."""
    prices = (usual.format(10), on_sale.format(30, 20), usual.format(40))
    return items(
        *(f"<h3>{name}</h3>{price}" for name, price in zip(("Lamp", "Vase", "Mug"), prices, strict=True))
    )


ROW, LAMP = {"name": "Name a", "town": "Town a"}, {"name": "Lamp", "price": "10.00"}
BOOKS = ("St. Martins Press June 29, 2010", "Knopf May 25, 2010", "Tor Books January 30, 2007")
PLAIN = '<span class="price">${}.00</span>'

# name: (pages to learn from, examples, another page to try, a field, its values there)
CASES = {
    "a number in a long text": (
        [
            "<p>State v. G<br>Docket No.: 20250034<br>Filing Date: 6/18/2025<br>"
            + "Case Type: Appeal<br>" * 25
        ],
        {"docket": "20250034"},
        None,
        "docket",
        ["20250034"],
    ),
    "a date in a long text": (
        ["<p>State v. G<br>Filing Date: 6/18/2025<br>" + "Case Type: Appeal<br>" * 8],
        {"filed": "2025-06-18"},
        None,
        "filed",
        ["2025-06-18T00:00:00Z"],
    ),
    "a typed apostrophe": (
        ["<a>Children’s Services (AC 24)</a>"],
        {"name": "Children's Services"},
        None,
        "name",
        ["Children’s Services"],
    ),
    "a regex made of the first page's own words": (
        [f"<p class=publisher>{book}</p>" for book in BOOKS],
        {"published": "June 29, 2010"},
        "<p class=publisher>Dell March 2, 2009</p>",
        "published",
        ["March 2, 2009"],
    ),
    "a suffix that only some pages have": (
        ["<h1>North College (NC)</h1>"],
        {"name": "North College"},
        "<h1>South College</h1>",
        "name",
        ["South College"],
    ),
    "a label in the plural": (
        [
            f"<div><h4>Director:</h4><a>{name}</a></div><div><h4>Genre:</h4><a>x</a></div>"
            for name in ("Ann", "Bo", "Cy")
        ],
        {"director": "Ann"},
        "<div><h4>Directors:</h4><a>Di</a></div>",
        "director",
        ["Di"],
    ),
    "a heading over each group of rows": (
        ["".join(f"<h3>June {day}, 2025</h3>{towns(day)}" for day in (3, 4))],
        {"name": "Name a3", "town": "Town a3", "day": "2025-06-03"},
        None,
        "day",
        ["2025-06-03T00:00:00Z"] * 3 + ["2025-06-04T00:00:00Z"] * 3,
    ),
    "a list beside a like link": (
        [
            '<h1>Post</h1><footer><p>In <a href="/category/news">News</a>.'
            '<p>tags: <a href="/tag/a">river</a> <a href="/tag/b">sea</a>'
        ],
        {"tags": ["river", "sea"]},
        None,
        "tags",
        [["river", "sea"]],
    ),
    "a price typed as the page writes it, in a list where one is missing": (
        [
            "<table>"
            + "".join(
                f"<tr><th>{n}<td class=price>{p}" for n, p in (("A", "373.40"), ("B", "5.65"), ("C", "-"))
            )
        ],
        {"sku": "A", "price": "373.40"},
        None,
        "price",
        [373.4, 5.65, None],
    ),
    "an old price, struck by a class": (
        [
            cards(
                PLAIN,
                '<span class="price price--old">${}.00</span> <span class="price price--sale">${}.00</span>',
            )
        ],
        LAMP,
        None,
        "price",
        [10, 20, 40],
    ),
    "an old price, struck inside the price": (
        [cards('<p class="price">${}.00</p>', '<p class="price"><s>${}.00</s> ${}.00</p>')],
        LAMP,
        None,
        "price",
        [10, 20, 40],
    ),
    "an old price that the first page did not have": (
        [
            items(
                *(
                    f"<h3>{name}</h3>{PLAIN.format(price)}"
                    for name, price in (("Lamp", 10), ("Pot", 11), ("Pan", 12))
                )
            )
        ],
        LAMP,
        cards(PLAIN, '<del class="price price--old">${}.00</del> <span class="price">${}.00</span>'),
        "price",
        [10, 20, 40],
    ),
    "the old price itself, which most rows lack": (
        [cards(PLAIN, '<del class="price price--old">${}.00</del> <span class="price">${}.00</span>')],
        {"name": "Vase", "was": "30.00"},
        None,
        "was",
        [None, 30, None],
    ),
    "a link back, among the next ones' classes": (
        [towns() + '<span class=prev_next><a rel=prev href="?page=2">Prev</a></span>'],
        ROW,
        None,
        "follows",
        [],
    ),
    "a calendar's arrow": (
        [towns() + '<aside><a href="/calendar?month=4">»</a></aside>'],
        ROW,
        None,
        "follows",
        [],
    ),
    "an advert inside an article": (
        ["<article><p>First part of it.</p><div class=ad>Advert</div><p>Second part of it.</p></article>"],
        {"body": "First part of it.\n\nSecond part of it."},
        None,
        "body",
        ["First part of it.\n\nSecond part of it."],
    ),
    "a badge that only some titles have": (
        [
            items(
                "<h3>Lamp</h3><i>a1</i>",
                "<h3>Vase <span class=badge>New</span></h3><i>b2</i>",
                "<h3>Mug</h3><i>c3</i>",
            )
        ],
        {"name": "Lamp", "code": "a1"},
        None,
        "name",
        ["Lamp", "Vase", "Mug"],
    ),
    "text for screen readers": (
        [
            items(
                *(
                    f'<a href="/{n}">Tea {n}<span class="sr-only"> (opens a window)</span></a><i>{n}0 g</i>'
                    for n in "123"
                )
            )
        ],
        {"name": "Tea 1", "weight": "10 g"},
        None,
        "name",
        ["Tea 1", "Tea 2", "Tea 3"],
    ),
    "a labelled row that an item lacks": (
        [
            items(
                *(
                    f"<h3>{name}</h3><dl>{facts}</dl>"
                    for name, facts in (
                        ("Lamp", "<dt>Colour<dd>red<dt>Size<dd>L"),
                        ("Vase", "<dt>Size<dd>M"),
                        ("Mug", "<dt>Size<dd>S<dt>Colour<dd>blue"),
                    )
                )
            )
        ],
        {"name": "Lamp", "colour": "red"},
        None,
        "colour",
        ["red", None, "blue"],
    ),
    "an optional field, before one that is always there": (
        [
            items(
                "<h3>Lamp</h3><span class=brand>Acme</span><span class=town>Oslo</span>",
                *(f"<h3>{name}</h3><span class=town>Rome</span>" for name in ("Vase", "Mug")),
            )
        ],
        {"name": "Lamp", "brand": "Acme"},
        None,
        "brand",
        ["Acme", None, None],
    ),
    "pictures that are loaded lazily after the first": (
        [
            items(
                '<img src="/a.jpg"><h3>Lamp</h3>',
                *(f'<img src="/wait.gif" data-src="/{n}.jpg"><h3>Pot {n}</h3>' for n in "bc"),
            )
        ],
        {"name": "Lamp", "image": "https://site.invalid/a.jpg"},
        None,
        "image",
        [f"https://site.invalid/{n}.jpg" for n in "abc"],
    ),
    "an id made of the page's own title": (
        ['<div id="copper-kettle"><h1>Copper kettle</h1><p><em>Shiny.</em></p></div>'],
        {"about": "Shiny."},
        '<div id="tea-pot"><h1>Tea pot</h1><p><em>Round.</em></p></div>',
        "about",
        ["Round."],
    ),
    "an identifier of digits": (
        ['<script type="application/ld+json">{"@type": "Product", "sku": "4711"}</script>'],
        {"sku": "4711"},
        '<script type="application/ld+json">{"@type": "Product", "sku": "K-6"}</script>',
        "sku",
        ["K-6"],
    ),
    "a product among related ones": (
        [
            "<h1>Lamp</h1><p class=cost>$10.00</p>"
            + items(*(f"<h3>{n}</h3><b>$10.00</b>" for n in ("Lamp", "Pot", "Pan")))
        ],
        LAMP,
        None,
        "name",
        ["Lamp"],
    ),
}


URL = "https://site.invalid/list"


def saved(pages):
    paths = [Path(f"{number}.html") for number in range(len(pages))]
    for path, page in zip(paths, pages, strict=True):
        path.write_text(page, encoding="utf-8-sig")
    return paths


@pytest.mark.parametrize("case", CASES)
def test_case(author, case):
    pages, examples, other, field, wanted = CASES[case]
    *given, unseen = saved([*pages, other or pages[0]])
    trial = author.try_template(
        author.learn_template(*given, examples=examples, url=URL).template, unseen, url=URL
    )
    assert (
        trial.follows if field == "follows" else [record.get(field) for record in trial.records]
    ) == wanted


@pytest.mark.parametrize("examples", [LAMP, {}], ids=["with examples", "unaided"])
@pytest.mark.parametrize("sale_is_seen", [True, False])
@pytest.mark.parametrize("shop", PRICE_MARKUP)
def test_the_price_is_what_one_pays_now(author, shop, sale_is_seen, examples):
    usual, on_sale = PRICE_MARKUP[shop]
    sale, no_sale = saved([cards(usual, on_sale), cards(usual, usual)])
    template = author.learn_template(sale if sale_is_seen else no_sale, examples=examples, url=URL).template
    assert [record["price"] for record in author.try_template(template, sale).records] == [10, 20, 40]


def test_it_says_where_the_template_does_not_give_an_example_exactly(author):
    (page,) = saved(["<h1>COPPER KETTLE</h1><ul><li>red<li>blue<li>green</ul>"])
    notes = author.learn_template(page, examples={"name": "Copper kettle", "colours": ["red", "blue"]}).notes
    assert 'name: the template gives "COPPER KETTLE", and the example was "Copper kettle"' in notes
    assert any(note.startswith("colours:") and "green" in note for note in notes)
