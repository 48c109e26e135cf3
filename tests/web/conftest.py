"""A whole crawl of one loopback site."""

import json

import pytest

from webjig import ScraperManager


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    """Gives the summary and the records' own fields. ORIGIN in a template stands for the site's address."""
    monkeypatch.chdir(tmp_path)

    def run(site, *templates, **settings):
        with ScraperManager(tmp_path / "webjig.db") as manager:
            manager.templates.add(*json.loads(json.dumps(templates).replace("ORIGIN", site.origin)))
            summary = manager.crawl(delay=0, workers=1, **settings)
            records = manager.records.iterate()
            return summary, [{name: value for name, value in r.items() if name[0] != "_"} for r in records]

    return run
