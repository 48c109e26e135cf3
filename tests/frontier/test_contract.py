"""One suite for every back end."""

from contextlib import closing

import pytest

from webjig.frontier.contract import CUT, DONE, FAILED, QUEUED, WAITING, Effects, Entry, Outcome
from webjig.frontier.memory import MemoryFrontier
from webjig.frontier.redis import RedisFrontier
from webjig.frontier.sql import SqlFrontier
from webjig.language.runtime.request import url_key
from webjig.store.database import Database, DatabaseError


@pytest.fixture(params=["memory", "sqlite", "postgresql", "redis"])
def frontier(request, tmp_path):
    if request.param == "memory":
        yield MemoryFrontier()
        return
    if request.param == "redis":
        with closing(RedisFrontier(request.getfixturevalue("redis").url, tmp_path.name)) as in_redis:
            yield in_redis
            in_redis.delete()
        return
    is_file = request.param == "sqlite"
    database = Database(tmp_path / "f.db" if is_file else request.getfixturevalue("postgres").new_database())
    with database.write() as connection:
        SqlFrontier(2, lambda: connection).schedule([entry("of another run")])
        yield SqlFrontier(1, lambda: connection)
    database.close()


def entry(name, queue="q", **values):
    return Entry(url_key(name), name, queue=queue, **values)


def names(entries):
    return [each.url for each in entries]


def test_higher_priorities_go_first_and_equal_ones_in_order_of_arrival(frontier):
    frontier.schedule([entry("low", priority=-5), entry("b"), entry("high", priority=7), entry("a")])
    frontier.schedule([entry("c"), entry("elsewhere", "other", priority=9)])
    assert frontier.queues() == {"q": 7, "other": 9}
    assert names(frontier.next("q", 2)) == ["high", "b"]
    assert names(frontier.next("q", 9)) == ["a", "c", "low"]
    assert frontier.next("q", 9) == []


def test_a_request_is_queued_once_and_counted_until_it_is_finished(frontier):
    frontier.schedule([entry("a"), entry("a"), entry("b")])
    first, second = frontier.next("q", 5)
    assert (frontier.left, frontier.total) == (2, 2)
    frontier.finished([Outcome(first, DONE), Outcome(second, FAILED, 404, "HTTP 404")])
    frontier.schedule([entry("a"), entry("b")])
    assert (frontier.left, frontier.total, frontier.tally["failed:HTTP 404"]) == (0, 2, 1)
    assert frontier.next("q", 5) == []


def test_a_retry_waits_for_its_time_and_keeps_its_attempts(frontier):
    frontier.schedule([entry("a")])
    (taken,) = frontier.next("q", 1)
    taken.attempts = 2
    frontier.finished([Outcome(taken, WAITING, due_at=100.0)])
    assert (frontier.wake(99.0)[1], frontier.next("q", 1), frontier.left) == (100.0, [], 1)
    assert frontier.wake(100.0) == (Effects(grown={"q": 0}), None)
    assert [each.attempts for each in frontier.next("q", 1)] == [2]


def test_an_entry_that_is_put_back_keeps_its_place(frontier):
    frontier.schedule([entry("a"), entry("b")])
    frontier.finished([Outcome(frontier.next("q", 1)[0], QUEUED)])
    assert names(frontier.next("q", 2)) == ["a", "b"]


def test_a_shorter_path_reopens_what_was_cut_and_names_what_must_be_expanded_again(frontier):
    frontier.schedule([entry("done"), entry("taken"), entry("queued"), entry("cut", depth_left=-1)])
    done, taken = frontier.next("q", 2)
    frontier.finished([Outcome(done, DONE)])
    assert (frontier.tally[CUT], names(frontier.entries(CUT))) == (1, ["cut"])
    nearer = [entry(name, depth_left=2) for name in ("done", "taken", "queued", "cut")]
    assert names(frontier.schedule(nearer).shortened) == ["done"]
    assert [(each.url, each.depth_left) for each in frontier.finished([Outcome(taken, DONE)]).shortened] == [
        ("taken", 2)
    ]
    assert [(each.url, each.depth_left) for each in frontier.next("q", 5)] == [("queued", 2), ("cut", 2)]
    assert frontier.tally[CUT] == 0
    assert frontier.schedule([entry("done", depth_left=2)]) == Effects()


def test_a_later_link_raises_a_priority_but_a_plain_one_does_not(frontier):
    frontier.schedule([entry("low", priority=-1), entry("a"), entry("b")])
    frontier.schedule([entry("b", priority=3), entry("low")])
    assert names(frontier.next("q", 5)) == ["b", "a", "low"]


def test_a_refused_entry_is_remembered_and_never_given_out(frontier):
    frontier.schedule([entry("trap", refusal="a trap")])
    assert (frontier.next("q", 1), frontier.left, frontier.tally["skipped:a trap"]) == ([], 0, 1)
    assert frontier.look_up([url_key("trap")])[url_key("trap")].reason == "a trap"


def test_an_entry_can_be_taken_out_of_order_once(frontier):
    frontier.schedule([entry("a"), entry("b")])
    assert (frontier.take(entry("b")), frontier.take(entry("b")), frontier.take(entry("c"))) == (
        True,
        False,
        False,
    )
    frontier.finished([Outcome(entry("b"), DONE)])
    assert names(frontier.next("q", 5)) == ["a"]


def test_in_redis_what_was_taken_and_not_finished_comes_back(redis):
    first = RedisFrontier(redis.url, "two nodes", node=1)
    first.schedule([entry("a"), entry("b"), entry("c")])
    first.finished([Outcome(first.next("q", 3)[0], DONE)])
    first.flush()
    second = RedisFrontier(redis.url, "two nodes", node=2)
    assert (names(second.next("q", 5)), second.left, second.total) == (["b", "c"], 2, 3)
    second.fence([1])
    first.schedule([entry("stale")])
    with pytest.raises(DatabaseError, match="another node has taken over"):
        first.flush()
    assert sorted(names(second.entries())) == ["a", "b", "c"]
    second.delete()
