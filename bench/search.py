"""Searches a million records in the embedded index: python bench/search.py [DATABASE]

A database that exists is used again. Times are CPU time of this process, so they say little about PostgreSQL.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from sinks import store_products
from webjig import ScraperManager

COUNT = 1_000_000
SEARCHES = [
    ("*:*", {"facets": ["tags"]}),
    ("*:*", {"facets": ["title"]}),
    ("*:*", {"facets": ["_template"]}),
    ("stocked:true", {"facets": ["tags"]}),
    ("price:<100", {"facets": ["stocked"]}),
    ("tags:=series-7", {"facets": ["stocked"]}),
    ("*:*", {"sort": ["price desc"]}),
    ("*:*", {"sort": ["title"]}),
    ("*:*", {"sort": ["stocked", "price"]}),
    ("*:*", {"sort": ["_fetched_at desc"]}),
    ("stocked:true", {"sort": ["price"]}),
    ("*:*", {"sort": ["stocked desc"]}),
    ("_template:shop", {"sort": ["price"]}),
    ("price:>100", {"sort": ["price"]}),
    ("chairs", {"stem": "english"}),
]


def rows(database: Path) -> Iterator[tuple[str, str]]:
    is_new = not database.exists()
    if is_new:
        store_products(database, range(COUNT))
    with ScraperManager(database) as manager:
        began = time.process_time()
        manager.records.search(limit=0)
        if is_new:
            yield f"indexing {COUNT:,} records", f"{time.process_time() - began:.0f} s"
        for query, options in SEARCHES:
            began = time.process_time()
            hits = manager.records.search(query, **options)
            yield f"{query} {options}", f"{hits.total:,} hits, {time.process_time() - began:.2f} s"


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        yield from rows(Path(folder, "search.db"))


if __name__ == "__main__":
    for what, result in rows(Path(sys.argv[1])) if sys.argv[1:] else measure():
        print(f"{what:55} {result}", flush=True)
