"""Running the chains on one page. A crawl, `template try`, samples, replay and the studio all come here."""

import inspect

from msgspec.structs import replace

from webjig.crawl.pipeline import chains, processors  # noqa: F401  (importing it fills the chains)
from webjig.crawl.pipeline.checks import InvalidResponse
from webjig.crawl.pipeline.context import PageContext
from webjig.fetch.contract import FetchError
from webjig.language.records.values import json_text
from webjig.language.runtime.output import Output, Problem
from webjig.language.template.step_compiler import located
from webjig.page.page import Page


async def fetch(context: PageContext, headers: dict[str, str] | None = None) -> Page:
    """Runs the pre-fetch and fetch chains. `headers` are added to the request that the first gives."""
    for _, processor in chains.pre_fetch.processors():
        given = processor(context)
        context.request = (await given if inspect.isawaitable(given) else given) or context.request
    if headers:
        context.request = replace(context.request, headers=(context.request.headers or {}) | headers)
    for _, fetcher in chains.fetch.processors():
        result = fetcher(context)
        if page := (await result if inspect.isawaitable(result) else result):
            return page
    raise FetchError("not fetched", "no processor of the fetch chain gave a page")


async def process(context: PageContext, page: Page) -> Output:
    """Runs the extract, write and post chains, with the templates of the context."""
    output, request = Output(), context.request
    if request.carried and not context.templates:
        reason = "no template runs on the page that it was carried to"
        record = json_text(request.carried)
        output.problems.append(Problem("reject", page.url, request.template or "", reason, None, record))
    for chain in (chains.extract, chains.write, chains.post):
        for name, processor in chain.processors():
            try:
                if (result := processor(context, page, output)) is not None and inspect.isawaitable(result):
                    await result
            except (FetchError, InvalidResponse):
                raise
            except Exception as error:
                output.problems.append(Problem("error", page.url, "", located(error, name).in_full()))
    return output
