"""The interface of a step, for built-in ones and plug-ins alike."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import Field

from webjig.language.parsing.validation import Schema
from webjig.language.plugins.registry import Registry
from webjig.language.runtime.context import Action, Context
from webjig.language.template.step_compiler import STEP_CLASSES, Compiler
from webjig.page.selectors import Selector


@dataclass(frozen=True)
class Example:
    """For the manual: the script, run on the page, gives the records and follows the links."""

    page: str
    script: list[dict[str, Any]]
    records: list[dict[str, Any]] = field(default_factory=list)
    follows: list[str] = field(default_factory=list)  # paths
    other_pages: dict[str, str] = field(default_factory=dict)  # by path


class Step(Schema):
    """A subclass with a `do` is a step. Its annotated attributes are its keys.

    It overrides `run`, or else `compile` if it has selectors, expressions or steps to compile once.
    """

    do: ClassVar[str]
    needs_browser: ClassVar[bool] = False
    reads_record: ClassVar[bool] = True  # other than through an expression
    example: ClassVar[Example | None] = None

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        if "do" in vars(cls):
            STEPS.add(cls.do, cls, cls.__module__)

    @classmethod
    def nested_shapes(cls) -> dict[str, type[Schema] | str]:
        return {"steps": "step", "else": "step"}

    def compile(self, compiler: Compiler) -> Action:
        return self.run

    async def run(self, context: Context) -> None:
        raise NotImplementedError(f"the step {self.do} has neither run nor compile")


class ElementStep(Step):
    """A step that names an element with `xpath` or `css`."""

    reads_record = False

    xpath: str | None = Field(None, description="The element, as an XPath.")
    css: str | None = Field(None, description="The element, as a CSS selector.")

    def optional_target(self, compiler: Compiler) -> Selector | None:
        return None if self.xpath is None and self.css is None else self.target(compiler)

    def target(self, compiler: Compiler) -> Selector:
        language, query = compiler.one_of(xpath=self.xpath, css=self.css)
        return compiler.selector(language, query)


STEPS: Registry[type[Step]] = STEP_CLASSES
