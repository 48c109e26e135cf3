"""The interface of a record processor, which sees each record between `emit` and its model."""

from collections.abc import Awaitable, Callable
from typing import Any, ClassVar

from webjig.language.parsing.validation import Schema
from webjig.language.plugins.registry import Registry
from webjig.language.runtime.context import Context, Emitted
from webjig.language.template.step_compiler import Compiler

Process = Callable[[Emitted, Context], Awaitable[None]]


class RecordProcessor(Schema):
    """A subclass with a `do` is a processor. Its annotated attributes are its keys.

    It changes `record.fields`, or raises RecordError to reject the record.
    """

    do: ClassVar[str]
    automatic: ClassVar[bool] = False  # it also runs, with no keys, for templates that don't list it

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        if "do" in vars(cls):
            PROCESSORS.add(cls.do, cls, cls.__module__)

    def compile(self, compiler: Compiler) -> Process | None:
        """None if it has nothing to do for this template."""
        return self.process

    async def process(self, record: Emitted, context: Context) -> None:
        raise NotImplementedError(f"the processor {self.do} has neither process nor compile")


PROCESSORS: Registry[type[RecordProcessor]] = Registry()
