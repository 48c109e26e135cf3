import json
import threading

import pytest

from support.crawling import EMIT, extract, template
from support.loopback import Reply, Site
from webjig import ScraperManager


class Shop:
    """One page of prices, and a template for it."""

    def __init__(self, stack, name, host):
        self.prices, self.status = {"kettle": 20, "toaster": 30}, 200
        self.site = stack.enter_context(Site({"/list": self._page}, host))
        fields = extract(title={"css": "b"}, price={"css": "i", "then": "number(value)"})
        script = [{"do": "loop", "css": "li", "steps": [fields, EMIT]}]
        self.template = template(
            f"{self.site.origin}/list", script=script, pattern="/list", name=name, key=["title"]
        )

    def _page(self, request):
        rows = "".join(f"<li><b>{name}</b><i>{price}</i></li>" for name, price in self.prices.items())
        return Reply(f"<ul>{rows}</ul>", self.status)

    @property
    def passes(self):
        return self.site.hits.get("/list", 0)


class Receiver:
    """A webhook that keeps the messages it has accepted, by path."""

    def __init__(self, stack):
        self.status, self.most_bytes, self.messages = 200, 10**9, {}
        self.site = stack.enter_context(Site({"*": self._receive}))
        self.url = self.site.origin

    def _receive(self, request):
        status = 413 if len(request.body) > self.most_bytes else self.status
        if status == 200:
            self.messages.setdefault(request.path, []).append(json.loads(request.body))
        return Reply("", status)

    def changes(self, path="/"):
        messages = self.messages.get(path, [])
        return [
            (each["change"], each["record"]["title"]) for message in messages for each in message["changes"]
        ]


@pytest.fixture
def new_shop(stack):
    return lambda name, host="127.0.0.1": Shop(stack, name, host)


@pytest.fixture
def shop(new_shop):
    return new_shop("shop")


@pytest.fixture
def receiver(stack):
    return Receiver(stack)


@pytest.fixture
def start_service(stack):
    """Runs the schedules in a thread, and gives the function that stops it."""

    def start(db=None):
        manager, stop = (
            stack.enter_context(ScraperManager(db, delay=0, workers=1, retries=0)),
            threading.Event(),
        )
        thread = threading.Thread(target=manager.schedules.run, args=[stop])
        thread.start()
        return stack.callback(lambda: (stop.set(), thread.join()))

    return start
