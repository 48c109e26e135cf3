"""Compiling calls of functions and methods."""

import ast
from collections.abc import Callable
from inspect import Parameter as Declared
from typing import Any

from webjig.errors import suggestion
from webjig.language.expressions.base import NodeCompiler
from webjig.language.expressions.frame import CHARACTERS_MADE, Evaluate, EvaluationFrame
from webjig.language.expressions.methods import GROWING_METHODS, METHOD_NAMES, METHODS
from webjig.language.expressions.values import KINDS, from_python, items_of, kind_of
from webjig.language.plugins.function import FUNCTIONS, SECRET, XPATH, Function, Parameter
from webjig.language.plugins.registry import BUILT_IN_PACKAGES

# Methods that people bring from JavaScript, and from Python's modules.
_OTHER_METHODS = {
    "trim": ".strip()",
    "toLowerCase": ".lower()",
    "toUpperCase": ".upper()",
    "push": ".append()",
    "includes": "part in whole",
    "contains": "part in whole",
    "indexOf": ".find() or .index()",
    "substring": "text[start:end]",
    "slice": "items[start:end]",
    "toString": "str()",
    "map": "[... for x in items]",
    "filter": "[x for x in items if ...]",
    "match": "regex(pattern, text)",
    "search": "regex(pattern, text)",
    "findall": "regex_all(pattern, text)",
    "sub": "regex_replace(pattern, replacement, text)",
    "loads": "json(text)",
    "dumps": "to_json(value)",
}


def compile_call(compiler: NodeCompiler, node: ast.Call) -> Evaluate:
    for keyword in node.keywords:
        if keyword.arg is None:
            raise compiler.refusal(keyword, "** can't be used in a call; to merge objects write {**a, **b}")
        if sum(other.arg == keyword.arg for other in node.keywords) > 1:
            raise compiler.refusal(keyword, f"the argument {keyword.arg!r} is given twice")
    if isinstance(node.func, ast.Attribute):
        return _method_call(compiler, node, node.func)
    if not isinstance(node.func, ast.Name):
        raise compiler.refusal(node, "only a function's name or a method can be called")
    name, known = node.func.id, FUNCTIONS.all()
    if name not in known:
        if name in METHOD_NAMES:
            hint = f"; it is a method: write x.{name}()"
        else:
            hint = f"; write {_OTHER_METHODS[name]}" if name in _OTHER_METHODS else suggestion(name, known)
        raise compiler.refusal(node, f"unknown function {name}(){hint}")
    compiler.functions.add(known[name].name)
    return _function_call(compiler, node, name, known[name])


def _method_call(compiler: NodeCompiler, node: ast.Call, attribute: ast.Attribute) -> Evaluate:
    name, source = attribute.attr, compiler.source
    if name not in METHOD_NAMES:
        if name in _OTHER_METHODS:
            hint = f"; write {_OTHER_METHODS[name]}"
        elif name in FUNCTIONS.all():
            hint = f"; it is a function: write {name}(...)"
        else:
            hint = suggestion(name, METHOD_NAMES)
        raise compiler.refusal(attribute, f"unknown method .{name}(){hint}")
    compiler.grows_values |= name in GROWING_METHODS
    by_type = {kind: table[name] for kind, table in METHODS.items() if name in table}
    get_receiver, get_arguments = compiler.compile(attribute.value), compiler.items(node.args)
    keywords = {
        str(keyword.arg): _key(compiler, keyword.value)
        if (name, keyword.arg) == ("sort", "key")
        else compiler.compile(keyword.value)
        for keyword in node.keywords
    }

    def call(frame: EvaluationFrame) -> Any:
        receiver = get_receiver(frame)
        if (method := by_type.get(type(receiver))) is None:
            stand_in = repr(next(iter(by_type))())
            hint = f"; if it may be missing, write (x or {stand_in}).{name}()" if receiver is None else ""
            raise source.failure(attribute, ValueError(f"{kind_of(receiver)} has no method .{name}(){hint}"))
        arguments = get_arguments(frame)
        named = {word: get(frame) for word, get in keywords.items()} if keywords else {}
        try:
            return method(frame, receiver, *arguments, **named)
        except Exception as error:
            raise source.failure(attribute, _without_python_name(error), f".{name}()") from None

    return call


def _without_python_name(error: Exception) -> Exception:
    """Python's complaint about a method's arguments names our wrapper and counts its parameters."""
    if isinstance(error, TypeError) and "positional" in str(error):
        return TypeError("these are not the arguments that it takes")
    if isinstance(error, TypeError) and "() got " in str(error):
        return TypeError(str(error).partition("() ")[2])
    return error


def _function_call(compiler: NodeCompiler, node: ast.Call, name: str, function: Function) -> Evaluate:
    named: dict[str, Evaluate] = {}
    parameters = _bind(compiler, node, function)
    positional = [
        _argument(compiler, name, parameters[argument], argument, alone=len(parameters) == 1)
        for argument in node.args
    ]
    for keyword in node.keywords:
        parameter = parameters[keyword.value]
        named[str(keyword.arg)] = _argument(compiler, name, parameter, keyword.value, len(parameters) == 1)
    spread = [isinstance(argument, ast.Starred) for argument in node.args]
    run, source, subject = _caller(function), compiler.source, f"{name}()"
    takes_context, instant = function.takes_context, function.instant

    def call(frame: EvaluationFrame) -> Any:
        arguments = [frame.context] if takes_context else []
        try:
            for get, is_spread in zip(positional, spread, strict=True):
                if is_spread:
                    arguments += get(frame)
                else:
                    arguments.append(get(frame))
            keywords = {word: get(frame) for word, get in named.items()} if named else {}
            if instant:
                return run(*arguments, **keywords)
            for argument in (*arguments, *keywords.values()):
                if type(argument) is str:
                    frame.spend(len(argument) // CHARACTERS_MADE)
                else:
                    frame.read(argument)
            result = run(*arguments, **keywords)
            frame.pay_for_whole(result)
        except Exception as error:
            raise source.failure(node, error, subject) from error
        return result

    if len(positional) != 1 or named or spread[0] or instant:
        return call
    get_only = positional[0]

    def call_with_one(frame: EvaluationFrame) -> Any:
        """The same, for the commonest shape of call, such as number(value)."""
        argument = get_only(frame)
        try:
            if type(argument) is not str:
                frame.read(argument)
            elif len(argument) >= CHARACTERS_MADE:
                frame.spend(len(argument) // CHARACTERS_MADE)
            result = run(frame.context, argument) if takes_context else run(argument)
            frame.pay_for_whole(result)
        except Exception as error:
            raise source.failure(node, error, subject) from error
        return result

    return call_with_one


def _caller(function: Function) -> Callable[..., Any]:
    if function.run.__module__.partition(".")[0] in BUILT_IN_PACKAGES:
        return function.run
    return lambda *arguments, **keywords: from_python(function.run(*arguments, **keywords))


def _bind(compiler: NodeCompiler, node: ast.Call, function: Function) -> dict[ast.expr, Parameter]:
    """The parameter that each argument goes to."""
    declared = function.declared.parameters
    keywords = {str(keyword.arg): keyword.value for keyword in node.keywords}
    if not any(each.kind is Declared.VAR_KEYWORD for each in declared.values()):
        for keyword in node.keywords:
            if keyword.arg not in declared:
                hint = suggestion(str(keyword.arg), declared)
                raise compiler.refusal(keyword, f"{function.signature} has no argument {keyword.arg!r}{hint}")
    try:
        bound = function.declared.bind(*node.args, **keywords)
    except TypeError as error:
        raise compiler.refusal(node, f"{function.signature}: {error}") from None
    parameters = {}
    for name, given in bound.arguments.items():
        for argument in given.values() if type(given) is dict else given if type(given) is tuple else [given]:
            if isinstance(argument, ast.Starred) and declared[name].kind is not Declared.VAR_POSITIONAL:
                raise compiler.refusal(argument, f"{function.signature} can't take * here")
            parameters[argument] = function.parameters[name]
    return parameters


def _argument(
    compiler: NodeCompiler, name: str, parameter: Parameter, node: ast.expr, alone: bool
) -> Evaluate:
    """An argument, checked now if it is a literal and else when it is evaluated."""
    if parameter.takes_lambda:
        return _key(compiler, node)
    source, types = compiler.source, parameter.types

    def fault(value: Any) -> str:
        kinds = [KINDS[kind] for kind in types or () if kind is not int or float not in (types or ())]
        wanted = " or ".join(kind for kind in dict.fromkeys(kinds) if kind != "null")
        return f"{name}(): {parameter.name} must be {wanted}, not {kind_of(value)}"

    def checked(value: Any) -> Any:
        if types and type(value) not in types:
            raise source.failure(node, ValueError(fault(value)))
        return value

    if isinstance(node, ast.Starred):
        get_items = compiler.compile(node.value)
        return lambda frame: [checked(item) for item in items_of(get_items(frame))]
    get = compiler.compile(node)
    if isinstance(node, ast.Constant):
        if types and type(node.value) not in types:
            raise compiler.refusal(node, fault(node.value))
        if isinstance(node.value, str):
            _check_literal(compiler, parameter, node, node.value, alone)
        return get
    if parameter.check and parameter.check.needs_literal:
        raise compiler.refusal(node, f"{name}(): {parameter.name} must be written out in quotes")
    return (lambda frame: checked(get(frame))) if types else get


def _check_literal(
    compiler: NodeCompiler, parameter: Parameter, node: ast.expr, text: str, alone: bool
) -> None:
    if parameter.check is None:
        return
    try:
        parameter.check.run(text)
    except ValueError as error:
        raise compiler.refusal(node, str(error)) from None
    if parameter.check is SECRET:
        compiler.secrets.add(text)
    elif parameter.check is XPATH and alone and text.lstrip("( ").startswith("/"):
        compiler.absolute_xpaths.append(text)


def _key(compiler: NodeCompiler, node: ast.expr) -> Evaluate:
    """A `key`: a lambda of one parameter, a function's name, or a method such as str.lower."""
    if isinstance(node, ast.Lambda):
        given = node.args
        others = given.posonlyargs or given.kwonlyargs or given.vararg or given.kwarg or given.defaults
        if len(given.args) != 1 or others:
            raise compiler.refusal(node, "a lambda takes one parameter, as in lambda x: x['price']")
        return compiler.function_of(given.args[0].arg, node.body)
    if isinstance(node, ast.Constant | ast.Name) and ast.unparse(node) in ("None", "null"):
        return lambda _frame: None
    item = ast.copy_location(ast.Name(" item", ast.Load()), node)  # a name that no template can write
    if isinstance(node, ast.Name):
        call = ast.Call(node, [item], [])
    elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "str":
        call = ast.Call(ast.copy_location(ast.Attribute(item, node.attr, ast.Load()), node), [], [])
    elif isinstance(node, ast.Attribute):
        call = ast.Call(node, [item], [])
    else:
        raise compiler.refusal(node, "a key is a function's name or a lambda, as in lambda x: x['price']")
    return compiler.function_of(item.id, ast.copy_location(call, node))
