"""From an expression's syntax tree to closures. A kind of node that is not handled here is refused."""

import ast
from typing import Any

from webjig.errors import TemplateError, suggestion
from webjig.language.expressions import comprehensions
from webjig.language.expressions.base import NodeCompiler
from webjig.language.expressions.calls import compile_call
from webjig.language.expressions.formatting import formatted
from webjig.language.expressions.frame import Evaluate, EvaluationFrame
from webjig.language.expressions.methods import METHOD_NAMES
from webjig.language.expressions.operators import BINARY, COMPARISONS, Operator, get_item, signed
from webjig.language.expressions.values import SCALARS, as_key, checked_number, distinct, kind_of
from webjig.language.plugins.function import FUNCTIONS

CONSTANTS = {"true": True, "false": False, "null": None}
_REFUSALS: dict[type, str] = {
    ast.Lambda: "a lambda can only be a key, as in sorted(items, key=lambda x: x['price'])",
    ast.NamedExpr: ":= can't be used; assign in a set-var or run-script step",
    ast.Starred: "* can only spread a list into a list or a call",
}
_PLACES_OF_NAMES = {"value": "a field's `then`", "item": "a loop with no `as`", "index": "a loop"}


class ExpressionCompiler(NodeCompiler):
    """Compiles the expressions of one source."""

    def compile(self, node: ast.expr) -> Evaluate:
        self.nodes += 1
        match node:
            case ast.Constant():
                return self._constant(node)
            case ast.Name():
                return self._name(node)
            case ast.Call():
                return compile_call(self, node)
            case ast.List() | ast.Tuple():
                return self.items(node.elts)
            case ast.Set():
                return self.applied(node, distinct, self.items(node.elts))
            case ast.Dict():
                return self._object(node)
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
                return comprehensions.compile_comprehension(self, node)
            case ast.BinOp():
                operator = self.operator(node, node.op)
                return self._binary(node, operator, self.compile(node.left), self.compile(node.right))
            case ast.UnaryOp():
                return self._unary(node)
            case ast.BoolOp():
                return self._either(node)
            case ast.Compare():
                return self._comparison(node)
            case ast.IfExp():
                test, then, otherwise = map(self.compile, (node.test, node.body, node.orelse))
                return lambda frame: then(frame) if test(frame) else otherwise(frame)
            case ast.Subscript():
                return self._binary(node, get_item, self.compile(node.value), self._index(node.slice))
            case ast.JoinedStr():
                return self._joined(node)
            case ast.FormattedValue():
                return self._field(node)
            case ast.Attribute():
                raise self.attribute_refusal(node)
        raise self.refusal(node, _REFUSALS.get(type(node), "this is not part of the expression language"))

    def operator(self, node: ast.AST, operator: ast.operator) -> Operator:
        if type(operator) not in BINARY:
            raise self.refusal(node, "the operators are + - * / // % ** and, or, not, and | for objects")
        return BINARY[type(operator)]

    def attribute_refusal(self, node: ast.Attribute) -> TemplateError:
        if node.attr.startswith("_"):
            return self.refusal(node, "values have no attributes")
        if node.attr == "length":
            return self.refusal(node, "values have no attributes; write len(...)")
        call = f", or call the method: .{node.attr}()" if node.attr in METHOD_NAMES else ""
        hint = f"for an object's member write [{node.attr!r}]{call}"
        if isinstance(node.value, ast.Name) and node.value.id not in {*self.names, *self.slots}:
            hint = f"if it is text, put it in quotes: {ast.unparse(node)!r}"
        return self.refusal(node, f"values have no attributes; {hint}")

    def _constant(self, node: ast.Constant) -> Evaluate:
        value = node.value
        if type(value) not in SCALARS:
            raise self.refusal(node, "a value is text, a number, true, false, null, a list or an object")
        if type(value) in (int, float):
            try:
                checked_number(value)
            except ValueError as error:
                raise self.refusal(node, str(error)) from None
        return lambda _frame: value

    def _name(self, node: ast.Name) -> Evaluate:
        name, source = node.id, self.source
        if name in CONSTANTS:
            constant = CONSTANTS[name]
            return lambda _frame: constant
        if name in self.slots:
            slot = self.slots[name]
            if slot == 0:
                self.variables.add(name)
            return lambda frame: frame.slots[slot]
        if name not in self.names:
            if name in FUNCTIONS.all():
                hint = f"; to call the function write {name}(...)"
            elif name in _PLACES_OF_NAMES:
                hint = f"; it is set only in {_PLACES_OF_NAMES[name]}"
            else:
                hint = suggestion(name, [*self.names, *self.slots, *CONSTANTS])
            quote = f"{' If' if hint.endswith('?') else '; if'} it is text, put it in quotes: {name!r}"
            raise self.refusal(node, f"unknown name {name!r}{hint}{quote}")
        self.variables.add(name)

        def look_up(frame: EvaluationFrame) -> Any:
            try:
                return frame.context.lookup(name)
            except Exception as error:
                raise source.failure(node, error) from None

        return look_up

    def _object(self, node: ast.Dict) -> Evaluate:
        source = self.source
        members = [
            (key and self.applied(key, as_key, self.compile(key)), self.compile(value), value)
            for key, value in zip(node.keys, node.values, strict=True)
        ]

        def build(frame: EvaluationFrame) -> dict[str, Any]:
            made = {}
            for get_key, get_value, place in members:
                if get_key:
                    key = get_key(frame)
                    made[key] = get_value(frame)
                    continue
                more = get_value(frame)
                try:
                    if type(more) is not dict:
                        raise ValueError(f"** needs an object, not {kind_of(more)}")
                    frame.spend(len(more))
                except ValueError as error:
                    raise source.failure(place, error) from None
                made.update(more)
            return made

        return build

    def _binary(self, node: ast.expr, run: Operator, get_left: Evaluate, get_right: Evaluate) -> Evaluate:
        source = self.source

        def evaluate(frame: EvaluationFrame) -> Any:
            left, right = get_left(frame), get_right(frame)
            try:
                return run(frame, left, right)
            except Exception as error:
                raise source.failure(node, error) from None

        return evaluate

    def _unary(self, node: ast.UnaryOp) -> Evaluate:
        get = self.compile(node.operand)
        if isinstance(node.op, ast.Not):
            return lambda frame: not get(frame)
        if isinstance(node.op, ast.Invert):
            raise self.refusal(node, "~ can't be used; did you mean not?")
        negative = isinstance(node.op, ast.USub)
        return self.applied(node, lambda value: signed(value, negative), get)

    def _either(self, node: ast.BoolOp) -> Evaluate:
        *firsts, last = map(self.compile, node.values)
        deciding = isinstance(node.op, ast.Or)

        def evaluate(frame: EvaluationFrame) -> Any:
            for get in firsts:
                if bool(value := get(frame)) is deciding:
                    return value
            return last(frame)

        return evaluate

    def _comparison(self, node: ast.Compare) -> Evaluate:
        source, get_first = self.source, self.compile(node.left)
        links = [
            (COMPARISONS[type(operator)], self.compile(right))
            for operator, right in zip(node.ops, node.comparators, strict=True)
        ]

        def evaluate(frame: EvaluationFrame) -> bool:
            left = get_first(frame)
            for compare, get_right in links:
                right = get_right(frame)
                try:
                    if not compare(frame, left, right):
                        return False
                except Exception as error:
                    raise source.failure(node, error) from None
                left = right
            return True

        return evaluate

    def _index(self, node: ast.expr) -> Evaluate:
        if not isinstance(node, ast.Slice):
            return self.compile(node)
        start, stop, step = (
            self.compile(part or ast.Constant(None)) for part in (node.lower, node.upper, node.step)
        )
        return lambda frame: slice(start(frame), stop(frame), step(frame))

    def _field(self, node: ast.FormattedValue) -> Evaluate:
        conversion = chr(node.conversion) if node.conversion > 0 else None

        def write(frame: EvaluationFrame, value: Any, specification: str) -> str:
            text = formatted(value, conversion, specification)
            if text is not value:
                frame.pay_for(text)
            return text

        specification = self.compile(node.format_spec or ast.Constant(""))
        return self._binary(node.value, write, self.compile(node.value), specification)

    def _joined(self, node: ast.JoinedStr) -> Evaluate:
        def join(frame: EvaluationFrame, separator: str, pieces: list[str]) -> str:
            frame.make_text(sum(map(len, pieces)))
            return separator.join(pieces)

        return self._binary(node, join, lambda _frame: "", self.items(node.values))
