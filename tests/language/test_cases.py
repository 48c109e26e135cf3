"""Runs cases/*.json, and the examples that steps give for the manual.

A case has a `script`, and may have more keys of the `template`, a `model`, `lookups`, a `page`, other
`pages` and a `carried` record. ORIGIN stands for the site, whose /echo shows the request. It expects one of:

- `refused`: words of the error when it is saved
- `warnings`: words of each
- `same`: which of "id" and "digest" are equal between its two `runs`
- `records`, `follows`, and words of `errors` and `rejects`; none of those that it leaves out

The last kind runs in both fetch modes, unless it names one.
"""

import json
import re
from html import escape
from pathlib import Path

import jsonschema
import pytest

from support.loopback import Reply
from webjig.authoring.reference.json_schema import template_schema
from webjig.errors import TemplateError
from webjig.language.plugins.step import STEPS
from webjig.language.records.models import Catalog, ModelType
from webjig.language.template.compile import compile_template
from webjig.language.template.lint import warnings_of

SCHEMA = jsonschema.Draft7Validator(template_schema())
CASES = {
    f"{file.stem}: {case['name']}": case
    for file in sorted(Path(__file__).with_name("cases").glob("*.json"))
    for case in json.loads(file.read_text(encoding="utf-8"))
} | {
    f"manual: {name}": {
        "page": step.example.page,
        "pages": step.example.other_pages,
        "script": step.example.script,
        "template": {"fetch": "browser"} if step.needs_browser else {},
        "records": step.example.records,
        "follows": [{"url": f"ORIGIN{path}"} for path in step.example.follows],
    }
    for name, step in STEPS.all().items()
}
RUNS = [
    pytest.param(case, fetch, id=f"{name} ({fetch})")
    for name, case in CASES.items()
    if not case.keys() & {"refused", "warnings", "same"}
    for fetch in ("static", "browser")
    if case.get("template", {}).get("fetch", fetch) == fetch
]


def expecting(key):
    return [pytest.param(case, id=name) for name, case in CASES.items() if key in case]


def compiled(case, **keys):
    catalog = Catalog(lookups=case.get("lookups", {}))
    if "model" in case:
        model = ModelType.from_json(case["model"])
        catalog.json_models[model.name], keys["model"] = model, model.name
    body = {"name": "case", "url_pattern": ".", "script": case["script"], **keys, **case.get("template", {})}
    return compile_template(body, catalog)


def echo(request):
    return f"<p>{request.method} {escape(request.body.decode())} {request.headers.get('X-Note', '')}"


def output_of(case, runner, **keys):
    path, template = case.get("path", "/"), compiled(case, **keys)
    SCHEMA.validate(template.body)
    written = {path: case.get("page") or "<p>", **case.get("pages", {})}
    pages = {path: page if isinstance(page, str) else Reply(**page) for path, page in written.items()}
    return runner.run(template, pages | {"/echo": echo}, path, case.get("carried"))


def assert_words(texts, expected):
    assert len(texts) == len(expected), texts
    for text, words in zip(texts, expected, strict=True):
        assert words in text


@pytest.mark.parametrize(("case", "fetch"), RUNS)
def test_run(case, fetch, runner):
    output = output_of(case, runner, fetch=fetch)
    expected = json.loads(json.dumps(case).replace("ORIGIN", runner.site.origin))
    assert_words([p.reason for p in output.problems if p.kind == "error"], case.get("errors", []))
    rejects = [f"{p.field}: {p.reason}" for p in output.problems if p.kind == "reject"]
    assert_words(rejects, case.get("rejects", []))
    assert [json.loads(record.fields) for record in output.records] == expected.get("records", [])
    for link, wanted in zip(output.links, expected.get("follows", []), strict=True):
        request = link.request
        found = {"url": request.url, "method": request.method, "carried": request.carried}
        found["body"] = request.body and request.body.decode()
        plain = {"method": "GET", "body": None, "carried": None}
        options = {"same_depth": link.same_depth, "priority": link.priority}
        assert found | options == plain | options | wanted


@pytest.mark.parametrize("case", expecting("refused"))
def test_refused(case):
    with pytest.raises(TemplateError, match=re.escape(case["refused"])) as refusal:
        compiled(case)
    assert str(refusal.value).startswith("$")


@pytest.mark.parametrize("case", expecting("warnings"))
def test_warnings(case):
    assert_words(warnings_of(compiled(case)), case["warnings"])


@pytest.mark.parametrize("case", expecting("same"))
def test_identity(case, runner):
    first, second = (output_of(case | run, runner).records for run in case["runs"])
    assert len({record.id for record in first}) == len(first) > 0
    for mark in ("id", "digest"):
        is_same = {getattr(record, mark) for record in first} == {getattr(record, mark) for record in second}
        assert is_same == (mark in case["same"]), mark
