from typing import Any

from pydantic import Field

from webjig.plugin import Action, Compiler, Context, Step
from webjig.plugin.helpers import Example


class If(Step):
    """Runs one list of steps or the other. Fields that they set stay in the record."""

    do = "if"
    reads_record = False
    example = Example(
        page='<h1>Kettle</h1><p class="sold-out">Sold out</p>',
        script=[
            {
                "do": "if",
                "test": "css('.sold-out')",
                "steps": [{"do": "extract", "fields": {"stock": {"expr": "0"}}}],
                "else": [{"do": "extract", "fields": {"stock": {"css": ".stock", "then": "int(value)"}}}],
            },
            {"do": "emit"},
        ],
        records=[{"stock": 0}],
    )

    test: str = Field(description='An expression. Null, false, 0, `""` and `[]` count as false.')
    steps: list[Any] = Field(description="What runs if it is true.")
    otherwise: list[Any] = Field([], alias="else", description="What runs if it is false.")

    def compile(self, compiler: Compiler) -> Action:
        test = compiler.expression(self.test, "test")
        before = compiler.in_element_loop
        then = compiler.block(self.steps, "steps")
        after_then, compiler.in_element_loop = compiler.in_element_loop, before
        otherwise = compiler.block(self.otherwise, "else")
        if after_then is None:
            compiler.may_leave_page()

        async def run(context: Context) -> None:
            await (then if test(context) else otherwise)(context)

        return run
