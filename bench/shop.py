#!/usr/bin/env python3
"""Write the benchmark shop: static HTML pages, and the records a correct crawl finds.

    shop.py DIR [--products 10000] [--seed 1]

DIR/site is the document root, DIR/truth.jsonl holds one product a line. A product page is
about 21 kB with about 90 links, most of them repeats, as on a real shop. Every product is
within three links of /index.html.
"""

import argparse
import json
import random
from html import escape
from pathlib import Path

CATEGORIES = 40
PER_PAGE = 25
WORDS = [
    "amber",
    "basalt",
    "cedar",
    "drift",
    "ember",
    "fjord",
    "garnet",
    "harbor",
    "indigo",
    "juniper",
    "kelp",
    "lantern",
    "meadow",
    "nickel",
    "orchard",
    "pewter",
    "quartz",
    "russet",
    "saffron",
    "timber",
    "umber",
    "velvet",
    "willow",
    "yarrow",
    "zephyr",
    "café",
    "naïve",
    "größe",
    "竹",
    "陶器",
    "R&D",
]


def words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(WORDS, k=count))


def page(title: str, body: str) -> str:
    menu = "".join(
        f'<li class="menu-item"><a class="menu-link" href="/category/{c}/1.html">'
        f"<span>Category {c}</span></a></li>"
        for c in range(CATEGORIES)
    )
    footer = "".join(f'<li><a href="https://partner{n}.example/">Partner {n}</a></li>' for n in range(12))
    style = "".join(f".c{n}{{margin:{n}px;padding:{n % 7}px}}" for n in range(120))
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
        f'<style>{style}</style></head><body><header><a href="/index.html">Shop</a>'
        f"<nav><ul>{menu}</ul></nav></header><main>{body}</main>"
        f"<footer><ul>{footer}</ul></footer></body></html>"
    )


def card(product: dict) -> str:
    link = f"../../product/{product['sku']}.html"
    return (
        f'<article class="card"><a href="{link}"><span class="thumb"></span></a>'
        f'<h3><a href="{link}#top">{escape(product["title"])}</a></h3>'
        f'<p class="card-price">${product["price"]:,.2f}</p></article>'
    )


def product_body(rng: random.Random, product: dict, related: list[dict]) -> str:
    tags = "".join(f"<li>{escape(tag)}</li>" for tag in product["tags"])
    specs = "".join(f"<tr><th>Spec {n}</th><td>{escape(words(rng, 3))}</td></tr>" for n in range(20))
    reviews = "".join(
        f'<div class="review"><h4>{escape(words(rng, 4))}</h4><p>{escape(words(rng, 60))}</p></div>'
        for _ in range(15)
    )
    return (
        f'<h1>{escape(product["title"])}</h1><p class="price">${product["price"]:,.2f}</p>'
        f'<table id="specs"><tr><th>SKU</th><td>{product["sku"]}</td></tr>'
        f"<tr><th>Brand</th><td>{escape(product['brand'])}</td></tr>{specs}</table>"
        f'<ul class="tags">{tags}</ul>'
        f'<div id="description"><p>{escape(product["description"])}</p></div>'
        f"<section>{reviews}</section><aside>{''.join(map(card, related))}</aside>"
    )


def write_shop(root: Path, count: int, seed: int) -> int:
    """Write the shop under root and return how many pages it has."""
    rng = random.Random(seed)
    products = [
        {
            "sku": f"P{n:07d}",
            "title": words(rng, 4),
            "price": rng.randrange(100, 250_000) / 100,
            "brand": words(rng, 1),
            "tags": rng.sample(WORDS, 3),
            "description": words(rng, 80),
        }
        for n in range(count)
    ]
    written = 0

    def write(path: str, title: str, body: str) -> None:
        nonlocal written
        file = root / "site" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(page(escape(title), body), encoding="utf-8")
        written += 1

    write("index.html", "Shop", "<h1>Welcome</h1>")
    for category in range(CATEGORIES):
        members = products[category::CATEGORIES]
        chunks = [members[n : n + PER_PAGE] for n in range(0, len(members), PER_PAGE)] or [[]]
        pager = "".join(f'<a href="{n}.html">{n}</a>' for n in range(1, len(chunks) + 1))
        for number, chunk in enumerate(chunks, 1):
            body = f'{"".join(map(card, chunk))}<nav class="pager">{pager}</nav>'
            write(f"category/{category}/{number}.html", f"Category {category}", body)
    for product in products:
        body = product_body(rng, product, rng.choices(products, k=18))
        write(f"product/{product['sku']}.html", product["title"], body)
    lines = (json.dumps(product, ensure_ascii=False) + "\n" for product in products)
    (root / "truth.jsonl").write_text("".join(lines), encoding="utf-8")
    return written


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--products", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    print(write_shop(args.dir, args.products, args.seed), "pages")
