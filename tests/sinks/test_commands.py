import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.services import free_port


@pytest.fixture
def webjig(store):
    store.save(
        {"a": {"title": "red \x1b[2J[bold]chair", "price": 10}, "b": {"title": "red table", "price": 20}}
    )

    def run(*arguments, status=0):
        command = [Path(sys.executable).with_name("webjig"), *arguments, "--db", store.location]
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


def test_deliver_to_both(webjig, solr, activemq):
    core = f"{solr.base}/by_command"
    assert "created the core" in webjig("solr", "init", core).stderr
    webjig("deliver", "--solr", core, "--activemq", activemq.url("by-command"))
    assert [hit["_id"] for hit in lines(webjig("search", "table", "--solr", core, "--json"))] == ["b"]
    assert len(activemq.drain("by-command")) == 2


def test_the_plug_in_of_the_manual(webjig, store, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/sinks.md").read_text()
    (plugin := tmp_path / "lines.py").write_text(manual.split("```python")[1].split("```")[0])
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
