from pydantic import Field

from webjig.plugin import Action, Compiler, Context, StepError
from webjig.plugin.helpers import Example
from webjig_processors.requests import Requests, RequestStep


class Open(RequestStep):
    """Fetches one page immediately, within the politeness limits. Later steps see that page, and keep the
    variables and the record.
    """

    do = "open"
    example = Example(
        page='<h1>Kettle</h1><a id="stock" href="/stock">Stock</a>',
        other_pages={"/stock": "<p>7 left</p>"},
        script=[
            {"do": "extract", "fields": {"title": "//h1"}},
            {"do": "open", "css": "#stock"},
            {"do": "extract", "fields": {"stock": {"css": "p", "then": "number(value)"}}},
            {"do": "emit"},
        ],
        records=[{"title": "Kettle", "stock": 7}],
    )

    optional: bool = Field(False, description="If the selector finds no link, go on with this page.")

    def compile(self, compiler: Compiler) -> Action:
        requests = Requests(self, compiler)
        compiler.may_leave_page()

        async def run(context: Context) -> None:
            if found := requests(context):
                await context.open(found[0])
            elif self.url is None and not self.optional:
                raise StepError(f"{requests.query} finds nothing to open")

        return run
