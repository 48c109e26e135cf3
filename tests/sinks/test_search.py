"""The same searches, in the embedded index on both databases and in Solr."""

import functools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webjig.errors import UsageError
from webjig.sinks.search.keys import key_of

GOODS = {
    "vacuum": {
        "title": "VACUUM",
        "purpose": "garbage-collect and optionally analyze a database",
        "price": 10,
        "tags": ["admin", "disk"],
        "published": "2024-03-05T06:30:00Z",
        "stocked": True,
    },
    "analyze": {
        "title": "Analyze",
        "purpose": "collect statistics about a <b>database</b>",
        "price": 10.5,
        "tags": ["admin"],
        "published": "2023-01-01T00:00:00Z",
        "stocked": False,
    },
    "bin": {
        "title": "Garbage bin",
        "price": 200,
        "tags": ["home"],
        "maker": {"name": "Café Müller"},
        "id": "B-1",
    },
    "beijing": {"title": "我爱北京天安门2024年", "价格": 35, "price": -5},
    "nanjing": {"title": "南京的大人在北方", "价格": 99, "note": "nul\0here"},
}
JAPANESE = {"tokyo": {"title": "東京のコーヒーメーカー", "link": "http://example.com/a?b=1"}}
ALL = " ".join(sorted(GOODS | JAPANESE))


@pytest.fixture(scope="module", params=["sqlite", "postgresql", "solr"])
def shop(request, open_store, tmp_path_factory):
    location = tmp_path_factory.mktemp("search") / "webjig.db"
    if request.param == "postgresql":
        location = request.getfixturevalue("postgres").new_database()
    with open_store(location) as store:
        store.save(GOODS, model="Good")
        store.save(JAPANESE, template="travel", at="2025-01-01T00:00:00Z")
        if request.param == "solr":
            core = request.getfixturevalue("solr").new_core()
            assert store.deliver(core).delivered == 6
            store.records.search = functools.partial(store.records.search, solr=core)
            store.records.search_all = functools.partial(store.records.search_all, solr=core)
        yield store


QUERIES = {
    "*:*": ALL,
    "": ALL,
    "garbage": "bin vacuum",
    "GARBAGE database": "vacuum",
    "garbage AND bin": "bin",
    "purpose:garbage": "vacuum",
    "title:garbage": "bin",
    '"collect statistics"': "analyze",
    '"statistics collect"': "",
    'purpose:"a database"': "vacuum",
    '"admin disk"': "",
    "garbage-collect": "vacuum",
    "stat*": "analyze",
    "title:garb*": "bin",
    "garbage-coll*": "vacuum",
    "bin OR statistics": "analyze bin",
    "title:(vacuum OR analyze)": "analyze vacuum",
    "garbage -bin": "vacuum",
    "garbage -price:10": "bin",
    "NOT tags:admin": "beijing bin nanjing tokyo",
    "(garbage OR statistics) price:[10 TO 20]": "analyze vacuum",
    "bin OR price:[* TO 0]": "beijing bin",
    "price:[10 TO 20]": "analyze vacuum",
    "price:{10 TO 200]": "analyze bin",
    "price:>=200": "bin",
    "price:<10": "beijing",
    "price:10": "vacuum",
    "price:10.5": "analyze",
    "price:-5": "beijing",
    "price:cheap": "",
    "price:[a TO b]": "",
    "200": "bin",
    "tags:*": "analyze bin vacuum",
    "tags:[h TO i]": "bin",
    "stocked:false": "analyze",
    "published:[2024-01-01 TO *]": "vacuum",
    'published:"2023-01-01T00:00:00Z"': "analyze",
    "cafe muller": "bin",
    "maker:café": "bin",
    "id:B-1": "bin",
    "价格:[30 TO 40]": "beijing",
    "北京": "beijing",
    "title:北京": "beijing",
    "京": "beijing nanjing tokyo",
    "天安门2024": "beijing",
    "コーヒー": "tokyo",
    "http://example.com/a": "tokyo",
    "nosuch:garbage": "",
    "nosuch:[1 TO 2]": "",
    "_id:bin": "bin",
    "_template:travel": "tokyo",
    "-_model:Good": "tokyo",
    "garbage _model:Good _version:1": "bin vacuum",
    "_url:http://shop.example/b*": "beijing bin",
    "_fetched_at:[2024-12-31 TO *]": "tokyo",
    '((garbage" bin!': "bin",
    "garbage) AND": "bin vacuum",
    "!!!": "",
    "{!lucene}*:*": "",
    "{!func}1": "",
    '_query_:"{!lucene}*:*"': "",
    "${sort}": "",
}


def test_queries(shop):
    assert {query: " ".join(shop.found(query)) for query in QUERIES} == QUERIES


PIECES = [*"()[]{}\"'\\:*?!^~/+-&|<>=$% \0·\ud800", " TO ", " OR ", " NOT ", "title:", "price:", "_version:"]
PIECES += ["_id:", "published:", "stocked:", "_fetched_at:", "bin", "1", "1e99", "北", "\u0301", "²", "ﬁ"]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_query_is_a_syntax_error(shop, query):
    hits = shop.records.search(query, highlight=True)
    assert hits.total == len(hits)


def test_a_query_that_is_too_large_is_refused(shop):
    for query in ("(" * 50 + "a", "a " * 500):
        with pytest.raises(UsageError, match="the query"):
            shop.records.search(query)


def test_hits_are_the_records(shop):
    assert sorted(shop.records.search_all(), key=str) == sorted(shop.records.iterate(), key=str)


def test_the_closer_match_comes_first(shop):
    assert [hit["_id"] for hit in shop.records.search("garbage OR bin")] == ["bin", "vacuum"]


def test_filters_and_sorting(shop):
    assert shop.found("*:*", filters=["price:*"], sort=["price"]) == ["beijing", "vacuum", "analyze", "bin"]
    assert shop.found("*:*", sort=["price desc"])[:4] == ["bin", "analyze", "vacuum", "beijing"]
    assert shop.found("garbage", sort=["-price"]) == ["bin", "vacuum"]
    assert shop.found("collect OR bin", sort=["title"]) == ["analyze", "bin", "vacuum"]
    assert shop.found("tags:*", sort=["_model, _id desc"]) == ["vacuum", "bin", "analyze"]
    assert shop.found("garbage", filters=["tags:admin", "price:<50"]) == ["vacuum"]
    with pytest.raises(UsageError, match="did you mean 'price'"):
        shop.found("*:*", sort=["prize"])


def test_facets_count_all_hits(shop):
    hits = shop.records.search("*:*", facets=["tags", "stocked", "_template", "价格"], limit=1)
    assert hits.facets == {
        "tags": {"admin": 2, "disk": 1, "home": 1},
        "stocked": {True: 1, False: 1},
        "_template": {"shop": 5, "travel": 1},
        "价格": {35: 1, 99: 1},
    }
    assert shop.records.search("garbage", facets=["title"]).facets == {
        "title": {"Garbage bin": 1, "VACUUM": 1}
    }


def test_highlights_are_safe_html(shop):
    assert shop.records.search("statist* database", highlight=True).highlights == {
        "analyze": {"purpose": "collect <em>statistics</em> about a &lt;b&gt;<em>database</em>&lt;/b&gt;"}
    }
    assert shop.records.search("北京", highlight=True).highlights["beijing"] == {
        "title": "我爱<em>北京</em>天安门2024年"
    }


def test_paging(shop):
    pages = [shop.records.search("*:*", sort=["_id"], limit=4, offset=offset) for offset in (0, 4, 8)]
    assert " ".join(hit["_id"] for page in pages for hit in page) == ALL
    assert [page.total for page in pages] == [6, 6, 6]
    assert len(shop.records.search("*:*", limit=10**30, offset=1)) == 5


def test_the_index_follows_changes(each_store):
    each_store.save({"a": {"title": "old", "price": 1}})
    assert each_store.found("old price:1") == ["a"]
    each_store.save({"a": {"title": "new", "price": 2}})
    assert each_store.found("old OR price:1") == []
    assert each_store.found("new price:2 id:a") == ["a"]


def test_every_one_of_many_fields_is_searched_alike(each_store):
    """On SQLite, only the first ones have a column of their own."""
    numbers, long = range(70), "y" * 150
    each_store.save({"wide": {f"f{n}": [f"red chairs{n} running", f"Café {long}"] for n in numbers}})
    each_store.save({"other": {"title": "red"}})
    for n in (0, 31, 61, 62, 63, 64, 69):
        hits = [f'f{n}:"red chairs{n}"', f"f{n}:chair*", f"f{n}:*", f'f{n}:"cafe {long}"', f"chairs{n}"]
        misses = [f"f{n}:chairs{n + 1}", f'f{n}:"running cafe"', f"f{n}:{long[:99]}", f"title:chairs{n}"]
        assert [query for query in hits + misses if each_store.found(query) == ["wide"]] == hits
        assert each_store.found(f"f{n}:runs", stem="english") == ["wide"]


def test_a_huge_word_does_not_spoil_stemming(each_store):
    each_store.save({"huge": {"text": "runsx" + "ж" * 20_000}, "plain": {"text": "running"}})
    assert each_store.found("runs", stem="english") == ["plain"]


def test_keys_stay_as_indexes_and_solr_cores_have_stored_them():
    texts = ["Côte 007", "北" * 70, "f" * 128 + " x", "." * 200 + "end"]
    positions = ["dcote#017", "d" + "#".join("北" * 64), "d" + "f" * 100 + "#x", "dend"]
    assert [key_of(text).partition("!")[0] for text in texts] == positions


def test_the_index_takes_awkward_records(each_store, awkward):
    each_store.save(awkward | {"book": {"text": " ".join(f"w{n}" for n in range(120_000))}})
    assert each_store.records.search("*:*").total == len(awkward) + 1
    assert each_store.found("w30000") == ["book"]
    assert each_store.found("zip:01234") == ["whole"]
    assert each_store.found("offers:acme") == ["nested"]
    assert each_store.found("x" * 200) == ["large"]
    assert len(each_store.found("*:*", sort=["text"], facets=["text", "spec", "mixed"])) == len(awkward) + 1
