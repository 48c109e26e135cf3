"""How long the studio's searches take with a million records."""

import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import requests
from shop_runs import WEBJIG, run

from sinks import store_products

RECORDS = 1_000_000
SEARCHES = {
    "the first page": "",
    "a rare word": "q=7919",
    "a word that all have": "q=chair",
    "a range": "q=price:[10 TO 11]",
    "one template's": "filter=_template:shop",
    "sorting all": "sort=-price",
    "a facet of all": "facet=tags&limit=0",
}


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        store_products(Path(folder, "webjig.db"), range(RECORDS))
        run(WEBJIG, "search", "chair", folder=folder)  # indexes them
        with subprocess.Popen(
            [WEBJIG, "serve", "--port", "0"], cwd=folder, stderr=subprocess.PIPE, text=True
        ) as server:
            origin = re.search(r"http://[^/]+", server.stderr.readline())[0]
            try:
                for name, query in SEARCHES.items():
                    began = time.perf_counter()
                    requests.get(f"{origin}/api/records?{query}").raise_for_status()
                    yield f"studio, {RECORDS:,} records: {name}", f"{time.perf_counter() - began:.2f} s"
            finally:
                server.terminate()
