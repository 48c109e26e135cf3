from support.crawling import EMIT, extract, links, template
from support.loopback import Reply, Site
from webjig import ScraperManager


def listed(records, key="_id", **options):
    return [(change.change, change.record[key], change.fields) for change in records.changes(**options)]


def test_pages_that_were_skipped_count_as_seen(tmp_path):
    def tagged(request):
        is_known = request.headers.get("If-None-Match") == '"1"'
        return Reply("" if is_known else "<h1>Tagged</h1>", 304 if is_known else 200, headers={"ETag": '"1"'})

    pages = {"/item/tagged": tagged, "/once": "<h1>Once</h1>", "/item/gone": "<h1>Gone</h1>"}
    pages["/"] = links(*pages)
    script = [extract(title="//h1"), EMIT]
    with Site(pages) as site, ScraperManager(tmp_path / "webjig.db", delay=0, workers=1) as jig:
        jig.templates.add(
            template(site.origin), template(name="once", pattern="/once", script=script, once=True)
        )
        jig.crawl()
        del pages["/item/gone"]
        jig.crawl()
        assert site.hits["/once"] == 1
        assert any(request.headers.get("If-None-Match") for request in site.log)
        assert listed(jig.records, "title") == [("gone", "Gone", {})]
