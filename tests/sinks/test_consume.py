import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy.exc import DBAPIError

from support.crawling import start_webjig
from support.services import consume_until, free_port, wait_until
from webjig.errors import UsageError
from webjig.sinks import SinkError


def message(record_id, version=1, **fields):
    return json.dumps({"_id": record_id, "_version": version, "_template": "shop", **fields}).encode()


def count(sql):
    try:
        return sql("SELECT count(*) FROM shop")[0][0]
    except DBAPIError:  # no table yet
        return 0


def test_repeats_older_versions_and_bad_messages_do_no_harm(store, activemq, database_url, sql, caplog):
    queue = f"consume-{free_port()}"
    store.add_model("Part", price="number")
    store.save({"p": {"price": 10, "title": "北京 😀"}}, model="Part")
    store.deliver(activemq.url(queue))
    activemq.put(queue, message("a", n=0))
    consume_until(store.sinks, activemq.url(queue), database_url, lambda: count(sql) == 1)
    sql("CREATE UNIQUE INDEX users_own ON shop (n)")
    bad = [
        b"\xff\0 no JSON",
        b"[1]",
        b"",
        message("a", "3"),
        message("a", 9, _fetched_at="now"),
        message("twin", n=2),
    ]
    activemq.put(
        queue, message("a", 2, n=2), *bad, message("a", 1, n=1), message("a", 2, n=2), bad[0], message("b")
    )

    report = consume_until(store.sinks, activemq.url(queue), database_url, lambda: count(sql) == 2)
    assert (report.tables, report.set_aside) == ({"shop": 4}, len(bad) + 1)
    assert sql("SELECT _id, _version, n FROM shop ORDER BY 1") == [("a", 2, 2), ("b", 1, None)]
    assert sql("SELECT price, title FROM part") == [(10, "北京 😀")]
    reasons = dict(sql("SELECT body, reason FROM webjig_set_aside"))
    assert len(reasons) == len(bad)
    assert "got `str` - at `$._version`" in reasons[bad[3].decode()]
    assert "set aside in the table webjig_set_aside" in caplog.text
    assert activemq.drain(queue) == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_killed_consumer_loses_nothing(store, activemq, database_url, sql):
    queue = activemq.url(f"killed-consumer-{free_port()}")
    store.save_many(2500)
    store.deliver(queue)
    command = ("consume", queue, "--to", database_url, "--db", store.location)
    with start_webjig(*command) as first:
        wait_until(lambda: count(sql))
        first.kill()
    with start_webjig(*command) as second:
        try:
            activemq.put(queue.rpartition("/")[2], message("last"))
            wait_until(lambda: count(sql) == 2501)
        finally:
            second.send_signal(signal.SIGINT)
        assert "saved" in second.communicate()[1]
    assert second.returncode == 0


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_it_outlasts_the_database_and_the_broker(store, activemq, database_url, sql, caplog):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        consuming = pool.submit(store.sinks.consume, activemq.url("outages"), database_url, stop=stop)
        try:
            activemq.put("outages", message("a"))
            wait_until(lambda: count(sql) == 1)
            name = database_url.rpartition("/")[2]
            sql(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
            others = f"datname = '{name}' AND pid <> pg_backend_pid()"
            sql(f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE {others}")
            activemq.put("outages", message("b"))
            wait_until(lambda: "read-only" in caplog.text)
            activemq.kill()
            sql(f"ALTER DATABASE {name} RESET default_transaction_read_only")
            sql(f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE {others}")
            activemq.start()
            wait_until(lambda: count(sql) == 2)
        finally:
            stop.set()
            activemq.start()
    assert consuming.result().set_aside == 0


@pytest.mark.parametrize(
    ("url", "error", "text"),
    [
        ("stomp://127.0.0.1:{}/topic/news", UsageError, "name a queue"),
        ("http://127.0.0.1:{}/queue/news", UsageError, "is not a URL like stomp://"),
        ("stomp://127.0.0.1:{}/queue/news", SinkError, "can't reach the broker"),
    ],
)
def test_a_wrong_queue(store, url, error, text):
    with pytest.raises(error, match=text):
        store.sinks.consume(url.format(free_port()))
