from webjig.plugin import Context, Emitted, LimitError, Step
from webjig.plugin.helpers import Example, copy_record, limits


class Emit(Step):
    """Outputs a copy of the record. The script continues, and the record keeps its fields."""

    do = "emit"
    example = Example(
        page="<h1>Kettle</h1>",
        script=[{"do": "extract", "fields": {"title": "//h1"}}, {"do": "emit"}],
        records=[{"title": "Kettle"}],
    )

    async def run(self, context: Context) -> None:
        if len(context.emitted) >= limits.RECORDS_PER_PAGE:
            raise LimitError(f"the page exceeds the limit of {limits.RECORDS_PER_PAGE:,} records")
        fields = copy_record(context.record)
        context.emitted.append(
            Emitted(fields, context.page, dict(context.sources), context.missing, context.loops > 0)
        )
