"""Fuzzes one parser with atheris: python bench/fuzz/fuzz.py TARGET -max_total_time=60

The targets are expression, js_object, table, number, date and seed. Install atheris first; other flags go
to libFuzzer. The tests' cases are the first inputs.
"""

import json
import sys
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import atheris

with atheris.instrument_imports(include=["webjig", "webjig_processors"]):
    from webjig.errors import StepError, TemplateError
    from webjig.language.expressions import compile_expression, compile_script
    from webjig.language.parsing.dates import read_date, utc_text
    from webjig.language.parsing.numbers import read_number
    from webjig.language.runtime.context import Context
    from webjig.language.template.seeds import Seed
    from webjig.page.page import Page
    from webjig.page.urls import endpoint_of, site_of
    from webjig_processors.functions.javascript import js_object
    from webjig_processors.functions.table import table

CASES = Path(__file__).parents[2] / "tests/expressions/cases"


def context_on(html: str) -> Context:
    page = Page("https://shop.example/", html.encode(), {"content-type": "text/html; charset=utf-8"})
    return Context(SimpleNamespace(page=page))


def fuzz_expression(text: str) -> None:
    for compile_ in (compile_expression, compile_script):
        with suppress(TemplateError, StepError):
            context = context_on("<p>1")
            json.dumps([compile_(text, [])(context), context.record], allow_nan=False)


def fuzz_js_object(text: str) -> None:
    try:
        found = js_object(text)
    except ValueError as error:
        assert "nested" in str(error)
    else:
        json.dumps(found, allow_nan=False)


def fuzz_table(text: str) -> None:
    assert len({tuple(row) for row in table(context_on(text))}) <= 1


def fuzz_number(text: str) -> None:
    json.dumps([read_number(text), read_number(text, "de")], allow_nan=False)


def fuzz_date(text: str) -> None:
    moment = read_date(text, datetime(2024, 6, 15, tzinfo=UTC), UTC, None)
    assert moment is None or len(utc_text(moment)) == 20


def fuzz_seed(text: str) -> None:
    try:
        urls = list(islice(Seed(text).urls({"word": "a b/[1-2]", "site": "http://a.example"}), 20))
    except ValueError as error:
        assert type(error) is ValueError
        return
    assert urls
    for url in urls:
        assert site_of(url) and endpoint_of(url)


def quoted(case: dict) -> str:
    return case["expression"].split("'")[1]


# Each target's function, its files of cases, and where a case holds an input.
TARGETS = {
    "expression": (
        fuzz_expression,
        ["syntax", "faults", "scripts"],
        lambda case: case.get("expression") or "\n".join(case.get("script", [])),
    ),
    "js_object": (fuzz_js_object, ["js_object"], lambda case: case["variables"]["text"]),
    "table": (fuzz_table, ["table"], lambda case: case["page"]),
    "number": (fuzz_number, ["number"], quoted),
    "date": (fuzz_date, ["dates"], quoted),
    "seed": (fuzz_seed, [], None),
}
SEEDS = ["http://a.example/?p=[1-50]&q={word}", "{site}/[001-100:7]/[9-1]", "https://[::1]:[80-81]/#[0-0]"]

if __name__ == "__main__":
    run, files, input_of = TARGETS[sys.argv[1]]
    corpus = Path(tempfile.mkdtemp(prefix="webjig-fuzz-"))
    for name in files:
        for number, case in enumerate(json.loads((CASES / f"{name}.json").read_bytes())):
            (corpus / f"{name}-{number}").write_bytes(input_of(case).encode())
    for number, seed in enumerate(SEEDS if run is fuzz_seed else ()):
        (corpus / f"seed-{number}").write_text(seed)
    flags = [f"-artifact_prefix={corpus}/", "-timeout=20", *sys.argv[2:]]
    atheris.Setup([sys.argv[0], str(corpus), *flags], lambda data: run(data.decode(errors="ignore")))
    atheris.Fuzz()
