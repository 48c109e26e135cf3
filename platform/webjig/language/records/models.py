"""Models: the fields that a record has, and their types."""

import sys
import types
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from webjig.errors import TemplateError, suggestion
from webjig.language.parsing.validation import Schema, join_path
from webjig.language.plugins.registry import Registry
from webjig.language.records.values import RESERVED_FIELDS, copy_record

TYPES = ("string", "text", "integer", "number", "boolean", "datetime", "url", "image", "json")
_PYTHON_TYPES: dict[Any, str] = {
    str: "string",
    int: "integer",
    float: "number",
    Decimal: "number",
    bool: "boolean",
    datetime: "datetime",
    date: "datetime",
    dict: "json",
    list: "json",
    object: "json",
    Any: "json",
}

_NO_DEFAULT = object()

Text = Annotated[str, "text"]
Url = Annotated[str, "url"]
Image = Annotated[str, "image"]
_T = typing.TypeVar("_T")
Volatile = Annotated[_T, "volatile"]


@dataclass(frozen=True)
class FieldType:
    type: str
    many: bool = False
    required: bool = False
    volatile: bool = False  # a change of it alone makes no new version
    default: Any = field(default=None, hash=False)

    def __str__(self) -> str:
        return self.type + "[]" * self.many


class ModelFieldSchema(Schema):
    type: str
    required: bool = False
    volatile: bool = False
    default: Any = None
    description: str = ""


class ModelSchema(Schema):
    name: str = Field(min_length=1, max_length=200)
    description: str = ""
    key: list[str] = Field(default_factory=list)
    fields: dict[str, Any] = Field(min_length=1)


@dataclass(frozen=True)
class ModelType:
    """A model, whether a class or JSON declared it."""

    name: str
    fields: Mapping[str, FieldType]
    key: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in self.fields:
            if name in RESERVED_FIELDS:
                raise TemplateError(f"{join_path('$.fields', name)}: webjig sets {name} itself")
        for number, name in enumerate(self.key):
            if name not in self.fields:
                hint = suggestion(name, self.fields)
                raise TemplateError(f"$.key[{number}]: {self.name} has no field {name!r}{hint}")

    @classmethod
    def from_json(cls, data: Any) -> Self:
        keys = ModelSchema.read(data, "$")
        fields = {name: _json_field(body, join_path("$.fields", name)) for name, body in keys.fields.items()}
        return cls(keys.name, fields, tuple(keys.key))

    def to_json(self) -> dict[str, Any]:
        def written(field: FieldType) -> Any:
            marks = {mark: True for mark in ("required", "volatile") if getattr(field, mark)}
            marks |= {} if field.default is None else {"default": field.default}
            return {"type": str(field), **marks} if marks else str(field)

        return {
            "name": self.name,
            "key": list(self.key),
            "fields": {n: written(f) for n, f in self.fields.items()},
        }


def _json_field(data: Any, path: str) -> FieldType:
    keys = ModelFieldSchema.read({"type": data} if isinstance(data, str) else data, path)
    name = keys.type.removesuffix("[]")
    if name not in TYPES:
        hint = suggestion(name, TYPES) or f"; the types are {', '.join(TYPES)}"
        raise TemplateError(f"{path}: unknown type {keys.type!r}{hint}")
    return FieldType(name, name != keys.type, keys.required, keys.volatile, keys.default)


class Model:
    """Subclass it to declare a model: `class Part(Model, key=["sku"])`, with annotated fields.

    A field is required unless it may be None, is a list or has a default.
    """

    _key: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, key: Sequence[str] | None = None) -> None:
        if key is not None:
            cls._key = (key,) if isinstance(key, str) else tuple(key)
        try:
            hints = typing.get_type_hints(cls, localns=_stock_names(cls), include_extras=True)
        except NameError as error:
            raise TemplateError(f"{cls.__name__}: {error}; import it at the top of the file") from None
        fields = {
            name: _class_field(hint, f"{cls.__name__}.{name}", getattr(cls, name, _NO_DEFAULT))
            for name, hint in hints.items()
            if typing.get_origin(hint) is not ClassVar
        }
        MODELS.add(cls.__name__, ModelType(cls.__name__, fields, cls._key), cls.__module__)


def _stock_names(model: type) -> dict[str, Any]:
    """For postponed annotations whose types were imported in a function, or for type checkers only."""
    stock = {"Text": Text, "Url": Url, "Image": Image, "Volatile": Volatile, "Any": Any}
    stock |= {"datetime": datetime, "date": date, "Decimal": Decimal}
    return stock | getattr(sys.modules.get(model.__module__), "__dict__", {})


def _class_field(hint: Any, place: str, default: Any) -> FieldType:
    has_default = default is not _NO_DEFAULT
    marks: list[Any] = []
    many, optional = False, has_default
    while origin := typing.get_origin(hint):
        inner = [argument for argument in typing.get_args(hint) if argument is not types.NoneType]
        if origin is Annotated:
            marks += inner[1:]
        elif origin in (typing.Union, types.UnionType) and len(inner) == 1:
            optional = True
        elif origin is list and not many:
            many = optional = True
        else:
            inner = [dict if origin in (dict, list) else repr(hint)]
        hint = inner[0]
    name = next((mark for mark in marks if mark in TYPES), _PYTHON_TYPES.get(hint))
    if name is None:
        known = "str, Text, int, float, bool, datetime, Url, Image, dict, or a list of one of them"
        raise TemplateError(
            f"{place}: a model's field can't be {getattr(hint, '__name__', hint)}; use {known}"
        )
    default = copy_record({"": default})[""] if has_default else None
    return FieldType(name, many, not optional, "volatile" in marks, default)


MODELS: Registry[ModelType] = Registry()


@dataclass
class Catalog:
    """What templates refer to by name, taken from the database so that running one needs none."""

    json_models: dict[str, ModelType] = field(default_factory=dict)
    broken_models: dict[str, str] = field(default_factory=dict)  # name: the fault
    lookups: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @property
    def models(self) -> dict[str, ModelType]:
        return MODELS.all() | self.json_models
