"""Compiled expressions and scripts."""

import ast
from collections.abc import Collection
from typing import Any

from webjig.errors import TemplateError
from webjig.language.expressions.compiler import ExpressionCompiler
from webjig.language.expressions.frame import Evaluate, EvaluationFrame
from webjig.language.expressions.source import Source
from webjig.language.expressions.statements import ScriptCompiler
from webjig.language.expressions.values import CONTAINERS, measure
from webjig.language.runtime.context import Context


class _Program:
    def __init__(self, source: str, compiler: ExpressionCompiler, root: ast.AST, run: Evaluate) -> None:
        self.source = source
        self.variables = frozenset(compiler.variables)  # those that it reads
        self.secrets = frozenset(compiler.secrets)
        self.functions = frozenset(compiler.functions)  # by their own names, not their aliases
        self.absolute_xpaths = tuple(compiler.absolute_xpaths)
        self._run = run
        self._root = root
        self._places = compiler.source
        self._slot_count = compiler.slot_count
        self._may_grow_record = compiler.grows_values


class Expression(_Program):
    def __call__(self, context: Context, value: Any = None) -> Any:
        """The expression's value, which may share lists and objects with variables. Raises StepError."""
        try:
            result = self._run(EvaluationFrame(context, [value] * self._slot_count))
            if type(result) in CONTAINERS:
                measure(result)
            if self._may_grow_record:
                measure(context.record)
        except Exception as error:
            raise self._places.failure(self._root, error) from error.__cause__
        return result


class Script(_Program):
    assigned: frozenset[str]  # the variables that it makes or sets

    def __call__(self, context: Context) -> None:
        """Runs the statements. Raises StepError."""
        try:
            self._run(EvaluationFrame(context, [None] * self._slot_count))
            measure(context.record)
        except Exception as error:
            raise self._places.failure(self._root, error) from error.__cause__


def compile_expression(source: str, names: Collection[str], *, takes_value: bool = False) -> Expression:
    """`names` are the template's variables. With `takes_value`, `value` is the call's second argument."""
    compiler = ExpressionCompiler(Source(source, statements=False), names, takes_value)
    root = compiler.source.expression()
    try:
        return Expression(source, compiler, root, compiler.compile(root))
    except RecursionError:
        raise TemplateError("the expression is nested too deeply") from None


def compile_script(source: str, names: Collection[str]) -> Script:
    compiler = ScriptCompiler(ExpressionCompiler(Source(source, statements=True), names))
    statements = compiler.source.statements()
    if not statements:
        raise TemplateError("the script is empty")
    try:
        script = Script(source, compiler.expressions, statements[-1], compiler.block(statements))
    except RecursionError:
        raise TemplateError("the script is nested too deeply") from None
    script.assigned = frozenset(compiler.assigned)
    return script
