"""The outbox and its couriers, seen through a plug-in sink."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

import pytest
from sqlalchemy import text

from support.services import free_port, wait_until
from webjig.errors import UsageError
from webjig.sinks import Sink, sink
from webjig.sinks.delivery import Delivery, register


class Inbox:
    def __init__(self):
        self.url = f"inbox://{uuid.uuid4().hex}"
        self.received = []
        self.on_send = lambda records: None
        InboxSink.inboxes[self.url] = self

    def ids(self):
        return [record["_id"] for record in self.received]


@sink("inbox")
class InboxSink(Sink):
    inboxes: ClassVar[dict[str, Inbox]] = {}

    def send(self, records, types):
        inbox = self.inboxes[self.url]
        refused = inbox.on_send(records) or {}
        inbox.received += [record for record in records if record["_id"] not in refused]
        return refused


@pytest.fixture
def inbox():
    return Inbox()


def test_a_new_sink_gets_the_past_and_the_future_once(each_store, inbox):
    past = each_store.save_many(1200)
    assert each_store.sinks.add(inbox.url).backlog == 1200
    each_store.save({"later": {}})
    assert each_store.deliver(inbox.url).delivered == 1201
    assert each_store.sinks.add(inbox.url + "/").backlog == 0
    each_store.save_many(1200)
    assert each_store.deliver(inbox.url).delivered == 0
    assert sorted(inbox.ids()) == sorted({*past, "later"})
    assert each_store.deliver(inbox.url, everything=True).delivered == 1201


def test_filters(each_store, inbox):
    each_store.save({"part": {}}, model="Part")
    each_store.sinks.add(inbox.url, templates=["news"], models=["Part"])
    each_store.save({"story": {}}, template="news")
    each_store.save({"other": {}})
    each_store.deliver(inbox.url)  # registers it again, as a crawl does
    assert inbox.ids() == ["part", "story"]

    each_store.save({"story": {"changed": 1}}, template="news")
    each_store.sinks.add(inbox.url, templates=["shop"])
    each_store.deliver(inbox.url)
    assert inbox.ids() == ["part", "story", "other"]


def test_a_record_that_changes_on_its_way_is_sent_again(each_store, inbox):
    each_store.save({"a": {"price": 1}})
    inbox.on_send = lambda records: each_store.save({"a": {"price": 2}})
    each_store.deliver(inbox.url)
    each_store.deliver(inbox.url)
    assert [record["_version"] for record in inbox.received] == [1, 2]


def test_refusals_are_kept_and_can_be_tried_again(each_store, inbox):
    each_store.save({"good": {}, "bad": {}})
    inbox.on_send = lambda records: {"bad": "too\nodd\0"}
    assert each_store.deliver(inbox.url).refused == 1
    assert [(r.id, r.version, r.reason) for r in each_store.sinks.refused(inbox.url)] == [
        ("bad", 1, "too odd?")
    ]
    inbox.on_send = lambda records: None
    assert each_store.deliver(inbox.url, refused=True).refused == 0
    assert inbox.ids() == ["good", "bad"]


def test_an_outage_refuses_nothing_and_ends_by_itself(each_store, inbox):
    each_store.sinks.add(inbox.url)
    inbox.on_send = lambda records: 1 / 0
    delivery = Delivery(each_store.database)
    delivery.start()
    each_store.save({"a": {}})
    delivery.wake()
    assert "ZeroDivisionError" in wait_until(lambda: each_store.sinks.list()[1].error)
    inbox.on_send = lambda records: None
    wait_until(inbox.ids)
    assert [(r.delivered, r.backlog, r.refused, r.error) for r in delivery.finish()] == [(1, 0, 0, None)] * 2


def test_a_stuck_sink_holds_up_no_other_and_is_given_up(store, inbox):
    stuck, release = Inbox(), threading.Event()
    stuck.on_send = lambda records: release.wait() and None
    store.sinks.add(stuck.url)
    store.save({"a": {}})
    delivery = Delivery(store.database)
    delivery.start()
    store.sinks.add(inbox.url)
    wait_until(inbox.ids)
    report = delivery.finish(0.2)[1]
    release.set()
    assert (report.backlog, report.error) == (1, "no answer in time")


def test_two_deliverers_send_each_record_once(each_store, inbox, open_store):
    wanted = each_store.save_many(2500)
    each_store.sinks.add(inbox.url)
    with open_store(each_store.location) as other, ThreadPoolExecutor() as pool:
        reports = [
            report for both in pool.map(lambda s: s.sinks.deliver(), (each_store, other)) for report in both
        ]
    assert sorted(inbox.ids()) == sorted(wanted)
    assert (sum(r.delivered for r in reports), sum(r.backlog for r in reports)) == (5000, 0)
    assert each_store.records.search("n:*").total == 2500


def test_a_sink_added_during_a_commit_misses_nothing(postgres, open_store, inbox):
    with open_store(postgres.new_database()) as store, ThreadPoolExecutor() as pool:

        def is_waiting():
            with store.database.read() as connection:
                return connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

        with store.database.write() as connection:
            store.save_in(connection, {"a": {}})
            adding = pool.submit(store.sinks.add, inbox.url)
            wait_until(lambda: adding.done() or is_waiting())
        assert adding.result().backlog == 1


@pytest.mark.parametrize("form", ["http://me:{}@127.0.0.1:{}/solr/x", "stomp://me:{}@127.0.0.1:{}/queue/x"])
def test_an_unreachable_sink_is_named_without_its_password(store, impatient, form):
    store.save({"a": {}})
    port = free_port()
    report = store.deliver(form.format("hunter/2@x", port))
    [warning] = Delivery(store.database).check()
    assert (report.name, report.backlog) == (form.format("***", port), 1)
    assert "Connection refused" in report.error
    assert report.name in warning
    assert "hunter" not in repr([report, warning, store.sinks.list()])
    store.sinks.remove(report.name)
    assert [listed.name for listed in store.sinks.list()] == ["index"]


@pytest.mark.parametrize(
    ("url", "kind", "message"),
    [
        ("127.0.0.1:8983/solr/x", "solr", "not a URL like http://"),
        ("http://127.0.0.1:8983/solr/", "solr", "not a URL like"),
        ("http://127.0.0.1:8983/solr/#/core", "solr", "not a URL like"),
        ("http://me:hunter@127.0.0.1:99999/solr/x", "solr", "not a URL like"),
        ("http://me:hunter two@127.0.0.1/solr/x", None, "spaces"),
        ("http://127.0.0.1/solr/x", "activemq", "not a URL like stomp://"),
        ("stomp://127.0.0.1:61613/records", "activemq", "/queue/NAME"),
        ("stomp://127.0.0.1/queue/x?hartbeat=1", None, "did you mean 'heartbeat'"),
        ("stmop://127.0.0.1/queue/x", None, "did you mean 'stomp'"),
    ],
)
def test_a_malformed_url_is_not_registered(store, url, kind, message):
    with pytest.raises(UsageError, match=message) as refusal:
        register(store.database, url, kind)
    assert "hunter" not in str(refusal.value)
    assert len(store.sinks.list()) == 1


def test_only_an_added_sink_can_be_removed(store):
    with pytest.raises(UsageError, match="can't be removed"):
        store.sinks.remove("index")
    with pytest.raises(UsageError, match="there is no sink 7"):
        store.sinks.remove(7)
