"""A crawl, a trial, a sample, a replay and the studio's preview give the same records."""

import json
import subprocess
import sys
from pathlib import Path

from support.crawling import template

PLUGIN = """
import json
from msgspec.structs import replace
from webjig.plugin import chains

@chains.pre_fetch.add("sign")
def sign(job):
    return replace(job.request, headers={"x-signed": "signed"})

@chains.post.add("shout")
def shout(job, page, output):
    output.records = [
        replace(record, fields=json.dumps({"title": json.loads(record.fields)["title"].upper()}))
        for record in output.records
    ]
"""
# In a process of its own, since a plug-in stays loaded.
PROGRAM = """
import json, sys
from webjig import ScraperManager
from webjig.studio.context import Studio
from webjig.studio.routes.authoring import DraftRequest, ViewRequest, open_view, preview

url, body = sys.argv[1], json.loads(sys.argv[2])
with ScraperManager(delay=0, workers=1, plugins=["mine.py"]) as jig:
    jig.templates.add(body)
    jig.crawl(archive=True)
    found = {"crawl": list(jig.records.iterate())}
    found["try"] = jig.try_template("items", url, save=True).records
    found["sample"] = jig.templates.samples("items")[0].records
    studio = Studio(jig)
    view = open_view(studio, ViewRequest(url=url, template=body))
    found["studio"] = preview(studio, view.id, DraftRequest(template=body)).trial.records
    jig.templates.add(body | {"script": [{"do": "extract", "fields": {"title": "//h2"}}, {"do": "emit"}]}, accept=True)
    found["replay"] = []
    jig.replay(on_change=lambda change: found["replay"].append(change.record))
print(json.dumps({way: [record["title"] for record in records] for way, records in found.items()}))
"""


def test_plug_in_chains_apply_wherever_a_template_runs(serve):
    site = serve(
        {"/item": lambda request: "<h1>{0}</h1><h2>{0} too</h2>".format(request.headers["x-signed"])}
    )
    Path("mine.py").write_text(PLUGIN)
    url = f"{site.origin}/item"
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, url, json.dumps(template(url))], capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    expected = {way: ["SIGNED"] for way in ("crawl", "try", "sample", "studio")} | {"replay": ["SIGNED TOO"]}
    assert json.loads(done.stdout) == expected
