"""What each release wrote must open, and what it offered must stay. scripts/keep-release adds a release."""

import gzip
import json
import subprocess
from pathlib import Path

import pytest

from support.loopback import Site
from support.released import monitoring
from support.surface import public_surface
from webjig import ScraperManager

RELEASES = sorted(folder for folder in Path(__file__).parent.iterdir() if folder.name[0].isdecimal())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def test_its_public_surface_is_still_there(release):
    assert set((release / "surface.txt").read_text().splitlines()) - public_surface() == set()


def test_its_database_archive_and_export_open(release, database_url, stack):
    kind = database_url.partition(":")[0].removesuffix("+psycopg")
    stored, written = (
        json.loads((release / f"{kind}.json").read_text()),
        gzip.decompress((release / f"{kind}.gz").read_bytes()),
    )
    if kind == "sqlite":
        Path(database_url.removeprefix("sqlite:///")).write_bytes(written)
    else:
        restore = ["psql", "-qv", "ON_ERROR_STOP=1", database_url.replace("+psycopg", "")]
        subprocess.run(restore, input=written, check=True, stdout=subprocess.DEVNULL)
    jig = stack.enter_context(
        ScraperManager(database_url, delay=0, workers=1, archive_folder=release / "archive")
    )
    assert list(jig.records.iterate(history=True)) == stored["records"]
    assert (jig.templates.export(), jig.lookups.get("kinds")) == (stored["export"], {"green": "1"})
    if release.name != "0.1.0":  # which had none of these
        assert all(now and now == stored[name] for name, now in monitoring(jig).items())
    assert jig.records.search("茶 price:>5").total == 5
    assert [result.differences for result in jig.templates.test()] == [[]]
    assert jig.replay(dry_run=True).counts == {"unchanged": 10}
    assert [(each.template, each.held) for each in jig.health.list() if each.state == "broken"] == [
        ("items", 10)
    ]
    jig.health.accept()
    assert {record["price"] for record in jig.records.iterate()} == {None}

    other = stack.enter_context(ScraperManager("other.db"))
    other.models.add(next(model for model in jig.models.list() if model["name"] == "Tea"))
    other.templates.add(stored["export"])
    assert [result.differences for result in other.templates.test()] == [[]]

    # Its site is gone, so the unfinished run goes on through a proxy that stands in for it.
    proxy = stack.enter_context(
        Site({"*": lambda request: f"<h1>T{request.path[-1]}</h1><p class=price>7<i>x"})
    )
    summary = jig.crawl(proxy=proxy.origin)
    assert (summary.run, summary.state, summary.records["changed"]) == (4, "finished", 10)
    assert proxy.log[-1].headers["cookie"] == "a=1"
