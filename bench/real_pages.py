"""4,000 real pages against Scrapy: real_pages.py [FOLDER]

FOLDER has saved pages, as .html or .html.gz. Without one, the pages are those of Debian's python3-doc.
"""

import gzip
import itertools
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from servers import nginx
from shop_runs import FULL_SPEED, HERE, WEBJIG, add_template, run

PAGES = 4000
DOCUMENTATION = Path("/usr/share/doc/python3/html/library")


def measure(source: Path = DOCUMENTATION) -> Iterator[tuple[str, str]]:
    files = sorted([*source.rglob("*.html"), *source.rglob("*.html.gz")])
    if not files:
        raise SystemExit(f"{source} has no .html or .html.gz file")
    with tempfile.TemporaryDirectory() as site:
        size = _write_site(Path(site), files)
        with nginx(Path(site)) as origin:
            scrapy, theirs = _with_scrapy(origin)
            runs = [_with_webjig(origin) for _ in range(3)]
    for _, own in runs:
        if own.keys() != theirs.keys():
            raise SystemExit(f"webjig has {len(own):,} records, and Scrapy {len(theirs):,}")
    same = sum(title == theirs[url] for url, title in runs[0][1].items())
    yield (
        f"{PAGES:,} real pages of {size / 1000:.0f} kB",
        f"{', '.join(f'{scrapy / seconds:.1f}' for seconds, _ in runs)} x Scrapy ({scrapy:.1f} s);"
        f" {same:,} titles are the same",
    )


def _write_site(site: Path, files: list[Path]) -> float:
    """Repeats the files as often as needed, and gives the pages' mean size."""
    size = 0
    for number, file in zip(range(PAGES), itertools.cycle(files)):
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        size += (site / f"{number}.html").write_bytes(content)
    (site / "index.html").write_text("".join(f'<a href="{number}.html">page</a>' for number in range(PAGES)))
    return size / PAGES


def _titles(lines: str) -> dict[str, str]:
    records = (json.loads(line) for line in lines.split("\n") if line)
    return {record["url"]: " ".join((record["title"] or "").split()) for record in records}


def _with_scrapy(origin: str) -> tuple[float, dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        peer = HERE / "peers" / "with_scrapy_on_real_pages.py"
        seconds, _ = run(sys.executable, peer, f"{origin}/index.html", "out.jsonl", folder=folder)
        return seconds, _titles(Path(folder, "out.jsonl").read_text())


def _with_webjig(origin: str) -> tuple[float, dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        add_template(origin, folder, "real-pages-templates.json")
        seconds, _ = run(WEBJIG, "crawl", *FULL_SPEED, folder=folder)
        return seconds, _titles(run(WEBJIG, "export", folder=folder)[1])


if __name__ == "__main__":
    for what, result in measure(*map(Path, sys.argv[1:2])):
        print(f"| {what} | {result} |")
