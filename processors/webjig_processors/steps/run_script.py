from pydantic import Field

from webjig.plugin import Action, Compiler, Context, Step
from webjig.plugin.helpers import Example


class RunScript(Step):
    """Runs statements (assignment, `if`, `for`) over the variables and `record`."""

    do = "run-script"
    reads_record = False
    example = Example(
        page="<dl><dt>Size</dt><dd>L</dd><dt>Colour</dt><dd>red</dd></dl>",
        script=[
            {
                "do": "run-script",
                "code": [
                    "for name, text in zip(css_all('dt'), css_all('dd')):",
                    "    record[name.lower()] = text",
                ],
            },
            {"do": "emit"},
        ],
        records=[{"size": "L", "colour": "red"}],
    )

    code: str | list[str] = Field(description="The statements, as text or as a list of lines.")

    def compile(self, compiler: Compiler) -> Action:
        script = compiler.script(self.code if isinstance(self.code, str) else "\n".join(self.code), "code")

        async def run(context: Context) -> None:
            script(context)

        return run
