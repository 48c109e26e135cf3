import email
import email.policy
import json
import re
from concurrent.futures import ThreadPoolExecutor
from html import escape

import pytest
from aiosmtpd.controller import Controller
from typer.testing import CliRunner

from support.crawling import json_lines
from support.services import free_port
from webjig import ScraperManager, UsageError
from webjig.cli.main import app
from webjig.monitor.notifications import sender
from webjig.monitor.notifications.digest_timing import is_ready
from webjig.monitor.notifications.message_text import Digest
from webjig.store.definitions.notifications import WaitingPass
from webjig.store.results.changes import Change

HOSTILE = "<!channel> @everyone [x](http://evil.example) <img src=x>"


def webjig(*arguments):
    """In this process, which saves a second for each command."""
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def test_each_rule_gets_one_digest_of_its_own_events(jig, shop, receiver, stack):
    mailbox, port = Mailbox(), free_port()
    smtp = Controller(mailbox, "127.0.0.1", port)
    smtp.start()
    stack.callback(smtp.stop)
    shop.prices |= {"iron": 10, "fan": 50, "lamp": 5}
    jig.templates.add(shop.template)
    rules = {
        "/": {},
        "/gone": {"on": "gone,back"},
        "/price": {"fields": "price"},
        "/price-or-new": {"fields": "price", "on": ["new", "changed"]},
        "/drop": {"when": "new['price'] < old['price'] * 0.95"},
        "/other": {"templates": "another"},
        "/title": {"fields": "title"},
        "/typo": {"when": "new['prize'] < 5"},
        "/edits": {"edits": True, "on": "changed"},
    }
    for path, rule in rules.items():
        jig.notifications.add(receiver.url + path, **rule)
    jig.notifications.add(f"mailto://127.0.0.1:{port}?from=jig@example.org&to=team@example.org&format=html")
    jig.crawl()
    assert (receiver.messages, mailbox) == ({}, [])

    shop.prices |= {"kettle": 15, "toaster": 29, escape(HOSTILE): 1}
    del shop.prices["iron"]
    jig.crawl()
    changed, new = [("changed", "kettle"), ("changed", "toaster")], [("new", HOSTILE)]
    assert {path: sorted(receiver.changes(path)) for path in receiver.messages} == {
        "/": [*changed, ("gone", "iron"), *new],
        "/gone": [("gone", "iron")],
        "/price": changed,
        "/price-or-new": changed + new,
        "/drop": changed[:1],
        "/edits": changed,
    }
    (message,), (mail,) = receiver.messages["/"], mailbox
    assert message["changes"] == json_lines(webjig("changes", "--after", "5", "--json"))
    assert "price: 20 → 15" in message["text"]
    assert not any(active in message["text"] for active in ("<", "@everyone", "]("))
    assert mail["subject"] == "webjig: 1 new, 2 changed, 1 gone"
    assert "price: 20 → 15" in mail.get_body(["plain"]).get_content().replace("\xa0", " ")
    assert "&lt;img" in mail.get_body(["html"]).get_content()
    assert "was not sent" in next(each.warning for each in jig.notifications.list() if "typo" in each.name)

    receiver.messages.clear()
    shop.template["script"][0]["steps"][0]["fields"]["label"] = {"css": "b"}
    jig.templates.add(shop.template)
    shop.prices["fan"] = 51
    jig.crawl()
    assert receiver.changes() == [("changed", "fan")]
    assert len(receiver.changes("/edits")) == 5


def test_an_outage_loses_nothing_and_sends_nothing_twice(database_url, shop, receiver, stack, monkeypatch):
    monkeypatch.setattr(sender, "LAST_ATTEMPTS", 1)
    jig = stack.enter_context(ScraperManager(database_url, delay=0, workers=1, keep_history=0.001))
    shop.prices = {f"item {number}": number for number in range(300)}
    jig.templates.add(shop.template)
    jig.crawl()
    jig.notifications.add(receiver.url)
    receiver.status, shop.prices = 503, {name: price + 1 for name, price in shop.prices.items()}
    jig.crawl()
    (status,) = jig.notifications.list()
    assert (status.backlog, status.error) == (300, "it answered HTTP 503")

    receiver.status, receiver.most_bytes = 200, 80_000
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: jig.sinks.deliver()[-1], range(3)))
    assert sorted(receiver.changes()) == sorted(("changed", name) for name in shop.prices)
    assert 1 < len(receiver.messages["/"]) < 10
    for change in receiver.messages["/"][0]["changes"]:
        price = shop.prices[change["record"]["title"]]
        assert change["fields"] == {"price": {"old": price - 1, "new": price}}
    assert (sum(each.delivered for each in reports), jig.notifications.list()[0].error) == (300, None)


def test_an_alarm_is_sent_when_it_starts_and_when_it_ends(jig, shop, receiver):
    jig.templates.add(shop.template)
    jig.notifications.add(receiver.url, on="alarm")
    for shop.status in (200, 500, 500, 200):
        jig.crawl(retries=0)
    alarms = [[(each["template"], each["state"]) for each in own["alarms"]] for own in receiver.messages["/"]]
    assert alarms == [[("shop", "started")], [("shop", "ended")]]


def test_a_digest_waits_for_the_passes_in_progress_but_not_for_ever():
    ended, running = WaitingPass(100, 100, True), WaitingPass(100, 100, False)
    assert [is_ready([ended], now) for now in (100.1, 102)] == [False, True]
    assert [is_ready([ended, running], now) for now in (102, 125)] == [False, True]
    assert [is_ready([running], now) for now in (125, 1100)] == [False, True]


def test_a_change_larger_than_a_message_is_cut_and_says_so():
    record = {"title": "big", "text": "x" * 50_000 + "new", "_id": "1", "_url": "http://a/", "_template": "t"}
    fields = {"text": {"old": "x" * 50_000 + "old", "new": record["text"]}}
    digest = Digest(most_bytes=16_000)
    assert digest.add_change(Change("changed", "t", fields, record, 7))
    sent = json.loads(bytes(digest.changes[0]))
    assert (sent["truncated"], sent["cursor"], sent["record"]["title"]) == (True, 7, "big")
    assert re.search(r'xold" → …x+new"', digest.body(3500))


def test_the_commands_hide_tokens(receiver, jig, monkeypatch):
    monkeypatch.setenv("WEBJIG_SECRET_hook", "services/s3cret")
    token = "a1b2c3d4e5f6a1b2c3d4e5f6"
    said = webjig(
        "notify", "add", f"{receiver.url}/{token}?key=hunter2", "--on", "new,gone", "--field", "x"
    ).stderr
    jig.notifications.add(f"{receiver.url}/secret(hook)")
    said += webjig("notify", "test").stderr + webjig("status").stdout
    assert set(receiver.messages) == {f"/{token}?key=hunter2", "/services/s3cret"}
    receiver.status = 404
    assert jig.notifications.test(2)[0].error == "it answered HTTP 404"
    webjig("notify", "remove", "2")
    (listed,) = json_lines(webjig("notify", "list", "--json"))
    assert (listed["on"], listed["fields"]) == (["new", "gone"], ["x"])
    assert not any(secret in said + str(listed) for secret in (token, "hunter2", "s3cret"))


@pytest.mark.parametrize(
    ("url", "rule", "cause"),
    [
        ("nonsense://x", {}, "nor one that Apprise takes"),
        ("http://", {}, "not a URL"),
        ("http://127.0.0.1/secret(unset)", {}, "'unset' is not set"),
        ("http://127.0.0.1/", {"on": "chnaged"}, "did you mean 'changed'"),
        ("http://127.0.0.1/", {"when": "price < 5"}, "when: .*price"),
        ("http://127.0.0.1/", {"when": "record['price'] < 5"}, "only the records old and new"),
    ],
)
def test_a_wrong_notification_is_refused(jig, url, rule, cause):
    with pytest.raises(UsageError, match=cause):
        jig.notifications.add(url, **rule)
    assert jig.notifications.list() == []
