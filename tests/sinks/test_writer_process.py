"""A sink that gets many records is written from a process of its own."""

import os
import signal
from contextlib import closing
from pathlib import Path

import pytest

from support.crawling import children_of
from support.loopback import Reply
from support.services import wait_until
from webjig import ScraperManager
from webjig.sinks import worker
from webjig.sinks.contract import SinkError
from webjig.sinks.delivery import Delivery, register
from webjig.sinks.writer_process import WriterProcess


@pytest.fixture(autouse=True)
def early_processes(monkeypatch):
    monkeypatch.setattr(worker, "RECORDS_BEFORE_PROCESS", 1)


def writer_processes():
    def is_writer(pid):
        try:
            return b"sinks.writer_process" in Path(f"/proc/{pid}/cmdline").read_bytes()
        except OSError:
            return False

    return list(filter(is_writer, children_of(os.getpid())))


def test_a_killed_writer_loses_nothing(each_store):
    delivery = Delivery(each_store.database, uses_processes=True)
    delivery.start()
    each_store.save({"first": {"word": "otter"}})
    os.kill(wait_until(writer_processes)[0], signal.SIGKILL)
    for name in ("second", "third"):
        each_store.save({name: {"word": "otter"}})
        wait_until(lambda: each_store.sinks.list()[0].backlog == 0)
    assert [(report.backlog, report.error) for report in delivery.finish()] == [(0, None)]
    assert sorted(each_store.found("otter")) == ["first", "second", "third"]
    wait_until(lambda: not writer_processes())


def test_solr_gets_every_record_from_its_process(store, solr):
    register(store.database, core := solr.new_core())
    delivery = Delivery(store.database, uses_processes=True)
    delivery.start()
    store.save({"first": {}})
    wait_until(lambda: len(writer_processes()) == 2)
    wanted = store.save_many(700)
    reports = delivery.finish()
    assert [(report.delivered, report.backlog, report.error) for report in reports] == [(701, 0, None)] * 2
    assert store.records.search("", solr=core).total == len(wanted) + 1


def test_a_sink_connects_as_the_settings_said_when_its_delivery_began(store, solr, serve, impatient):
    proxy = serve({"*": Reply("", 502)})
    register(store.database, solr.new_core())
    store.save({"first": {}})
    with ScraperManager("other.db", sites={"127.0.0.1": {"proxy": proxy.origin}}):
        delivery = Delivery(store.database)
        with closing(WriterProcess(store.database, 1)) as writer, pytest.raises(SinkError, match="HTTP 502"):
            list(writer.batches())
    with ScraperManager("other.db"):
        assert "HTTP 502" in delivery.finish()[1].error


def test_a_plugin_that_prints_does_not_disturb_the_process(store, solr, tmp_path, monkeypatch):
    register(store.database, solr.new_core())
    store.save({"first": {}})
    (tmp_path / "noisy.py").write_text("print('hello')")
    (installed := tmp_path / "noisy-1.dist-info").mkdir()
    (installed / "entry_points.txt").write_text("[webjig.plugins]\nnoisy = noisy\n")
    (installed / "METADATA").write_text("Name: noisy\nVersion: 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    with closing(WriterProcess(store.database, 1)) as writer:
        assert list(writer.batches()) == [1]


def test_a_batch_that_takes_long_moves_the_sink_to_a_process(store, monkeypatch):
    monkeypatch.setattr(worker, "RECORDS_BEFORE_PROCESS", 10_000)
    monkeypatch.setattr(worker, "HEAVY_BATCH_SECONDS", 0)
    delivery = Delivery(store.database, uses_processes=True)
    delivery.start()
    store.save({"first": {}})
    wait_until(lambda: store.sinks.list()[0].backlog == 0)
    assert not writer_processes()
    store.save_many(worker.HEAVY_BATCH_RECORDS)
    wait_until(writer_processes)
    assert [report.backlog for report in delivery.finish()] == [0]
