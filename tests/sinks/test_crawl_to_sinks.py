import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from support.crawling import EMIT, extract, links, start_webjig, template
from support.loopback import Site
from support.services import wait_until
from webjig import ScraperManager

ROWS = 600


def test_killing_the_crawler_solr_and_the_broker_loses_nothing(tmp_path, solr, activemq):
    """One page's records are delivered, the second's are on their way, and the third is not yet served."""
    released = {f"/item/{number}": Event() for number in range(3)}
    delivered, on_their_way, unserved = released.values()

    def page(request):
        released[request.path].wait(120)
        return "".join(f"<li>{request.path}/{row}</li>" for row in range(ROWS))

    def backlogs():
        return [sink.backlog for sink in jig.sinks.list()[1:]]

    rows = [{"do": "loop", "css": "li", "steps": [extract(sku="."), EMIT]}]
    pages = {"/": links(*released)} | dict.fromkeys(released, page)
    core, database = solr.new_core(), tmp_path / "webjig.db"
    sinks = ("--solr", core, "--activemq", activemq.url("kills"))
    with Site(pages) as site, ScraperManager(database, delay=0, workers=1) as jig:
        jig.templates.add(template(site.origin, script=rows, key=["sku"]))
        with start_webjig("crawl", "--delay", 0, "--workers", 1, "--db", database, *sinks) as crawler:
            try:
                delivered.set()
                wait_until(lambda: any(jig.records.iterate()) and backlogs() == [0, 0])
                solr.freeze()
                activemq.freeze()
                on_their_way.set()
                wait_until(lambda: backlogs() == [ROWS, ROWS])
            finally:
                crawler.kill()
                unserved.set()
                with ThreadPoolExecutor() as pool:
                    list(pool.map(lambda server: server.restart(), (solr, activemq)))
        wait_until(lambda: solr.get(f"{core}/select", q="*:*").ok, "the core")
        assert backlogs() == [ROWS, ROWS]
        jig.crawl()

        records = {record["_id"]: record for record in jig.records.iterate()}
        assert len(records) == 3 * ROWS
        assert {(sent := json.loads(body))["_id"]: sent for _, body in activemq.drain("kills")} == records
        # A restarted Solr ignores commits until it has replayed its log.
        wait_until(lambda: len(solr.select(core, fl="id")) >= len(records), "every record to be found")
        stamps = solr.select(core, fl="id,_version_", sort="id asc")
        assert {document["id"] for document in stamps} == records.keys()

        # A pass over the unchanged site sends nothing: Solr would stamp a document anew.
        assert jig.crawl().records["unchanged"] == len(records)
        assert activemq.drain("kills") == []
        assert solr.select(core, fl="id,_version_", sort="id asc") == stamps
