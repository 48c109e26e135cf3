import pytest

from support.crawling import EMIT, extract, links, template
from support.loopback import NOT_FOUND
from webjig import ScraperManager


class Shop:
    """Two lists of items. A path in `faults`, or "*" for all but robots.txt, answers with its fault."""

    def __init__(self, serve, count, host):
        self.prices, self.faults = {f"s{number}": 10 + number for number in range(count)}, {}
        self.price_class = "price"
        self.site = serve({"*": self.answer}, host)
        self.origin = self.site.origin

    def answer(self, request):
        path = request.path
        if fault := self.faults.get(path) or (path != "/robots.txt" and self.faults.get("*")):
            return fault(request) if callable(fault) else fault
        if path == "/":
            return "<title>Shop</title>" + links("/list/0", "/list/1")
        if path.startswith("/list/"):
            own = [sku for sku in self.prices if int(sku[1:]) % 2 == int(path[-1])]
            return "<title>List</title>" + links(*(f"/item/{sku}" for sku in own))
        if (sku := path.removeprefix("/item/")) in self.prices:
            return f"<h1>{sku}</h1><b class={self.price_class}>{self.prices[sku]}</b><s>999</s>"
        return NOT_FOUND

    def template(self, name="shop", fields=None, steps=(), **keys):
        fields = {"sku": "//h1", "price": {"css": ".price", "then": "int(value)"}} | (fields or {})
        script, pattern = [extract(**fields), *steps, EMIT], f"{self.origin}/item/"
        return template(self.origin, name=name, script=script, pattern=pattern, sets=["all"]) | keys


@pytest.fixture
def open_shop(serve):
    return lambda count=12, host="127.0.0.1": Shop(serve, count, host)


@pytest.fixture
def shop(open_shop):
    return open_shop()


@pytest.fixture
def jig(stack):
    return stack.enter_context(ScraperManager(delay=0, workers=1, retries=0, per_host=8))


@pytest.fixture
def news(jig):
    """Gives what the change log has gained since it was last called, as sorted (change, sku) pairs."""
    cursor = 0

    def read():
        nonlocal cursor
        changes = list(jig.records.changes(after=cursor))
        cursor = changes[-1].cursor if changes else cursor
        return sorted((change.change, change.record.get("sku", "")) for change in changes)

    return read
