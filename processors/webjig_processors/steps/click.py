from typing import Literal

from pydantic import Field
from turbohtml import Element

from webjig.plugin import Action, Compiler, Context, ElementStep, LimitError, StepError
from webjig.plugin.helpers import Example, Selector, limits, located
from webjig_processors.field_names import check_field_name


class Click(ElementStep):
    """Clicks an element, then waits until the page has settled. Later steps see the new page.

    In a loop, `"xpath": "."` clicks the item. If the click leads to another page, the remaining steps
    run there, and the loop returns to its own page for the next item. A link to a new window opens in
    the same tab.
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
    until: Literal["end"] | None = Field(
        None,
        description='"end" clicks while the element is there, enabled and shown, and each click brings something'
        ' new. For a "load more" button.',
    )
    max: int | None = Field(
        None,
        ge=1,
        description="With `until`, the maximum number of clicks. If it is not set, the step fails after 10,000.",
    )
    download: str | None = Field(
        None,
        description="Saves the file that the click downloads, as this field: `url`, `path` and `sha256`.",
    )

    def compile(self, compiler: Compiler) -> Action:
        target, path = self.target(compiler), compiler.path
        compiler.may_leave_page()
        if self.until and self.download is not None:
            compiler.fail("give until or download, not both")
        if self.until:
            return self._until_end(target, path)
        if self.max is not None:
            compiler.fail('it needs "until": "end"', "max")
        if self.download is not None:
            check_field_name(self.download, compiler, "download")
            compiler.info.fields.setdefault(self.download, path)

        async def run(context: Context) -> None:
            element = context.element(target, path)
            if self.download is not None:
                context.record[self.download] = None
            if self.optional and (element is None or element.matches(":disabled")):
                return
            if element is None:
                raise StepError(f"nothing to click: {target.explain_miss(context.page, context.item)}")
            if self.download is None:
                await context.browser.click(element)
            else:
                context.record[self.download] = await context.browser.click_for_download(element)

        return run

    def _until_end(self, target: Selector, path: str) -> Action:
        async def click_first_usable(context: Context) -> bool:
            """Some lists hide each used button, and add a new one."""
            for element in context.select(target, path):
                if not isinstance(element, Element):
                    raise StepError(f"{target.query!r} selects text, and an element is needed")
                try:
                    has_more = await context.browser.click_for_more(element)
                except StepError as error:
                    if not error.is_outage:
                        raise
                    context.report(located(error, path))  # what has come so far is still read
                    return False
                if has_more is not None:
                    return has_more
            return False

        async def run(context: Context) -> None:
            seen = {_fingerprint(context)}  # a carousel goes round for ever
            for _ in range(self.max or limits.WHILE_PASSES):
                if not await click_first_usable(context) or (state := _fingerprint(context)) in seen:
                    return
                seen.add(state)
            if self.max is None:
                raise LimitError(
                    f"the page still grows after {limits.WHILE_PASSES:,} clicks; if it should, set max"
                )

        return run


def _fingerprint(context: Context) -> int:
    return hash(context.page.tree.html)
