"""Delivery's speed and export's memory."""

import hashlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from support.services import ActiveMQ, Solr
from webjig import ScraperManager
from webjig.language.runtime.output import Record
from webjig.store.bulk import chunks
from webjig.store.database import Database
from webjig.store.results.change_log import Origin
from webjig.store.results.records import Saving, save_records

TARGET = 3000
SUFFIXES = {"jsonl": "jsonl", "csv": "csv", "xlsx": "xlsx", "parquet": "parquet", "sql": "db"}
# The child reads its own peak, since getrusage would count the parent's memory at the fork too.
EXPORT = """
import re, sys, webjig
count = webjig.ScraperManager(sys.argv[1]).records.export(sys.argv[2])
print(count, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def product(number: int) -> Record:
    fields = {
        "sku": f"P{number:07}",
        "title": f"Oak chair number {number}",
        "price": number % 50_000 / 100,
        "stocked": number % 3 > 0,
        "tags": ["chairs", f"series-{number % 100}"],
        "description": f"A sturdy chair, model {number * 7919}, for the kitchen or the study. " * 3,
    }
    text, url = json.dumps(fields), f"https://shop.example/product/{number}.html"
    digest = hashlib.sha256(text.encode()).digest()[:16]
    return Record(
        digest.hex(), text, digest, len(fields), None, "shop", 1, url, "2024-03-05T06:30:00Z", digest
    )


def store_products(file: Path, numbers: range) -> None:
    with closing(Database(file)) as database:
        for batch in chunks(map(product, numbers), 20_000):
            with database.write() as connection:
                save_records(connection, batch, Saving(Origin()))


def delivery_rows(folder: Path, count: int) -> Iterator[tuple[str, str]]:
    """Each server is started cold, and is timed on its first delivery."""

    def rate(done: int, seconds: float) -> str:
        if done != count:
            raise SystemExit(f"{done:,} of {count:,} records arrived")
        return f"{count / seconds:,.0f} records/s"

    def deliver(**sink: str) -> str:
        began = time.monotonic()
        [report] = manager.sinks.deliver(**sink)
        return f"{rate(report.delivered, time.monotonic() - began)} (target {TARGET:,})"

    store_products(folder / "delivered.db", range(count))
    with ScraperManager(folder / "delivered.db") as manager:
        with Solr() as solr:
            yield f"{count:,} records into Solr", deliver(solr=solr.new_core())
        with ActiveMQ() as broker:
            yield f"{count:,} records into ActiveMQ", deliver(activemq=broker.url("bench"))
            began, idle = time.monotonic(), 2
            report = manager.sinks.consume(broker.url("bench"), folder / "consumed.db", idle=idle)
            seconds = time.monotonic() - began - idle
            yield f"{count:,} records from ActiveMQ into SQLite", rate(report.tables["shop"], seconds)


def export_rows(folder: Path, sizes: Sequence[int]) -> Iterator[tuple[str, str]]:
    database, stored = folder / "exported.db", 0
    for size in sorted(sizes):
        store_products(database, range(stored, size))
        stored = size
        for format, suffix in SUFFIXES.items():
            file, began = folder / f"out.{suffix}", time.monotonic()
            count, peak = map(
                int, subprocess.check_output([sys.executable, "-c", EXPORT, database, file]).split()
            )
            seconds = time.monotonic() - began
            file.unlink()
            yield f"export {count:,} records as {format}", f"{peak / 1024:,.0f} MiB at most, {seconds:,.1f} s"


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        yield from delivery_rows(Path(folder), 100_000)
        yield from export_rows(Path(folder), (100_000, 1_000_000))
