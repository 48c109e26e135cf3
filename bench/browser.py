"""300 pages whose data a script fetches and renders, against scrapy-playwright and Crawlee."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from servers import nginx
from shop import page, write_shop
from shop_runs import with_peer, with_webjig

PAGES, AT_ONCE = 300, 4
SCRIPT = """
fetch(location.pathname.replace(".html", ".json")).then((reply) => reply.json()).then((product) => {
  const add = (parent, tag, more) => parent.appendChild(Object.assign(document.createElement(tag), more));
  const main = document.querySelector("main"), table = add(main, "table");
  add(main, "img", {src: `/images/${product.sku}.png`});
  add(main, "p", {className: "price", textContent: `$${product.price.toFixed(2)}`});
  for (const [name, value] of [["SKU", product.sku], ["Brand", product.brand]]) {
    const row = add(table, "tr");
    add(row, "th", {textContent: name});
    add(row, "td", {textContent: value});
  }
  const tags = add(main, "ul", {className: "tags"});
  product.tags.forEach((tag) => add(tags, "li", {textContent: tag}));
  add(add(main, "div", {id: "description"}), "p", {textContent: product.description});
  add(main, "h1", {textContent: product.title});
});
"""


def write_scripted_shop(root: Path) -> None:
    write_shop(root, PAGES, 1)
    site, links = root / "site", ""
    (site / "shop.js").write_text(SCRIPT)
    for line in (root / "truth.jsonl").read_text().splitlines():
        path = f"product/{json.loads(line)['sku']}"
        (site / f"{path}.json").write_text(line)
        (site / f"{path}.html").write_text(page("Product", '<script src="/shop.js"></script>'))
        links += f'<a class="product" href="/{path}.html">Product</a>'
    (site / "index.html").write_text(page("Shop", f"<h1>Shop</h1>{links}"))


def measure() -> Iterator[tuple[str, str]]:
    from webjig.fetch.browser.install import find_browser

    with tempfile.TemporaryDirectory() as folder:
        write_scripted_shop(Path(folder))
        truth, peer = Path(folder, "truth.jsonl"), (AT_ONCE, find_browser(None))
        flags = ("--delay", "0", "--per-host", str(AT_ONCE), "--concurrency", str(AT_ONCE))
        with nginx(Path(folder, "site")) as origin:
            times = {
                "scrapy-playwright": with_peer("with_scrapy_playwright", origin, truth, *peer),
                "Crawlee": with_peer("with_crawlee_playwright", origin, truth, *peer),
            }
            faster = min(times.values())
            times["webjig"] = with_webjig(origin, truth, *flags, template="browser-template.json")
    for name, seconds in times.items():
        yield f"browser, {name}", f"{faster / seconds:.1f} x the faster peer ({PAGES / seconds:.1f} pages/s)"
