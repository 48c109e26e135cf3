from support.crawling import EMIT, extract, links, template
from support.loopback import Reply, Site
from webjig import ScraperManager
from webjig.store import reading


def listed(records, key="_id", **options):
    return [(change.change, change.record[key], change.fields) for change in records.changes(**options)]


def test_the_last_two_whole_passes_of_each_crawl_are_compared(each_store, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK", 2)
    assert listed(each_store.records) == []
    each_store.save({"back": {}, "long gone": {}})
    each_store.save(
        {"same": {"n": 1}, "a": {"n": 1, "on": 1, "was": 1, "kept": 1}, "gone": {}, "flip": {"n": 1}}
    )
    each_store.save({"a": {"n": 2}, "flip": {"n": 2}}, finished=False)
    each_store.save({"same": {"n": 1}, "a": {"n": 3, "on": True, "kept": 1}, "flip": {"n": 1}, "back": {}})
    each_store.save({"a": {"n": 4}, "too early": {}}, finished=False)
    each_store.save({"p": {}}, template="parts", model="Part", crawl=2)

    fields = {"n": {"old": 1, "new": 3}, "on": {"old": 1, "new": True}, "was": {"old": 1, "new": None}}
    shop = [("new", "back", {}), ("changed", "a", fields), ("gone", "gone", {})]
    assert listed(each_store.records) == [*shop, ("new", "p", {})]
    assert listed(each_store.records, template="shop") == shop
    assert listed(each_store.records, model="Part") == [("new", "p", {})]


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
