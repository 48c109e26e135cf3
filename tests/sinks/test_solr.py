import pytest
import requests

from support.services import PASSWORD, USER, Solr, solr_installations, wait_until
from webjig import ScraperManager
from webjig.errors import UsageError, WebjigError
from webjig.manager.catalog import Models
from webjig.sinks.delivery import Delivery, register
from webjig.sinks.solr import schema
from webjig.sinks.solr.client import SolrReplyError
from webjig.sinks.solr.sink import SolrSink


def declare(core, **types):
    fields = [{"name": name, "type": kind, "stored": True} for name, kind in types.items()]
    requests.post(f"{core}/schema", json={"add-field": fields}, timeout=60).raise_for_status()


def ids(documents):
    return sorted(document["id"] for document in documents)


def assert_all_come_back_whole(store, url):
    report = store.deliver(url)
    assert (report.error, report.backlog, list(store.sinks.refused())) == (None, 0, [])
    stored = {record["_id"]: record for record in store.records.iterate()}
    assert {hit["_id"]: hit for hit in store.records.search_all(solr=url)} == stored


def test_awkward_records_are_not_damaged(store, solr, core, awkward):
    store.save(awkward)
    assert_all_come_back_whole(store, core)
    held = {document["id"]: document for document in solr.select(core)}
    assert held.keys() == awkward.keys()  # no child documents
    assert [held[key]["price"] for key in ("whole", "fraction", "large")] == [10, 10.5, 2**31]
    assert (held["whole"]["zip"], held["large"]["long"]) == ("01234", 2**62 + 1)
    assert held["control"]["text"] == awkward["control"]["text"]
    assert ids(solr.select(core, "flag:false")) == []
    assert ids(solr.select(core, "price:[10 TO 20]")) == ["fraction", "whole"]
    assert ids(solr.select(core, "hidden")) == ["nested"]
    for query, found in {"price:request": "worded", "重量:6": "names", "list-price:3": "suffixes"}.items():
        assert store.found(query, solr=core) == [found]


def test_solr_itself_finds_words(store, solr, core):
    purpose = "garbage-collect and optionally analyze a database"
    store.save({"a": {"purpose": purpose}, "b": {"purpose": "我爱北京"}, "c": {"purpose": "南京的大人"}})
    store.deliver(core)
    assert store.found("id:b", solr=core) == ["b"]
    expected = {"garbage": ["a"], "purpose:garbage": ["a"], "北京": ["b"], "purpose:京": ["b", "c"]}
    assert {query: ids(solr.select(core, query)) for query in expected} == expected


def test_fields_are_declared_from_the_model_once(store, solr, core):
    store.add_model("Part", sku="string", stock="integer", tags="string[]", seen="datetime", spec="json")
    register(store.database, core)
    assert Delivery(store.database).check() == []
    fields = solr.get(f"{core}/schema").json()["schema"]["fields"]
    declared = {field["name"]: (field["type"], field.get("multiValued")) for field in fields}
    assert (declared["stock"], declared["tags"]) == (("webjig_integer", False), ("webjig_string", True))

    store.save({"a": {"sku": "A 1", "stock": 2**40, "tags": ["x"]}, "b": {"sku": "x" * 60000}}, model="Part")
    assert store.sinks.init_solr(core) == []
    assert ids(solr.select(core, 'sku:"A 1"')) == []
    assert_all_come_back_whole(store, core)
    assert (ids(solr.select(core, 'sku:"A 1"')), ids(solr.select(core, "sku:A"))) == (["a"], [])
    assert store.found("stock:[0.5 TO 1e30]", solr=core) == ["a"]

    store.add_model("Other", stock="text")
    [warning] = Delivery(store.database).check()
    assert "'stock' is integer in Solr, but text in the model Other" in warning


def test_a_clash_with_an_existing_field_stops_the_crawl(store, core):
    declare(core, price="plong")
    store.add_model("Part", price="number")
    register(store.database, core)
    with pytest.raises(UsageError, match="'price' is plong in Solr, but number in the model Part"):
        Delivery(store.database).check()


def test_refused_records_are_set_aside_and_the_rest_go_through(store, solr, core):
    declare(core, stock="pint", sold="boolean", place="location")
    bad = {
        "wraps": {"stock": 2**31},
        "cut": {"stock": 1.5},
        "yes": {"sold": "yes"},
        "off": {"place": "nowhere"},
    }
    store.save({"first": {"stock": 1}, **bad, "last": {"place": "1,2"}})
    report = store.deliver(core)
    assert (report.delivered, report.refused, report.backlog) == (2, 4, 0)
    assert ids(solr.select(core)) == ["first", "last"]
    reasons = {refusal.id: refusal.reason for refusal in store.sinks.refused()}
    assert "'stock' is pint in Solr, which can't hold 1.5" in reasons["cut"]
    assert "nowhere" in reasons["off"]

    store.save({"off": {"place": "3,4"}})
    assert store.deliver(core).refused == 3


def test_a_missing_core_is_an_outage_until_init_makes_it(store, solr, impatient):
    url, wanted = f"{solr.base}/made_later", store.save_many(1200)
    report = store.deliver(url)
    assert (report.backlog, report.refused) == (1200, 0)
    assert "webjig solr init" in report.error
    assert "created the core made_later" in store.sinks.init_solr(url)[0]
    assert store.sinks.init_solr(url) == []
    assert store.deliver(url).delivered == 1200
    assert [hit["n"] for hit in store.records.search_all(solr=url, sort=["n"])] == list(range(1200))
    assert [hit["n"] for hit in store.records.search(solr=url, sort=["n"], offset=1198)] == [1198, 1199]

    requests.post(f"{url}/update?commit=true", json={"delete": {"query": "*:*"}}, timeout=60)
    assert (store.deliver(url).delivered, solr.select(url)) == (0, [])
    store.deliver(url, everything=True)
    assert set(ids(solr.select(url))) == wanted


def test_an_older_version_never_overwrites_a_newer(store, solr, core, open_store, tmp_path):
    store.save({"a": {"price": 1}})
    store.save({"a": {"price": 2}})
    old, new = store.records.iterate(history=True)
    slow, quick = SolrSink(core), SolrSink(core)
    add = slow._client.pysolr.add

    def overtaken_add(*arguments, **options):
        quick.send([new], {})
        add(*arguments, **options)

    slow._client.pysolr.add = overtaken_add
    with pytest.raises(SolrReplyError, match="409"):
        slow.send([old], {})
    quick.send([old], {})
    quick.flush()
    assert solr.select(core)[0]["price"] == 2

    with open_store(tmp_path / "begun-again.db") as other:
        other.save({"a": {"price": 3}}, at="2025-01-01T00:00:00Z")
        other.deliver(core)
    assert solr.select(core)[0]["price"] == 3


def test_a_frozen_or_killed_solr_gets_everything_in_the_end(store, solr, core):
    wanted = store.save_many(3000)
    register(store.database, core)
    delivery = Delivery(store.database)
    with solr.frozen():
        [warning] = delivery.check()
        assert "did not answer" in warning
        delivery.start()
    wait_until(lambda: store.sinks.list()[1].backlog < 3000)
    with solr.killed():
        store.save({"late": {"n": -1}})
        assert (
            "can't reach Solr"
            in wait_until(lambda: store.sinks.list()[1].error and store.sinks.list()[1]).error
        )
    wait_until(lambda: not store.sinks.list()[1].backlog)
    assert [(report.backlog, report.refused) for report in delivery.finish()] == [(0, 0), (0, 0)]
    # A restarted Solr ignores commits until it has replayed its log.
    wait_until(lambda: set(ids(solr.select(core))) == wanted | {"late"}, "every record to be found")


def test_the_oldest_solr_with_tls_and_a_login(store, awkward, certificate, impatient):
    store.save(awkward)
    with Solr(solr_installations()[-1], certificate=certificate) as server:

        def url(password, options=f"?ca={certificate.pem}"):
            return server.base.replace("://", f"://{USER}:{password}@") + f"/safe{options}"

        with pytest.raises(WebjigError, match="certificate verify failed"):
            store.sinks.init_solr(url(PASSWORD, ""))
        with ScraperManager("other.db", ca_file=certificate.pem) as trusting:
            trusting.sinks.init_solr(url(PASSWORD, ""))
        report = store.deliver(url("mistyped"))
        assert "HTTP 401" in report.error
        assert (report.refused, "mistyped" in repr(report)) == (0, False)
        assert_all_come_back_whole(store, url(PASSWORD))


def test_solrcloud(store, awkward):
    store.save(awkward)
    with Solr(cloud=True) as server:
        url = f"{server.base}/spread"
        assert store.sinks.init_solr(url, shards=2)[0] == "created the collection spread"
        assert store.sinks.init_solr(url) == []
        wait_until(lambda: not store.deliver(url).backlog, "a new cloud's slow first answer", 240)
        assert_all_come_back_whole(store, url)
        declare(url, place="location")
        store.save({key: {"price": 1} for key in awkward} | {f"x{n}": {"place": "nowhere"} for n in range(4)})
        report = store.deliver(url)
        assert (report.delivered, report.refused) == (len(awkward), 4)
        assert store.found("price:1 _version:2", solr=url) == sorted(awkward)


def test_init_declares_a_model_that_no_crawl_has_used(store, solr, core):
    Models(store.database).add({"name": "Part", "fields": {"stock": "integer"}})
    store.sinks.init_solr(core)
    assert solr.get(f"{core}/schema/fields/stock").json()["field"]["type"] == "webjig_integer"


def test_a_field_that_the_model_lacks_arrives_too(store, solr, core):
    store.add_model("Part", sku="string")
    store.save({"a": {"sku": "A1", "weight": 1.5}}, model="Part")
    assert store.deliver(core).delivered == 1
    assert [document["sku"] for document in solr.select(core, "weight:[1 TO 2]")] == ["A1"]


def test_a_core_of_an_earlier_release_is_searched_until_it_is_upgraded(store, solr, core):
    store.save({"a": {"title": "Men's shoe", "town": "York", "n": 2}, "b": {"town": "New York", "n": 1}})
    store.deliver(core)
    # Release 0.1.0 sent the same documents without the search fields, which are not stored.
    earlier = [{**document, "_version_": 0, "_text_": document["town"]} for document in solr.select(core)]
    requests.post(f"{core}/update?commit=true", json=earlier, timeout=60).raise_for_status()

    hits = store.records.search("york n:>0", solr=core, sort=["n"], facets=["town"])
    assert ([hit["_id"] for hit in hits], hits.facets) == (["b", "a"], {"town": {"New York": 1, "York": 1}})
    assert "deliver URL --all" in hits.warnings[0]
    assert [store.found(f'town:="{town}"', solr=core) for town in ("York", "New York", "'}")] == [
        ["a"],
        ["b"],
        [],
    ]
    assert store.found("men", solr=core) == []

    store.deliver(core, everything=True)
    hits = store.records.search("men", solr=core)
    assert (hits.total, hits.warnings) == (1, [])


def test_a_core_stays_under_its_limit_of_fields(store, solr, core, monkeypatch):
    monkeypatch.setattr(schema, "MOST_FIELDS", 60)  # Solr takes ten seconds to declare 900
    store.save({"wide": {f"spec{n}": n for n in range(100)}})
    assert store.deliver(core).delivered == 1
    store.save({"a": {"late": "Pear"}, "b": {"late": "apple"}})
    assert store.deliver(core).delivered == 2
    assert len(solr.get(f"{core}/schema/fields").json()["fields"]) == 60
    assert store.found("spec99:99 OR late:pear", solr=core) == ["a", "wide"]
    assert store.found("*:*", solr=core, sort=["late"]) == ["b", "a", "wide"]
    assert store.found("*:*", solr=core, sort=["-late"], offset=1) == ["b", "wide"]
