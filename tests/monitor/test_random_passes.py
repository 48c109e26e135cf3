"""Random sites go through random passes. No live record may ever be gone, and no removed one may stay."""

import os
import random
import zlib

import pytest

from support.crawling import EMIT, extract, links
from support.loopback import Reply
from webjig import ScraperManager

PASSES = 16
# More seeds for a longer search: WEBJIG_TEST_SEEDS="1 2 3" pytest tests/monitor/test_random_passes.py
SEEDS = os.environ.get("WEBJIG_TEST_SEEDS", "").split()
PER_PAGE = 4
FAULTS = {
    "error": Reply("", 500),
    "forbidden": Reply("", 403),
    "block page": "<h1>Are you a robot?</h1><p id=captcha>",
    "redirect to an error": Reply("", 301, headers={"location": "/broken"}),
    "maintenance": "<h1>Down for maintenance</h1>",
}


class Shop:
    """Two categories, each a list of numbered pages. A new item comes first, so the others shift along."""

    def __init__(self, name, chance):
        self.name, self.chance, self.faults, self.unlisted, self.count = name, chance, {}, {}, 0
        self.prices, self.categories = {}, {"a": [], "b": []}
        for category in self.categories:
            for _ in range(6):
                self.add(category)

    def add(self, category):
        self.count += 1
        self.prices[sku := f"{self.name}{self.count}"] = self.chance.randrange(1, 100)
        self.categories[category].insert(0, sku)

    def change(self):
        for skus in self.categories.values():
            if len(skus) > 4 and self.chance.random() < 0.4:
                price = self.prices.pop(sku := skus.pop(self.chance.randrange(len(skus))))
                if self.chance.random() < 0.5:  # its page stays, and nothing links to it
                    self.unlisted[sku] = price
        if self.chance.random() < 0.5:
            self.add(self.chance.choice("ab"))
        self.prices[self.chance.choice(list(self.prices))] += 1

    def paths(self):
        lists = [f"/list/{name}?page={n}" for name in self.categories for n in (1, 2, 3)]
        return ["/home", *lists, *(f"/item/{sku}" for sku in self.prices)]

    def __call__(self, request):
        if request.path == "/broken":
            return Reply("", 503)
        if request.path != "/robots.txt" and (fault := self.faults.get(request.path) or self.faults.get("*")):
            return fault
        if (body := self.body(request.path)) is None:
            return Reply("", 404)
        tag = f'"{zlib.crc32(body.encode())}"'
        return (
            Reply("", 304) if request.headers["if-none-match"] == tag else Reply(body, headers={"etag": tag})
        )

    def body(self, path):
        if path in ("/home", "/landing"):
            return "<title>Shop</title>" + links(*(f"/list/{name}?page=1" for name in self.categories))
        if path.startswith("/list/"):
            skus, number = self.categories[path[6]], int(path.partition("=")[2])
            rows = "".join(
                f'<li><a href="/item/{sku}">{sku}</a> <b>{self.prices[sku]}</b>'
                for sku in skus[(number - 1) * PER_PAGE : number * PER_PAGE]
            )
            onward = f'<a rel=next href="?page={number + 1}">Next</a>' * (len(skus) > number * PER_PAGE)
            return f"<title>Category {path[6]}</title><ul>{rows}</ul>{onward}" if rows else None
        price = (self.prices | self.unlisted).get(sku := path.removeprefix("/item/"))
        return price and f"<title>{sku}</title><h1>{sku}</h1><b>{price}</b>"


def templates(shop, origin, edition):
    """One shop's records come from its items' pages, and the other's from the rows of its lists."""
    common = {"sets": ["all"], "key": ["sku"], "blocked": "css('#captcha') != null", "max_depth": 20}
    note = {"expr": repr(f"edition {edition}")}
    if shop.name == "x":
        script = [extract(sku="//h1", price={"css": "b", "then": "int(value)"}, note=note), EMIT]
        pattern = f"{origin}/item/"
    else:
        fields = extract(sku={"css": "a"}, price={"css": "b", "then": "int(value)"}, note=note)
        script, pattern = [{"do": "loop", "css": "li", "steps": [fields, EMIT]}], f"{origin}/list/"
    return common | {
        "name": shop.name,
        "url_pattern": pattern,
        "script": script,
        "seeds": [f"{origin}/{{start}}"],
    }


class Follower:
    """A reader that knows the records only from the change log."""

    def __init__(self):
        self.cursor, self.records = 0, {}

    def catch_up(self, jig):
        for change in jig.records.changes(after=self.cursor):
            record_id = change.record["_id"]
            assert change.cursor > self.cursor
            assert (record_id in self.records) == (change.change in ("changed", "gone"))
            self.cursor, self.records[record_id] = change.cursor, change.record
            if change.change == "gone":
                del self.records[record_id]


@pytest.mark.parametrize("seed", SEEDS or ["usual"])
def test_gone_is_true_and_the_log_adds_up(database_url, serve, seed):
    chance = random.Random(f"{seed} {database_url.partition(':')[0]}")
    shops = [Shop("x", chance), Shop("y", chance)]
    origins = [serve({"*": shop}, f"127.0.0.{n}").origin for n, shop in enumerate(shops, 1)]
    editions, follower = {"x": 0, "y": 0}, Follower()
    with ScraperManager(database_url, delay=0, workers=1, retries=0, per_host=8) as jig:
        for number in range(PASSES):
            is_good = number in (0, PASSES - 1) or chance.random() < 0.4
            for shop, origin in zip(shops, origins, strict=True):
                shop.change()
                paths = [] if is_good else chance.sample(shop.paths(), 3) + ["*"] * (chance.random() < 0.2)
                shop.faults = {path: chance.choice(list(FAULTS.values())) for path in paths}
                editions[shop.name] += chance.random() < 0.15
                body = templates(shop, origin, editions[shop.name])
                if shop.name == "y":
                    body["seeds"] = [{"url": body["seeds"][0], "every": "1h"}]
                jig.templates.add(body)
            names = chance.choice([["all"], ["all"], ["x"], ["y"], ["y", "x"]])
            start = chance.choice(["home", "home", "landing"])
            fresh = is_good or chance.random() < 0.5  # else the second shop may not be due
            jig.crawl(*names, params={"start": start}, fresh=fresh)
            print(number, names, start, fresh, [(shop.categories, shop.faults) for shop in shops])

            records = list(jig.records.iterate())
            live = {sku: price for shop in shops for sku, price in shop.prices.items()}
            assert [
                record["sku"] for record in records if "_gone_at" in record and record["sku"] in live
            ] == []
            assert all(record["price"] for record in records)
            current = {record["_id"]: record for record in jig.records.iterate(current=True)}
            follower.catch_up(jig)
            assert follower.records == current
            for shop in shops if is_good else ():
                if names == ["all"] or shop.name in names:
                    found = {
                        each["sku"]: each["price"]
                        for each in current.values()
                        if each["_template"] == shop.name
                    }
                    assert found == shop.prices
                    assert jig.health.list(shop.name)[0].missing == 0
        kinds = {change.change for change in jig.records.changes(after=0)}
        assert {"new", "changed", "gone"} <= kinds
