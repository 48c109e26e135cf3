"""The templates' scripting language: a subset of Python's syntax, compiled to closures."""

from webjig.language.expressions.programs import Expression, Script, compile_expression, compile_script

__all__ = ["Expression", "Script", "compile_expression", "compile_script"]
