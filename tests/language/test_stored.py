"""Templates, models and lookup tables in the database."""

import json
from pathlib import Path

import pytest
from sqlalchemy import text

from support.crawling import webjig
from webjig.errors import TemplateError, UsageError
from webjig.store.database import Database

PART = {"name": "Part", "key": ["sku"], "fields": {"sku": "string", "price": "number"}}


def template(name="a", title="//h1", **keys):
    script = [{"do": "extract", "fields": {"title": title}}, {"do": "emit"}]
    return {"name": name, "url_pattern": ".", "script": script, **keys}


@pytest.fixture
def sql(database_url):
    database = Database(database_url)

    def run(statement, body):
        with database.write() as connection:
            connection.execute(text(statement), {"body": body if isinstance(body, str) else json.dumps(body)})

    yield run
    database.close()


def test_only_a_change_makes_a_revision(manager):
    sources = [template(), json.dumps(template(), indent=8), template(title="//h2")]
    added = [manager.templates.add(source)[0] for source in sources]
    assert [(each.revision, each.is_new) for each in added] == [(1, True), (1, False), (2, True)]
    assert manager.templates.get("a").data() == template(title="//h2")
    assert manager.templates.get("a", 1).data() == template()


def test_one_wrong_template_stores_none(manager):
    with pytest.raises(TemplateError, match=r"item 2: \$\.script\[0\]\.fields\.title"):
        manager.templates.add([template(), template("b", "//[")])
    assert manager.templates.list() == []


def test_plain_sql_makes_revisions_and_a_broken_one_can_be_rolled_back(manager, sql):
    sql("INSERT INTO templates (name, body) VALUES ('a', :body)", template(sets=["shop"]))
    assert [(each.name, each.revision, each.sets) for each in manager.templates.list()] == [
        ("a", 1, ["shop"])
    ]
    sql("UPDATE templates SET body = :body", "{broken")
    assert "not JSON" in manager.templates.list()[0].error
    with pytest.raises(TemplateError, match="not JSON"):
        manager.check_templates("a")
    assert manager.templates.rollback("a", 1).revision == 3
    assert [each.revision for each in manager.templates.history("a")] == [1, 2, 3]
    assert manager.check_templates("a") == {"a": []}


def test_a_removed_template_keeps_its_history(manager):
    manager.templates.add(template("shop"))
    with pytest.raises(UsageError, match="did you mean 'shop'"):
        manager.templates.remove("shops")
    manager.templates.remove("shop")
    assert manager.templates.list() == []
    with pytest.raises(UsageError, match="has no revision 5"):
        manager.templates.rollback("shop", 5)
    manager.templates.rollback("shop", 1)
    assert manager.templates.export() == [template("shop")]


def test_models(manager, sql):
    manager.models.add(PART)
    assert PART in manager.models.list()
    manager.templates.add(template(model="Part"))
    sql("UPDATE models SET body = :body", {"fields": {"sku": "strng"}})
    assert "the model Part is wrong" in manager.templates.list()[0].error
    manager.models.remove("Part")
    assert "unknown model 'Part'" in manager.templates.list()[0].error


def test_a_lookup_table_is_replaced_whole(manager):
    manager.lookups.add("kinds", {"Tea": 1, "Café": 2})
    manager.lookups.add("kinds", {"Café": 3})
    assert manager.lookups.get("kinds") == {"Café": "3"}
    manager.lookups.remove("kinds")
    assert manager.lookups.list() == []


def test_the_commands(webjig):
    Path("a.json").write_text(json.dumps([template(), template("b/é", "h1")]))
    assert "warning: b/é: $.script[0].fields.title" in webjig("template", "check", "a.json").stderr
    assert not Path("webjig.db").exists()
    assert "a: stored as revision 1" in webjig("template", "add", "a.json").stderr
    webjig("template", "export", "-o", "out")
    assert webjig("template", "add", "out").stderr.count("unchanged at revision 1") == 2
    assert json.loads(webjig("template", "show", "a").stdout) == template()
    assert '+  "name": "a",' in webjig("template", "history", "a", "--diff").stdout
    webjig("template", "rm", "a")
    assert json.loads(webjig("template", "list", "--json").stdout)["name"] == "b/é"
    assert "no template 'a'" in webjig("template", "show", "a", status=2).stderr


def test_rejects_lists_url_field_and_reason(webjig, manager, database_url, shop):
    manager.models.add(PART)
    script = [{"do": "extract", "fields": {"sku": "//td", "price": "//h1"}}, {"do": "emit"}]
    page = f"{shop}/product/P001"
    manager.templates.add(template(model="Part", script=script, seeds=[page], links="none"))
    manager.crawl(delay=0, workers=1)
    listed = webjig("rejects", "--db", database_url).stdout
    assert all(words in listed for words in (page, "price", '"Copper kettle" is not a number'))
    assert list(manager.records.iterate()) == []


def test_add_and_export_say_that_they_leave_comments_out(jig):
    plain = '{"name": "a", "url_pattern": "https://a.example/#x", "script": [{"do": "emit"}]}'
    Path("a.json").write_text(plain)
    assert "comments" not in webjig("template", "add", "a.json").stderr
    Path("a.json").write_text(f"// why\n{plain}")
    assert "comments are not stored, so keep a.json" in webjig("template", "add", ".").stderr
    jig.templates.save(f"// why\n{plain}", over={"a": 1})
    done = webjig("template", "export")
    assert json.loads(done.stdout) == json.loads(plain)
    assert "the comments of a are left out" in done.stderr
