import configparser
import re
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from support.crawling import item_pages, links, start_webjig, template, titles, webjig
from support.services import free_port, wait_until
from webjig import ScraperManager, UsageError, WebjigError
from webjig.sinks.address import Address

APP = "https://app.example"


def test_a_running_worker_and_a_sink_use_the_latest_secret(jig, serve, monkeypatch):
    def first(request):
        jig.secrets.set("key", "second value")
        return "<h1>1</h1>" + links("/item/2")

    site = serve({"/item/1": first, "/item/2": "<h1>2</h1>"})
    jig.templates.add(template(f"{site.origin}/item/1", headers={"X-Key": {"expr": "secret('key')"}}))
    webjig("secret", "set", "key", input="first value\n")
    jig.crawl()
    assert [request.headers["x-key"] for request in site.log[-2:]] == ["first value", "second value"]
    assert not any(b" value" in file.read_bytes() for file in Path().glob("webjig.db*") if file.is_file())
    assert (jig.secrets.folder / "key").stat().st_mode & 0o077 == 0

    sink = Address.parse("stomp://me:secret(key)@127.0.0.1/queue/a", "", ())
    assert sink.password() == "second value"
    monkeypatch.setenv("WEBJIG_SECRET_KEY", "overruled")
    assert (sink.password(), jig.secrets.list()[-1].source) == ("overruled", "environment")
    monkeypatch.delenv("WEBJIG_SECRET_KEY")
    (jig.secrets.folder / "key").write_bytes("\ufeffpäss \r\n\r\n".encode())  # as an editor saves it
    assert sink.password() == "päss "
    (jig.secrets.folder / "key").write_text("\n")
    with pytest.raises(WebjigError, match="the file is empty"):
        sink.password()
    jig.secrets.remove("key")
    with pytest.raises(WebjigError, match="webjig secret set key"):
        sink.password()
    with pytest.raises(UsageError, match="only letters"):
        jig.secrets.set("../key", "value")


def test_the_read_token_the_allowed_origins_and_the_monitoring_routes(
    jig, shop, receiver, stack, monkeypatch
):
    jig.templates.add(shop.template)
    jig.crawl()
    jig.notifications.add(receiver.url)
    jig.schedules.add("shop", cron="0 0 1 1 *")
    for name, value in {
        "TOKEN": "full-token",
        "READ_TOKEN": "read-token",
        "ALLOW_ORIGINS": f"{APP}/",
    }.items():
        monkeypatch.setenv(f"WEBJIG_{name}", value)
    server = stack.enter_context(start_webjig("serve", "--port", "0"))
    stack.callback(server.terminate)
    origin = re.search(r"http://[^/]+", server.stderr.readline())[0]

    def ask(path, token="read-token", method="GET", json=None, **headers):
        headers |= {"authorization": f"Bearer {token}"} if token else {}
        return requests.request(method, origin + path, headers=headers, json=json, allow_redirects=False)

    admitted = {
        f"{method.upper()} {path}"
        for path, methods in ask("/openapi.json", "full-token").json()["paths"].items()
        for method in methods
        if ask(re.sub(r"\{.*?\}", "1", path), method=method).status_code != 403
    }
    assert admitted == {"GET /api/records", "GET /api/records/{record}", "GET /api/changes", "GET /healthz"}
    assert ask("/?token=read-token", None).status_code == 401

    found = ask("/api/records?q=kettle", origin=APP)
    assert (found.json()["total"], found.headers["access-control-allow-origin"]) == (1, APP)
    assert (
        "authorization"
        in ask("/api/records", None, "OPTIONS", origin=APP).headers["access-control-allow-headers"]
    )
    assert ask("/api/records", None, origin=APP).status_code == 401
    assert ask("/api/records", origin="https://other.example").status_code == 403
    assert ask("/api/templates", "full-token", origin=APP).status_code == 403

    assert (ask("/healthz", None).json(), ask("/metrics", None).status_code) == ({"status": "ok"}, 401)
    families = text_string_to_metric_families(ask("/metrics", "full-token").text)
    metrics = {family.name.removeprefix("webjig_"): family.samples[0].value for family in families}
    assert metrics["template_last_success_timestamp_seconds"] == jig.health.list()[0].succeeded_at
    assert [metrics[name] for name in ("database_up", "alarms", "notification_backlog")] == [1, 0, 0]

    assert ask("/api/secrets/pw", "full-token", "PUT", {"value": "hunter2"}).ok
    assert ask("/api/secrets", "full-token").json() == [{"name": "pw", "source": "file"}]
    for path, status in (("lookups/a.csv", 200), ("../a.csv", 422)):
        sync = {"name": "repo", "files": {path: "name,id\nx,1\n"}}
        assert ask("/api/sync", "full-token", "POST", sync).status_code == status
    assert ask("/api/backup", "full-token").content.startswith(b"SQLite format 3")


def test_a_backup_taken_during_a_crawl_is_restored_and_resumed(serve):
    pages = item_pages(12)

    def back_up(request):
        if not request.earlier:
            with closing(sqlite3.connect("webjig.db")) as writer:
                writer.execute("BEGIN IMMEDIATE")
                writer.execute("DELETE FROM templates")
                webjig("backup", "copy.db")
        return "<h1>8</h1>"

    site = serve(pages | {"/item/8": back_up})
    with ScraperManager(delay=0, workers=1, per_host=1) as jig:
        jig.templates.add(template(site.origin))
        jig.crawl()
        expected = titles(jig)
        with pytest.raises(UsageError, match="the database itself"):
            jig.backup("webjig.db")
    with pytest.raises(UsageError, match="there is no database"):
        ScraperManager("typo.db", connect=False).backup("copy.db")
    assert [file.name for file in Path().glob("*copy*")] == ["copy.db"]

    for ending in ("", "-wal", "-shm"):
        Path(f"webjig.db{ending}").unlink(missing_ok=True)
    shutil.copy("copy.db", "webjig.db")
    with ScraperManager(delay=0, workers=1) as restored:
        assert "8" not in titles(restored)
        assert restored.crawl().run == 1
        assert (titles(restored), restored.records.search("*:*").total) == (expected, 12)


def test_the_service_offers_metrics_on_a_port_of_its_own(stack):
    port, stop = free_port(), threading.Event()
    jig = stack.enter_context(ScraperManager(metrics_port=port))
    stack.enter_context(ThreadPoolExecutor()).submit(jig.schedules.run, stop)
    stack.callback(stop.set)

    def scrape():
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/metrics").text

    assert 'webjig_sink_backlog{sink="index"} 0.0' in wait_until(scrape)


def test_the_systemd_unit_starts_a_command_that_exists():
    unit = configparser.ConfigParser()
    unit.read(Path(__file__).parents[2] / "deploy/webjig.service")
    program, *arguments = unit["Service"]["ExecStart"].split()
    assert Path(program).name == "webjig"
    assert "run the schedules" in webjig(*arguments, "--help").stdout
