"""The names that a step may give to a record's field."""

from webjig.plugin import Compiler
from webjig.plugin.helpers import RESERVED_FIELDS


def check_field_name(name: str, compiler: Compiler, key: str) -> None:
    if name in RESERVED_FIELDS or not name.strip():
        compiler.fail("webjig sets this field itself" if name.strip() else "a field needs a name", key)
