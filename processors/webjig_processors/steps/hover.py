from turbohtml import Element

from webjig.plugin import Action, Compiler, Context, ElementStep, StepError
from webjig.plugin.helpers import Example


class Hover(ElementStep):
    """Moves the mouse onto an element, then waits until the page has settled.

    With no selector it moves onto the loop's item, or else onto the page's body.
    """

    do = "hover"
    needs_browser = True
    example = Example(
        page="<p onmouseenter=\"tip.textContent = '7 left'\">Stock</p><div id=tip></div>",
        script=[
            {"do": "hover", "css": "p"},
            {"do": "extract", "fields": {"stock": {"css": "#tip"}}},
            {"do": "emit"},
        ],
        records=[{"stock": "7 left"}],
    )

    def compile(self, compiler: Compiler) -> Action:
        target, path = self.optional_target(compiler), compiler.path

        async def run(context: Context) -> None:
            element = context.element(target, path) if target else context.item
            if target and element is None:
                raise StepError(f"nothing to hover over: {target.explain_miss(context.page, context.item)}")
            if not isinstance(element, Element) and (element := context.page.tree.select_one("body")) is None:
                raise StepError("nothing to hover over: the page has no body")
            await context.browser.hover(element)

        return run
