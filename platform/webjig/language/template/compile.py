"""From a template's JSON to a Template, or to an error that says what to correct."""

import re
from collections.abc import Callable
from datetime import UTC, timedelta, timezone, tzinfo
from typing import Any, TypeVar

from webjig.errors import StepError, suggestion
from webjig.language.expressions import Expression
from webjig.language.parsing.files import parse_json
from webjig.language.plugins.processor import PROCESSORS, Process
from webjig.language.records.models import Catalog, ModelType
from webjig.language.records.pipeline import RecordPipeline
from webjig.language.template.compiled import Login, Template
from webjig.language.template.headers import checked_headers
from webjig.language.template.schema import AuthSchema, HeaderSchema, LoginSchema, SeedSchema, TemplateSchema
from webjig.language.template.seeds import Seed, read_duration, read_priority
from webjig.language.template.step_compiler import Compiler, Key
from webjig.page.encoding import known_encoding

T = TypeVar("T")


def compile_template(body: Any, catalog: Catalog | None = None, revision: int = 0) -> Template:
    """`body` is the template as JSON text or as an object."""
    data = parse_json(body)
    keys = TemplateSchema.read(data, "$")
    compiler = Compiler(catalog or Catalog(), browser=keys.fetch == "browser")
    compiler.model = _model(keys.model, compiler)
    _check_plain_keys(keys, compiler)
    with compiler.own_record(': add {"do": "emit"} after them'):
        script = compiler.block(keys.script, "script")
    follows = "follow" in compiler.info.steps
    return Template(
        name=keys.name,
        revision=revision,
        body=data,
        keys=keys,
        pattern=compiler.regex(keys.url_pattern, "url_pattern"),
        seeds=[_seed(seed, number, compiler) for number, seed in enumerate(keys.seeds)],
        links=keys.links or ("none" if follows else "site"),
        allow=_regexes(keys.allow, "allow", compiler),
        deny=_regexes(keys.deny, "deny", compiler),
        priorities=_priorities(keys.priorities, compiler),
        timezone=_checked(compiler, "timezone", _timezone, keys.timezone),
        headers=_headers(keys.headers, compiler),
        auth=_auth(keys.auth, compiler) if keys.auth is not None else None,
        blocked=compiler.expression(keys.blocked, "blocked") if keys.blocked is not None else None,
        script=script,
        record_pipeline=_record_pipeline(keys, revision, compiler),
        login=_login(keys.login, compiler) if keys.login is not None else None,
        info=compiler.info,
    )


def _checked(compiler: Compiler, key: Key, read: Callable[[Any], T], value: Any) -> T:
    try:
        return read(value)
    except (ValueError, StepError) as error:
        compiler.fail(str(error), key)


def _check_plain_keys(keys: TemplateSchema, compiler: Compiler) -> None:
    if not keys.name.isprintable() or keys.name != keys.name.strip():
        compiler.fail("a name has no control characters, and no space at either end", "name")
    if keys.encoding is not None and not known_encoding(keys.encoding):
        compiler.fail(
            f"unknown encoding {keys.encoding!r}; write one such as utf-8, gbk or windows-1251", "encoding"
        )
    for number, status in enumerate(keys.statuses):
        if not 200 <= status <= 599 or 300 <= status < 400:
            with compiler.at("statuses"):
                compiler.fail(f"{status} is not an error status, which is from 400 to 599", number)
    if keys.locale is not None and not re.fullmatch(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*", keys.locale):
        compiler.fail(f"{keys.locale!r} is not a locale; write one such as de or en-GB", "locale")


def _model(name: str | None, compiler: Compiler) -> ModelType | None:
    if name is None:
        return None
    if fault := compiler.catalog.broken_models.get(name):
        compiler.fail(f"the model {name} is wrong: {fault}", "model")
    models = compiler.catalog.models
    if name not in models:
        hint = (
            suggestion(name, models)
            or "; store it with `webjig model add`, or name its plug-in with --plugin"
        )
        compiler.fail(f"unknown model {name!r}{hint}", "model")
    return models[name]


def _seed(data: Any, number: int, compiler: Compiler) -> Seed:
    with compiler.at("seeds", number):
        keys = SeedSchema.read({"url": data} if isinstance(data, str) else data, compiler.path)
        every = None if keys.every is None else _checked(compiler, "every", read_duration, keys.every)
        seed = Seed(keys.url.strip(), _checked(compiler, "priority", read_priority, keys.priority), every)
        _checked(compiler, None, Seed.check, seed)
    return seed


def _regexes(patterns: str | list[str], key: str, compiler: Compiler) -> list[re.Pattern[str]]:
    if isinstance(patterns, str):
        return [compiler.regex(patterns, key)]
    with compiler.at(key):
        return [compiler.regex(pattern, number) for number, pattern in enumerate(patterns)]


def _priorities(rules: dict[str, int | str], compiler: Compiler) -> list[tuple[re.Pattern[str], int]]:
    with compiler.at("priorities"):
        return [(compiler.regex(k, k), _checked(compiler, k, read_priority, v)) for k, v in rules.items()]


def _timezone(name: str) -> tzinfo:
    if name.upper() in ("UTC", "Z"):
        return UTC
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])([01]?[0-9])(?::?([0-5][0-9]))?", name):
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"unknown time zone {name!r}{suggestion(name, zoneinfo.available_timezones())}"
        ) from None


def _refuse_unevaluated_secret(value: Any, compiler: Compiler) -> None:
    if "secret(" in str(value):
        compiler.fail('this would be sent as it is written; for an expression, write {"expr": "..."}')


def _headers(headers: dict[str, Any] | str, compiler: Compiler) -> dict[str, str | Expression] | Expression:
    if isinstance(headers, str):
        return compiler.expression(headers, "headers")
    compiled: dict[str, str | Expression] = {}
    for name, value in headers.items():
        with compiler.at("headers", name):
            if isinstance(value, dict):
                compiled[name] = compiler.expression(HeaderSchema.read(value, compiler.path).expr, "expr")
                value = ""
            _refuse_unevaluated_secret(value, compiler)
            if checked := _checked(compiler, None, checked_headers, {name: value}):
                compiled.setdefault(name, checked[name.lower()])
    return compiled


def _auth(data: dict[str, Any], compiler: Compiler) -> tuple[str | Expression, str | Expression]:
    def text_or_expression(key: str, value: Any) -> str | Expression:
        with compiler.at(key):
            if isinstance(value, dict):
                return compiler.expression(HeaderSchema.read(value, compiler.path).expr, "expr")
            if type(value) not in (str, int):
                compiler.fail('must be text, or {"expr": "..."}')
            _refuse_unevaluated_secret(value, compiler)
            return str(value)

    with compiler.at("auth"):
        keys = AuthSchema.read(data, compiler.path)
        return text_or_expression("user", keys.user), text_or_expression("password", keys.password)


def _login(data: dict[str, Any], compiler: Compiler) -> Login:
    with compiler.at("login"):
        keys = LoginSchema.read(data, compiler.path)
        _checked(compiler, "url", Seed.check, Seed(keys.url))
        script_steps, compiler.info.steps = compiler.info.steps, set()
        with compiler.own_record(", and a login sends no record: keep values with set-var"):
            steps = compiler.block(keys.steps, "steps")
        if refused := compiler.info.steps & {"emit", "follow"}:
            compiler.fail(f"a login can't {min(refused)}; to send a form, use open", "steps")
        compiler.info.steps, compiler.info.login_steps = script_steps, compiler.info.steps
        check = None if keys.check is None else compiler.expression(keys.check, "check")
    return Login(Seed(keys.url), steps, check)


def _record_pipeline(keys: TemplateSchema, revision: int, compiler: Compiler) -> RecordPipeline:
    known, model = PROCESSORS.all(), compiler.model
    processors: list[tuple[str, Process | None]] = []
    for number, data in enumerate(keys.processors):
        with compiler.at("processors", number):
            processors.append((compiler.path, compiler.part(data, known, "processor").compile(compiler)))
    listed = {data["do"] for data in keys.processors}
    processors += [
        (name, kind().compile(compiler))
        for name, kind in known.items()
        if kind.automatic and name not in listed
    ]
    volatile = {name for name, field in model.fields.items() if field.volatile} if model else set()
    return RecordPipeline(
        keys.name,
        revision,
        model,
        tuple(keys.key if keys.key is not None else model.key if model else ()),
        frozenset(volatile | set(keys.volatile)),
        [(path, process) for path, process in processors if process],
    )
