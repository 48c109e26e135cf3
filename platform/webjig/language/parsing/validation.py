"""Checking a JSON object against declared keys, with errors in the user's terms."""

import json
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from webjig.errors import TemplateError, suggestion

_WANTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "an object",
    "model_type": "an object",
}
_BOUNDS = {
    "greater_than": "must be more than {gt:g}",
    "greater_than_equal": "must be {ge} or more",
    "less_than": "must be less than {lt:g}",
    "less_than_equal": "must be {le:,.0f} or less",
    "too_long": "must have at most {max_length} items",
    "string_too_long": "must have at most {max_length} characters",
    "too_short": "must have {min_length} or more items",
    "string_too_short": "must have {min_length} or more characters",
}
_ATTRIBUTE = "; select the attribute itself: a::attr(href) in CSS, //a/@href in XPath"
# Keys that people bring from other tools, or that spelling alone would not lead to.
_OTHER_WORDS = {
    "steps": "script",
    "script": "code",
    "selector": "css",
    "start_urls": "seeds",
    "urls": "seeds",
    "depth": "max_depth",
    "regex": "url_pattern",
    "multiple": "all",
    "condition": "test",
    "then": "steps",
    "set": "sets",
    "transform": "then",
    "limit": "max",
    "items": "over",
    "expression": "expr",
    "jsonpath": "jmespath",
    "data": "form",
}


def join_path(path: str, key: str | int | None) -> str:
    """The JSON path of a member."""
    if key is None:
        return path
    if isinstance(key, int):
        return f"{path}[{key}]"
    return (
        f"{path}.{key}"
        if key.replace("-", "_").isidentifier()
        else f"{path}[{json.dumps(key, ensure_ascii=False)}]"
    )


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=repr)
    return text if len(text) <= 50 else f"{text[:47]}..."


class Schema(BaseModel):
    """A JSON object whose keys are the annotated attributes of a subclass."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)
    # For the JSON Schema: the JSON types that may stand for the object, and the keys of
    # `nested_shapes` that hold one such object and not a list or a table of them.
    short_forms: ClassVar[tuple[str, ...]] = ()
    whole_keys: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def nested_shapes(cls) -> "dict[str, type[Schema] | str]":
        """By key, what is inside a value that is checked later: a schema, "step" or "processor"."""
        return {}

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def read(cls, data: Any, path: str) -> Self:
        """The object, or a TemplateError that names the place of each fault."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise TemplateError("\n".join(cls._faults(error, data, path))) from None

    @classmethod
    def _faults(cls, error: ValidationError, data: Any, path: str) -> list[str]:
        faults: list[str] = []
        wanted: dict[str, tuple[Any, list[str]]] = {}
        meant = ""
        for detail in sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden"):
            place, kind, given = _place(path, data, detail["loc"]), detail["type"], detail["input"]
            if kind == "extra_forbidden":
                hint = cls._hint(str(detail["loc"][-1]))
                meant += hint
                faults.append(f"{place}: unknown key{hint or '; the keys are ' + ', '.join(cls.key_names())}")
            elif kind == "missing":
                if repr(detail["loc"][-1]) not in meant:
                    faults.append(f"{place}: the key {detail['loc'][-1]!r} is missing")
            elif kind in _WANTED:
                wanted.setdefault(place, (given, []))[1].append(_WANTED[kind])
            elif kind in _BOUNDS:
                faults.append(f"{place}: {_BOUNDS[kind].format(**detail['ctx'])}, not {shown(given)}")
            elif kind == "literal_error":
                choices = str(detail["ctx"]["expected"])
                hint = suggestion(str(given), choices.split("'")[1::2])
                faults.append(f"{place}: must be {choices}, not {shown(given)}{hint}")
            else:
                cause = detail["msg"].removeprefix("Value error, ").removeprefix("Input ")
                faults.append(f"{place}: {cause.replace(' after validation', '')}")
        for place, (given, kinds) in wanted.items():
            # Of a union's branches, the one that got furthest is the one that was meant.
            if not any(other.startswith((f"{place}[", f"{place}.")) for other in (*wanted, *faults)):
                hint = cls._rewritten(place.removeprefix(f"{path}."), given, kinds)
                faults.append(
                    f"{place}: must be {' or '.join(dict.fromkeys(kinds))}, not {shown(given)}{hint}"
                )
        return faults

    @classmethod
    def _rewritten(cls, key: str, given: Any, kinds: list[str]) -> str:
        """How to write a value that is of the wrong kind."""
        about = {field.alias or name: field.description or "" for name, field in cls.model_fields.items()}
        if "expression" in about.get(key, "") and "text" in kinds and not isinstance(given, str):
            return f"; an expression is written as text: {json.dumps(repr(given), ensure_ascii=False):.200}"
        if kinds == ["a list"] and isinstance(given, str | dict):
            return f"; write [{shown(given)}]"
        if isinstance(given, str) and (given.isdigit() or given in ("true", "false")):
            return "; leave out the quotes"
        return "; put it in quotes" if "text" in kinds and isinstance(given, int | float) else ""

    @classmethod
    def _hint(cls, key: str) -> str:
        if key in ("attr", "attribute") and "css" in cls.key_names():
            return _ATTRIBUTE
        if _OTHER_WORDS.get(key) in cls.key_names():
            return f"; did you mean {_OTHER_WORDS[key]!r}?"
        return suggestion(key, cls.key_names())


def _place(path: str, data: Any, location: tuple[int | str, ...]) -> str:
    """The JSON path of a fault, without the names of union branches that pydantic puts in."""
    for key in location:
        if (isinstance(data, dict) and key in data) or (isinstance(data, list) and isinstance(key, int)):
            path, data = join_path(path, key), data[key]  # type: ignore[index]
    return path
