"""What a step compiles its keys with. It knows the place in the template, and the variables there."""

import keyword
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from webjig.errors import StepError, TemplateError, suggestion
from webjig.language.expressions import Expression, Script, compile_expression, compile_script
from webjig.language.parsing.validation import Schema, join_path, shown
from webjig.language.plugins.function import FUNCTIONS, compiled_regex
from webjig.language.plugins.registry import Registry
from webjig.language.records.models import Catalog, ModelType
from webjig.language.runtime.context import BUILT_IN_VARIABLES, Action, Context
from webjig.page.selectors import Selector, selector

T = TypeVar("T")
Code = TypeVar("Code", Expression, Script)
Part = TypeVar("Part", bound=Schema)
Key = str | int | None
STEP_CLASSES: Registry[Any] = Registry()  # subclasses of Step, which itself needs this module
# Valid as XPath too, where `p.price` is one element's name and `ul > li` a comparison.
_LIKE_CSS = re.compile(r"[a-z][a-z0-9]*(?:\.[A-Za-z_][\w-]*|\s*>\s*[a-z][a-z0-9]*)+")


@dataclass
class TemplateInfo:
    """What the compiler has learnt of a script."""

    steps: set[str] = field(default_factory=set)
    login_steps: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    secrets: set[str] = field(default_factory=set)
    lookups: set[str] = field(default_factory=set)
    fields: dict[str, str] = field(default_factory=dict)  # name: the path that extracts it
    sets_unknown_fields: bool = False  # by a script or a plug-in
    warnings: list[str] = field(default_factory=list)


class Compiler:
    def __init__(self, catalog: Catalog, model: ModelType | None = None, browser: bool = False) -> None:
        self.catalog = catalog
        self.model = model
        self.browser = browser
        self.path = "$"
        self.info = TemplateInfo()
        # Whether selectors start at a loop's element. None after a step that may have left its page.
        self.in_element_loop: bool | None = False
        self._scopes: list[set[str]] = [set()]
        # For the script and each open loop: the paths of extracts that nothing has read yet.
        self._unread: list[list[str]] = [[]]

    @contextmanager
    def at(self, *keys: Key) -> Iterator[None]:
        outer = self.path
        for key in keys:
            self.path = join_path(self.path, key)
        try:
            yield
        finally:
            self.path = outer

    def fail(self, cause: str, key: Key = None) -> NoReturn:
        raise TemplateError(f"{join_path(self.path, key)}: {cause}") from None

    def warn(self, cause: str, key: Key = None) -> None:
        self.info.warnings.append(f"{join_path(self.path, key)}: {cause}")

    def one_of(self, **choices: T | None) -> tuple[str, T]:
        """The one key of these that was given, with its value."""
        given = [(key, value) for key, value in choices.items() if value is not None]
        if len(given) != 1:
            found = f", not {' and '.join(key for key, _ in given)}" if given else ""
            self.fail(f"give one of {', '.join(choices)}{found}")
        return given[0]

    def selector(self, language: str, query: str, key: Key = "") -> Selector:
        """Compiles "xpath", "css" or "jmespath", by default the value of the key of that name."""
        key = language if key == "" else key
        try:
            compiled = selector(language, query)
        except ValueError as error:
            self.fail(f"{error}{_selector_hint(language, query, str(error))}", key)
        if language == "xpath":
            self._check_xpath_start(query, key)
            if _LIKE_CSS.fullmatch(query):
                self.warn(f'this is read as an XPath, but looks like CSS; write {{"css": "{query}"}}', key)
        return compiled

    def _check_xpath_start(self, query: str, key: Key) -> None:
        if self.in_element_loop and query.lstrip("( ").startswith("//"):
            relative = query.replace("//", ".//", 1)
            self.warn(f"{query} searches the whole page, not the item; for the item, write {relative}", key)

    def may_leave_page(self) -> None:
        """For a step after which the loop's item may be on another page, so that `//` is no mistake."""
        if self.in_element_loop:
            self.in_element_loop = None

    def regex(self, pattern: str, key: Key = None) -> re.Pattern[str]:
        if "\b" in pattern:
            self.fail(r"in JSON, \b is a backspace; for a word boundary write \\b", key)
        try:
            return compiled_regex(pattern)
        except ValueError as error:
            self.fail(str(error), key)

    def expression(self, source: str, key: Key = None, takes_value: bool = False) -> Expression:
        names = self._names() | ({"value"} if takes_value else set())
        return self._code(lambda: compile_expression(source, names, takes_value=takes_value), key)

    def script(self, source: str, key: Key = None) -> Script:
        script = self._code(lambda: compile_script(source, self._names()), key)
        self._scopes[-1] |= script.assigned - {"record"}
        self.info.sets_unknown_fields = True
        return script

    def _code(self, build: Callable[[], Code], key: Key) -> Code:
        try:
            code = build()
        except TemplateError as error:
            self.fail(str(error), key)
        for name in code.functions:
            if FUNCTIONS.all()[name].needs_browser and not self.browser:
                self.fail(f'{name}() needs a browser: set "fetch": "browser"', key)
        for query in code.absolute_xpaths:
            self._check_xpath_start(query, key)
        if "record" in code.variables:
            self.reads_record()
        self.info.functions |= code.functions
        self.info.secrets |= code.secrets
        return code

    def _names(self) -> set[str]:
        return set().union(*self._scopes)

    def declare(self, name: str, key: Key = None) -> None:
        """Makes a variable known to the following steps of this block."""
        if not name.isidentifier() or keyword.iskeyword(name) or name in ("true", "false", "null"):
            self.fail(f"{name!r} can't name a variable: use letters, digits and _, and no keyword", key)
        if name in BUILT_IN_VARIABLES:
            self.fail(f"{name!r} is a built-in variable; choose another name, such as 'my_{name}'", key)
        self._scopes[-1].add(name)

    def sets_fields(self, names: Iterable[str]) -> None:
        self._unread[-1].append(self.path)
        for name in names:
            self.info.fields.setdefault(name, join_path(join_path(self.path, "fields"), name))

    def reads_record(self) -> None:
        for paths in self._unread:
            paths.clear()

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Variables declared inside end with it."""
        self._scopes.append(set())
        try:
            yield
        finally:
            self._scopes.pop()

    @contextmanager
    def own_record(self, hint: str) -> Iterator[None]:
        """The steps compiled inside work on a record that ends with them, so they must read what they set."""
        self._unread.append([])
        yield
        if lost := self._unread.pop():
            raise TemplateError(f"{lost[0]}: nothing sends or reads these fields{hint}")

    def block(self, steps: list[Any], key: Key = None) -> Action:
        """Compiles steps whose variables end with them."""
        with self.at(key), self.scope():
            actions = [self._step(step, number) for number, step in enumerate(steps)]

        async def run(context: Context) -> None:
            context.scopes.append({})
            try:
                for path, action in actions:
                    try:
                        await action(context)
                    except Exception as error:
                        raise located(error, path) from error.__cause__
                    if context.on_step:
                        context.on_step(path, context)
            finally:
                context.scopes.pop()

        return run

    def _step(self, data: Any, number: int) -> tuple[str, Action]:
        with self.at(number):
            step = self.part(data, STEP_CLASSES.all(), "step")
            if step.needs_browser and not self.browser:
                self.fail(f'{step.do} needs a browser: set "fetch": "browser"')
            self.info.steps.add(step.do)
            if step.reads_record:
                self.reads_record()
                self.info.sets_unknown_fields |= step.do != "emit"
            return self.path, step.compile(self)

    def part(self, data: Any, known: dict[str, type[Part]], kind: str) -> Part:
        """The step or processor that an object with a "do" stands for."""
        if not isinstance(data, dict) or not isinstance(data.get("do"), str):
            self.fail(f'a {kind} is an object with "do", such as {{"do": "{min(known)}"}}, not {shown(data)}')
        name = data["do"]
        if name not in known:
            hint = suggestion(name, known) or f"; the known ones are {', '.join(sorted(known))}"
            self.fail(f"unknown {kind} {name!r}{hint}", "do")
        return known[name].read({key: value for key, value in data.items() if key != "do"}, self.path)


def located(error: Exception, path: str) -> StepError:
    """The error as a StepError that names the innermost place. A plug-in's own bug costs only the page."""
    failure = error if isinstance(error, StepError) else StepError(f"{type(error).__name__}: {error}")
    failure.path = failure.path or path
    return failure


def _selector_hint(language: str, query: str, error: str) -> str:
    if unknown := re.search(r"pseudo-class :([\w-]+)\S* is unknown", error):
        if unknown[1] in ("first", "last", "eq", "lt", "gt", "even", "odd"):
            return "; it is jQuery's. A field takes the first match; for another, write :nth-of-type() or (//a)[2]"
        if unknown[1] in ("text", "text-is", "has-text"):
            return "; for an element's own text write ::text, and to test it :contains('words')"
        if re.search(rf"[.#][\w-]+:{unknown[1]}(?![\w(-])", query):
            return r"; if the colon is part of a name, escape it: \\: in JSON"
        return ""
    other = {"xpath": "css", "css": "xpath"}.get(language)
    try:
        return f'; if it is {selector(other, query).language}, write {{"{other}": ...}}' if other else ""
    except ValueError:
        return ""
