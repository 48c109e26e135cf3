"""Follows each how-to guide as a reader would: saves its files, and runs its commands and programs in order."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from support.crawling import webjig
from webjig.demo import pages
from webjig.demo.server import serving_demo

GUIDES = Path(__file__).parents[2] / "docs/how-to"
SHOP = "http://127.0.0.1:8765"
BLOCK = re.compile(r"(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


@pytest.fixture(scope="module")
def shop():
    with serving_demo() as origin:
        yield origin


@pytest.fixture
def follow(shop):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "WEBJIG_DELAY": "0", "WEBJIG_WORKERS": "1"}

    def follow(guide, section="", replacing=None):
        text = (GUIDES / guide).read_text().replace(SHOP, shop)
        if section:
            text = text.split(f"\n## {section}\n")[1].partition("\n## ")[0]
        for old, new in (replacing or {}).items():
            text = text.replace(old, new)
        printed = ""
        for name, language, code in BLOCK.findall(text):
            if language == "json":
                Path(name).write_text(code)
            elif command := {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}.get(language):
                done = subprocess.run([*command, code], capture_output=True, text=True, env=environment)
                assert done.returncode == 0, done.stderr
                printed += done.stdout
        return printed

    return follow


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_watching_prices(follow, serve, jig, monkeypatch):
    hook = serve({"*": "ok"})
    follow("watch-prices.md", replacing={"https://hooks.example": hook.origin})
    assert len(Path("prices.csv").read_text().splitlines()) == 1 + 36
    assert len(hook.log) == 1  # the test message

    first, second, *others = pages.GOODS
    cheaper = [replace(first, price=20), replace(second, price=second.price - 0.01)]
    monkeypatch.setattr(pages, "GOODS", [*cheaper, *others])
    assert jig.crawl("prices").records["changed"] == 2
    message = json.loads(hook.log[1].body)
    assert [change["fields"] for change in message["changes"]] == [{"price": {"old": 46.5, "new": 20}}]
    assert message["text"].endswith("/product/P001")


def test_logging_in(follow, jig, shop):
    assert "Copper kettle" in follow("login.md")
    assert len(list(jig.records.iterate())) == 3
    assert len(jig.scrape(f"{shop}/members", base="offers.json").records) == 3


def test_reading_an_api(follow, jig):
    follow("api.md")
    assert len(lines_of("products.jsonl")) == len(list(jig.records.iterate())) == 36


def test_collecting_articles(follow):
    assert follow("articles.md").count("How to descale a kettle") == 2  # as tried, and as found
    (article,) = lines_of("articles.jsonl")
    assert (article["author"], article["published"]) == ("Ada Marsh", "2024-04-02T00:00:00Z")
    assert article["body"].startswith("Hard water")


def test_data_frames_and_git_and_backups(follow, jig):
    printed = follow("dataframes.md")
    assert "36 products" in printed and f"[(36, {max(good.price for good in pages.GOODS)})]" in printed

    follow("templates-in-git.md", replacing={"webjig demo --db webjig.db": ""})
    tracked = subprocess.check_output(["git", "ls-files"], text=True).split()
    assert tracked == [".gitignore", *(f"templates/{each.name}.json" for each in jig.templates.list())]

    jig.close()
    follow("deployment.md", "Backups", {"/backups/": "backup-"})
    assert len(webjig("export").stdout.splitlines()) == 36


def test_moving_from_scrapy(follow):
    follow("scrapy.md")
    items = {item["title"]: item["price"] for item in lines_of("items.jsonl")}
    assert items == {good.title: good.price for good in pages.GOODS}
