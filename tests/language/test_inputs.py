"""Seed ranges, and files as people save them."""

import random
from itertools import product
from pathlib import Path

import pytest

from webjig.crawl.run.seed_files import read_seeds
from webjig.errors import UsageError
from webjig.language.parsing.files import parse_json, read_text
from webjig.language.parsing.lookup_files import read_pairs
from webjig.language.template.seeds import Seed

SITE = "http://a.example/"


@pytest.mark.parametrize(
    ("written", "paths"),
    [
        ("[08-10]", ["08", "09", "10"]),
        ("[3-1]", ["3", "2", "1"]),
        ("?from=[0-45:20]", ["?from=0", "?from=20", "?from=40"]),
        ("[1-{last}]", ["1", "2"]),
        ("{word}?q={word}", ["a/b%20%26?q=a%2Fb%20%26"]),
        ("?tags[]=1", ["?tags[]=1"]),
    ],
)
def test_seed(written, paths):
    assert list(Seed(SITE + written).urls({"last": "2", "word": "a/b &"})) == [SITE + path for path in paths]


@pytest.mark.parametrize(
    ("written", "words"), [("[1-5:0]", "step"), ("[1-9999]/[1-9999]", "limit"), ("{q}", "--param q=")]
)
def test_wrong_seed(written, words):
    with pytest.raises(ValueError, match=words):
        next(Seed(SITE + written).urls({}))


def test_ranges_give_every_combination_in_order():
    chance = random.Random(1)
    for _ in range(200):
        ranges = [
            (chance.randrange(12), chance.randrange(12), chance.randint(1, 4))
            for _ in range(chance.randint(1, 3))
        ]
        numbers = [
            [n for n in sorted(range(min(a, b), max(a, b) + 1), reverse=a > b) if (n - a) % step == 0]
            for a, b, step in ranges
        ]
        seed = Seed(SITE + "/".join(f"[{a}-{b}:{step}]" for a, b, step in ranges))
        assert list(seed.urls({})) == [SITE + "/".join(map(str, each)) for each in product(*numbers)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_as_editors_save_it(encoding):
    Path("a.json").write_bytes('// note\r\n{"é": ["//a",], /* b */}\r\n'.encode(encoding))
    assert parse_json(read_text("a.json")) == {"é": ["//a"]}


@pytest.mark.parametrize(
    ("text", "words"),
    [(r'{"a": "\d"}', "backslash twice"), ("{'a': 1}", "double quotes"), ('{"a": 1, "a": 2}', "twice")],
)
def test_wrong_json(text, words):
    with pytest.raises(UsageError, match=words):
        parse_json(text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "name,id\nTea,1\nCafé,2\n"),
        ("a.csv", "Kinds;\r\n\r\nid;name\r\n1; Tea\r\n;\r\n2;Café"),
        ("a.csv", "```csv\nnote,name,id\nx,Tea,1.0\n,Café,2.0\n```"),
        ("a.csv", "category_id,category\n1,Tea\u200b\n2,Café"),
        ("a.json", '{"Tea": 1, "Café": "2"}'),
        ("a.json", '[{"name": "Tea", "id": 1}, {"id": 2, "name": "Café"}]'),
    ],
)
def test_lookup_table(name, text):
    Path(name).write_bytes(text.encode())
    assert read_pairs(name) == {"Tea": "1", "Café": "2"}


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "Tea,1\nCafé,2\n", "line 1: it must be the headings"),
        ("a.csv", "name,id\nTea,1\nTea,2\n", "line 3: 'Tea' has another value"),
        ("a.xlsx", "PK\x03\x04", "save it as CSV"),
        ("a.json", '{"Tea": null}', "the value of 'Tea'"),
        ("a.json", '[{"a": "Tea", "b": 1}]', "item 1: a row must be like"),
    ],
)
def test_wrong_lookup_table(name, text, words):
    Path(name).write_bytes(text.encode())
    with pytest.raises(UsageError, match=words):
        read_pairs(name)


def seeds_in(text: str) -> list[str]:
    Path("seeds").write_text(text.replace("@", SITE))
    return [url.removeprefix(SITE) for _, seed in read_seeds(Path("seeds")) for url in seed.urls({})]


@pytest.mark.parametrize(
    "text",
    [
        "@/a,b  # the first\n@/c#d,e.f",
        "url\n@/a,b\n@/c#d,e.f",
        "@/a,b\u200b\n\ufeff@/c#d,e.f",
        "logo;Website\n@/x;@/a,b\n@/y;@/c#d,e.f",
    ],
)
def test_seed_file(text, caplog):
    assert seeds_in(text) == ["/a,b", "/c#d,e.f"]
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("@/a @/b", "line 1: it has several URLs"),
        ('["@/a",\n"@/b"]', "line 1: it looks like JSON"),
        ("@/a,\n@/b,", "line 1: it looks like several columns"),
        ("@/a\n@/b\tMug\n@/c", "line 2: it looks like several columns"),
        ("logo,page\n@/a,@/b", "line 2: several columns have URLs"),
        ("- @/a", "no line or cell that starts with http"),
        ("@/{1..3}", "not a range"),
        ("@/[a-z]", "not a range"),
    ],
)
def test_wrong_seed_file(text, words):
    with pytest.raises((UsageError, ValueError), match=words):
        seeds_in(text)


def test_a_seed_file_that_may_be_a_table_is_warned_of(caplog):
    assert seeds_in("@/a,10\n@/b,20") == ["/a,10", "/b,20"]
    assert "commas and all" in caplog.text
