"""`template learn` on real sites: one page's values and two more pages, scored on the site's other pages.

The right values come from the XPaths below, which a model wrote by reading each site's markup.
"""

import json
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import turbohtml
from shop import write_shop

from webjig import ScraperManager, WebjigError
from webjig.page.text import text_of

DOCS = Path("/usr/share/doc")
TRIES, MOST_SCORED = 5, 60
# By site: its pages, and each field's XPath, with the regex that cuts it out if one does.
SITES = {
    "PostgreSQL": (
        "postgresql-doc-15/html/sql-*.html",
        {
            "command": "//span[@class='refentrytitle']",
            "purpose": ("//div[@class='refnamediv']/p", "— (.*)"),
            "synopsis": "//div[@class='refsynopsisdiv']/pre",
            "following": "//link[@rel='next']/@title",
        },
    ),
    "Python": (
        "python3.11/html/library/*.html",
        {
            "module": "//h1//code",
            "purpose": ("//h1", "— (.*)¶"),
            "source": "//p[strong='Source code:']/a/@href",
            "previous": "//h4[.='Previous topic']/../p/a",
        },
    ),
    "Git": (
        "git-doc/git-*.html",
        {
            "command": ("//div[@id='header']/div/p", "^(\\S+) - "),
            "purpose": ("//div[@id='header']/div/p", " - (.*)"),
            "synopsis": "//h2[.='SYNOPSIS']/../div//pre",
        },
    ),
    "Apache": (
        "apache2-doc/manual/en/mod/mod_*.html",
        {
            "module": ("//h1", "Module (.*)"),
            "description": "//table[@class='module']//tr[contains(th, 'Description')]/td",
            "identifier": "//table[@class='module']//tr[contains(th, 'Identifier')]/td",
            "status": "//table[@class='module']//tr[contains(th, 'Status')]/td",
            "file": "//table[@class='module']//tr[contains(th, 'File')]/td",
        },
    ),
    "CMake": (
        "cmake-data/html/command/*.html",
        {
            "command": ("//h1", "(.*)¶"),
            "following": "//h4[.='Next topic']/../p/a",
            "source": "//a[.='Show Source']/@href",
        },
    ),
    "GLib": (
        "libglib2.0-doc/glib/glib-*.html",
        {
            "title": "//span[@class='refentrytitle']",
            "purpose": ("//div[@class='refnamediv']//p", "— (.*)"),
            "following": "//link[@rel='next']/@href",
        },
    ),
    "SQLite": (
        "sqlite3/c3ref/*.html",
        {"title": "//a[@href='intro.html']/../h2", "declaration": "//blockquote/pre"},
    ),
    "Django": (
        "python-django-doc/html/releases/[23].*.html",
        {
            "version": ("//div[@class='section']/h1", "Django (\\S+)"),
            "released": "//div[@class='section'][h1]/p[1]/em",
        },
    ),
}


def right_values(file: Path, fields: dict) -> dict[str, str] | None:
    tree, values = turbohtml.parse(file.read_bytes(), detect_encoding=True), {}
    for name, how in fields.items():
        query, regex = how if isinstance(how, tuple) else (how, "(.+)")
        found = turbohtml.XPath(query)(tree)
        text = "" if not found else found[0] if isinstance(found[0], str) else text_of(found[0])
        if not (match := re.search(regex, text)):
            return None
        values[name] = match[1]
    return values


def score(manager: ScraperManager, truth: dict[Path, dict]) -> tuple[int, int]:
    right = total = 0
    for seed in range(TRIES):
        files = random.Random(seed).sample(sorted(truth), min(len(truth), MOST_SCORED + 3))
        try:
            template = manager.learn_template(*files[:3], examples=truth[files[0]]).template
        except WebjigError as error:
            template = None
            print(error, file=sys.stderr)
        wrong = []
        for file in files[3:]:
            records = manager.try_template(template, file).records if template else []
            record = records[0] if len(records) == 1 else {}
            wrong += [
                (name, record.get(name), value)
                for name, value in truth[file].items()
                if record.get(name) != value
            ]
            total, right = total + len(truth[file]), right + len(truth[file])
        right -= len(wrong)
        if wrong and template:
            print(
                f"{len(wrong)} wrong, as {wrong[0]!r:.200}, by {json.dumps(template['script'])}",
                file=sys.stderr,
            )
    return right, total


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder, ScraperManager(connect=False) as manager:
        write_shop(Path(folder), 200, 1)
        products = map(json.loads, Path(folder, "truth.jsonl").read_text().splitlines())
        sites = {
            "the shop": {Path(folder, f"site/product/{product['sku']}.html"): product for product in products}
        }
        for name, (pattern, fields) in SITES.items():
            sites[name] = {
                file: values for file in DOCS.glob(pattern) if (values := right_values(file, fields))
            }
        for name, truth in sites.items():
            if len(truth) < 10:
                raise SystemExit(f"the pages of {name} are missing; `make bench` installs them")
            right, total = score(manager, truth)
            yield f"learn, {name}", f"{right / total:.1%} of {total:,} values"
