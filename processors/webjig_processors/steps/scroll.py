from collections import Counter
from typing import Any, Literal

from pydantic import Field

from webjig.plugin import Action, Compiler, Context, ElementStep, LimitError, StepError
from webjig.plugin.helpers import Example, Selector, json_bytes, limits
from webjig_processors.passes import compile_pass, run_pass

_GROWING_LIST = """<!doctype html><ul><li style="height: 200vh">1</ul><script>
const list = document.querySelector("ul");
onscroll = () => list.children.length < 3 && list.append(list.firstChild.cloneNode(true));
</script>"""


class Scroll(ElementStep):
    """Scrolls to the bottom, a screenful at a time, and waits for what that loads.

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
        None,
        ge=1,
        description="The maximum number of batches to load or, with `steps`, of screenfuls. If it is not set,"
        " the step fails after 10,000.",
    )

    steps: list[Any] | None = Field(
        None,
        min_length=1,
        description="For a list that keeps only its visible rows. These steps run at the start and after each"
        " screenful, to the end. Records that the previous screenful also gave are dropped.",
    )

    def compile(self, compiler: Compiler) -> Action:
        target, path = self.optional_target(compiler), compiler.path
        if self.steps:
            return self._by_screen(target, path, compile_pass(self.steps, compiler))
        times = self.max or (limits.WHILE_PASSES if self.until else 1)

        async def run(context: Context) -> None:
            for done in range(times):
                element = context.element(target, path) if target else None
                if target and element is None:
                    if done:  # such as a "loading" marker, which goes at the list's end
                        return
                    raise StepError(f"nothing to scroll: {target.explain_miss(context.page, context.item)}")
                if not await context.browser.scroll(element, one_batch=self.max is not None):
                    return
            if self.until and self.max is None:
                raise LimitError(f"the page still grows after {times:,} scrolls; if it should, set max")

        return run

    def _by_screen(self, target: Selector | None, path: str, body: Action) -> Action:
        async def run(context: Context) -> None:
            earlier: Counter[bytes] = Counter()
            for done in range((self.max or limits.WHILE_PASSES) + 1):
                if done:
                    element = context.element(target, path) if target else None
                    if target and element is None and done == 1:
                        raise StepError(
                            f"nothing to scroll: {target.explain_miss(context.page, context.item)}"
                        )
                    if (target and element is None) or not await context.browser.scroll_screen(element):
                        return
                start = len(context.emitted)
                try:
                    await run_pass(body, context, context.loop_item)
                finally:
                    earlier = _drop_repeats(context, start, earlier)
            if self.max is None:
                raise LimitError(
                    f"the list goes on after {limits.WHILE_PASSES:,} screenfuls; if it should, set max"
                )

        return run


def _drop_repeats(context: Context, start: int, earlier: Counter[bytes]) -> Counter[bytes]:
    """Screenfuls overlap. Gives the records of this one, from `start` on, with those that were dropped."""
    present: Counter[bytes] = Counter()
    emitted, context.emitted[start:] = context.emitted[start:], []
    for record in emitted:
        present[fields := json_bytes(record.fields)] += 1
        if present[fields] > earlier[fields]:
            context.emitted.append(record)
    return present
