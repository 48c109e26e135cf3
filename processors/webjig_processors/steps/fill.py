from pydantic import Field

from webjig.plugin import Action, Compiler, Context, ElementStep, StepError
from webjig.plugin.helpers import Example, shown


class Fill(ElementStep):
    """Types a value into a field in place of its text, then waits until the page has settled.

    In a `<select>` it picks the option with that value or label. It ticks a checkbox or a radio button for
    `true`, and clears it for `false`. A `secret()` is typed only on the template's own sites.
    """

    do = "fill"
    needs_browser = True
    example = Example(
        page="<input oninput=\"found.textContent = 'Results for ' + this.value\"><h1 id=found></h1>",
        script=[
            {"do": "fill", "css": "input", "value": "'kettle'"},
            {"do": "extract", "fields": {"heading": "//h1"}},
            {"do": "emit"},
        ],
        records=[{"heading": "Results for kettle"}],
    )

    value: str = Field(
        description="An expression: text, a number, or true or false. `null` empties the field."
    )

    def compile(self, compiler: Compiler) -> Action:
        target, path = self.target(compiler), compiler.path
        expression = compiler.expression(self.value, "value")

        async def run(context: Context) -> None:
            element = context.element(target, path)
            if element is None:
                raise StepError(f"nothing to fill: {target.explain_miss(context.page, context.item)}")
            await context.browser.fill(element, _typed(expression(context)))

        return run


def _typed(value: object) -> str:
    if isinstance(value, list | dict):
        raise StepError(f"value must give text, a number, or true or false, not {shown(value)}")
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value)
