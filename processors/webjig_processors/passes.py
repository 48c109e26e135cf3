"""Running a block of steps again and again, each time on its own copy of the record."""

from typing import Any

from webjig.plugin import Action, Compiler, Context
from webjig.plugin.helpers import Item, copy_record, yield_periodically

_LOST_FIELDS = (
    ": each iteration of a loop has its own copy of the record. For a record from each item, put"
    ' {"do": "emit"} inside the loop. For a list in one record, write no loop but one field:'
    ' {"css": ..., "all": true, "fields": {...}}'
)


def compile_pass(steps: list[Any], compiler: Compiler) -> Action:
    with compiler.own_record(_LOST_FIELDS):
        return compiler.block(steps, "steps")


async def run_pass(body: Action, context: Context, item: Item | None) -> None:
    context.passes += 1
    await yield_periodically(context.passes)
    outer = context.record, context.sources, context.missing, context.loop_item
    context.record = copy_record(context.record) if context.record else {}
    context.sources, context.loop_item = dict(context.sources), item
    context.loops += 1
    try:
        await body(context)
    finally:
        context.record, context.sources, context.missing, context.loop_item = outer
        context.loops -= 1
