"""What an editor stores: comments, new names, and nothing over someone else's work."""

import json

import pytest

from support.crawling import item_pages, template
from webjig import ScraperManager
from webjig.errors import ConflictError
from webjig.language.parsing.files import parse_json
from webjig.language.parsing.json_comments import comments_in, with_comments_of

COMMENTED = """// about all
{
  "name": "items", # beside
  "url_pattern": "//not/a#comment",
  "script": [
    /* before the step */
    {"do": "extract", "fields": {
      "title": "//h1", // renamed
      // removed
      "old": "//h2",
    }},
    {"do": "emit"}, // last
    // at the end
  ],
}"""


def test_comments_follow_their_members_through_an_edit():
    body = parse_json(COMMENTED)
    body["script"][0]["fields"] = {"heading": "//h1"}
    body["script"].insert(0, {"do": "scroll"})
    text = with_comments_of(COMMENTED, body)
    assert (parse_json(text), comments_in(text)) == (body, comments_in(COMMENTED))
    assert '"heading": "//h1" // renamed' in text
    assert text.index("scroll") < text.index("before the step")
    assert with_comments_of(text, body) == text


def test_comments_outlast_sets_and_rollbacks(database_url, stack):
    templates = stack.enter_context(ScraperManager(database_url)).templates
    templates.save(COMMENTED, over={})
    assert templates.save(COMMENTED.replace("about all", "on all"), over={"items": 1})[0].is_new
    templates.define_set("all", ["items"], over=[])
    templates.rollback("items", 1)
    assert (comments_in(templates.get("items").body), templates.sets()) == (
        comments_in(COMMENTED),
        {"all": ["items"]},
    )
    with pytest.raises(ConflictError, match="exists already"):
        templates.define_set("all", [], over=[])


def test_a_renamed_template_keeps_all_that_refers_to_it(database_url, stack, serve):
    jig, site = stack.enter_context(ScraperManager(database_url, delay=0, workers=1)), serve(item_pages(2))
    jig.templates.add(body := template(site.origin), template(name="taken"))
    jig.try_template("items", f"{site.origin}/item/0", save=True)
    jig.schedules.add("items", every="1h")
    jig.notifications.add(f"{site.origin}/hook", templates=["items"])
    jig.crawl("items")
    for name, over, cause in (("taken", 1, "already"), ("wares", 7, "revision 1")):
        with pytest.raises(ConflictError, match=cause):
            jig.templates.save(
                json.dumps(body | {"name": name}), over={"items": over}, renames={"items": name}
            )
    jig.templates.save(json.dumps(body | {"name": "wares"}), over={"items": 1}, renames={"items": "wares"})
    assert [(each.name, each.same_as) for each in jig.templates.removed()] == [("items", "wares")]
    assert (jig.schedules.list()[0].names, len(jig.templates.samples("wares"))) == (("wares",), 1)
    assert "wares" in jig.notifications.list()[0].templates
    assert [(r["_template"], r.get("_gone_at")) for r in jig.records.iterate()] == [("wares", None)] * 2
    site.pages = item_pages(1)
    jig.crawl("wares")
    assert sorted((r["title"], "_gone_at" in r) for r in jig.records.iterate()) == [("0", False), ("1", True)]
