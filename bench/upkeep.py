"""Health and repair over generated redesigns of the shop and of the PostgreSQL manual, by real crawls."""

import json
import logging
import random
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from shop import write_shop

from support.loopback import Site
from support.redesigns import CHANGES, redesigned
from webjig import ScraperManager

EMIT = {"do": "emit"}
PRICE = {"then": "number(value)"}
PRODUCTS = {
    "by class": {
        "sku": {"css": "#specs td", "required": True},
        "title": {"css": "main > h1"},
        "price": {"css": "p.price", **PRICE},
        "brand": "//th[.='Brand']/../td",
        "tags": {"css": "ul.tags li", "all": True},
        "description": {"css": "#description > p"},
    },
    "by position": {
        "sku": "/html/body/main/table/tbody/tr[1]/td",
        "title": "/html/body/main/*[1]",
        "price": {"xpath": "/html/body/main/p", **PRICE},
        "brand": "/html/body/main/table/tbody/tr[2]/td",
        "tags": {"xpath": "/html/body/main/ul/li", "all": True},
        "description": "/html/body/main/div[1]/p",
    },
}
CARDS = {
    "title": {"css": "h3 a"},
    "price": {"css": ".card-price", **PRICE},
    "link": {"css": "h3 a::attr(href)"},
}
COMMANDS = {
    "command": {"css": ".refentrytitle"},
    "purpose": {"css": ".refnamediv > p", "between": ["— ", "\n"]},
    "synopsis": {"css": ".refsynopsisdiv > pre"},
    "description": "//div[@class='refentry']/div[4]/p[1]",
}


def jobs(folder: Path) -> Iterator[tuple[dict[str, str], list]]:
    """Each site's pages, and a script."""
    write_shop(folder, 240, 1)

    def pages(files: list[Path]) -> dict[str, str]:
        return {f"/{number}": file.read_text() for number, file in enumerate(files, 1)}

    for fields in PRODUCTS.values():
        yield pages(sorted(folder.glob("site/product/*"))[:30]), [{"do": "extract", "fields": fields}, EMIT]
    loop = {"do": "loop", "css": "main > article.card", "steps": [{"do": "extract", "fields": CARDS}, EMIT]}
    yield pages(sorted(folder.glob("site/category/*/1.html"))[:10]), [loop]
    manual = sorted(Path("/usr/share/doc").glob("postgresql-doc-*/html/sql-drop*.html"))
    yield pages(manual[:30]), [{"do": "extract", "fields": COMMANDS}, EMIT]


def values_of(manager: ScraperManager, template: dict, site: Site) -> dict[str, list]:
    values: dict[str, list] = {}
    for path in sorted(site.pages):
        for record in manager.try_template(template, site.origin + path).records:
            for name, value in record.items():
                values.setdefault(name, []).extend([(path, json.dumps(value))] * (name[0] != "_"))
    return {name: own for name, own in values.items() if own}


def lost_fields(before: dict[str, list], now: dict[str, list], share: float) -> set[str]:
    return {
        name
        for name, own in before.items()
        if (Counter(own) - Counter(now.get(name, ()))).total() > share * len(own)
    }


def measure() -> Iterator[tuple[str, str]]:
    logging.getLogger("webjig").setLevel(logging.ERROR)
    counts: Counter[str] = Counter()
    designs = [changes for size in (0, 1, 2, 4) for changes in combinations(CHANGES, size)]
    with tempfile.TemporaryDirectory() as folder:
        for pages, script in jobs(Path(folder)):
            with Site(dict(pages)) as site:
                seeds = [f"{site.origin}/[1-{len(pages)}]"]
                template = {"name": "t", "url_pattern": ".", "seeds": seeds, "max_depth": 0, "script": script}
                first, database = Path(folder, f"{site.server_port}.db"), Path(folder, "again.db")
                with ScraperManager(first, delay=0, workers=1) as manager:
                    manager.templates.add(template)
                    manager.crawl()
                    before = values_of(manager, template, site)
                for changes in designs:
                    seed = random.Random(
                        str([change.__name__ for change in changes]) + json.dumps(script)
                    ).randrange(99)
                    site.pages = {path: redesigned(html, changes, seed) for path, html in pages.items()}
                    with ScraperManager(shutil.copy(first, database), delay=0, workers=1) as manager:
                        judge(
                            manager, template, site, before, counts, [change.__name__ for change in changes]
                        )
    yield "health, redesigns that broke a field", f"{counts['caught']} of {counts['breaking']} caught"
    yield "health, unchanged or harmless", f"{counts['false alarms']} alarms in {counts['harmless']} passes"
    yield "repair", f"{counts['restored']} of {counts['broken fields']} broken fields restored"


def judge(
    manager: ScraperManager, template: dict, site: Site, before: dict, counts: Counter, design: list[str]
) -> None:
    """A field is broken if it has lost most of its values, and restored if it has 95% of them again."""
    alarms = manager.crawl().alarms
    lenient = json.loads(json.dumps(template).replace('"required": true', '"required": false'))
    broken = lost_fields(before, values_of(manager, lenient, site), 0.5)
    counts["breaking" if broken else "harmless"] += 1
    counts["caught" if broken else "false alarms"] += bool(alarms)
    if broken:
        proposal = manager.repair_template("t").template or template
        still = lost_fields(before, values_of(manager, proposal, site), 0.05)
        counts.update({"broken fields": len(broken), "restored": len(broken - still)})
        if still or not alarms:
            print(
                design,
                f"broke {broken}; {len(alarms)} alarms; left {still}:",
                json.dumps(proposal["script"]),
                file=sys.stderr,
            )
