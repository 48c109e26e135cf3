from pydantic import Field

from webjig.plugin import Action, Compiler, Context, ElementStep, StepError
from webjig.plugin.helpers import Example
from webjig_processors.field_names import check_field_name


class Screenshot(ElementStep):
    """Saves a PNG of the whole page, or of an element, in the downloads folder.

    The record gets a field with the file's `path` and `sha256`, and the page's `url`. A template with this
    step loads images and fonts. If the picture differs at each visit, name the field in `volatile`.
    """

    do = "screenshot"
    needs_browser = True
    example = Example(
        page="<h1>Kettle</h1>",
        script=[
            {"do": "screenshot", "css": "h1", "field": "picture"},
            {"do": "extract", "fields": {"picture": {"expr": "record['picture']['path'][-14:]"}}},
            {"do": "emit"},
        ],
        records=[{"picture": "screenshot.png"}],
    )

    field: str = Field("screenshot", description="The record's field for the file.")

    def compile(self, compiler: Compiler) -> Action:
        target, path = self.optional_target(compiler), compiler.path
        check_field_name(self.field, compiler, "field")
        compiler.info.fields.setdefault(self.field, path)

        async def run(context: Context) -> None:
            element = context.element(target, path) if target else None
            if target and element is None:
                raise StepError(
                    f"nothing to take a picture of: {target.explain_miss(context.page, context.item)}"
                )
            context.record[self.field] = await context.browser.screenshot(element)

        return run
