"""Four nodes against one where latency is the limit, and what a page costs the shared servers."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count, product
from pathlib import Path

import psycopg
from latency import rate, requests_of
from redis import Redis as RedisClient
from servers import nginx
from shop import write_shop
from shop_runs import FULL_SPEED, WEBJIG, add_template, check, run

from support.services import ActiveMQ, Postgres, Redis, Service
from webjig.store.database import stable_number

HOSTS, PAGES, LATENCY = 48, 50, 0.1
FLAGS = ("--delay", "0", "--per-host", "2", "--concurrency", "4", "--workers", "1")


def crawl_with(nodes: list[list[str]], folder: str, flags: tuple[str, ...] = FLAGS) -> None:
    started = [
        subprocess.Popen(
            [WEBJIG, "worker" if n else "crawl", *flags, *own], cwd=folder, stderr=subprocess.DEVNULL
        )
        for n, own in enumerate(nodes)
    ]
    if any([node.wait() for node in started]):  # noqa: C419  (all are waited for)
        raise SystemExit("a node failed")


def cpu_seconds(server: Service) -> float:
    """With its children, running or ended."""
    assert server.process
    pid = server.process.pid
    ticks = 0
    for each in (pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{each}/stat").read_text().rpartition(") ")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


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
    """The shop is one host, so several nodes must divide it, and most links are for another node."""
    with tempfile.TemporaryDirectory() as folder:
        pages = write_shop(Path(folder), 10_000, 1)
        with nginx(Path(folder, "site")) as origin:
            for way, size in product(("PostgreSQL", "Redis"), (1, 4)):
                database = postgres.new_database()
                add_template(origin, folder, flags=("--db", database))
                own = ["--db", database, *(["--frontier", redis.url] if way == "Redis" else [])]
                with psycopg.connect(database.replace("+psycopg", ""), autocommit=True) as connection:
                    before, log_start = (cpu_seconds(postgres), cpu_seconds(redis)), log_position(connection)
                    with sampling(connection, redis) as seen:
                        crawl_with([own] * size, folder, (*FULL_SPEED, "--workers", "1"))
                    in_postgres, in_redis = (
                        1000 * (cpu_seconds(server) - earlier) / pages
                        for server, earlier in zip((postgres, redis), before, strict=True)
                    )
                    logged = log_position(connection) - log_start
                    stored = connection.execute("SELECT pg_database_size(current_database())").fetchone()[0]
                    shares = [row[0] for row in connection.execute("SELECT pages FROM nodes ORDER BY id")]
                check(run(WEBJIG, "export", "--db", database, folder=folder)[1], Path(folder, "truth.jsonl"))
                cost = (
                    f"{1000 * seen.waiting_seconds / pages:.3f} ms waiting for locks; PostgreSQL {in_postgres:.2f} ms,"
                    f" {stored / pages:,.0f} B, {logged / pages:,.0f} B of WAL"
                )
                if way == "Redis":
                    cost += f"; Redis {in_redis:.3f} ms, {seen.redis_bytes / pages:.0f} B"
                yield (
                    f"a shop page over {way}, {size} node{'s' * (size > 1)}",
                    f"{cost} (pages by node: {shares})",
                )


def log_position(connection: psycopg.Connection) -> int:
    return int(connection.execute("SELECT pg_current_wal_insert_lsn() - '0/0'").fetchone()[0])


@dataclass
class Samples:
    waiting_seconds: float = 0.0  # of all connections, for any lock
    redis_bytes: int = 0  # at the most


@contextmanager
def sampling(connection: psycopg.Connection, redis: Redis) -> Iterator[Samples]:
    """From the first record to the end of the last page: nodes do wait while one seeds or finalizes the run."""
    samples, ended = Samples(), threading.Event()
    waiting = (
        "SELECT count(*) FROM pg_locks WHERE NOT granted AND EXISTS (SELECT FROM records)"
        f" AND NOT EXISTS (SELECT FROM pg_locks WHERE objid = {stable_number('run 1') % 2**32})"
    )

    def sample() -> None:
        with closing(RedisClient.from_url(redis.url)) as client:
            last, empty = time.monotonic(), client.info("memory")["used_memory"]
            while not ended.wait(0.1):
                count, now = connection.execute(waiting).fetchone()[0], time.monotonic()
                samples.waiting_seconds, last = samples.waiting_seconds + count * (now - last), now
                samples.redis_bytes = max(samples.redis_bytes, client.info("memory")["used_memory"] - empty)

    (thread := threading.Thread(target=sample)).start()
    try:
        yield samples
    finally:
        ended.set()
        thread.join()
