"""Fuzzes one parser with atheris: python bench/fuzz/fuzz.py TARGET -max_total_time=60

With no target it lists them. Install atheris first; other flags go to libFuzzer. The tests' cases are the
first inputs.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import atheris

sys.path.append(str(Path(__file__).parents[2] / "tests"))
with atheris.instrument_imports(include=["webjig", "webjig_processors"]):
    from support.parser_checks import CHECKS, context_on
    from webjig.errors import StepError, TemplateError
    from webjig.language.expressions import compile_expression, compile_script
    from webjig.language.parsing.dates import read_date, utc_text
    from webjig.language.parsing.numbers import read_number
    from webjig.language.template.seeds import Seed
    from webjig.page.urls import endpoint_of, site_of
    from webjig_processors.functions.javascript import js_object
    from webjig_processors.functions.table import table

CASES = Path(__file__).parents[2] / "tests/expressions/cases"


def fuzz_expression(text: str) -> None:
    for compile_ in (compile_expression, compile_script):
        with suppress(TemplateError, StepError):
            context = context_on(b"<p>1")
            json.dumps([compile_(text, [])(context), context.record], allow_nan=False)


def fuzz_js_object(text: str) -> None:
    try:
        found = js_object(text)
    except ValueError as error:
        assert "nested" in str(error)
    else:
        json.dumps(found, allow_nan=False)


def fuzz_table(text: str) -> None:
    assert len({tuple(row) for row in table(context_on(text.encode()))}) <= 1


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


def target_named(name: str) -> tuple[Callable[[bytes], None], list[bytes]]:
    if name in CHECKS:
        return CHECKS[name]
    run, files, input_of = TARGETS[name]
    cases = [case for file in files for case in json.loads((CASES / f"{file}.json").read_bytes())]
    inputs = map(input_of, cases) if cases else SEEDS
    return lambda data: run(data.decode(errors="ignore")), [text.encode() for text in inputs]


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(*CHECKS, *TARGETS, sep="\n")
        sys.exit()
    check, inputs = target_named(sys.argv[1])
    corpus = Path(tempfile.mkdtemp(prefix="webjig-fuzz-"))
    for number, data in enumerate(inputs):
        (corpus / f"start-{number}").write_bytes(data)
    flags = [f"-artifact_prefix={corpus}/", "-timeout=20", *sys.argv[2:]]
    atheris.Setup([sys.argv[0], str(corpus), *flags], check)
    atheris.Fuzz()
