import re
import threading
import time
from datetime import datetime

import pytest
import requests

from support.crawling import json_lines, start_webjig, template, webjig
from support.services import wait_until
from webjig import ScraperManager, UsageError
from webjig.manager.service import scheduler
from webjig.monitor.cron_and_intervals import next_due
from webjig.store.definitions.schedules import ScheduleDefinition


@pytest.mark.parametrize(
    ("cron", "last", "expected"),
    [
        ("0 6 * * *", "2026-03-28T06:00:01+01:00", "2026-03-29T06:00:00+02:00"),
        ("30 2 * * *", "2026-03-28T02:30:01+01:00", "2026-03-29T03:00:00+02:00"),  # 02:30 is skipped that day
        ("30 2 * * *", "2026-10-25T02:30:01+02:00", "2026-10-26T02:30:00+01:00"),  # and here it comes twice
        ("30 2 * * *", "2026-10-25T02:10:00+01:00", "2026-10-26T02:30:00+01:00"),
        ("@weekly", "2026-01-01T00:00:00+01:00", "2026-01-04T00:00:00+01:00"),
    ],
)
def test_cron_follows_the_time_zone(cron, last, expected):
    schedule = ScheduleDefinition(names=(), added_at=0, cron=cron, timezone="Europe/Paris")
    due_at = next_due(schedule, datetime.fromisoformat(last).timestamp())
    assert due_at == datetime.fromisoformat(expected).timestamp()


def test_a_wrong_schedule_is_refused(jig, shop):
    jig.templates.add(shop.template, template("http://127.0.0.1/{city}", name="city"))
    for name, options, cause in [
        ("shop", {}, "either --every"),
        ("shop", {"every": "often"}, "not a length of time"),
        ("shop", {"cron": "0 25 * * *"}, "bad hour"),
        ("shop", {"cron": "0 0 30 2 *"}, "bad day"),
        ("shop", {"cron": "0 6 * * *", "timezone": "Europe/Pariss"}, "did you mean 'Europe/Paris'"),
        ("shop", {"every": "1h", "per_host": 0}, "per_host"),
        ("shpo", {"every": "1h"}, "did you mean 'shop'"),
        ("city", {"every": "1h"}, "city"),
    ]:
        with pytest.raises(UsageError, match=cause):
            jig.schedules.add(name, **options)
    assert jig.schedules.list() == []


def test_two_servers_run_it_once_and_an_edit_is_due_at_once(database_url, stack, new_shop, start_service):
    jig = stack.enter_context(ScraperManager(database_url))
    shop, other = new_shop("shop"), new_shop("other", "127.0.0.2")
    jig.templates.add(shop.template | {"sets": ["all"]})
    jig.schedules.add("all", every="1h")
    start_service(database_url), start_service(database_url)
    status = wait_until(
        lambda: next((each for each in jig.schedules.list() if each.state == "waiting"), None)
    )
    assert (shop.passes, status.last_error) == (1, None)
    assert 3500 < datetime.fromisoformat(status.next_time).timestamp() - time.time() <= 3600
    assert status.last_success

    jig.templates.add(other.template | {"sets": ["all"]})
    wait_until(lambda: other.passes and jig.schedules.list()[0].state == "waiting")
    assert (shop.passes, other.passes) == (1, 1)


def test_it_catches_up_once_and_shows_a_failure(stack, shop, monkeypatch):
    jig = stack.enter_context(ScraperManager(delay=0, workers=1, retries=0))
    jig.templates.add(shop.template)
    now = time.time
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: now() - 10 * 3600)
        jig.schedules.add("shop", cron="0 0 1 1 *")
        assert jig.schedules.run(once=True) and shop.passes == 0
        jig.schedules.add("shop", every="1h")
        assert jig.schedules.run(once=True) and shop.passes == 1
    jig.schedules.pause("shop")
    assert jig.schedules.run(once=True) and shop.passes == 1
    assert jig.schedules.resume(1)[0].state == "due"
    assert jig.schedules.run(once=True) and jig.schedules.run(once=True) and shop.passes == 2

    shop.status = 500
    jig.schedules.add("shop", every="2h")
    assert not jig.schedules.run(once=True)
    (status,) = jig.schedules.list()
    assert "500" in status.last_error and status.alarms == 1
    assert datetime.fromisoformat(status.next_time).timestamp() < time.time() + 60


def test_a_hung_or_broken_schedule_holds_up_no_other(jig, serve, new_shop, start_service, stack, monkeypatch):
    monkeypatch.setattr(scheduler, "MOST_STARTING", 1)
    monkeypatch.setattr(scheduler, "STARTING_SECONDS", 0.3)
    monkeypatch.setattr(scheduler, "FIRST_RETRY_SECONDS", 0.5)
    release = threading.Event()
    hung = serve({"/item": lambda request: release.wait(60) and "<h1>late</h1>"}, "127.0.0.2")
    shop, locked = new_shop("shop"), new_shop("locked", "127.0.0.3")
    locked.template["headers"] = {"X-Key": {"expr": "secret('key')"}}
    jig.templates.add(template(f"{hung.origin}/item", name="hung"), locked.template, shop.template)
    for name in ("hung", "locked", "shop"):
        jig.schedules.add(name, every="1h")
    start_service()
    stack.callback(release.set)
    wait_until(lambda: jig.schedules.list()[2].last_success and jig.schedules.list()[1].last_error)
    first, second, _ = jig.schedules.list()
    assert (first.state, first.last_success) == ("running", None)
    assert "'key' is not set" in second.last_error
    jig.secrets.set("key", "right")
    wait_until(lambda: jig.schedules.list()[1].last_success)


def test_serve_runs_schedules_and_notifies_across_a_database_restart(postgres, shop, receiver, stack):
    url = postgres.new_database()
    jig = stack.enter_context(ScraperManager(url))
    jig.templates.add(shop.template)
    webjig("schedule", "add", "shop", "--every", "1s", "--delay", "0", "--workers", "1", "--db", url)
    server = start_webjig("serve", "--port", "0", "--db", url)
    stack.callback(server.kill)
    api = re.search(r"http://\S+", server.stderr.readline())[0] + "api"
    assert requests.post(f"{api}/notifications", json={"url": receiver.url}).json()["number"] == 1
    wait_until(lambda: requests.get(f"{api}/schedules").json()[0]["last_success"])
    postgres.restart()
    shop.prices["kettle"] = 1
    assert wait_until(receiver.changes) == [("changed", "kettle")]
    assert requests.post(f"{api}/schedules/shop/pause").json()["state"] == "paused"
    server.terminate()
    assert "Traceback" not in server.communicate()[1]
    (status,) = json_lines(webjig("status", "--json", "--db", url))[0]["schedules"]
    assert (status["settings"], status["next_time"]) == ({"delay": 0, "workers": 1}, None)
