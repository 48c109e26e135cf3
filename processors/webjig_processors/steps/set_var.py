from pydantic import Field

from webjig.plugin import Action, Compiler, Context, Step
from webjig.plugin.helpers import Example


class SetVar(Step):
    """Sets a variable. If none of that name is in scope, it creates one for the following steps of this
    block, including nested steps.
    """

    do = "set-var"
    reads_record = False
    example = Example(
        page="<li>2</li><li>3</li>",
        script=[
            {"do": "set-var", "name": "total", "value": "0"},
            {
                "do": "loop",
                "css": "li",
                "steps": [{"do": "set-var", "name": "total", "value": "total + int(item)"}],
            },
            {"do": "extract", "fields": {"total": {"expr": "total"}}},
            {"do": "emit"},
        ],
        records=[{"total": 5}],
    )

    name: str = Field(description="The variable.")
    value: str | int | float | bool | None = Field(description="An expression.")

    def compile(self, compiler: Compiler) -> Action:
        value = compiler.expression(str(self.value), "value")
        compiler.declare(self.name, "name")

        async def run(context: Context) -> None:
            context.assign(self.name, value(context))

        return run
