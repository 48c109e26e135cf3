from typing import Any

from pydantic import Field

from webjig.plugin import Action, Compiler, Context, Step
from webjig.plugin.helpers import Example, Schema
from webjig_processors.field_names import check_field_name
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
        min_length=1,
        description="Maps each field's name to an XPath, or to an object of field keys such as `css` and `then`.",
    )

    @classmethod
    def nested_shapes(cls) -> dict[str, type[Schema] | str]:
        return {"fields": FieldSchema}

    def compile(self, compiler: Compiler) -> Action:
        with compiler.at("fields"):
            for name in self.fields:
                check_field_name(name, compiler, name)
        fill = compile_fields(self.fields, compiler)
        compiler.sets_fields(self.fields)

        async def run(context: Context) -> None:
            await fill(context, context.record)

        return run
