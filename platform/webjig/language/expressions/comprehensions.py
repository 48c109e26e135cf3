"""Compiling comprehensions, and the unpacking that they share with scripts."""

import ast
from collections.abc import Callable
from typing import Any

from webjig.language.expressions.base import NodeCompiler
from webjig.language.expressions.frame import Evaluate, EvaluationFrame, Store
from webjig.language.expressions.values import as_key, distinct, items_of

Collect = Callable[[EvaluationFrame, list[Any]], None]
_MOST_CLAUSES = 20


def compile_target(compiler: NodeCompiler, node: ast.expr, single: Callable[[ast.expr], Store]) -> Store:
    """What is assigned to: `single` for one name or item, or several of them that a list is spread over."""
    if isinstance(node, ast.Name) and node.id in ("true", "false", "null"):
        raise compiler.refusal(node, f"{node.id} can't be assigned")
    compiler.nodes += 1
    if not isinstance(node, ast.Tuple | ast.List):
        return single(node)
    stars = [place for place, part in enumerate(node.elts) if isinstance(part, ast.Starred)]
    if len(stars) > 1:
        raise compiler.refusal(node, "only one name can have a *")
    stores = [
        compile_target(compiler, part.value if isinstance(part, ast.Starred) else part, single)
        for part in node.elts
    ]
    source, needed = compiler.source, len(stores) - len(stars)

    def unpack(frame: EvaluationFrame, value: Any) -> None:
        try:
            items = list(items_of(value))
            frame.copy_items(len(items))
            if len(items) < needed or (len(items) > needed and not stars):
                raise ValueError(f"{needed} values are needed here, and there are {len(items)}")
        except ValueError as error:
            raise source.failure(node, error) from None
        if stars:
            rest = slice(stars[0], stars[0] + len(items) - needed)
            items[rest] = [items[rest]]
        for store, item in zip(stores, items, strict=True):
            store(frame, item)

    return unpack


def compile_comprehension(
    compiler: NodeCompiler, node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp
) -> Evaluate:
    if len(node.generators) > _MOST_CLAUSES:
        raise compiler.refusal(node, f"a comprehension has at most {_MOST_CLAUSES} for clauses")

    def element() -> Evaluate:
        if not isinstance(node, ast.DictComp):
            return compiler.compile(node.elt)
        if (value_node := node.value) is None:  # Python 3.15 can parse that
            raise compiler.refusal(node, "a comprehension can't unpack with **")
        key = compiler.applied(node.key, as_key, compiler.compile(node.key))
        value = compiler.compile(value_node)
        return lambda frame: (key(frame), value(frame))

    outer = compiler.slots
    collect = _clauses(compiler, node.generators, element)
    compiler.slots = outer

    def evaluate(frame: EvaluationFrame) -> list[Any]:
        made: list[Any] = []
        collect(frame, made)
        return made

    if isinstance(node, ast.DictComp):
        return lambda frame: dict(evaluate(frame))
    return compiler.applied(node, distinct, evaluate) if isinstance(node, ast.SetComp) else evaluate


def _clauses(
    compiler: NodeCompiler, clauses: list[ast.comprehension], element: Callable[[], Evaluate]
) -> Collect:
    if not clauses:
        get = element()
        return lambda frame, made: made.append(get(frame))
    clause, source = clauses[0], compiler.source
    if clause.is_async:
        raise compiler.refusal(clause.target, "async is not part of the expression language")

    def local(node: ast.expr) -> Store:
        if not isinstance(node, ast.Name):
            raise compiler.refusal(node, "a name is needed after for")
        slot = compiler.new_slot(node.id)
        return lambda frame, value: frame.slots.__setitem__(slot, value)

    get_items = compiler.applied(clause.iter, items_of, compiler.compile(clause.iter))
    before = compiler.nodes
    store = compile_target(compiler, clause.target, local)
    tests = [compiler.compile(test) for test in clause.ifs]
    inner = _clauses(compiler, clauses[1:], element)
    cost = pass_cost(compiler.nodes - before)

    def collect(frame: EvaluationFrame, made: list[Any]) -> None:
        items = tuple(get_items(frame))
        try:
            frame.spend(cost * len(items))  # in advance, so that too long a loop is refused at once
        except ValueError as error:
            raise source.failure(clause.iter, error) from None
        for item in items:
            store(frame, item)
            for test in tests:
                if not test(frame):
                    break
            else:
                inner(frame, made)

    return collect


def pass_cost(nodes: int) -> int:
    """The steps that one pass of a loop costs: about one for each operation, with its operands."""
    return 1 + nodes // 4
