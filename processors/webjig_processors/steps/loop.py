from collections.abc import Callable
from itertools import count
from typing import Any

from pydantic import Field

from webjig.plugin import Action, Compiler, Context, LimitError, Step, StepError
from webjig.plugin.helpers import (
    Example,
    Expression,
    Item,
    Selector,
    copy_json,
    limits,
    located,
    shown,
)
from webjig_processors.passes import compile_pass, run_pass


class Loop(Step):
    """Runs steps for each item, or while a condition holds.

    In each iteration, `index` counts from 0 and selectors start at the item. An iteration works on its
    own copy of the record, so only changes to variables outlast it.

    A loop over items returns to its own page after each item, and a failed step ends only that
    iteration. A `while` loop stays on the page that it has reached.
    """

    do = "loop"
    reads_record = False
    example = Example(
        page="<table><tr><td>Kettle<td>25<tr><td>Mug<td>6</table>",
        script=[
            {
                "do": "loop",
                "css": "tr",
                "steps": [
                    {"do": "extract", "fields": {"row": {"expr": "index + 1"}, "name": "./td[1]"}},
                    {"do": "emit"},
                ],
            }
        ],
        records=[{"row": 1, "name": "Kettle"}, {"row": 2, "name": "Mug"}],
    )

    xpath: str | None = Field(None, description="The items, as an XPath.")
    css: str | None = Field(None, description="The items, as a CSS selector.")
    jmespath: str | None = Field(None, description="The items, from a JSON page or item.")
    over: str | None = Field(None, description="The items, as an expression that gives a list.")
    condition: str | None = Field(
        None, alias="while", description="An expression, tested before each iteration."
    )
    variable: str = Field("item", alias="as", description="The variable for the item's text or JSON value.")
    max: int | None = Field(
        None,
        ge=0,
        description="The maximum number of iterations. If it is not set, a `while` loop fails after 10,000.",
    )
    steps: list[Any] = Field(min_length=1, description="The steps of each iteration.")

    def compile(self, compiler: Compiler) -> Action:
        choices = {"xpath": self.xpath, "css": self.css, "jmespath": self.jmespath, "over": self.over}
        source, query = compiler.one_of(**choices, **{"while": self.condition})
        path = compiler.path
        if source == "while":
            with compiler.scope():
                compiler.declare("index")
                return self._while(compiler.expression(query, "while"), compile_pass(self.steps, compiler))
        if source == "over":
            expression = compiler.expression(query, "over")
            return self._each(None, lambda context: _items(expression(context)), compiler)
        selector = compiler.selector(source, query)
        return self._each(selector, lambda context: context.select(selector, path), compiler)

    def _while(self, condition: Expression, body: Action) -> Action:
        async def run(context: Context) -> None:
            for index in count() if self.max is None else range(self.max):
                context.scopes.append({"index": index})
                try:
                    if not condition(context):
                        return
                    if self.max is None and index >= limits.WHILE_PASSES:
                        raise LimitError(
                            f"the condition still holds after {index:,} passes; if it should, set max"
                        )
                    await run_pass(body, context, context.loop_item)
                finally:
                    context.scopes.pop()

        return run

    def _each(
        self, selector: Selector | None, items: Callable[[Context], list[Any]], compiler: Compiler
    ) -> Action:
        path, outer = compiler.path, compiler.in_element_loop
        with compiler.scope():
            compiler.declare("index")
            compiler.declare(self.variable, "as")
            compiler.in_element_loop = outer or (selector is not None and not selector.reads_json)
            body = compile_pass(self.steps, compiler)
            compiler.in_element_loop = outer

        async def run(context: Context) -> None:
            tab, parent = context.tab, context.loop_item
            page, document = tab.page, tab.document
            for index, value in enumerate(items(context)[: self.max]):
                bookmark = tab.bookmark()
                value = copy_json(value) if selector else value
                context.scopes.append({"index": index, self.variable: value})
                try:
                    await run_pass(body, context, Item(value, page, document, selector, index, parent))
                except LimitError:
                    raise
                except StepError as error:
                    context.report(located(error, path))
                finally:
                    context.scopes.pop()
                await tab.go_back(bookmark)

        return run


def _items(value: Any) -> list[Any]:
    if value is not None and not isinstance(value, list | dict):
        raise StepError(f"over must give a list, not {shown(value)}")
    return list(value or ())
