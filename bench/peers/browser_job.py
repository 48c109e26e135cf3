"""What the two browser peers share: their arguments (SEED OUT.jsonl AT_ONCE CHROMIUM), flags and record."""

import sys

seed, out, at_once, chromium = sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4]
BLOCKED = ("image", "font", "media")
LAUNCH = {
    "executable_path": chromium,
    "chromium_sandbox": False,
    "args": [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--disable-gpu",
        "--no-first-run",
    ],
}


def record_of(page):
    return {
        "sku": page.xpath("//th[.='SKU']/../td/text()").get(),
        "title": page.xpath("//h1/text()").get(),
        "price": float(page.css("p.price::text").get()[1:]),
        "brand": page.xpath("//th[.='Brand']/../td/text()").get(),
        "tags": page.css("ul.tags li::text").getall(),
        "description": page.css("#description p::text").get(),
    }
