"""The part of the expression compiler that calls and comprehensions are compiled with."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any

from webjig.errors import TemplateError
from webjig.language.expressions.frame import Evaluate, EvaluationFrame
from webjig.language.expressions.methods import extend
from webjig.language.expressions.source import Source
from webjig.language.runtime.context import BUILT_IN_VARIABLES


class NodeCompiler(ABC):
    """Holds the names in scope, and notes what a source uses."""

    def __init__(self, source: Source, names: Collection[str], takes_value: bool = False) -> None:
        self.source = source
        self.names = {*names, *BUILT_IN_VARIABLES}
        self.slots = {"value": 0} if takes_value else {}  # the names that live in the frame
        self.slot_count = 1
        self.nodes = 0  # compiled so far: the difference over a loop's body is what one pass costs
        self.variables: set[str] = set()
        self.secrets: set[str] = set()
        self.functions: set[str] = set()
        self.absolute_xpaths: list[str] = []
        self.grows_values = False

    def refusal(self, node: ast.AST, cause: str) -> TemplateError:
        return self.source.refusal(node, cause)

    @abstractmethod
    def compile(self, node: ast.expr) -> Evaluate: ...

    def applied(self, node: ast.AST, run: Callable[[Any], Any], get: Evaluate) -> Evaluate:
        """`run` on what `get` gives, with its faults placed at the node."""
        source = self.source

        def evaluate(frame: EvaluationFrame) -> Any:
            value = get(frame)
            try:
                return run(value)
            except Exception as error:
                raise source.failure(node, error) from None

        return evaluate

    def items(self, nodes: Sequence[ast.expr]) -> Evaluate:
        """A new list of the nodes' values, with `*` spread."""
        getters = [self.compile(node.value if isinstance(node, ast.Starred) else node) for node in nodes]
        if not any(isinstance(node, ast.Starred) for node in nodes):
            return lambda frame: [get(frame) for get in getters]
        source = self.source

        def spread(frame: EvaluationFrame) -> list[Any]:
            made: list[Any] = []
            for node, get in zip(nodes, getters, strict=True):
                try:
                    extend(frame, made, get(frame) if isinstance(node, ast.Starred) else [get(frame)])
                except ValueError as error:
                    raise source.failure(node, error) from None
            return made

        return spread

    def new_slot(self, name: str) -> int:
        """Makes a name local. The caller restores `slots` when its scope ends."""
        self.slots = {**self.slots, name: self.slot_count}
        self.slot_count += 1
        return self.slot_count - 1

    def function_of(self, parameter: str, body: ast.expr) -> Evaluate:
        """A lambda. It lives only during the call that it is an argument of, so a slot will do."""
        outer, before = self.slots, self.nodes
        slot, evaluate = self.new_slot(parameter), self.compile(body)
        self.slots, cost = outer, self.nodes - before

        def bind(frame: EvaluationFrame) -> Callable[[Any], Any]:
            def call(argument: Any) -> Any:
                frame.spend(cost)
                frame.slots[slot] = argument
                return evaluate(frame)

            return call

        return bind
