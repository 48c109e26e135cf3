"""JSON laid out as a person would write a template."""

import json
from typing import Any

_WIDTH = 100


def one_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def laid_out(value: Any, indent: str = "") -> str:
    """JSON in which whatever fits on a line stays on one."""
    if len(indent + one_line(value)) <= _WIDTH or not isinstance(value, dict | list):
        return one_line(value)
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + laid_out(each, inner) for each in value) + f"\n{indent}]"
    members = (f"{inner}{one_line(key)}: {laid_out(each, inner)}" for key, each in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"
