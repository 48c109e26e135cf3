"""Servers that are not set up as webjig expects, or are not what their URL says."""

import pytest
import requests

from support.crawling import item_pages, template, titles
from support.loopback import Reply
from webjig import ScraperManager
from webjig.errors import UsageError
from webjig.monitor.health.webhook import call_webhook


@pytest.mark.parametrize("reply", ["<h1>Shop</h1>", Reply("", 404), Reply("{}", type="application/json")])
def test_an_http_sink_that_is_not_solr_is_refused(store, serve, reply):
    with pytest.raises(UsageError, match="is not Solr"):
        store.sinks.add(serve({"*": reply}).origin + "/hooks/records")
    assert len(store.sinks.list()) == 1


def test_a_core_that_is_not_there_yet_gets_a_warning(store, solr, core, caplog):
    store.sinks.add(core)
    assert caplog.messages == []
    store.sinks.add(f"{solr.base}/later")
    assert "no such core" in caplog.text


def test_a_core_that_takes_no_document_is_an_outage(store, solr, core, impatient):
    store.save({"a": {"title": "one"}})
    assert store.deliver(core).delivered == 1
    full = {"id": "full"} | {f"filler{number}_s": "x" for number in range(1000)}
    requests.post(f"{core}/update?commit=true", json=[full]).raise_for_status()
    store.save({"b": {"title": "two"}})
    report = store.deliver(core)
    assert (report.refused, report.backlog) == (0, 1)
    assert "fields" in report.error


def test_solr_heeds_the_proxy_variables_only_when_the_crawler_does(core, serve, monkeypatch):
    proxy = serve({"*": Reply("", 502)})
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", "none.example")
    for setting, is_used in ((None, False), (proxy.origin, False), ("env", True)):
        with ScraperManager(proxy=setting) as manager:
            manager.sinks.add(core)
        assert bool(proxy.log) == is_used


def test_the_alarms_webhook_goes_by_the_settings_or_else_by_the_environment(serve, monkeypatch):
    hook, of_environment, of_settings = (serve({"*": "ok"}) for _ in range(3))
    monkeypatch.setenv("http_proxy", of_environment.origin)
    monkeypatch.setenv("no_proxy", "none.example")
    for settings in (
        {},
        {"proxy": of_settings.origin, "sites": {"127.0.0.1": {"proxy": of_settings.origin}}},
    ):
        with ScraperManager(**settings):
            call_webhook(f"{hook.origin}/hook", [])
    assert [len(server.log) for server in (hook, of_environment, of_settings)] == [0, 1, 1]


def test_postgresql_in_sql_ascii(postgres, serve):
    url = postgres.new_database("ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    with ScraperManager(url, delay=0, workers=1) as manager:
        manager.templates.add(
            template(serve(item_pages(1) | {"/item/0": "<h1>Café 北京</h1>"}).origin, description="é")
        )
        manager.crawl()
        assert titles(manager) == ["Café 北京"]
        assert [record["title"] for record in manager.records.search("café")] == ["Café 北京"]
