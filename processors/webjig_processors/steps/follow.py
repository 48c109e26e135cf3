import json
import re
from typing import Any

from msgspec.structs import replace
from pydantic import Field

from webjig.plugin import Action, Compiler, Context, LimitError, Link, RecordError
from webjig.plugin.helpers import Example, check_required, copy_record, json_bytes, limits, read_priority
from webjig_processors.requests import Requests, RequestStep

_NEXT_PAGE = re.compile(
    r"(?i)next|pager|paginat|[?&]page=|cursor|older|下一?页|次へ|weiter|suivant|siguiente"
)


class Follow(RequestStep):
    """Adds the selected links to the crawl, on any site. The templates that match those pages run on them
    later.
    """

    do = "follow"
    example = Example(
        page='<a class="item" href="/kettle">Kettle</a> <a rel="next" href="/?page=2">Next</a>',
        script=[
            {"do": "follow", "css": "a.item"},
            {"do": "follow", "css": "a[rel=next]", "same_depth": True},
        ],
        follows=["/kettle", "/?page=2"],
    )

    carry: bool = Field(
        False,
        description="Passes the record to the linked page's template, which runs once for each record passed "
        "to it.",
    )
    same_depth: bool = Field(
        False, description="The link does not count towards `max_depth`. Use it for next-page links."
    )
    priority: int | str | None = Field(
        None, description="A whole number, or NORMAL, MEDIUM, HIGH or HIGHEST."
    )

    session: str | None = Field(
        None,
        description="An expression that names a cookie session, such as one for each search or account. A new one"
        " starts with no cookies. The linked page and all that it leads to use it.",
    )

    def compile(self, compiler: Compiler) -> Action:
        requests = Requests(self, compiler)
        try:
            priority = None if self.priority is None else read_priority(self.priority)
        except ValueError as error:
            compiler.fail(str(error), "priority")
        if "same_depth" not in self.model_fields_set and _NEXT_PAGE.search(
            requests.query + (self.form or "")
        ):
            compiler.warn(
                'each next page adds to the depth, so max_depth will cut the list short; add "same_depth": true'
            )
        session = None if self.session is None else compiler.expression(self.session, "session")
        if self.carry:
            compiler.reads_record()

        async def run(context: Context) -> None:
            found = requests(context)
            if len(context.output.links) + len(found) > limits.LINKS_PER_PAGE:
                raise LimitError(f"the page exceeds the limit of {limits.LINKS_PER_PAGE:,} links")
            if self.carry:
                record = json.loads(json_bytes(copy_record(context.record)))
                try:
                    check_required(record, context.missing)
                    if record and not found and not self.same_depth and not _was_emitted(record, context):
                        raise RecordError(f"it was to be carried, but {requests.query} gives no link")
                except RecordError as error:
                    context.reject(record, error.field, str(error))
                    return
                found = [replace(request, carried=record or None) for request in found]
            if name := _session_name(session(context)) if session else context.page.session:
                found = [replace(request, session=name) for request in found]
            context.output.links += [Link(request, self.same_depth, priority) for request in found]

        return run


def _session_name(value: Any) -> str:
    """Null stands for the crawl's own session."""
    return "" if value is None else value if isinstance(value, str) else json_bytes(value).decode()


def _was_emitted(record: dict[str, Any], context: Context) -> bool:
    return bool(context.emitted) and context.emitted[-1].fields == record
