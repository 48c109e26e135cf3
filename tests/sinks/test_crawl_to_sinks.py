import json
import threading

from support.crawling import EMIT, extract, links, start_webjig, template, webjig
from support.loopback import Site
from support.services import wait_until
from webjig import ScraperManager

PAGES, ROWS = 30, 100


def test_killing_the_crawler_solr_and_the_broker_loses_nothing(tmp_path, solr, activemq):
    """Then a pass over the unchanged site sends nothing."""
    released = threading.Event()

    def page(request):
        number = int(request.path.rpartition("/")[2])
        if number == PAGES - 1:  # so that the crawl can't end before it is killed
            released.wait(120)
        return "".join(f"<li>{number}-{row}</li>" for row in range(ROWS))

    rows = [{"do": "loop", "css": "li", "steps": [extract(sku="."), EMIT]}]
    pages = {"/": links(*(f"/item/{number}" for number in range(PAGES))), "/robots.txt": "", "*": page}
    core, database = solr.new_core(), tmp_path / "webjig.db"
    crawl = ("crawl", "--delay", 0, "--workers", 1, "--db", database)

    def backlogs():
        return [sink.backlog for sink in jig.sinks.list()[1:]]

    with Site(pages) as site, ScraperManager(database) as jig:
        jig.models.add({"name": "Part", "key": ["sku"], "fields": {"sku": "string"}})
        jig.templates.add(template(site.origin, script=rows, model="Part"))
        with start_webjig(*crawl, "--solr", core, "--activemq", activemq.url("kills")) as crawler:
            try:
                wait_until(
                    lambda: 0 < max(backlogs(), default=0) < jig.records.search(limit=0).total,
                    "a first batch",
                )
                solr.kill()
                activemq.kill()
            finally:
                crawler.kill()
                released.set()
        try:
            assert any(backlogs())
        finally:
            restart = threading.Thread(target=activemq.start)
            restart.start()
            solr.start()
            restart.join()
        wait_until(lambda: solr.get(f"{core}/select", q="*:*").ok, "the core")
        webjig(*crawl)

        records = {record["_id"]: record for record in jig.records.iterate()}
        assert len(records) == PAGES * ROWS
        assert {(sent := json.loads(body))["_id"]: sent for _, body in activemq.drain("kills")} == records
        stamps = solr.select(core, fl="id,_version_", sort="id asc")
        assert {document["id"] for document in stamps} == records.keys()

        assert f"{PAGES * ROWS:,} unchanged" in webjig(*crawl).stderr
        assert activemq.drain("kills") == []
        assert solr.select(core, fl="id,_version_", sort="id asc") == stamps
