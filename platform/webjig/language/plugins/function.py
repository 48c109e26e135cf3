"""The interface of a function in expressions, for built-in ones and plug-ins alike.

@function(examples={"shout('hi')": "HI!"})
def shout(text: str) -> str:
    "The text in capitals."
    return text.upper() + "!"
"""

import inspect
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints, overload

from webjig.language.plugins.registry import Registry
from webjig.language.runtime import secrets
from webjig.language.runtime.context import Context
from webjig.page.selectors import selector

F = TypeVar("F", bound=Callable[..., Any])
_REGEX_HINTS = {
    "nothing to repeat": "for any text, write .* and not *",
    "unknown extension ?<": "a named group is (?P<name>...)",
    r"bad escape \p": r"for a letter of any script, write [^\W\d_]",
    "look-behind requires": "match what goes before, and put the part that you want in a group",
}


@dataclass(frozen=True, eq=False)
class Check:
    """In `Annotated`: run on a literal argument when a template is saved. It raises ValueError."""

    run: Callable[[str], object]
    needs_literal: bool = False


@lru_cache(maxsize=512)
def compiled_regex(pattern: str) -> re.Pattern[str]:
    if "\b" in pattern:
        raise ValueError(r"'\b' is a backspace here; for a word boundary put r before the quote: r'\b'")
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        hint = next((f"; {hint}" for fault, hint in _REGEX_HINTS.items() if fault in str(error)), "")
        raise ValueError(f"{pattern!r:.200} is not a valid regex: {error}{hint}") from None


def _check_secret_name(name: str) -> None:
    if not secrets.NAME.fullmatch(name):
        raise ValueError("a secret's name has only letters, digits and underscores")


XPATH = Check(partial(selector, "xpath"))
SECRET = Check(_check_secret_name, needs_literal=True)
XPathQuery = Annotated[str, XPATH]
CssQuery = Annotated[str, Check(partial(selector, "css"))]
JmesPathQuery = Annotated[str, Check(partial(selector, "jmespath"))]
Regex = Annotated[str, Check(compiled_regex)]
SecretName = Annotated[str, SECRET]
Key = Callable[[Any], Any]  # a parameter of this type takes a lambda, or a function's name

_JSON_TYPES: dict[Any, tuple[type, ...]] = {
    **{kind: (kind,) for kind in (str, int, bool, list, dict, NoneType)},
    float: (float, int),
}


@dataclass(frozen=True)
class Parameter:
    """What a parameter's annotation asks of its argument."""

    name: str
    types: tuple[type, ...] | None  # None for any value
    check: Check | None
    takes_lambda: bool

    @classmethod
    def annotated(cls, name: str, annotation: Any) -> "Parameter":
        kinds, check = [], None
        pending = [annotation]
        for part in pending:
            if get_origin(part) is Annotated:
                pending.append(get_args(part)[0])
                check = next((extra for extra in get_args(part) if isinstance(extra, Check)), check)
            elif get_origin(part) in (Union, UnionType):
                pending += get_args(part)
            else:
                kinds.append(get_origin(part) or part)
        is_simple = all(kind in _JSON_TYPES for kind in kinds)
        types = tuple(exact for kind in kinds for exact in _JSON_TYPES[kind]) if is_simple else None
        return cls(name, types, check, Callable in kinds)


@dataclass(frozen=True, eq=False)
class Function:
    """A Python function that expressions can call. Its signature is read when first needed."""

    run: Callable[..., Any]
    name: str
    aliases: tuple[str, ...] = ()
    examples: Mapping[str, Any] = field(default_factory=dict)  # expression: result
    page: str = ""  # the HTML that the examples run on
    needs_browser: bool = False
    instant: bool = False  # its cost does not grow with its arguments

    @property
    def doc(self) -> str:
        return inspect.getdoc(self.run) or ""

    @cached_property
    def _annotations(self) -> dict[str, Any]:
        try:
            return get_type_hints(self.run, include_extras=True)
        except (NameError, TypeError):  # a name imported only for type checkers
            return dict(getattr(self.run, "__annotations__", {}))

    @cached_property
    def takes_context(self) -> bool:
        first = next(iter(inspect.signature(self.run).parameters), "")
        return self._annotations.get(first) in (Context, "Context")

    @cached_property
    def declared(self) -> inspect.Signature:
        """The signature as an expression sees it: without the context."""
        parameters = list(inspect.signature(self.run).parameters.values())
        return inspect.Signature(parameters[self.takes_context :])

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return {
            name: Parameter.annotated(name, self._annotations.get(name, Any))
            for name in self.declared.parameters
        }

    @property
    def signature(self) -> str:
        """For the manual, such as "css(query, html=null)"."""
        return f"{self.name}({', '.join(map(_written, self.declared.parameters.values()))})"


def _written(parameter: inspect.Parameter) -> str:
    stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(parameter.kind.name, "")
    if parameter.default is parameter.empty:
        return stars + parameter.name
    try:
        return f"{parameter.name}={json.dumps(parameter.default)}"
    except TypeError:
        return f"{parameter.name}=..."


FUNCTIONS: Registry[Function] = Registry()  # by name, and by each alias


@overload
def function(run: F, /) -> F: ...
@overload
def function(
    *,
    name: str | None = None,
    aliases: Sequence[str] = (),
    examples: Mapping[str, Any] | None = None,
    page: str = "",
    needs_browser: bool = False,
    instant: bool = False,
) -> Callable[[F], F]: ...
def function(
    run: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    aliases: Sequence[str] = (),
    examples: Mapping[str, Any] | None = None,
    page: str = "",
    needs_browser: bool = False,
    instant: bool = False,
) -> Any:
    """Lets expressions call a Python function, by its own name without a trailing underscore.

    A first parameter annotated `Context` is supplied by the engine. Arguments are checked against
    annotations made of str, int, float, bool, list, dict and None. Raise ValueError for a wrong one.
    """

    def register(run: F) -> F:
        other_names = (aliases,) if isinstance(aliases, str) else tuple(aliases)
        own_name = name or run.__name__.removesuffix("_")
        made = Function(run, own_name, other_names, examples or {}, page, needs_browser, instant)
        for each in (own_name, *other_names):
            FUNCTIONS.add(each, made, run.__module__)
        return run

    return register(run) if run else register
