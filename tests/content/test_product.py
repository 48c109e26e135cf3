import json

import pytest

RELATED = "<h2>You may like</h2><ul>{}</ul>".format(
    "".join(f'<li><a href="/p/{n}">Teapot {n}</a><span class="price">£{n}.00</span>' for n in range(5, 9))
)


def page(body, head="", language="en-GB"):
    return (
        f'<html lang="{language}"><title>Kettle - The Shop</title>{head}<header>Free delivery over £50 '
        f'<a href="/basket">Basket £0.00</a></header><main><h1>Kettle</h1>{body}</main>{RELATED}'
    )


def json_ld(**keys):
    return f'<script type="application/ld+json">{json.dumps({"@type": "Product", "name": "Kettle", **keys})}</script>'


@pytest.mark.parametrize(
    ("shown", "price", "currency"),
    [
        ('<p class="price"><del>£30.00</del> <ins>£24.50</ins></p>', 24.5, "GBP"),
        ('<p class="price">Was £30.00, now £24.50. You save £5.50</p>', 24.5, "GBP"),
        ('<span class="price old-price">£30</span><span class="price">£24.50</span>', 24.5, "GBP"),
        ('<span class="price">£30</span> <span class="price">£24.50</span>', 24.5, "GBP"),
        ("<p>3 payments of £8.17</p><p>£24.50</p><p>£3.95 delivery</p>", 24.5, "GBP"),
        ('<p class="price"><span>US$</span><span>1,299</span><sup>99</sup></p>', 1299.99, "USD"),
        ('<p class="price">AR$ 1.500</p>', 1500, "ARS"),
        ('<p class="price">MX$349.00</p>', 349, "MXN"),
        ('<p class="price">C $12.00</p>', 12, "CAD"),
        ('<p class="price">Now NZ $12.00</p>', 12, "NZD"),
        ('<p class="price">With vitamin C $12.00</p>', 12, "USD"),
        ('<p class="price">TT$12.00</p>', 12, None),
        ('<p class="price">24<sup>€50</sup></p>', 24.5, "EUR"),
        ('<p class="price">1.299,- €</p>', 1299, "EUR"),
        ('<p class="price">1 299,50 zł</p>', 1299.5, "PLN"),
        ('<p><span class="price">£200</span><span>25 bids</span></p>', 200, "GBP"),
        ('<p class="price" hidden>£9</p><p class="price">24.50</p>', 24.5, None),
    ],
)
def test_the_price_that_one_pays_now(value_of, shown, price, currency):
    found = value_of("product()", page(f"{shown}<button>Add to basket</button>"))
    assert (found["price"], found["currency"]) == (price, currency)


def test_json_ld(value_of):
    offers = [
        {"price": "19.00", "priceCurrency": "EUR", "availability": "https://schema.org/OutOfStock"},
        {
            "priceSpecification": {"price": 21, "priceCurrency": "EUR"},
            "availability": "https://schema.org/InStock",
        },
    ]
    other = json_ld(name="Teapot", sku="T-1", offers={"price": 5})
    own = json_ld(sku="K-17", brand={"name": "Fish &amp; Co"}, image=["/k.jpg"], offers=offers)
    assert value_of("product()", page("", other + own)) == {
        "title": "Kettle",
        "price": 21,
        "currency": "EUR",
        "sku": "K-17",
        "brand": "Fish & Co",
        "availability": "InStock",
        "image": "https://site.example/k.jpg",
    }


def test_microdata(value_of):
    found = value_of(
        "product()",
        """<html lang="de"><div itemscope itemtype="https://schema.org/Product"><h1 itemprop="name">Kanne</h1>
        <meta itemprop="sku" content="4711"><div itemprop="offers" itemscope><span itemprop="price">1.299,00 €</span>
        <link itemprop="availability" href="https://schema.org/SoldOut"></div></div>""",
    )
    assert [found[name] for name in ("price", "currency", "sku", "availability")] == [
        1299,
        "EUR",
        "4711",
        "OutOfStock",
    ]


def test_the_page_alone(value_of):
    body = """<img src="/k.jpg" alt="Kettle"><p class="price">$24.50</p><p>Sorry, out of stock</p>
    <p>Use promo code 2024</p><table><tr><th>Brand<td>Acme<tr><th>Model<td>M-200<tr><th>Item no.<td>K-17</table>"""
    assert value_of("product()", page(body), url="https://shop.example.ca/k") == {
        "title": "Kettle",
        "price": 24.5,
        "currency": "CAD",
        "sku": "K-17",
        "brand": "Acme",
        "availability": "OutOfStock",
        "image": "https://shop.example.ca/k.jpg",
    }


def test_a_declared_price_that_is_struck_out_gives_way(value_of):
    html = page('<p class="price"><s>£30.00</s> £24.50</p>', json_ld(offers={"price": "30.00"}))
    assert value_of("product()", html)["price"] == 24.5


def test_a_product_with_no_price_does_not_take_another_s(value_of):
    found = value_of("product()", page("<p>Currently unavailable.</p>", json_ld(sku="K-17")))
    assert (found["price"], found["availability"]) == (None, "OutOfStock")


def test_an_id_in_the_url_counts_only_if_the_page_uses_it(value_of):
    body, url = '<p class="price">£24.50</p>', "https://site.example/item/482913"
    assert value_of("product()", page(body), url=url)["sku"] is None
    form = '<input type="hidden" name="product_id" value="482913">'
    assert value_of("product()", page(body + form), url=url)["sku"] == "482913"


@pytest.mark.parametrize(
    "body", ["", f"<p>{'A kettle cost about £3 in those days, which was a lot. ' * 3}</p>"]
)
def test_a_list_or_a_story_is_no_product(value_of, body):
    assert value_of("[product(), page_type()]", page(body)) == [None, None]


def test_the_locale_settles_a_price_that_may_have_three_decimals(trial):
    fields = {"name": {"css": "h1"}, "price": {"expr": "current_price('p')"}}
    unsure, *settled = (
        trial("<h1>Diesel</h1><p>$3.490</p>", fields, **keys)
        for keys in ({}, {"locale": "en-US"}, {"locale": "es-CL"})
    )
    assert [each.records[0]["price"] for each in (unsure, *settled)] == [None, 3.49, 3490]
    assert "locale" in str(unsure.errors)


@pytest.mark.parametrize(
    ("language", "shown", "price"),
    [
        ("en", "$3.499", 3.499),
        ("en-GB", "£1.459", 1.459),
        ("de", "1,459 €", 1.459),
        ("de", "1.459 €", 1459),
        ("de", "1.459,- €", 1459),
        ("en", "$3,499", 3499),
        ("es-CL", "$3.499", 3499),
        ("", "KWD 3.490", 3.49),
        ("en", "KWD 3,490", 3490),
        ("fr", "3,490 TND", 3.49),
    ],
)
def test_both_readers_agree_on_three_digits(value_of, language, shown, price):
    html = page(f'<p class="price">{shown}</p><button>Add to cart</button>', language=language)
    assert value_of("[product()['price'], current_price('p')]", html) == [price, price]


@pytest.mark.parametrize(
    ("language", "shown", "declared", "currency", "price"),
    [
        ("en", "", "3.499", "USD", 3.499),
        ("en", "", "24.990", "CLP", 24990),
        ("ar", "", "3.490", "KWD", 3.49),
        ("en", "$24.999", None, "CLP", 24999),
        ("en", "$24.990", "24990", None, 24990),
        ("en", "$3.490", "3.49", "USD", 3.49),
        ("en", "$3.49", "3.490", "USD", 3.49),
        ("de", "1,459 €", "1.459", "EUR", 1.459),
        ("de", "1.459 €", "1.459", "EUR", 1459),
    ],
)
def test_structured_data_settles_three_digits(value_of, language, shown, declared, currency, price):
    head = json_ld(offers={"price": declared, "priceCurrency": currency})
    assert value_of("product()", page(f'<p class="price">{shown}</p>', head, language))["price"] == price


def test_a_price_in_doubt_is_null_and_no_other_takes_its_place(trial, value_of):
    html = page('<p class="price">$24.990</p><button>Add to cart</button><p>Lid: <b>$5</b>', language="en")
    result = trial(html, {"found": {"expr": "product()"}})
    assert (result.records[0]["found"]["title"], result.records[0]["found"]["price"]) == ("Kettle", None)
    assert "locale" in str(result.errors)
    assert value_of("page_type()", html) == "product"
