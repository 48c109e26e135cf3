import csv
import io
import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest

from support.crawling import json_lines, webjig
from webjig.errors import UsageError
from webjig.store.results import reading


def versions(store, **options):
    return " ".join(f"{record['_id']}{record['_version']}" for record in store.records.iterate(**options))


def test_choosing_records(each_store, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK", 2)
    each_store.save({"a": {"n": 1}, "b": {}, "gone": {}}, at="2024-01-01T00:00:00Z")
    each_store.save({"a": {"n": 2}, "b": {}}, at="2024-02-01T00:00:00Z", finished=True)
    each_store.save({"a": {"n": 3}, "new": {}}, at="2024-03-01T00:00:00Z")
    each_store.save({"p": {}}, template="parts", model="Part", at="2024-01-01T00:00:00Z")

    assert versions(each_store) == "a3 b1 gone1 new1 p1"
    assert versions(each_store, history=True) == "a1 a2 a3 b1 gone1 new1 p1"
    assert versions(each_store, current=True) == "a3 b1 new1 p1"
    assert versions(each_store, current=True, history=True) == "a1 a2 a3 b1 new1 p1"
    assert versions(each_store, model="Part") == versions(each_store, template="parts") == "p1"
    assert versions(each_store, since="2024-02-01", history=True) == "a2 a3 gone1 new1"
    assert (
        versions(each_store, since="2024-03-01T08:00:01+08:00") == versions(each_store, since="2d") == "gone1"
    )
    assert versions(each_store, since=datetime(2024, 3, 1, tzinfo=UTC), current=True) == "a3 new1"
    for history in (False, True):  # a query only narrows the choice
        each_store.records.export(found := io.StringIO(), query="*:*", since="2d", history=history)
        assert json.loads(found.getvalue())["_id"] == "gone"


def test_json_keeps_records_whole(each_store, awkward, tmp_path):
    each_store.save(awkward)
    stored = list(each_store.records.iterate())
    assert all(record.items() >= awkward[record["_id"]].items() for record in stored)
    lines = io.StringIO()
    assert (
        each_store.records.export(lines) == each_store.records.export(tmp_path / "all.json") == len(awkward)
    )
    assert [json.loads(line) for line in lines.getvalue().split("\n")[:-1]] == stored
    assert json.loads((tmp_path / "all.json").read_bytes()) == stored


def test_csv_is_safe_in_a_spreadsheet(store, tmp_path):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "\r=1"]
    store.save({f"f{n}": {"text": formula} for n, formula in enumerate(formulas)})
    store.save(
        {"plain": {"text": '北京, "a"\nb\0', "=name": -5, "minus": "-5.5", "tags": ["=a"], "on": True}}
    )
    store.records.export(tmp_path / "all.csv")
    content = (tmp_path / "all.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbftext,'=name,minus,tags,on,_id,")
    *guarded, plain = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert [row["text"] for row in guarded] == [f"'{formula}" for formula in formulas]
    assert list(plain.values())[:5] == ['北京, "a"\nb', "-5", "-5.5", '["=a"]', "true"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "cvs"}, "did you mean 'csv'"),
        ({"template": "shoop"}, "did you mean 'shop'"),
        ({"model": "Part"}, "there is no model 'Part'"),
        ({"since": "lately"}, "is not a time"),
    ],
)
def test_a_wrong_call_leaves_the_old_file(store, tmp_path, options, message):
    store.save({"a": {}})
    (file := tmp_path / "old.csv").write_text("old")
    with pytest.raises(UsageError, match=message):
        store.records.export(file, **options)
    assert file.read_text() == "old"


def test_a_wrong_destination(store, tmp_path):
    for place, format, message in (
        (tmp_path / "no/such.csv", None, "can't write"),
        (store.location, "csv", "the database itself"),
        (f"sqlite:///{store.location}", None, "the database itself"),
        (f"sqlite:///{tmp_path}/other.db", "csv", "csv goes to a file"),
        (tmp_path / "dump.sql", None, "writes no script"),
        (io.BytesIO(), "sql", "writes no script"),
        (io.StringIO(), "xlsx", "xlsx is not text"),
    ):
        with pytest.raises(UsageError, match=message):
            store.records.export(place, format)


def test_export_takes_a_search(store):
    store.save(
        {"a": {"title": "chair", "price": 1}, "b": {"title": "chairs", "price": 5}, "c": {"title": "table"}}
    )
    store.save({"a": {"title": "chair", "price": 2}}, at="2025-01-01T00:00:00Z")
    store.save({"d": {"title": "chair", "price": 9}}, template="other")

    def prices(*arguments, **environment):
        done = webjig("export", "--db", store.location, *arguments, env=os.environ | environment)
        return [record["price"] for record in json_lines(done)]

    assert prices("chair", "--filter", "price:<9", "--sort", "-price", WEBJIG_STEM="english") == [5, 2]
    assert prices("--query", "chair", "--template", "shop", "--history") == [1, 2]
    assert store.records.export("new.csv", query="chair*", since="2024-06-01") == 1


def test_a_name_of_another_format_is_refused(store):
    with pytest.raises(UsageError, match=r"does not write \.duckdb"):
        store.records.export("records.duckdb")
    assert not Path("records.duckdb").exists()
