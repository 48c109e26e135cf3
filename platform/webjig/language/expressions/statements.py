"""From a script's statements to closures."""

import ast
from collections.abc import Callable
from typing import Any

from webjig.language.expressions.compiler import ExpressionCompiler
from webjig.language.expressions.comprehensions import compile_target, pass_cost
from webjig.language.expressions.frame import CHARACTERS_READ, Evaluate, EvaluationFrame, Store
from webjig.language.expressions.methods import extend
from webjig.language.expressions.operators import Operator, delete_item, get_item, set_item
from webjig.language.expressions.values import check_length, items_of, kind_of
from webjig.language.runtime.context import BUILT_IN_VARIABLES

# Gives ast.Break or ast.Continue to leave the pass of the loop around it.
Execute = Callable[[EvaluationFrame], type[ast.stmt] | None]
_REFUSALS: dict[type, str] = {
    ast.While: "a script has no while; use for with break, or a loop step",
    ast.Import: "a script can't import; add a function with a plug-in",
    ast.ImportFrom: "a script can't import; add a function with a plug-in",
    ast.FunctionDef: "a script can't define a function; add one with a plug-in",
    ast.Return: "a script returns nothing; assign to a variable or to record['name']",
}


class ScriptCompiler:
    def __init__(self, expressions: ExpressionCompiler) -> None:
        self.expressions = expressions
        self.source = expressions.source
        self.assigned: set[str] = set()
        self._loops: list[ast.For] = []

    def block(self, nodes: list[ast.stmt]) -> Execute:
        statements = [self._statement(node) for node in nodes]

        def execute(frame: EvaluationFrame) -> type[ast.stmt] | None:
            for statement in statements:
                if jump := statement(frame):
                    return jump
            return None

        return execute

    def _statement(self, node: ast.stmt) -> Execute:
        self.expressions.nodes += 1
        match node:
            case ast.Assign():
                return self._assignment(node)
            case ast.AugAssign():
                return self._augmented(node)
            case ast.Delete():
                return self._deletion(node)
            case ast.If():
                test = self.expressions.compile(node.test)
                then, otherwise = self.block(node.body), self.block(node.orelse)
                return lambda frame: then(frame) if test(frame) else otherwise(frame)
            case ast.For():
                return self._loop(node)
            case ast.Break() | ast.Continue():
                if not self._loops:
                    raise self.source.refusal(node, f"{ast.unparse(node)} is outside any for of this script")
                return lambda _frame: type(node)
            case ast.Pass():
                return lambda _frame: None
            case ast.Expr():
                return self._for_effect(self.expressions.compile(node.value))
        cause = "a script has only assignments, del, if, for, break, continue, pass and calls"
        raise self.source.refusal(node, _REFUSALS.get(type(node), cause))

    @staticmethod
    def _for_effect(evaluate: Evaluate) -> Execute:
        def execute(frame: EvaluationFrame) -> None:
            evaluate(frame)

        return execute

    def _assignment(self, node: ast.Assign) -> Execute:
        get = self.expressions.compile(node.value)
        stores = [compile_target(self.expressions, target, self._target) for target in node.targets]

        def execute(frame: EvaluationFrame) -> None:
            value = get(frame)
            for store in stores:
                store(frame, value)

        return execute

    def _target(self, node: ast.expr) -> Store:
        if isinstance(node, ast.Name):
            return self._variable(node)
        get_container, get_index = self._item(node)

        def store(frame: EvaluationFrame, value: Any) -> None:
            try:
                set_item(get_container(frame), get_index(frame), value)
            except ValueError as error:
                raise self.source.failure(node, error) from None

        return store

    def _item(self, node: ast.expr) -> tuple[Evaluate, Evaluate]:
        if isinstance(node, ast.Attribute):
            raise self.expressions.attribute_refusal(node)
        if not isinstance(node, ast.Subscript) or isinstance(node.slice, ast.Slice):
            raise self.source.refusal(node, "one item is needed here, such as record['name']")
        return self.expressions.compile(node.value), self.expressions.compile(node.slice)

    def _variable(self, node: ast.Name) -> Store:
        name = node.id

        def replace_record(frame: EvaluationFrame, value: Any) -> None:
            if type(value) is not dict:
                raise self.source.failure(node, ValueError(f"record must be an object, not {kind_of(value)}"))
            # A copy, or later steps would write their fields into the variable that it came from.
            frame.context.record = dict(value)

        if name == "record":
            return replace_record
        if name in BUILT_IN_VARIABLES:
            raise self.source.refusal(node, f"{name} is built in and can't be assigned; use another name")
        self.assigned.add(name)
        self.expressions.names.add(name)
        return lambda frame, value: frame.context.assign(name, value)

    def _augmented(self, node: ast.AugAssign) -> Execute:
        target, get_operand = node.target, self.expressions.compile(node.value)
        combine = self._in_place(node)
        if isinstance(target, ast.Name):
            get_old = self.expressions.compile(target)
            store = compile_target(self.expressions, target, self._target)

            def update(frame: EvaluationFrame) -> None:
                store(frame, combine(frame, get_old(frame), get_operand(frame)))
        else:
            get_container, get_index = self._item(target)

            def update(frame: EvaluationFrame) -> None:
                container, index = get_container(frame), get_index(frame)
                old = get_item(frame, container, index)
                set_item(container, index, combine(frame, old, get_operand(frame)))

        def execute(frame: EvaluationFrame) -> None:
            try:
                update(frame)
            except Exception as error:
                raise self.source.failure(node, error) from None

        return execute

    def _in_place(self, node: ast.AugAssign) -> Operator:
        operator = self.expressions.operator(node, node.op)
        if not isinstance(node.op, ast.Add):
            return operator
        drops_old = self._only_added_to(node.target)

        def add(frame: EvaluationFrame, old: Any, more: Any) -> Any:
            if type(old) is list and type(more) is list:
                extend(frame, old, more)
                return old
            if drops_old and type(old) is str and type(more) is str:
                check_length(len(old) + len(more))
                frame.make_text(len(more))
                frame.spend(len(old) // (16 * CHARACTERS_READ))
                return old + more
            return operator(frame, old, more)

        return add

    def _only_added_to(self, target: ast.expr) -> bool:
        """Whether the loops around never read this variable, so that its earlier texts take no memory."""
        return (
            isinstance(target, ast.Name)
            and bool(self._loops)
            and not any(
                isinstance(node, ast.Name) and node.id == target.id and isinstance(node.ctx, ast.Load)
                for node in ast.walk(self._loops[0])
            )
        )

    def _deletion(self, node: ast.Delete) -> Execute:
        items = [(target, *self._item(target)) for target in node.targets]

        def execute(frame: EvaluationFrame) -> None:
            for target, get_container, get_index in items:
                try:
                    delete_item(get_container(frame), get_index(frame))
                except ValueError as error:
                    raise self.source.failure(target, error) from None

        return execute

    def _loop(self, node: ast.For) -> Execute:
        expressions = self.expressions
        get_items = expressions.applied(node.iter, items_of, expressions.compile(node.iter))
        before = expressions.nodes
        store = compile_target(expressions, node.target, self._target)
        self._loops.append(node)
        body = self.block(node.body)
        self._loops.pop()
        cost = pass_cost(expressions.nodes - before)
        otherwise = self.block(node.orelse)

        def execute(frame: EvaluationFrame) -> type[ast.stmt] | None:
            items = tuple(get_items(frame))  # the body may change the list
            try:
                frame.copy_items(len(items))
                for item in items:
                    frame.spend(cost)
                    store(frame, item)
                    if body(frame) is ast.Break:
                        return None
            except ValueError as error:
                raise self.source.failure(node, error) from None
            return otherwise(frame)

        return execute
