import io
import json
import subprocess
from pathlib import Path

import openpyxl
import pytest
from pyarrow import parquet

from support.crawling import EMIT, WEBJIG, extract, template
from support.loopback import Reply
from support.services import free_port
from webjig import ScraperManager


@pytest.fixture
def webjig(store):
    store.save(
        {"a": {"title": "red \x1b[2J[bold]chair", "price": 10}, "b": {"title": "red table", "price": 20}}
    )

    def run(*arguments, status=0):
        command = [WEBJIG, *arguments, "--db", store.location]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_search(webjig):
    table = webjig("search", "chair", "--highlight", "--facet", "price")
    assert "[bold]«chair»" in table.stdout
    assert "\x1b" not in table.stdout
    assert "1 record found" in table.stderr
    assert lines(
        webjig("search", "red", "--sort", "-price", "--limit", "1", "--fields", "price", "--json")
    ) == [{"price": 20}]
    assert [hit["_id"] for hit in lines(webjig("search", "-chair", "--all", "--json"))] == ["b"]
    assert "no option --jsn" in webjig("search", "red", "--jsn", status=2).stderr


def test_export(webjig, store):
    assert lines(webjig("export")) == list(store.records.iterate())
    assert webjig("export", "--format", "csv").stdout.startswith("\ufefftitle,price,_id")


def test_binary_exports_go_through_a_pipe(webjig, store):
    def piped(format):
        return io.BytesIO(
            subprocess.check_output([WEBJIG, "export", "--format", format, "--db", store.location])
        )

    assert parquet.read_table(piped("parquet"))["price"].to_pylist() == [10, 20]
    assert [cell.value for cell in openpyxl.load_workbook(piped("xlsx")).active["B"]] == ["price", 10, 20]


def test_changes(webjig, store, serve):
    story, site = "word " * 50, serve({})
    fields = extract(title={"jmespath": "title"}, price={"jmespath": "price"}, story={"jmespath": "story"})
    script = [{"do": "loop", "jmespath": "[*]", "steps": [fields, EMIT]}]
    with ScraperManager(store.location, delay=0, workers=1) as jig:
        jig.templates.add(template(f"{site.origin}/item", script=script, key=["title"]))
        for price, ending, other in ((10, "old", "table"), (12, "new", "lamp")):
            rows = [{"title": "chair", "price": price, "story": story + ending}, {"title": other}]
            site.pages["/item"] = Reply(json.dumps(rows), type="application/json")
            jig.crawl()
    table = webjig("changes")
    price, long_text, new, gone = (line.split() for line in table.stdout.splitlines()[1:])
    assert price == ["changed", "chair", "price", "10", "12", f"{site.origin}/item"]
    assert {'old"', 'new"'} <= set(long_text)
    assert (new[:2], gone[:2]) == (["new", "lamp"], ["gone", "table"])
    assert table.stderr == "1 new, 1 changed, 1 gone\n"
    assert lines(webjig("changes", "--json"))[0]["fields"]["price"] == {"old": 10, "new": 12}


def test_deliver_to_both(webjig, solr, activemq):
    core = f"{solr.base}/by_command"
    assert "created the core" in webjig("solr", "init", core).stderr
    webjig("deliver", "--solr", core, "--activemq", activemq.url("by-command"))
    assert [hit["_id"] for hit in lines(webjig("search", "table", "--solr", core, "--json"))] == ["b"]
    assert len(activemq.drain("by-command")) == 2


def test_the_plug_in_of_the_manual(webjig, store, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/reference/sinks.md").read_text()
    (plugin := tmp_path / "lines.py").write_text(manual.rpartition("```python")[2].split("```")[0])
    webjig("sink", "add", f"lines://{tmp_path}/out.jsonl", "--plugin", plugin)
    assert "no sink or plug-in takes lines://" in webjig("deliver", "--wait", "2", status=1).stderr
    webjig("deliver", "--plugin", plugin)
    assert (tmp_path / "out.jsonl").read_text().count("\n") == 2


def test_a_mistyped_sink_is_shown_and_removed(webjig):
    url = f"http://me:hunter2@127.0.0.1:{free_port()}/solr/x"
    results = [webjig("sink", "add", url), webjig("deliver", "--wait", "3", status=1), webjig("sink", "list")]
    results.append(webjig("search", "red", "--solr", url, status=1))
    assert "2 still waiting" in results[1].stderr
    assert len(results[3].stderr.splitlines()) == 1
    assert "hunter2" not in "".join(result.stdout + result.stderr for result in results)
    assert [sink["backlog"] for sink in lines(webjig("sink", "list", "--json"))] == [0, 2]
    webjig("sink", "remove", "1")
    webjig("deliver")
