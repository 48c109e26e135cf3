"""When a run commits."""

import pytest

from webjig.crawl.engine.commit_timing import full_batch, is_commit_due


@pytest.mark.parametrize(
    ("finished", "pages_a_second", "seconds"),
    [
        (0, 500, 0.2),
        (0, 2000, 0.1),
        (10**6, 100, 0.2),
        (3000, 1000, 0.3),
        (10**6, 800, 0.5),
        (10**6, 300, 1),
    ],
)
def test_only_a_long_and_fast_run_waits_for_a_larger_batch(finished, pages_a_second, seconds):
    moments, full = (step / 100 for step in range(500)), full_batch(finished)
    assert next(at for at in moments if is_commit_due(round(at * pages_a_second), full, at)) == seconds


def test_work_stops_while_600_pages_are_uncommitted(simulate, clock, monkeypatch):
    web = simulate.web(lambda url, earlier: simulate.response(seconds=0))
    seeds = [f"http://h{host}.example/{page}" for host in range(50) for page in range(20)]
    monkeypatch.setattr(simulate.run, "commit_seconds", 10**6)
    run = simulate.run(web, seeds, concurrency=8)
    clock.run(2)
    assert 0 < len(run.dispatcher.take_batch().finished) < 600  # and that commit never ends
    clock.run()
    assert 600 <= len(web.log) <= 608
