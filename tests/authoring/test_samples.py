import json
import os
import pty
from pathlib import Path

import pytest

from support.crawling import EMIT, extract, template, webjig
from webjig import SamplesChanged


def write(**fields):
    Path("t.json").write_text(json.dumps(template(script=[extract(**fields), EMIT])))


def test_samples_guard_revisions_and_travel_with_the_template(serve):
    site = serve({"/item": "<h1>Kettle</h1><h2>Copper</h2>"})
    write(title="//h1")
    webjig("template", "try", "t.json", f"{site.origin}/item", "--save")
    assert "passes" in webjig("template", "test").stdout
    Path("all.json").write_text(webjig("template", "export").stdout)
    write(title="//h2")
    assert 'record 1: title: "Kettle" -> "Copper"' in webjig("template", "add", "t.json", status=1).stderr
    for answer, status in ((b"n\n", 1), (b"y\n", 0)):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        assert "Store it" in webjig("template", "add", "t.json", status=status, stdin=terminal).stderr
        os.close(keyboard)
        os.close(terminal)
    webjig("template", "test")
    webjig("template", "rollback", "items", 1, status=1)
    webjig("template", "rollback", "items", 1, "--accept")
    webjig("template", "add", "all.json", "--db", "other.db")
    assert "1 passed" in webjig("template", "test", "--db", "other.db").stderr
    webjig("template", "add", "t.json", "--db", "other.db", status=1)
    webjig("template", "forget", "items", "--db", "other.db")
    webjig("template", "add", "t.json", "--db", "other.db")
    assert len(site.log) == 1


def test_a_sample_keeps_what_clicks_and_scripts_showed(jig, serve):
    rows = "const t = document.body.appendChild(document.createElement('table'));"
    rows += "t.appendChild(document.createElement('tr')).append(this.id)"
    site = serve(
        {
            "/item": f'<button id=a onclick="{rows}">A</button><a href=/more>m</a><a href=/more?2>m</a>',
            "/more": "<h1>More</h1>",
        }
    )
    each = {
        "do": "loop",
        "css": "a",
        "steps": [{"do": "click", "xpath": "."}, extract(title="//h1", n={"expr": "n"}), EMIT],
    }
    script = [
        {"do": "click", "css": "button"},
        {"do": "run-js", "code": "6 * 7", "as": "n"},
        extract(row="//table/tr"),
        each,
    ]
    body = template(script=script, fetch="browser")
    jig.try_template(body, f"{site.origin}/item", save=True)
    assert jig.templates.samples("items")[0].records == [{"row": "a", "title": "More", "n": 42}] * 2
    with pytest.raises(SamplesChanged, match="needs that click"):
        jig.templates.add(body | {"script": [{"do": "click", "css": "a"}, *script]})
