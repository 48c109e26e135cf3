"""Under `crawl --watch`, no site depends on another, and an outage of the database is waited out."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from support.crawling import gaps, paths
from support.loopback import Reply
from support.services import Postgres, wait_until
from webjig import ScraperManager
from webjig.store import database


@pytest.fixture
def watch(stack):
    def start(jig, **options):
        handle = jig.start(watch=True, **options)
        stack.callback(lambda: (handle.stop(now=True), handle.wait()))
        return handle

    return start


def often(shop, name="shop", every="1s", **keys):
    return shop.template(name, seeds=[{"url": shop.origin, "every": every}], **keys)


def wait_for_passes(shop, count):
    goal = paths(shop.site).count("/") + count + 1
    wait_until(lambda: paths(shop.site).count("/") >= goal, f"{count} passes")


def wait_for_changes(jig, count):
    """Requests don't show that a pass is stored, since one whose commit has failed makes them again."""
    wait_until(lambda: len(list(jig.records.changes(after=0))) >= count, f"{count} changes")


def test_a_hung_site_a_missing_secret_and_an_edit_leave_the_other_sites_alone(jig, open_shop, watch, stack):
    healthy, hung, daily, locked = (open_shop(2, f"127.0.0.{number}") for number in range(1, 5))
    released = threading.Event()
    hung.faults = {"*": lambda request: released.wait(100) and Reply("", 500)}
    jig.templates.add([often(healthy), often(hung, "hung"), often(daily, "daily", "1d")])
    watch(jig)
    stack.callback(released.set)
    wait_for_passes(healthy, 1)
    jig.templates.add(
        [
            often(locked, "locked", headers={"X-Key": {"expr": "secret('ABSENT')"}}),
            often(healthy, description="new"),
        ]
    )
    wait_for_passes(healthy, 2)
    assert (paths(hung.site), paths(daily.site).count("/"), paths(locked.site)) == (["/"], 1, [])
    [alarm] = jig.health.list("locked")[0].alarms
    assert (alarm.kind, "ABSENT" in alarm.message) == ("setup", True)


def test_seeds_from_a_file_stay_current(jig, open_shop, watch, news):
    shop = open_shop(2)
    shop.faults = {"/item/unlinked": "<h1>unlinked</h1><b class=price>5</b>"}
    Path("seeds.txt").write_text(f"{shop.origin}/item/unlinked\n")
    jig.templates.add(often(shop))
    watch(jig, seeds="seeds.txt")
    wait_for_passes(shop, 2)
    assert news() == [("new", "s0"), ("new", "s1"), ("new", "unlinked")]


def test_a_restart_of_postgresql_is_waited_out(open_shop, watch, stack):
    shop, server = open_shop(2), stack.enter_context(Postgres())
    jig = stack.enter_context(ScraperManager(server.new_database(), delay=0, workers=1))
    jig.templates.add(often(shop))
    handle = watch(jig)
    wait_for_changes(jig, 2)
    with server.killed():
        shop.prices["s1"] = 1
    wait_for_passes(shop, 1)
    wait_for_changes(jig, 3)
    assert not handle.done()
    assert [change.change for change in jig.records.changes(after=0)] == ["new", "new", "changed"]


def test_a_locked_sqlite_file_is_waited_out(open_shop, watch, stack, monkeypatch, caplog):
    monkeypatch.setattr(database, "SQLITE_WAIT_SECONDS", 0.2)
    shop, jig = open_shop(2), stack.enter_context(ScraperManager(delay=0, workers=1))
    jig.templates.add(often(shop))
    handle = watch(jig)
    wait_for_changes(jig, 2)
    with closing(sqlite3.connect("webjig.db", timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        shop.prices["s1"] = 1
        wait_until(lambda: "locked" in caplog.text, "the warning")
    wait_for_changes(jig, 3)
    wait_for_passes(shop, 1)
    assert not handle.done()
    assert [change.change for change in jig.records.changes(after=0)] == ["new", "new", "changed"]


def test_two_crawls_of_one_host_share_its_delay(jig, open_shop):
    shop = open_shop(4)
    jig.templates.add([shop.template("one"), shop.template("two")])
    handles = [jig.start(name, delay=0.15) for name in ("one", "two")]
    assert [handle.wait().records["new"] for handle in handles] == [4, 4]
    assert min(gaps(shop.site)) > 0.14
