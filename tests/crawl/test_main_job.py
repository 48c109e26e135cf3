"""The whole way, from a template stored by SQL to Solr and ActiveMQ."""

import asyncio
import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from sqlalchemy import create_engine, text

from support.crawling import (
    EMIT,
    WEBJIG,
    extract,
    item_pages,
    json_lines,
    links,
    paths,
    template,
    titles,
    webjig,
)
from support.loopback import NOT_FOUND, Reply
from support.services import free_port
from webjig import ScraperManager, TemplateError, UsageError

MANUAL = min(Path("/usr/share/doc").glob("postgresql-doc-[0-9]*/html"))


def by_sql(url, statement, **values):
    engine = create_engine(url)
    with engine.begin() as connection:
        connection.execute(text(statement), values)
    engine.dispose()


def manual_page(request):
    file = MANUAL / request.path[1:]
    return (
        Reply(file.read_bytes(), type="text/html") if file.suffix == ".html" and file.exists() else NOT_FOUND
    )


def test_the_sql_commands_of_the_postgresql_manual(database_url, serve, solr, activemq):
    site = serve({"*": manual_page})
    commands = sum("refnamediv" in file.read_text() for file in MANUAL.glob("sql-*.html"))
    assert commands == 183 or "doc-15" not in str(MANUAL)
    fields = extract(
        command={"css": ".refentrytitle"}, purpose={"css": ".refnamediv p", "between": ["— ", "\n"]}
    )
    script = [{"do": "if", "test": "css('.refnamediv')", "steps": [fields, EMIT]}]
    body = template(
        f"{site.origin}/index.html",
        script=script,
        pattern=r"/sql-\w+[\w-]*\.html$",
        sets=["manual"],
        key=["command"],
    )
    db, core, queue = ("--db", database_url), solr.new_core(), f"manual-{free_port()}"
    webjig("template", "list", *db)
    by_sql(database_url, "INSERT INTO templates (name, body) VALUES ('items', :body)", body=json.dumps(body))
    said = webjig(
        "crawl",
        "manual",
        "--delay",
        0,
        "--per-host",
        8,
        "--solr",
        core,
        "--activemq",
        activemq.url(queue),
        *db,
    )

    assert f"{commands} new" in said.stderr
    assert len(paths(site)) == len(set(paths(site))) > 1000
    records = {record["_id"]: record for record in json_lines(webjig("export", *db))}
    assert len(records) == commands
    assert {document["id"] for document in solr.select(core)} == records.keys()
    assert {(sent := json.loads(message))["_id"]: sent for _, message in activemq.drain(queue)} == records
    for where in ((), ("--solr", core)):
        (hit,) = json_lines(webjig("search", "purpose:garbage", "--json", *where, *db))
        assert (hit["command"], hit) == ("VACUUM", records[hit["_id"]])


def test_a_template_broken_by_sql_stops_only_a_crawl_that_selects_it(jig, serve):
    site = serve(item_pages(1))
    jig.templates.add(template(site.origin, sets=["good"]), template(site.origin, name="other", sets=["bad"]))
    by_sql("sqlite:///webjig.db", "UPDATE templates SET body = '{oops' WHERE name = 'other'")
    for names in ([], ["bad"], ["other"]):
        with pytest.raises(TemplateError, match="template other, revision 2: line 1, column 2"):
            jig.crawl(*names)
    with pytest.raises(UsageError, match="did you mean 'good'"):
        jig.crawl("god")
    assert site.log == []
    assert jig.crawl("good").records["new"] == 1


def test_records_wait_in_the_outbox_for_a_sink_that_is_down(jig, serve, activemq):
    jig.templates.add(template(serve(item_pages(3)).origin))
    with activemq.killed():
        url = activemq.url("late").replace("//", "//me:hunter2@")
        said = webjig("crawl", "--delay", 0, "--activemq", url, status=1).stderr
    assert "3 undelivered" in said
    assert "webjig deliver" in said
    assert "hunter2" not in said
    webjig("deliver", "--activemq", activemq.url("late"), *["--wait", 20])
    assert len(activemq.drain("late")) == 3


def test_python_inside_a_running_event_loop(serve):
    site = serve(item_pages(2))

    async def notebook():
        with ScraperManager("notebook.db", delay=0, workers=1) as jig:
            jig.templates.add(template(site.origin))
            tried = jig.try_template("items", f"{site.origin}/item/1")
            blocking, awaited = jig.crawl(), await jig.start()
            return (
                tried.records[0]["title"],
                blocking.records["new"],
                awaited.records["unchanged"],
                titles(jig),
            )

    assert asyncio.run(notebook()) == ("1", 2, 2, ["0", "1"])


def test_the_summary_names_failures_rejects_limits_and_idle_templates(jig, serve):
    pages = {"/": links("/item/1", "/item/empty", "/gone", "/gone/too"), "/item/empty": "<p>"}
    site = serve(pages | {"/item/1": "<h1>One</h1>" + links("/item/deep")})
    required = [extract(title={"css": "h1", "required": True}), EMIT]
    broken = [extract(n={"expr": "1 / 0"}), EMIT]
    jig.templates.add(
        template(site.origin, script=required, max_depth=1),
        template(name="idle", pattern="nothing"),
        template(name="broken", pattern="/item/1", script=broken),
    )
    done = webjig("crawl", "--delay", 0)
    assert done.stdout == ""
    for words in ("3 fetched, 2 failed", "1 new, 1 rejected", "2 x HTTP 404", "items: title: it is required"):
        assert words in done.stderr
    for words in ("broken: $.script[0].fields.n", "max_depth cut the crawl short: 1", "idle matched no page"):
        assert words in done.stderr
    assert "\x1b" not in done.stderr


def test_a_crawl_fails_when_no_seed_can_be_fetched(jig, serve):
    jig.templates.add(template(f"http://127.0.0.1:{free_port()}/", serve({}).origin))
    said = webjig("crawl", "--retries", 0, status=1).stderr
    assert "connection refused" in said
    assert "No seed could be fetched" in said


def test_a_terminal_gets_live_progress(jig, serve):
    jig.templates.add(template(serve(item_pages(8)).origin))
    terminal, theirs = pty.openpty()
    crawl = subprocess.Popen(
        [WEBJIG, "crawl", "--delay", "0.2"], stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):  # the terminal's other end closes
        while True:
            shown += os.read(terminal, 4096)
    assert crawl.wait() == 0
    assert shown.count(b" left, ") > 1
    assert b"\x1b[2K" in shown
    assert b"8 new" in shown


def test_a_click_reveals_data_and_the_browser_gets_only_the_pages_that_need_it(jig, serve):
    shop = """<h1>Kettle</h1><button onclick="fetch('/stock').then(r => r.text()).then(t => n.textContent = t)">
        </button><p id="n"></p>"""
    site = serve({"/": links("/item/1", "/go", "/plain"), "/item/1": shop, "/item/2": shop, "/stock": "7"})
    site.pages |= {
        "/go": Reply("", 302, headers={"Location": "/item/2"}),
        "/plain": "<h1>Plain</h1><script src=/s.js></script>",
    }
    script = [{"do": "click", "css": "button"}, extract(title="//h1", stock="//p"), EMIT]
    jig.templates.add(
        template(script=script, fetch="browser"),
        template(name="again", script=[extract(title="//h1", stock="//p"), EMIT], fetch="browser"),
        template(site.origin, name="plain", pattern="/plain"),
    )
    assert jig.crawl().problems == []
    found = sorted((record["_template"], record.get("stock")) for record in jig.records.iterate())
    assert found == [("again", ""), ("again", ""), ("items", "7"), ("items", "7"), ("plain", None)]
    assert "/s.js" not in site.hits


def test_links_that_scripts_make_are_followed_for_a_browser_template(jig, serve):
    front = "<script>document.write('<a href=\"#/item/1\">1</a><a href=/item/2>2</a>')</script>"
    router = "<h1></h1><script>document.querySelector('h1').textContent = location.hash</script>"
    site = serve({"/": front + router, "/item/2": "<h1>Two</h1>"})
    jig.templates.add(template(site.origin, fetch="browser"))
    jig.crawl()
    assert titles(jig) == ["#/item/1", "Two"]


def test_a_missing_browser_is_told_before_any_request(jig, serve):
    site = serve(item_pages(1))
    jig.templates.add(template(site.origin, fetch="browser"))
    said = webjig("crawl", status=1, env=os.environ | {"WEBJIG_BROWSER": "/no/such/chromium"}).stderr
    assert (said.count("\n"), site.log) == (1, [])
    assert "/no/such/chromium" in said
