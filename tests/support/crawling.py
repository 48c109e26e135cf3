"""Short ways to write a site and its templates, and to crawl it as a user does."""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

WEBJIG = str(Path(sys.executable).with_name("webjig"))
EMIT = {"do": "emit"}


def links(*hrefs):
    return "".join(f'<a href="{href}">link</a>' for href in hrefs)


def extract(**fields):
    return {"do": "extract", "fields": fields}


def template(*seeds, script=None, pattern="/item", name="items", **keys):
    """By default it takes the title of every page whose URL has /item."""
    script = script or [extract(title="//h1"), EMIT]
    return {"name": name, "url_pattern": pattern, "seeds": list(seeds), "script": script, **keys}


def item_pages(count):
    """A front page that links to that many items."""
    items = {f"/item/{number}": f"<h1>{number}</h1>" for number in range(count)}
    return {"/": links(*items), **items}


def titles(manager, **filters):
    return sorted(record["title"] for record in manager.records.iterate(**filters))


def paths(site):
    """What the site was asked for, in order, but for robots.txt."""
    return [request.path for request in site.log if request.path != "/robots.txt"]


def gaps(*sites):
    return [b - a for a, b in pairwise(sorted(request.at for site in sites for request in site.log))]


def webjig(*arguments, status=0, **options):
    done = subprocess.run(
        [WEBJIG, *map(str, arguments)], capture_output=True, text=True, timeout=150, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def start_webjig(*arguments):
    return subprocess.Popen([WEBJIG, *map(str, arguments)], stderr=subprocess.PIPE, text=True)


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def children_of(pid):
    listed = subprocess.run(["ps", "-o", "pid=", "--ppid", str(pid)], capture_output=True, text=True)
    return [int(word) for word in listed.stdout.split()]


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.startswith("Z")
