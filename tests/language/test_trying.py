"""`template try`."""

import json
from pathlib import Path

from webjig import ScraperManager, limits

EMIT = {"do": "emit"}


def template(*script):
    return {"name": "a", "url_pattern": "/item", "script": list(script)}


def extract(**fields):
    return {"do": "extract", "fields": fields}


def tried(page, *script):
    Path("page.html").write_text(page)
    with ScraperManager(connect=False) as manager:
        return manager.try_template(template(*script), "page.html", url="https://a.example/d/")


def test_it_prints_records_and_stores_nothing(webjig, shop):
    Path("a.json").write_text(
        json.dumps(template(extract(title="//h1", maker={"css": "table .maker"}), EMIT))
    )
    done = webjig("template", "try", "a.json", f"{shop}/product/P001")
    assert json.loads(done.stdout)["title"] == "Copper kettle"
    assert "note: $.script[0].fields.maker: " in done.stderr
    assert "a crawl would not run the template there" in done.stderr
    assert not Path("webjig.db").exists()


def test_a_failed_step_exits_1(webjig, shop):
    Path("a.json").write_text(json.dumps(template({"do": "open", "css": "#none"})))
    assert "error: $.script[0]: " in webjig("template", "try", "a.json", shop, status=1).stderr


def test_it_says_what_follow_would_send_and_carry():
    carry = {"do": "follow", "css": "a", "carry": True}
    post = {"do": "follow", "url": "'/api'", "json": "[1]"}
    assert tried("<a href=x>Mug</a>", extract(title="//a"), carry, post).follows == [
        'https://a.example/d/x carrying {"title":"Mug"}',
        "POST https://a.example/api with [1]",
    ]


def test_it_says_that_an_attribute_was_meant():
    trial = tried("<meta name=author content=Ada>", extract(author={"css": "meta"}), EMIT)
    assert trial.notes == [
        "$.script[0].fields.author: a <meta> has no text; for its content, add ::attr(content)"
    ]


def test_a_catastrophic_regex_is_ended(monkeypatch):
    monkeypatch.setattr(limits, "STUCK_SECONDS", 0.5)
    trial = tried(f"<p>{'a' * 60}!", extract(word={"css": "p", "regex": "(a+)+$"}), EMIT)
    assert [error.partition(" for ")[0] for error in trial.errors] == ["$.script[0].fields.word: stuck"]
