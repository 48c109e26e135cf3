from pydantic import Field

from webjig.plugin import Action, Compiler, Context, ElementStep, Example, StepError


class Click(ElementStep):
    """Clicks an element, then waits until what the click started has settled. Later steps see the new page.

    In a loop, `"xpath": "."` clicks the item. If the click leads to another page, the pass goes on there,
    and the loop goes back to its own page for the next item. A link to a new window opens in the same tab.
    """

    do = "click"
    needs_browser = True
    example = Example(
        page="<button onclick=\"phone.textContent = '555 0100'\">Show</button><p id=phone></p>",
        script=[
            {"do": "click", "css": "button"},
            {"do": "extract", "fields": {"phone": {"css": "#phone"}}},
            {"do": "emit"},
        ],
        records=[{"phone": "555 0100"}],
    )

    optional: bool = Field(False, description="Go on if the element is missing or disabled.")

    def compile(self, compiler: Compiler) -> Action:
        target, path = self.target(compiler), compiler.path

        async def run(context: Context) -> None:
            element = context.element(target, path)
            if self.optional and (element is None or element.matches(":disabled")):
                return
            if element is None:
                raise StepError(f"nothing to click: {target.explain_miss(context.page, context.item)}")
            await context.browser.click(element)

        return run
