from pydantic import Field
from turbohtml import Element

from webjig.plugin import Action, Compiler, Context, Step
from webjig.plugin.helpers import Example


class RunJs(Step):
    """Runs JavaScript in the page, then waits until what it started has settled.

    The code is an expression, or a function body with `return`. It may use `await`. In a loop over
    elements, `item` is the live element.
    """

    do = "run-js"
    needs_browser = True
    reads_record = False
    example = Example(
        page="<script>window.state = {stock: [4, 5]}</script>",
        script=[
            {"do": "run-js", "code": "state.stock", "as": "stock"},
            {"do": "extract", "fields": {"stock": {"expr": "sum(stock)"}}},
            {"do": "emit"},
        ],
        records=[{"stock": 9}],
    )

    code: str | list[str] = Field(description="The JavaScript: text, or a list of lines.")
    variable: str | None = Field(None, alias="as", description="The variable for its result, as JSON.")

    def compile(self, compiler: Compiler) -> Action:
        code = self.code if isinstance(self.code, str) else "\n".join(self.code)
        if not code.strip():
            compiler.fail("it is empty", "code")
        if self.variable is not None:
            compiler.declare(self.variable, "as")
        uses_item = "item" in code  # other code can run even when the item is gone

        async def run(context: Context) -> None:
            item = context.item if uses_item else None
            result = await context.browser.run_js(code, item if isinstance(item, Element) else None)
            if self.variable is not None:
                context.assign(self.variable, result)

        return run
