from typing import Any

from pydantic import Field

from webjig.language.parsing.validation import Schema
from webjig.language.plugins.step import Example, Step
from webjig.language.records.values import RESERVED_FIELDS
from webjig.language.runtime.context import Action, Context
from webjig.language.template.step_compiler import Compiler
from webjig_processors.fields import FieldSchema, compile_fields


class Extract(Step):
    """Sets fields of the record, in order: a field's expression can read the earlier ones in `record`."""

    do = "extract"
    reads_record = False
    example = Example(
        page='<h1>Kettle</h1><p class="price">$1,299.00</p><p id="about">Colours: red / blue<br>In stock</p>',
        script=[
            {
                "do": "extract",
                "fields": {
                    "title": "//h1",
                    "price": {"css": "p.price", "then": "number(value)"},
                    "colours": {"css": "#about", "between": ["Colours:", "\n"], "split": "/"},
                },
            },
            {"do": "emit"},
        ],
        records=[{"title": "Kettle", "price": 1299.0, "colours": ["red", "blue"]}],
    )

    fields: dict[str, Any] = Field(
        min_length=1, description="Each field's name, and its source as docs/keys.md describes it."
    )

    @classmethod
    def nested_shapes(cls) -> dict[str, type[Schema] | str]:
        return {"fields": FieldSchema}

    def compile(self, compiler: Compiler) -> Action:
        for name in self.fields:
            if name in RESERVED_FIELDS or not name.strip():
                with compiler.at("fields"):
                    compiler.fail(
                        "webjig sets this field itself" if name.strip() else "a field needs a name", name
                    )
        fill = compile_fields(self.fields, compiler)
        compiler.sets_fields(self.fields)

        async def run(context: Context) -> None:
            await fill(context, context.record)

        return run
