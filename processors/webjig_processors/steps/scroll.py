from typing import Literal

from pydantic import Field

from webjig.plugin import Action, Compiler, Context, ElementStep, Example, LimitError, StepError
from webjig.plugin.helpers import limits

_GROWING_LIST = """<!doctype html><ul><li style="height: 200vh">1</ul><script>
const list = document.querySelector("ul");
onscroll = () => list.children.length < 3 && list.append(list.firstChild.cloneNode(true));
</script>"""


class Scroll(ElementStep):
    """Scrolls to the bottom, then waits for what that loads.

    With no selector it scrolls the page. An element with a scroll bar of its own is scrolled to its end,
    and any other is brought into sight.
    """

    do = "scroll"
    needs_browser = True
    example = Example(
        page=_GROWING_LIST,
        script=[
            {"do": "scroll", "until": "end"},
            {"do": "extract", "fields": {"rows": "count(//li)"}},
            {"do": "emit"},
        ],
        records=[{"rows": 3}],
    )

    until: Literal["end"] | None = Field(None, description='"end" scrolls again until no more content comes.')
    max: int | None = Field(
        None, ge=1, description="The most times to scroll. Without it, 10,000 are an error."
    )

    def compile(self, compiler: Compiler) -> Action:
        target, path = self.optional_target(compiler), compiler.path
        times = self.max or (limits.WHILE_PASSES if self.until else 1)

        async def run(context: Context) -> None:
            for done in range(times):
                element = context.element(target, path) if target else None
                if target and element is None:
                    if done:  # such as a "loading" marker, which goes at the list's end
                        return
                    raise StepError(f"nothing to scroll: {target.explain_miss(context.page, context.item)}")
                if not await context.browser.scroll(element):
                    return
            if self.until and self.max is None:
                raise LimitError(f"the page still grows after {times:,} scrolls; if it should, set max")

        return run
