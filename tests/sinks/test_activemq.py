import json
import subprocess
import threading
from pathlib import Path

import pytest

from support.services import ACTIVEMQ_HOME, PASSWORD, USER, ActiveMQ, free_port, wait_until
from webjig.sinks import SinkError
from webjig.sinks import broker as connections
from webjig.sinks.activemq import ActiveMQSink
from webjig.sinks.delivery import Delivery, register


def ids(messages):
    return [headers["_id"] for headers, _ in messages]


def test_messages_are_whole_persistent_and_sent_once(store, activemq, awkward):
    store.save(awkward, model="Odd", template="a:b\\c")
    assert store.deliver(activemq.url("whole")).delivered == len(awkward)
    messages = activemq.drain("whole")
    assert [json.loads(body) for _, body in messages] == list(store.records.iterate())
    expected = {"persistent": "true", "_id": "whole", "_version": "1", "_model": "Odd", "_template": "a:b\\c"}
    expected["destination-type"] = "ANYCAST"  # for Artemis
    assert messages[0][0].items() >= expected.items()

    store.save(awkward | {"whole": {"price": 11}}, model="Odd", template="a:b\\c")
    store.deliver(activemq.url("whole"))
    assert [(headers["_id"], headers["_version"]) for headers, _ in activemq.drain("whole")] == [
        ("whole", "2")
    ]


def test_a_jms_consumer_selects_a_text_message(store, activemq):
    store.save({"a": {"title": "other"}})
    store.save({"b": {"title": "北京 😀 \0"}}, model="Part")
    store.deliver(activemq.url("jms"))
    program = [Path(__file__).with_name("ReadOne.java"), f"tcp://127.0.0.1:{activemq.jms_port}", "jms"]
    java = ["java", "-cp", f"{ACTIVEMQ_HOME}/lib/*", *program, "_model = 'Part' AND _version = '1'"]
    assert json.loads(subprocess.check_output(java))["title"] == "北京 😀 \0"


def test_a_topic(store, activemq):
    store.save({"a": {}})
    with activemq.subscription("/topic/news") as take:
        store.deliver(f"stomp://127.0.0.1:{activemq.port}/topic/news")
        assert ids(take()) == ["a"]


def test_failover_goes_to_the_broker_that_answers(store, activemq):
    store.save({"a": {}})
    store.deliver(f"stomp://127.0.0.1:{free_port()},127.0.0.1:{activemq.port}/queue/failover")
    assert ids(activemq.drain("failover")) == ["a"]


def test_a_message_that_is_too_large_is_set_aside(store, activemq):
    store.save({"a": {}, "b": {}, "large": {"text": "x" * 2 * activemq.MAX_MESSAGE_BYTES}, "c": {}})
    report = store.deliver(activemq.url("sizes"))
    assert (report.delivered, report.refused, report.backlog) == (3, 1, 0)
    assert ids(activemq.drain("sizes")) == ["a", "b", "c"]


@pytest.mark.parametrize(("heartbeat", "size"), [(1, 1), (0, 900_000)], ids=["heartbeat", "blocked write"])
def test_a_frozen_broker_is_noticed(store, activemq, monkeypatch, heartbeat, size):
    store.save_many(10, text="x" * size)
    records = list(store.records.iterate())
    sink = ActiveMQSink(activemq.url(f"frozen?heartbeat={heartbeat}"))
    sink.check({})
    if not heartbeat:
        monkeypatch.setattr(connections, "RECEIPT_SECONDS", 1)
        monkeypatch.setattr(connections, "SLOWEST_BYTES_A_SECOND", 10**9)
    monkeypatch.setattr(connections, "CONNECT_SECONDS", 1)
    with activemq.frozen():
        with pytest.raises(SinkError, match="lost|heartbeat" if heartbeat else "no answer"):
            sink.send(records, {})
        with pytest.raises(SinkError, match=r"can't reach the broker.*no answer"):
            sink.check({})
    assert activemq.drain("frozen") == []  # never committed


def test_a_broker_killed_mid_delivery_gets_everything(store, activemq):
    wanted = store.save_many(4000)
    register(store.database, activemq.url("killed"))
    delivery = Delivery(store.database)
    delivery.start()
    wait_until(lambda: store.sinks.list()[1].backlog < 4000)
    with activemq.killed():
        store.save({"late": {}})
        wait_until(lambda: "refused" in (store.sinks.list()[1].error or ""))
    wait_until(lambda: not store.sinks.list()[1].backlog)
    assert delivery.finish()[1].refused == 0
    assert set(ids(activemq.drain("killed"))) == wanted | {"late"}


def test_tls_and_a_login(store, certificate, impatient, monkeypatch):
    wanted = store.save_many(1200, text="x" * 1000)
    with ActiveMQ(certificate) as broker:

        def url(password, host="127.0.0.1", options=f"?ca={certificate.pem}"):
            return f"stomp+ssl://{USER}:{password}@{host}:{broker.tls_port}/queue/safe{options}"

        assert "certificate verify failed" in store.deliver(url(PASSWORD, options="")).error
        assert "Hostname mismatch" in store.deliver(url(PASSWORD, host="localhost")).error
        report = store.deliver(url("mistyped"))
        assert "password is invalid" in report.error
        assert (report.refused, "mistyped" in repr(report)) == (0, False)
        assert "WEBJIG_SECRET_broker" in store.deliver(url("secret(broker)")).error
        monkeypatch.setenv("WEBJIG_SECRET_broker", PASSWORD)
        assert store.deliver(url("secret(broker)")).delivered == 1200
        assert store.sinks.consume(url(PASSWORD), idle=4).tables == {"shop": len(wanted)}
        assert broker.drain("safe") == []

        sink = ActiveMQSink(url(PASSWORD) + "&heartbeat=1")
        sink.check({})
        with broker.frozen(), pytest.raises(SinkError, match=r"lost|heartbeat"):
            sink.send(list(store.records.iterate()), {})

        before = set(threading.enumerate())
        closed, orphaned = (connections.Broker(url(PASSWORD) + "&heartbeat=0").connect() for _ in range(2))
        closed.close()
        broker.kill()
        with pytest.raises(SinkError, match="lost"):
            orphaned.take(1, 30)
        wait_until(lambda: set(threading.enumerate()) <= before)
        orphaned.close()
