"""Repairing a price on a site that was redesigned, and has a sale."""

import asyncio

import pytest

from support.crawling import EMIT, extract, template
from support.shops import PRICE_MARKUP
from webjig.authoring.repair.proposal import History, propose
from webjig.language.records.models import Catalog
from webjig.language.runtime.recording import Recording
from webjig.language.template.compile import compile_template
from webjig.page.page import Page

EARLIER = [31, 32, 33, 34]


@pytest.mark.parametrize("on_sale", [1, 4])
@pytest.mark.parametrize("is_list", [False, True])
@pytest.mark.parametrize(("shop", "factor"), [("WooCommerce", 1), ("PrestaShop", 1), ("Tailwind", 100)])
def test_it_finds_the_sale_price(author, tmp_path, shop, factor, is_list, on_sale):
    usual, sale = PRICE_MARKUP[shop]
    now = [price - 15 * (number < on_sale) for number, price in enumerate(EARLIER)]
    items = [
        f"<li class=good><h2>Tea {'abcd'[number]}</h2>{(usual if was == price else sale).format(was, price)}</li>"
        for number, (was, price) in enumerate(zip(EARLIER, now, strict=True))
    ]
    records = [
        {"title": f"Tea {letter}", "price": was * factor} for letter, was in zip("abcd", EARLIER, strict=True)
    ]
    pages = (
        [("".join(items), records)]
        if is_list
        else [(item, [own]) for item, own in zip(items, records, strict=True)]
    )
    script = [
        extract(
            title={"css": "h2"}, price={"css": ".gone", "then": "number(value)" + " * 100" * (factor > 1)}
        ),
        EMIT,
    ]
    body = template(script=[{"do": "loop", "css": ".good", "steps": script}] if is_list else script)
    urls = [f"http://a.example/item/{number}" for number in range(len(pages))]
    history = History({url: own for url, (_, own) in zip(urls, pages, strict=True)}, set(), {})
    visits = {url: Recording([Page(url, html.encode())]) for url, (html, _) in zip(urls, pages, strict=True)}

    repair = asyncio.run(propose(compile_template(body), Catalog(), history, visits, []))

    found = []
    for html, _ in pages:
        (tmp_path / "page.html").write_text(html)
        found += [
            record["price"] for record in author.try_template(repair.template, tmp_path / "page.html").records
        ]
    assert found == [price * factor for price in now]
    assert f"price: {on_sale} of the earlier values are now shown as former prices" in repair.notes[0]
