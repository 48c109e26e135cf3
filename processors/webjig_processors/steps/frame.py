from typing import Any

from pydantic import Field

from webjig.plugin import Action, Compiler, Context, ElementStep, StepError
from webjig.plugin.helpers import Example


class Frame(ElementStep):
    """Runs steps inside an `<iframe>`, whatever its origin.

    Selectors there start at the frame's whole page, and `url` is the frame's. The record is the same one,
    so fields extracted inside are still there afterwards.
    """

    do = "frame"
    needs_browser = True
    example = Example(
        page='<h1>Kettle</h1><iframe src="/reviews"></iframe>',
        other_pages={"/reviews": "<h1>4.5 stars</h1>"},
        script=[
            {"do": "frame", "css": "iframe", "steps": [{"do": "extract", "fields": {"rating": "//h1"}}]},
            {"do": "extract", "fields": {"name": "//h1"}},
            {"do": "emit"},
        ],
        records=[{"rating": "4.5 stars", "name": "Kettle"}],
    )

    steps: list[Any] = Field(min_length=1, description="What runs inside the frame.")

    def compile(self, compiler: Compiler) -> Action:
        target, path = self.target(compiler), compiler.path
        in_element_loop, compiler.in_element_loop = compiler.in_element_loop, False
        body = compiler.block(self.steps, "steps")
        compiler.in_element_loop = in_element_loop

        async def run(context: Context) -> None:
            element = context.element(target, path)
            if element is None:
                raise StepError(f"no frame to enter: {target.explain_miss(context.page, context.item)}")
            item, context.loop_item = context.loop_item, None
            try:
                async with context.browser.frame(element):
                    await body(context)
            finally:
                context.loop_item = item

        return run
