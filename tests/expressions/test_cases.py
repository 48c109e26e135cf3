"""Runs cases/*.json, and the examples that functions give for the manual.

A case has an `expression` or a `script`, and may have a `page`, `variables` and a `timezone`. It expects a
`result`, a `record`, or words of the error when compiled (`refused`) or when run (`error`).
"""

import json
import re
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from webjig.errors import StepError, TemplateError
from webjig.language.expressions import compile_expression, compile_script
from webjig.language.plugins.function import FUNCTIONS

CASES = [
    pytest.param(case, id=f"{file.stem}-{number}")
    for file in sorted(Path(__file__).with_name("cases").glob("*.json"))
    for number, case in enumerate(json.loads(file.read_text(encoding="utf-8")))
]
EXAMPLES = [
    pytest.param({"expression": source, "result": result, "page": function.page}, id=source)
    for name, function in FUNCTIONS.all().items()
    for source, result in function.examples.items()
    if name == function.name
]


def compiled(case):
    if "script" in case:
        return compile_script("\n".join(case["script"]), case.get("variables", ()))
    return compile_expression(case["expression"], case.get("variables", ()))


@pytest.mark.parametrize("case", CASES + EXAMPLES)
def test_case(case, context_on):
    context = context_on(
        case.get("page", ""),
        scopes=[dict(case.get("variables", {}))],
        timezone=ZoneInfo(case.get("timezone", "UTC")),
    )
    if "refused" in case:
        with pytest.raises(TemplateError, match=re.escape(case["refused"])):
            compiled(case)
    elif "error" in case:
        with pytest.raises(StepError, match=re.escape(case["error"])):
            compiled(case)(context)
    elif "record" in case:
        compiled(case)(context)
        assert context.record == case["record"]
    else:
        result = compiled(case)(context)
        assert result == case["result"], case["expression"]
        assert type(result) is type(case["result"])
