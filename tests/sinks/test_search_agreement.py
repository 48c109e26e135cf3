"""SQLite, PostgreSQL and Solr give the same answers, on generated records and queries."""

import random
from contextlib import ExitStack
from functools import partial

import pytest

from webjig.errors import UsageError
from webjig.sinks.index import hits as embedded

WORDS = [
    *(
        "red",
        "Red",
        "chair",
        "chairs",
        "York",
        "New",
        "Men's",
        "Node.js",
        "a_b",
        "wi-fi",
        "3.5mm",
        "7",
        "10",
        "C++",
    ),
    *(
        "καφές",
        "ΟΔΟΣ",
        "ёлка",
        "cre\u0300me",
        "Søstrene",
        "Straße",
        "İzmir",
        "ＡＢＣ",
        "ﬁne",
        "北京",
        "南京",
        "コーヒー",
    ),
    *("서울", "ภาษา", "हिन्दी", "كِتاب", "😀", "AND", "x@y.example", '"q"', "back\\slash"),
]
TYPED = [
    "men",
    "s",
    "node",
    "js",
    "a",
    "καφες",
    "οδοσ",
    "елка",
    "creme",
    "sostrene",
    "strasse",
    "izmir",
    "京",
    "كتاب",
]
NUMBERS = [0, -5, 7, 10, 10.0, 10.5, 1e-7, 200, 2**53 + 1, 1e30]
TIMES = [
    "2023-12-31",
    "2024-02-01",
    "2024-02-01T00:00:00Z",
    "2024-03-31T12:00:00+02:00",
    "1969-07-20T20:17:00Z",
]
FIELDS = ["title", "brand", "tags", "price", "day", "mixed", "价格", "list price"]
OWN = [
    "_id:r1*",
    "_model:Part",
    "_version:>0.5",
    "_template:=shop",
    "_url:[http://shop.example/r2 TO *}",
    "id:r3",
]


def generated_record(rng):
    def text(most):
        return " ".join(rng.choices(WORDS, k=rng.randint(1, most)))

    def anything():
        return rng.choice(
            [text(2), rng.choice(NUMBERS), rng.choice(TIMES), "10", "", None, {"inner": text(1)}]
        )

    fields = {
        "title": text(6),
        "brand": text(2),
        "tags": [text(1) for _ in range(rng.randint(0, 3))],
        "price": rng.choice(NUMBERS),
        "day": rng.choice(TIMES),
        "stocked": rng.random() < 0.5,
        "mixed": rng.choice([anything(), [anything(), anything()]]),
        "价格": rng.choice(NUMBERS),
        "list price": rng.choice(["$9.50", "$10.00", 12]),
    }
    return {name: value for name, value in fields.items() if rng.random() < 0.8}


def generated_query(rng, depth=0):
    field = rng.choice([*FIELDS, "stocked", "nosuch"]).replace(" ", "\\ ")
    word, other = rng.choices(WORDS + TYPED, k=2)
    low, high = rng.choices([*rng.choice([NUMBERS, TIMES, TYPED]), "*"], k=2)
    forms = [
        word,
        f"{word[:2]}*",
        f'"{word} {other}"',
        f"{word}-{other[:1]}*",
        f"{field}:{rng.choice([word, low, 'true', '*', f'{word[:3]}*'])}",
        f"{field}:={rng.choice([word, low, 'false', f'{chr(34)}{word}{chr(34)}'])}",
        f"{field}:{rng.choice('[{')}{low} TO {high}{rng.choice(']}')}",
        f"{field}:{rng.choice(['<', '>='])}{low}",
        rng.choice(OWN),
    ]
    if depth == 2 or rng.random() < 0.5:
        return rng.choice(forms)
    parts = generated_query(rng, depth + 1), generated_query(rng, depth + 1)
    return rng.choice(["({} OR {})", "({} OR {})", "({} {})", "({} -{})", "(-{} OR {})"]).format(*parts)


KNOWN = {
    "a": {
        "name": "Men's Node.js batteries",
        "maker": "Bosch",
        "town": "York",
        "on": "2024-02-01",
        "cost": "$9.50",
    },
    "b": {
        "name": "καφές ёлка cre\u0300me",
        "maker": "bosch",
        "town": "New York",
        "cost": "$10.00",
        "size": 10,
    },
    "c": {"name": "Søstrene battery", "maker": "Éclair", "town": 'york "\\', "cost": "$100.00", "size": "10"},
    "d": {"name": "красный стул 10", "maker": "apple", "on": "2019-05-05"},
    "e": {"name": "красные стулья 9", "maker": "Zebra"},
}


@pytest.fixture(scope="module")
def indexes(open_store, tmp_path_factory, postgres, solr):
    """The search function of each index."""
    rng = random.Random(18)
    generated = [{f"r{start + n}": generated_record(rng) for n in range(60)} for start in (0, 60)]
    with ExitStack() as opened:
        locations = (tmp_path_factory.mktemp("agreement") / "webjig.db", postgres.new_database())
        stores = [opened.enter_context(open_store(location)) for location in locations]
        for store in stores:
            store.add_model("Part", brand="string", maker="string", price="number", tags="string[]")
            store.save(generated[0])
            store.save(generated[1], model="Part")
            store.save(KNOWN, model="Part", template="known")
        core = solr.new_core()
        assert stores[0].deliver(core).refused == 0
        yield {
            "sqlite": stores[0].records.search,
            "postgresql": stores[1].records.search,
            "solr": partial(stores[0].records.search, solr=core),
        }


@pytest.fixture(params=["sqlite", "postgresql", "solr"])
def search(request, indexes):
    return partial(indexes[request.param], filters=["_template:known"])


def ids(hits):
    return "".join(hit["_id"] for hit in hits)


def test_generated_searches_agree(indexes, monkeypatch):
    rng = random.Random(81)
    telling = 0
    for _ in range(100):
        # Both of the embedded index's ways to sort and to count.
        monkeypatch.setattr(embedded, "MANY_HITS", rng.choice([0, 1000]))
        query = generated_query(rng)
        options = {
            "filters": [generated_query(rng)] * (rng.random() < 0.2),
            "sort": [
                *(rng.choice(["", "-"]) + name for name in rng.sample(FIELDS, rng.randint(0, 2))),
                "_id",
            ],
            "facets": [rng.choice([*FIELDS, "stocked", "_model"])],
            "limit": rng.choice([2, 5, 200]),
            "offset": rng.choice([0, 0, 3]),
            "stem": rng.choice([None, None, "english"]),
        }
        answers = {}
        for name, search in indexes.items():
            hits = search(query, **options)
            counts = [list(counted.items()) for counted in hits.facets.values()]
            answers[name] = (hits.total, [hit["_id"] for hit in hits], counts)
        assert answers["postgresql"] == answers["sqlite"] == answers["solr"], (query, options)
        telling += 0 < hits.total < 120
    assert telling > 35  # neither none of the records nor all


FOUND = {
    "on:[2024-01-01 TO 2024-03-31]": "a",
    "on:<2020-03-01": "d",
    "on:[2024-01 TO 2024-03]": "a",
    **dict.fromkeys(["men", "node", "batteries"], "a"),
    **dict.fromkeys(["καφες", "елка", "creme"], "b"),
    "sostrene": "c",
    "maker:bosch": "ab",
    "maker:=Bosch": "a",
    "maker:[b TO f]": "abc",
    "town:York": "abc",
    'town:="York"': "a",
    "size:=10": "b",
    'size:="10"': "c",
    "1*": "bcd",
}


def test_words_and_values_are_found_as_people_type_them(search):
    assert {query: ids(search(query, sort=["_id"])) for query in FOUND} == FOUND


@pytest.mark.parametrize("field", ["town", "mixed", "day", "stocked"])
def test_a_facet_counts_what_choosing_its_value_finds(search, field):
    hits = search(filters=[], facets=[field])
    counts = list(hits.facets[field].items())[:8]
    assert len(counts) > 1
    assert [(value, search(filters=[hits.filter_for(field, value)]).total) for value, _ in counts] == counts


def test_stemming(search):
    assert ids(search("batteries", stem="english", sort=["_id"])) == "ac"
    assert ids(search('name:"sostrene batteries" OR -battery', stem="en", sort=["_id"])) == "bcde"
    assert ids(search("красная", stem="ru", sort=["_id"])) == "de"
    assert (
        search("battery men", stem="english", highlight=True)
        .highlights["a"]["name"]
        .endswith("<em>batteries</em>")
    )
    with pytest.raises(UsageError, match="did you mean 'english'"):
        search("a", stem="englsh")


def test_text_is_sorted_as_a_person_would(search):
    assert [hit["maker"].lower() for hit in search(sort=["maker"])] == [
        "apple",
        "bosch",
        "bosch",
        "éclair",
        "zebra",
    ]
    hits = search("красные OR стул", sort=["-name"])
    assert (ids(hits), hits.warnings) == ("de", [])


@pytest.mark.parametrize(
    ("query", "sort", "warning"),
    [
        ("", ["cost"], "'cost' holds text, such as '$"),
        ("", ["size"], "some values of 'size' are text"),
        ("cost:[5 TO 20]", [], "compares numbers, so it leaves out the field's text"),
        ("on:>2020", [], "leaves out the field's dates"),
        ("cots:>5", [], "did you mean 'cost'"),
    ],
)
def test_a_sort_or_a_range_that_does_not_fit_says_so(search, query, sort, warning, caplog):
    [given] = search(query, sort=sort).warnings
    assert warning in given
    assert given in caplog.text
