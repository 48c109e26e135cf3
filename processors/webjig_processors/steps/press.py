import re

from pydantic import Field

from webjig.plugin import Action, Compiler, Context, ElementStep, StepError
from webjig.plugin.helpers import Example, suggestion

_MODIFIERS = ("Shift", "Control", "Alt", "Meta", "ControlOrMeta")
_NAMES = (
    *(
        "Enter",
        "Tab",
        "Escape",
        "Space",
        "Backspace",
        "Delete",
        "Insert",
        "Home",
        "End",
        "PageUp",
        "PageDown",
    ),
    *("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "CapsLock", "ContextMenu", *_MODIFIERS),
    *("Backquote", "Minus", "Equal", "Backslash", "BracketLeft", "BracketRight", "Semicolon", "Quote"),
    *("Comma", "Period", "Slash"),
)
_OTHER_KEY = re.compile(r"[ -~]|F\d\d?|Key[A-Z]|Digit\d|Numpad\w+|(?:Shift|Control|Alt|Meta)(?:Left|Right)")


class Press(ElementStep):
    """Presses a key, then waits until the page has settled.

    With a selector, that element gets the focus first. Without one, the key goes to the element that has
    the focus, such as the field that was just filled.
    """

    do = "press"
    needs_browser = True
    example = Example(
        page="<input onkeydown=\"if (event.key === 'Enter') found.textContent = this.value\"><h1 id=found></h1>",
        script=[
            {"do": "fill", "css": "input", "value": "'kettle'"},
            {"do": "press", "key": "Enter"},
            {"do": "extract", "fields": {"heading": "//h1"}},
            {"do": "emit"},
        ],
        records=[{"heading": "kettle"}],
    )

    key: str = Field(description="As in Playwright: `Enter`, `ArrowDown`, `a` or `Control+A`.")

    def compile(self, compiler: Compiler) -> Action:
        target, path = self.optional_target(compiler), compiler.path
        compiler.may_leave_page()
        for name in re.split(r"(?<=[^+])\+", self.key):
            if name not in _NAMES and not _OTHER_KEY.fullmatch(name):
                hint = (
                    suggestion({"ctrl": "Control"}.get(name.lower(), name), _NAMES)
                    or "; to type text, use fill"
                )
                compiler.fail(f"{name!r} is not a key{hint}", "key")

        async def run(context: Context) -> None:
            element = context.element(target, path) if target else None
            if target and element is None:
                raise StepError(
                    f"nothing to press a key in: {target.explain_miss(context.page, context.item)}"
                )
            await context.browser.press(element, self.key)

        return run
