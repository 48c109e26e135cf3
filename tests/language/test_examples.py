"""The example templates, the tutorial and the generated reference."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from webjig import ScraperManager

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "templates"
SHOP = "http://127.0.0.1:8765"
FILES = sorted(set(FOLDER.glob("*.json")) - {FOLDER / "template.schema.json"})
KETTLE = {"sku": "P001", "title": "Copper kettle"}
# By template or set: how many records it gives, and fields of one of them.
EXPECTED = {
    "detail-pages": (36, KETTLE | {"price": 46.5}),
    "paged-list-item": (36, KETTLE | {"price": 46.5, "category": "Kitchen"}),
    "table": (36, KETTLE | {"price": 46.5}),
    "json-api": (36, KETTLE | {"stock": 7}),
    "form-post": (3, {"title": "Steel kettle"}),
    "login": (3, {"title": "Copper kettle"}),
    "article-pages": (
        1,
        {
            "published": "2024-03-05T13:30:00Z",
            "body": "The shop has moved. It is now by the harbour. Come and see it.",
        },
    ),
    "any-article": (1, {"title": "How to descale a kettle", "author": "Ada Marsh"}),
    "any-product": (36, KETTLE | {"price": 46.5, "currency": "USD"}),
    "sitemap": (36, KETTLE | {"price": 46.5}),
    "typed-model": (5, KETTLE | {"price": 46.5, "category_id": 1, "currency": "USD"}),
    "browser-click": (3, {"sku": "P001", "stock": 7}),
    "browser-load-more": (36, {"title": "Steel letter rack"}),
    "browser-xhr": (10, KETTLE | {"stock": 7}),
}


def validator():
    return jsonschema.Draft7Validator(json.loads((FOLDER / "template.schema.json").read_text()))


def test_every_example_is_valid_by_the_schema_and_is_crawled_below():
    for file in FILES:
        validator().validate(json.loads(file.read_text()))
    assert {file.stem for file in FILES} == {*EXPECTED, "paged-list"}


@pytest.mark.parametrize(
    "keys",
    [
        {"script": [{"do": "loop", "css": "a", "steps": [{"do": "emmit"}]}]},
        {"script": [{"do": "extract", "fields": {"a": {"css": "p", "fields": {"b": {"cs": "b"}}}}}]},
        {"seeds": [{"every": "1h"}]},
        {"login": {"url": "http://a.example", "steps": [{"do": "fill", "css": "input"}]}},
        {"processors": [{"do": "fill-model", "lookups": {"a": {"tabel": "b"}}}]},
    ],
)
def test_the_schema_reaches_into_nested_parts(keys):
    assert not validator().is_valid({"name": "a", "url_pattern": ".", "script": [], **keys})


@pytest.mark.parametrize("name", EXPECTED)
def test_example(name, shop, monkeypatch):
    monkeypatch.setenv("WEBJIG_SECRET_password", "demo-password")
    count, fields = EXPECTED[name]
    with ScraperManager("webjig.db") as manager:
        manager.models.add(FOLDER / "catalog/good.json")
        manager.lookups.add("categories", FOLDER / "catalog/categories.csv")
        added = manager.templates.add(*(file.read_text().replace(SHOP, shop) for file in FILES))
        assert [warning for template in added for warning in template.warnings] == []
        assert manager.crawl("catalogue" if name == "paged-list-item" else name, delay=0, workers=1).ok
        records = list(manager.records.iterate())
    assert len(records) == count
    assert any(fields.items() <= record.items() for record in records)
    if name == "typed-model":
        assert Path(records[0]["photo_file"]["path"]).read_text().startswith("<svg")


def test_the_generated_reference_is_fresh():
    # In a process of its own, where no test has loaded a plug-in.
    code = "import json, webjig.authoring.reference.manual_pages as r; print(json.dumps(r.reference_files()))"
    files = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    stale = [path for path, text in files.items() if (ROOT / path).read_text(encoding="utf-8") != text]
    assert not stale, "run scripts/write-reference"


def test_the_tutorial(shop):
    manual = (ROOT / "docs/tutorial.md").read_text().replace(SHOP, shop)
    Path("product.json").write_text(re.findall(r"```json\n(.*?)```", manual, re.DOTALL)[0])
    blocks = [block for block in re.findall(r"```sh\n(.*?)```", manual, re.DOTALL) if "--serve" not in block]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", "".join(blocks)], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[0])["price"] == 46.5
    assert len(Path("products.csv").read_text().splitlines()) == 1 + 36
