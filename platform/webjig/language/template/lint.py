"""Warnings of mistakes that a valid template would make in silence."""

import re
from collections.abc import Iterator
from typing import Any

from webjig.errors import suggestion
from webjig.language.template.compiled import Template
from webjig.page.urls import site_of, userinfo_of

_LITERAL_HOST = re.compile(
    r"\^?https?\??://(?:\(?(?:\?:)?www\\?\.\)?\??)?((?:[\w-]|\\?\.)+(?::\d+)?)(?:/|\\/|\$|$)"
)
_MAY_BE_A_LIST = re.compile(r"(?i)sitemap|feed|rss|atom|\.xml|\.txt|\.gz")
_PASSWORD_NAME = re.compile(r"(?i)pass|pwd|(?<![a-z])(?:pw|pin)(?![a-z])|secret|kennwort|密码")
_LITERAL_PASSWORD = (
    "this password is stored with the template, where anyone who can read it sees it;"
    " write secret('NAME') and run `webjig secret set NAME`, or set WEBJIG_SECRET_NAME"
)
_LITERAL = r"""(?:'[^']+'|"[^"]+"|\d+)"""
_LITERAL_ENTRY = re.compile(rf"""['"]([^'"]+)['"]\s*:\s*{_LITERAL}\s*[,}}]""")


def warnings_of(template: Template) -> list[str]:
    found = [*template.info.warnings, *_field_warnings(template), *_reach_warnings(template)]
    found += _password_warnings(template.body.get("login"), "$.login")
    if template.auth and isinstance(template.auth[1], str) and template.auth[1]:
        found.append(f"$.auth.password: {_LITERAL_PASSWORD}")
    if (
        not template.info.steps & {"emit", "follow"}
        and template.keys.script
        and not template.info.sets_unknown_fields
    ):
        found.append('$.script: it has no {"do": "emit"}, so it gives no record')
    return found


def _password_warnings(part: Any, path: str) -> Iterator[str]:
    if isinstance(part, list):
        for number, item in enumerate(part):
            yield from _password_warnings(item, f"{path}[{number}]")
    elif isinstance(part, dict):
        for key, value in part.items():
            if not isinstance(value, str):
                yield from _password_warnings(value, f"{path}.{key}")
            elif _has_literal_password(part, key):
                yield f"{path}.{key}: {_LITERAL_PASSWORD}"


def _has_literal_password(step: dict[str, Any], key: str) -> bool:
    code = step[key].strip()
    if key == "value":
        names_password = _PASSWORD_NAME.search(f"{step.get('css')} {step.get('xpath')} {step.get('name')}")
        return bool(names_password and re.fullmatch(_LITERAL, code))
    if key == "url":
        return ":" in (userinfo_of(code) or "")
    return key in ("form", "json") and any(map(_PASSWORD_NAME.search, _LITERAL_ENTRY.findall(code)))


def _field_warnings(template: Template) -> list[str]:
    info, model, found = template.info, template.record_pipeline.model, []
    if model and "emit" in info.steps:
        found += [
            f"{path}: {model.name} has no such field, so it is kept unchecked{suggestion(name, model.fields)}"
            for name, path in info.fields.items()
            if name not in model.fields
        ]
    if "emit" in info.steps and not info.sets_unknown_fields:
        for name in template.record_pipeline.key:
            if name not in info.fields and not (model and name == "url"):
                found.append(
                    f"$.key: no step sets {name!r}, so every record is rejected unless it is carried here"
                    + suggestion(name, info.fields)
                )
    return found


def _reach_warnings(template: Template) -> list[str]:
    if not template.seeds or any(
        seed.parameters or _MAY_BE_A_LIST.search(seed.url) for seed in template.seeds
    ):
        return []
    urls = [next(seed.urls({})) for seed in template.seeds]
    if any(map(template.pattern.search, urls)):
        return []
    unless = "unless a redirect or another template of the crawl leads to it"
    if template.keys.max_depth == 0:
        return [f"$.url_pattern: no seed matches it and max_depth is 0, so it is never reached {unless}"]
    if template.links == "none":
        because = "links is none" if template.keys.links else "a script with a follow turns links off"
        return [f"$.url_pattern: no seed matches it and {because}, so it is never reached {unless}"]
    named = _LITERAL_HOST.match(template.pattern.pattern)
    site = named[1].replace("\\", "").lower() if named else ""
    if site and not template.allow and not any(site_of(url).startswith(site) for url in urls):
        return [f"$.url_pattern: it names {site}, which is no seed's site, so it is never reached {unless}"]
    return []
