import json

import pytest
from sqlalchemy import create_engine, inspect

from webjig.errors import WebjigError
from webjig.manager.results import export_targets
from webjig.sinks.sql import table


def test_each_model_and_free_form_template_has_a_typed_table(store, database_url, sql):
    store.add_model("Part", sku="string", price="number", stocked="boolean", tags="string[]", seen="datetime")
    store.save({"p": {"sku": "01234", "price": 10, "stocked": True, "tags": ["a"], "n": 1}}, model="Part")
    store.save({"f": {"list price": 1.5}}, template="shop-item")
    for _ in range(2):
        assert store.records.export(database_url) == 2
    assert sql("SELECT _id, _version, sku, price, stocked, seen, n FROM part") == [
        ("p", 1, "01234", 10, True, None, 1)
    ]
    assert sql("SELECT tags ->> 0 FROM part") + sql("SELECT list_price FROM shop_item") == [("a",), (1.5,)]
    engine = create_engine(database_url)
    types = {
        column["name"]: column["type"].python_type.__name__ for column in inspect(engine).get_columns("part")
    }
    engine.dispose()
    assert [types[name] for name in ("sku", "price", "stocked", "seen", "n")] == [
        "str",
        "float",
        "bool",
        "datetime",
        "int",
    ]


def test_columns_widen_and_keep_their_values(store, database_url, sql, monkeypatch):
    monkeypatch.setattr(table, "WIDENED_ROWS", 1)
    monkeypatch.setattr(export_targets, "CHUNK", 1)
    day = "2024-03-05T06:30:00Z"
    store.save(
        {
            "a": {"n": 10, "long": 2**62 + 1, "price": 10, "on": True, "day": day},
            "b": {"n": 10.5, "long": 0.5, "price": 0.1 + 0.2, "on": False},
            "c": {"price": "on request", "on": 1, "day": ["soon"]},
        }
    )
    store.records.export(database_url)
    assert sql('SELECT n, long, price, "on", day FROM shop ORDER BY _id') == [
        (10, str(2**62 + 1), "10", "true", day),
        (10.5, "0.5", "0.30000000000000004", "false", None),
        (None, None, "on request", "1", '["soon"]'),
    ]


def test_awkward_names_and_values_arrive(store, database_url, sql, awkward):
    names = ["Price", "xmin", "_ID", "%s?", "x" * 70 + "1", "x" * 70 + "2"]
    awkward["more"] = dict.fromkeys(names, 1) | {"json": {"nul": "\0", "spelled": "\\u0000"}}
    store.save(awkward, template="SQLite-shop")
    for _ in range(2):
        store.records.export(database_url)
    columns = {
        json.loads(field): name for field, name in sql("SELECT field, column_name FROM webjig_columns")
    }

    def value(record, field):
        return sql(f"""SELECT "{columns[field]}" FROM _sqlite_shop WHERE _id = '{record}'""")[0][0]

    assert [value("more", name) for name in names] == [1] * len(names)
    assert {name: value("names", name) for name in awkward["names"]} == awkward["names"]
    assert value("large", "essay") == awkward["large"]["essay"]
    if "sqlite:" in database_url:
        assert value("control", "text") == awkward["control"]["text"]
    else:
        assert value("control", "text") == awkward["control"]["text"].replace("\0", "␀")
        assert value("more", "json") == {"nul": "␀", "spelled": "\\u0000"}


def test_versions_and_history(store, database_url, sql):
    store.save({"a": {"n": 1, "dropped": 1}})
    store.records.export(database_url)
    store.save({"a": {"n": 2}}, finished=False)
    for options in ({}, {"current": True}, {"history": True}):
        store.records.export(database_url, **options)
    assert sql("SELECT _version, n, dropped FROM shop") == [(2, 2, None)]
    assert sql("SELECT _version, n FROM shop_history ORDER BY 1") == [(1, 1), (2, 2)]


def test_the_users_own_tables_and_changes_are_respected(store, database_url, sql):
    sql("CREATE TABLE shop AS SELECT 'mine' AS owner")
    store.save({"a": {"n": 1}})
    for statement in ("SELECT 1", "ALTER TABLE shop_2 DROP COLUMN n", "DROP TABLE shop_2"):
        sql(statement)
        store.save({statement: {"n": 2}})
        store.records.export(database_url)
    assert sql("SELECT * FROM shop") + sql("SELECT sum(n) FROM shop_2") == [("mine",), (7,)]

    sql("CREATE VIEW numbers AS SELECT n FROM shop_2")
    store.save({"b": {"n": "many"}})
    with pytest.raises(WebjigError, match=r"the table of the template shop can't take it: .*view"):
        store.records.export(database_url)
