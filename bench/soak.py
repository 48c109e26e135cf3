"""A service that watches many sites through hung hosts, outages, edits and restarts: soak.py --help"""

import argparse
import asyncio
import json
import os
import random
import resource
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import uvloop
from servers import free_port, hosts
from sqlalchemy import create_engine, inspect, text

from support.crawling import EMIT, WEBJIG, children_of, extract
from support.loopback import Site
from support.services import Postgres, wait_until
from webjig import ScraperManager
from webjig.store.database import SQLITE_WAIT_SECONDS

FIELDS = extract(sku={"css": "i"}, price={"css": "b", "then": "int(value)"})
ROWS = [{"do": "loop", "css": "li", "steps": [FIELDS, EMIT]}]
KEPT_PASSES = 10


class Web:
    """Each template has one page with a list of prices. Hosts in `hung` never answer, and those in `down` give 503."""

    def __init__(self, host_count: int, template_count: int) -> None:
        self.hosts, self.port = hosts(host_count), free_port()
        self.lists = {number: {f"{number}-{row}": 1 for row in range(4)} for number in range(template_count)}
        self.cpu = 0.0
        self.hung: set[str] = set()
        self.down: set[str] = set()
        self.reads: dict[int, list[float]] = defaultdict(list)
        listening = threading.Event()
        threading.Thread(target=lambda: uvloop.run(self._serve(listening)), daemon=True).start()
        listening.wait()

    def host_of(self, number: int) -> str:
        return self.hosts[number % len(self.hosts)]

    def template(self, number: int, **keys: object) -> dict[str, object]:
        url = f"http://{self.host_of(number)}:{self.port}/list/{number}"
        own = {"name": f"t{number}", "sets": ["all"], "url_pattern": f"/list/{number}$", "seeds": [url]}
        return own | {"key": ["sku"], "script": ROWS, **keys}

    async def _serve(self, listening: threading.Event) -> None:
        await asyncio.start_server(self._answer, self.hosts, self.port)
        listening.set()
        await asyncio.Event().wait()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = writer.get_extra_info("sockname")[0]
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while path := (await reader.readuntil(b"\r\n\r\n")).split()[1].decode():
                status, body = 503 if host in self.down else 200, ""
                if host in self.hung:
                    continue
                if status == 200 and path.startswith("/list/"):
                    self.reads[number := int(path[6:])].append(time.time())
                    body = "".join(
                        f"<li><i>{sku}</i><b>{price}</b>" for sku, price in self.lists[number].items()
                    )
                head = (
                    f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
                )
                writer.write((head + body).encode())
        writer.close()
        self.cpu = time.thread_time()


class Changes:
    """Plants changes, and receives their notifications. A list gets no second change before the first is reported."""

    def __init__(self, web: Web, chance: random.Random) -> None:
        self._web, self._chance, self.planted = web, chance, 0
        self.awaited: dict[int, tuple[str, str, int]] = {}
        self.unexpected: list[object] = []
        self.alarmed_hosts: set[str] = set()
        self._cursors: set[int] = set()

    def plant(self) -> None:
        number = self._chance.randrange(len(self._web.lists))
        if number in self.awaited:
            return
        self.planted += 1
        prices = dict(self._web.lists[number])
        sku = self._chance.choice(list(prices))
        if self._chance.random() < 0.9:
            prices[sku] += 1
            self.awaited[number] = "changed", sku, prices[sku]
        elif len(prices) > 3:
            self.awaited[number] = "gone", sku, prices.pop(sku)
        else:
            prices[sku := f"{number}-new{self.planted}"] = 1
            self.awaited[number] = "new", sku, 1
        self._web.lists[number] = prices

    def receive(self, request) -> str:
        message = json.loads(request.body)
        self.alarmed_hosts |= {self._web.host_of(int(alarm["template"][1:])) for alarm in message["alarms"]}
        for change in message["changes"]:
            record, is_repeat = change["record"], change["cursor"] in self._cursors
            self._cursors.add(change["cursor"])
            number = int(record["_template"][1:])
            if self.awaited.get(number) == (change["change"], record["sku"], record["price"]):
                del self.awaited[number]
            elif not is_repeat:
                self.unexpected.append(change)
        return ""


class Usage(NamedTuple):
    cpu: float  # seconds, of the server and its workers
    megabytes: float
    reads: int
    own_cpu: float  # of the test sites, whose work stays the same: it shows how the machine's speed drifts
    rows: int


def usage(pid: int, web: Web, database: str) -> Usage:
    ticks = pages = rows = 0
    for each in (pid, *children_of(pid)):
        with suppress(OSError):
            stat = Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()
            ticks, pages = ticks + sum(map(int, stat[11:15])), pages + int(stat[21])
    engine = create_engine(database)
    with engine.connect() as connection:
        for table in inspect(connection).get_table_names():
            rows += connection.scalar(text(f'SELECT count(*) FROM "{table}"'))
    engine.dispose()
    reads = sum(map(len, list(web.reads.values())))
    return Usage(ticks / os.sysconf("SC_CLK_TCK"), pages * resource.getpagesize() / 1e6, reads, web.cpu, rows)


def measure(
    passes: int = 300, every: float = 10, host_count: int = 200, templates: int = 500, sqlite: bool = False
) -> Iterator[tuple[str, str]]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    chance, web = random.Random(1), Web(host_count, templates)
    changes, troubled = Changes(web, chance), chance.sample(web.hosts, max(2, host_count * 2 // 5))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = None if sqlite else stack.enter_context(Postgres())
        database = postgres.new_database() if postgres else f"sqlite:///{folder}/webjig.db"
        jig = stack.enter_context(ScraperManager(database))
        jig.templates.add([web.template(number) for number in web.lists])
        jig.schedules.add("all", every=f"{every}s", delay=0, keep_history=f"{every * KEPT_PASSES}s")
        jig.notifications.add(
            stack.enter_context(Site({"*": changes.receive})).origin,
            on=["new", "changed", "gone", "back", "alarm"],
        )

        def start() -> subprocess.Popen:
            command = [WEBJIG, "serve", "--db", database, "--port", str(free_port())]
            with (folder / "log").open("a") as log:
                return subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

        server = start()
        stack.callback(lambda: (server.terminate(), server.wait()))
        wait_until(
            lambda: sum(each.records > 0 for each in jig.health.list()) == templates, "the first pass", 600
        )
        healthy = [web.reads[number] for number in web.lists if web.host_of(number) not in troubled]
        tenth, samples, starts = passes // 10, {}, []
        for number in range(passes + 1):
            starts.append(time.time())
            if number % tenth == 0:
                samples[number // tenth] = usage(server.pid, web, database)
                print(f"pass {number}: {samples[number // tenth]}", file=sys.stderr)
            if number == round(1.2 * tenth):
                server.kill()
                server.wait()
                server = start()
            if number == round(1.6 * tenth) and postgres:
                postgres.restart()
            elif number == round(1.6 * tenth):
                with closing(sqlite3.connect(folder / "webjig.db", timeout=60)) as blocker:
                    blocker.execute("BEGIN IMMEDIATE")
                    time.sleep(SQLITE_WAIT_SECONDS + 10)
            is_bad_time = 4 * tenth <= number < 7 * tenth
            web.hung = set(troubled[::2] if is_bad_time else ())
            web.down = set(troubled[1::2] if is_bad_time and number % 6 < 3 else ())
            if number % tenth == tenth // 2:
                edited = chance.randrange(templates)
                jig.templates.add(web.template(edited, description=f"edited in pass {number}"))
            for _ in range(5):
                changes.plant()
            read = min(map(len, healthy))
            wait_until(lambda read=read: min(map(len, healthy)) > read, "the next pass", 600)
        with suppress(Exception):
            wait_until(lambda: not changes.awaited, "the last notifications", 60 + 3 * every)
        faults = Counter(line for line in (folder / "log").read_text().splitlines() if "Traceback" in line)

    def gaps_in(first: int, last: int) -> str:
        start, end = starts[first * tenth], starts[last * tenth]
        gaps = sorted(b - a for times in healthy for a, b in pairwise(times) if start <= a and b <= end)
        median, high = gaps[len(gaps) // 2], gaps[len(gaps) * 99 // 100]
        return f"median {median:.1f} s, 99% under {high:.1f} s, longest {gaps[-1]:.1f} s"

    def cpu_per_pass(part: int) -> str:
        before, after = samples[part], samples[part + 1]
        used, of_sites = after.cpu - before.cpu, after.own_cpu - before.own_cpu
        return (
            f"{used / (after.reads - before.reads) * templates:.2f} ({used / of_sites:.1f} x the sites' own)"
        )

    yield (
        "soak: passes over each healthy site",
        f"at least {min(map(len, healthy))}, one each {every:g} s",
    )
    yield (
        "soak: planted changes",
        f"{changes.planted:,}: {len(changes.awaited)} not notified, and {len(changes.unexpected)} others were",
    )
    yield (
        "soak: hosts with an alarm",
        f"{len(changes.alarmed_hosts & set(troubled))} of {len(troubled)} troubled,"
        f" {len(changes.alarmed_hosts - set(troubled))} healthy; {faults.total()} tracebacks",
    )
    yield (
        "soak: time between a healthy site's passes",
        f"while others hang or fail, {gaps_in(4, 7)}; afterwards, {gaps_in(7, 10)}",
    )
    yield "soak: CPU seconds a pass", f"{cpu_per_pass(0)} at first, {cpu_per_pass(9)} at last"
    yield "soak: memory", f"{samples[1].megabytes:.0f} MB at first, {samples[10].megabytes:.0f} MB at last"
    yield (
        "soak: rows in the database, at each tenth",
        ", ".join(f"{each.rows:,}" for each in samples.values()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=300)
    parser.add_argument("--every", type=float, default=10, metavar="SECONDS")
    parser.add_argument("--hosts", type=int, default=200, dest="host_count")
    parser.add_argument("--templates", type=int, default=500)
    parser.add_argument(
        "--sqlite",
        action="store_true",
        help="instead of PostgreSQL; it is locked for 70 s in place of a restart",
    )
    for what, result in measure(**vars(parser.parse_args())):
        print(f"| {what} | {result} |", flush=True)
