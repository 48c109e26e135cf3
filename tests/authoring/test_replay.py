import gzip
import subprocess
import sys
import time
from pathlib import Path

from support.crawling import EMIT, extract, item_pages, json_lines, template, webjig
from support.loopback import Reply
from webjig import ScraperManager


def fields(manager, **filters):
    records = manager.records.iterate(**filters)
    return sorted(
        sorted((k, v) for k, v in record.items() if k[0] != "_" or k == "_id") for record in records
    )


def test_a_forgotten_field_costs_no_second_crawl(postgres, serve, monkeypatch):
    database_url = postgres.new_database()
    monkeypatch.setenv("WEBJIG_SECRET_key", "hunter2")
    pages = {
        f"/item/{n}": Reply(f"<h1>{n}</h1><b>é{n}</b> hunter2", headers={"set-cookie": "s=cookie1"})
        for n in range(120)
    }
    site = serve(
        {
            "/": "".join(f'<li><a href="/go/{n}">a{n}</a><i>i{n}</i>' for n in range(120)),
            **pages,
            "/more": "<p>opened</p>",
        }
    )
    site.pages |= {f"/go/{n}": Reply(status=302, headers={"location": f"/item/{n}"}) for n in range(120)}

    def templates(listed, own):
        loop = {
            "do": "loop",
            "css": "li",
            "steps": [extract(**listed), {"do": "follow", "css": "a", "carry": True}],
        }
        script = [extract(**own), {"do": "open", "url": "'/more'"}, extract(more="//p"), EMIT]
        headers = {"x-key": {"expr": "secret('key')"}}
        return template(site.origin, script=[loop], pattern="/$", name="list", headers=headers), template(
            script=script, key=["title"]
        )

    with ScraperManager(database_url, delay=0) as jig, ScraperManager("fresh.db", delay=0) as fresh:
        jig.templates.add(templates({"label": "./a"}, {"title": "//h1"}))
        jig.crawl(archive=True)
        assert jig.replay().counts == {"unchanged": 120}
        for manager in (jig, fresh):
            manager.templates.add(
                templates({"label": "./a", "note": "./i"}, {"title": "//h1", "bold": "//b"})
            )
        requests, before = len(site.log), fields(jig)
        changes = json_lines(webjig("replay", "--dry-run", "--json", "--db", database_url))
        assert (len(changes), set(changes[0]["fields"]), fields(jig)) == (120, {"note", "bold"}, before)
        assert "120 changed" in webjig("replay", "--db", database_url).stderr
        assert len(site.log) == requests
        fresh.crawl()
        assert fields(jig) == fields(jig, current=True) == fields(fresh)
        assert jig.records.search("i7").total == 1
    (file,) = Path("archive").glob("*.warc.gz")
    checked = subprocess.run(
        [Path(sys.executable).with_name("warcio"), "check", "-v", file], capture_output=True, text=True
    )
    assert (checked.returncode, "digest pass" in checked.stdout, "fail" in checked.stdout) == (0, True, False)
    assert not any(secret in gzip.decompress(file.read_bytes()) for secret in (b"hunter2", b"cookie1"))


def test_an_old_page_never_overwrites_a_newer_record(jig, serve):
    site = serve(item_pages(2))
    jig.templates.add(template(site.origin))
    jig.crawl(archive=True)
    time.sleep(1)
    site.pages["/item/0"] = "<h1>newer</h1>"
    jig.crawl()
    assert jig.replay().counts == {"older": 1, "unchanged": 1}
    assert sorted(record["title"] for record in jig.records.iterate()) == ["1", "newer"]


def test_an_outdated_page_only_fills_empty_fields(jig, serve):
    site = serve({"/item": "<h1>Kettle</h1><b>Acme</b>"})

    def use(**own):
        jig.templates.add(template(f"{site.origin}/item", script=[extract(**own), EMIT]))

    use(title="//h1")
    jig.crawl(archive=True)
    site.pages["/item"] = "<h2>Kettle</h2><b>Acme</b>"
    use(title="//h2")
    jig.crawl()
    assert jig.replay().counts == {"older": 1}
    use(title="//h1 | //h2", maker="//b")
    assert jig.replay().counts == {"changed": 1}


def test_browser_pages_are_replayed_and_a_new_action_is_reported(jig, serve):
    site = serve(
        {
            "/item": "<button onclick=\"p.innerHTML = '<b>1</b><i>2</i>'\">x</button><p id=p></p><a href=#>y</a>"
        }
    )
    click = {"do": "click", "css": "button"}

    def use(*script):
        jig.templates.add(template(f"{site.origin}/item", script=[*script, EMIT], fetch="browser"))

    use(click, extract(b="//b"))
    jig.crawl(archive=True)
    use(click, extract(b="//b", i="//i"))
    assert jig.replay().counts == {"changed": 1}
    use({"do": "click", "css": "a"}, extract(b="//b"))
    assert "needs that click" in str(jig.replay())
    assert [record["i"] for record in jig.records.iterate()] == ["2"]


def test_replaced_rows_are_not_current_and_a_lost_file_is_named(jig, serve):
    site = serve({"/item": "<li>a<b>1</b><li>b<b>2</b>"})

    def use(**own):
        jig.templates.add(
            template(
                f"{site.origin}/item", script=[{"do": "loop", "css": "li", "steps": [extract(**own), EMIT]}]
            )
        )

    use(text=".")
    assert "crawl --archive" in webjig("replay", status=1).stderr
    jig.crawl(archive=True)
    use(text=".", bold="./b")
    assert "2 earlier records stay" in str(jig.replay())
    assert [record["bold"] for record in jig.records.iterate(current=True)] == ["1", "2"]
    next(Path("archive").iterdir()).unlink()
    assert "No such file" in str(jig.replay())
