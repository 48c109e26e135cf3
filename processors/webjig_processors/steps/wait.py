import time
from collections.abc import Callable

from pydantic import Field

from webjig.plugin import Action, Compiler, Context, ElementStep, StepError
from webjig.plugin.helpers import Example

_LOOK_EVERY = 0.5  # seconds; a response to a script's request need not change the tree


class Wait(ElementStep):
    """Waits until a selector matches, or an expression is true.

    Page loads and actions already wait for the page's requests and short timers. Use this step for
    content that arrives later, or over a WebSocket.
    """

    do = "wait"
    needs_browser = True
    example = Example(
        page="<body><script>setTimeout(() => document.body.innerHTML = '<h1>Ready</h1>', 2100)</script>",
        script=[{"do": "wait", "css": "h1"}, {"do": "extract", "fields": {"state": "//h1"}}, {"do": "emit"}],
        records=[{"state": "Ready"}],
    )

    until: str | None = Field(None, description="An expression to wait for, in place of an element.")
    timeout: float = Field(10, gt=0, le=3600, description="How many seconds to wait at most.")
    optional: bool = Field(False, description="Continue after the timeout instead of failing.")
    while_busy: bool = Field(
        False,
        description="Count the timeout from the last action, and wait beyond it while the page is busy with that"
        " action. If its work fails or never ends, the step fails even if it is optional.",
    )

    def compile(self, compiler: Compiler) -> Action:
        holds, explain = self._condition(compiler)

        async def has_waited(context: Context, deadline: float) -> bool:
            if self.while_busy:
                return await context.browser.await_outcome(self.timeout)
            if (left := deadline - time.monotonic()) > 0:
                await context.browser.changed(min(left, _LOOK_EVERY))
            return left > 0

        async def run(context: Context) -> None:
            deadline = time.monotonic() + self.timeout
            while not holds(context):
                if not await has_waited(context, deadline):
                    if self.optional:
                        return
                    raise StepError(f"after {self.timeout:g} s, {explain(context)}")

        return run

    def _condition(self, compiler: Compiler) -> tuple[Callable[[Context], object], Callable[[Context], str]]:
        key, query = compiler.one_of(xpath=self.xpath, css=self.css, until=self.until)
        if key == "until":
            return compiler.expression(query, "until"), lambda _context: f"{query} is still false"
        target, path = self.target(compiler), compiler.path
        return (
            # An XPath may give a truth value, not nodes.
            lambda context: context.select(target, path) not in ([], [False]),
            lambda context: target.explain_miss(context.page, context.item),
        )
