"""Four nodes against one where latency is the limit, and what a page costs the shared servers."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import fmean

import psycopg
from latency import rate, requests_of
from redis import Redis as RedisClient
from servers import nginx
from shop import write_shop
from shop_runs import FULL_SPEED, WEBJIG, add_template, run

from support.services import ActiveMQ, Postgres, Redis, Service
from webjig.store.database import stable_number

HOSTS, PAGES, LATENCY = 48, 50, 0.1
FLAGS = ("--delay", "0", "--per-host", "2", "--concurrency", "4", "--workers", "1")


def crawl_with(nodes: list[list[str]], folder: str) -> None:
    started = [
        subprocess.Popen(
            [WEBJIG, "worker" if n else "crawl", *FLAGS, *own], cwd=folder, stderr=subprocess.DEVNULL
        )
        for n, own in enumerate(nodes)
    ]
    if any([node.wait() for node in started]):  # noqa: C419  (all are waited for)
        raise SystemExit("a node failed")


def cpu_seconds(server: Service) -> float:
    """With the children that have ended."""
    assert server.process
    ticks = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(") ")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def measure() -> Iterator[tuple[str, str]]:
    with ExitStack() as servers:
        postgres, redis, broker = (servers.enter_context(kind()) for kind in (Postgres, Redis, ActiveMQ))
        numbers = count()

        def flags_of(way: str, size: int) -> list[list[str]]:
            if way == "ActiveMQ":
                routing = ["--frontier", broker.url(f"bench{next(numbers)}"), "--node"]
                return [["--db", f"{node}.db", *routing, f"{node}/{size}"] for node in range(1, size + 1)]
            return [
                ["--db", postgres.new_database(), *(["--frontier", redis.url] if way == "Redis" else [])]
            ] * size

        for way in ("PostgreSQL", "Redis", "ActiveMQ"):
            rates = []
            for size in (1, 4):
                nodes = flags_of(way, size)
                databases = sorted({own[1] for own in nodes})
                rates.append(rate(requests_of(partial(crawl_with, nodes), HOSTS, PAGES, LATENCY, databases)))
            yield (
                f"4 nodes over {way}",
                f"{rates[1] / rates[0]:.2f} x one ({rates[1]:.0f} and {rates[0]:.0f} pages/s)",
            )
        yield from costs(postgres, redis)


def costs(postgres: Postgres, redis: Redis) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        pages = write_shop(Path(folder), 10_000, 1)
        with nginx(Path(folder, "site")) as origin:
            for way, flags in (("PostgreSQL", ()), ("Redis", ("--frontier", redis.url))):
                database, before = postgres.new_database(), (cpu_seconds(postgres), cpu_seconds(redis))
                add_template(origin, folder, flags=("--db", database))
                with psycopg.connect(database.replace("+psycopg", ""), autocommit=True) as connection:
                    crawl = (WEBJIG, "crawl", *FULL_SPEED, *flags, "--db", database, "--max-pages", pages - 1)
                    with lock_samples(connection) as samples:
                        seconds, _ = run(*crawl, folder=folder)
                    stored = connection.execute("SELECT pg_database_size(current_database())").fetchone()[0]
                locked = 1000 * seconds * fmean(samples) / pages
                in_postgres, in_redis = (
                    1000 * (cpu_seconds(s) - b) / pages
                    for s, b in zip((postgres, redis), before, strict=True)
                )
                cost = f"{locked:.2f} ms under the run's lock; PostgreSQL {in_postgres:.2f} ms, {stored / pages:,.0f} B"
                if flags:
                    with closing(RedisClient.from_url(redis.url)) as client:
                        memory = sum(client.memory_usage(key, samples=0) for key in client.scan_iter())
                    cost += f"; Redis {in_redis:.2f} ms, {memory / pages:.0f} B"
                yield f"a shop page over {way}", f"{cost} ({pages / seconds:,.0f} pages/s)"


@contextmanager
def lock_samples(connection: psycopg.Connection) -> Iterator[list[bool]]:
    """Whether the run's lock is held, looked at now and then."""
    samples: list[bool] = []
    ended, number = threading.Event(), stable_number("run 1") % 2**32
    query = f"SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND granted AND objid = {number}"

    def sample() -> None:
        while not ended.wait(0.013):
            samples.append(connection.execute(query).fetchone()[0])

    (thread := threading.Thread(target=sample)).start()
    try:
        yield samples
    finally:
        ended.set()
        thread.join()
