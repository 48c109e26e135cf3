import json
import shutil
from pathlib import Path

import pytest

from support.crawling import EMIT, extract, template, webjig
from webjig import ScraperManager, TemplateError, UsageError

MODEL = {"name": "Tea", "fields": {"title": "text", "brand": "text"}}
FILL = {"do": "fill-model", "lookups": {"brand": {"table": "brands", "from": "brand"}}}


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content))


def tea(name):
    return template(
        name=name, script=[extract(title="//h1", brand="//b"), EMIT], model="Tea", processors=[FILL]
    )


def actions(report):
    return {f"{item.kind} {item.name}": item.action for item in report.items if item.action != "unchanged"}


@pytest.fixture
def folder():
    write("repo/shops/tea.json", tea("tea"))
    write("repo/other.json", template(name="other"))
    write("repo/Tea.json", MODEL)
    write("repo/brands.csv", "name,id\nTwinings,1\n")
    write("repo/seeds.csv", "url\nhttp://127.0.0.1/\n")
    write("repo/.github/settings.json", {"name": "no template"})
    return Path("repo")


def test_it_stores_the_folder_and_removes_only_its_own(database_url, stack, folder):
    jig = stack.enter_context(ScraperManager(database_url))
    jig.templates.add(template(name="by hand"))
    write("second/third.json", template(name="third"))
    jig.templates.sync("second")
    added = dict.fromkeys(["model Tea", "lookup brands", "template other", "template tea"], "added")
    assert actions(jig.templates.sync(folder, dry_run=True)) == added
    assert jig.lookups.list() == []
    assert actions(report := jig.templates.sync(folder)) == added
    assert "seeds.csv" in report.warnings[0]
    assert actions(jig.templates.sync(folder)) == {}

    moved = folder.rename("moved")
    (moved / "other.json").unlink()
    write("moved/brands.csv", "name,id\nTwinings,2\n")
    assert actions(jig.templates.sync(moved)) == {"lookup brands": "changed", "template other": "removed"}
    assert {each.name: each.revision for each in jig.templates.list()} == {"by hand": 1, "tea": 1, "third": 1}
    assert jig.lookups.get("brands") == {"Twinings": "2"}


def test_one_fault_stores_nothing(jig, folder):
    assert "added: template tea" in webjig("template", "sync", folder).stdout
    write("repo/brands.csv", "name,id\nTwinings,2\n")
    write("repo/other.json", '{"name": "other", <<<<<<< HEAD')
    with pytest.raises(TemplateError, match=r"other\.json"):
        jig.templates.sync(folder)
    (folder / "other.json").unlink()
    (folder / "Tea.json").unlink()
    with pytest.raises(TemplateError, match=r"tea\.json.*Tea"):
        jig.templates.sync(folder)
    jig.templates.add(tea("by hand"))
    shutil.rmtree(folder / "shops")
    with pytest.raises(TemplateError, match="would break: template by hand"):
        jig.templates.sync(folder)
    with pytest.raises(UsageError, match="not a folder"):
        jig.templates.sync("missing")
    assert (len(jig.templates.list()), jig.lookups.get("brands")) == (3, {"Twinings": "1"})
