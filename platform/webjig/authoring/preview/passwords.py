"""Moving the passwords that are typed into a template to the secret store."""

import ast
import copy
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from webjig.authoring.preview.outline import all_steps
from webjig.page.urls import userinfo_of, without_userinfo

_PASSWORD_NAME = re.compile(
    r"(?i)pass(?!enger|port|age|ive)|pwd|(?<![a-z])(?:pw|pin)(?![a-z])|secret|kennwort|密码"
)
_CREDENTIAL_HEADER = re.compile(r"(?i)authorization|cookie|.*(?:api-?key|token|secret)")
_LITERAL = r"""'(?:[^'\\]|\\.)+'|"(?:[^"\\]|\\.)+"|\d+"""
_ENTRY = re.compile(rf"""(['"][^'"]+['"]\s*:\s*)({_LITERAL})(?=\s*[,}}])""")


def with_secrets(body: dict[str, Any], store: Callable[[str], str]) -> dict[str, Any]:
    """The template with `secret()` in place of each password. `store` keeps one, and gives the secret's name."""
    body = copy.deepcopy(body)

    def secret(value: object) -> str:
        return f"secret({store(str(value))!r})"

    def entry(match: re.Match[str]) -> str:
        is_password = _PASSWORD_NAME.search(match[1])
        return match[1] + secret(_literal(match[2])) if is_password else match[0]

    _move_userinfo(body)
    if isinstance(password := (body.get("auth") or {}).get("password"), str) and password:
        body["auth"]["password"] = {"expr": secret(password)}
    if isinstance(headers := body.get("headers"), dict):
        for name, value in headers.items():
            if value and isinstance(value, str) and _CREDENTIAL_HEADER.fullmatch(name):
                headers[name] = {"expr": secret(value)}
    for step, _ in all_steps([*(body.get("login") or {}).get("steps", ()), *body["script"]]):
        is_password = _PASSWORD_NAME.search(str(step.get("css") or step.get("xpath") or step.get("name")))
        if is_password and re.fullmatch(_LITERAL, value := str(step.get("value")).strip()):
            step["value"] = secret(_literal(value))
        for key in ("form", "json"):
            if isinstance(step.get(key), str):
                step[key] = _ENTRY.sub(entry, step[key])
    return body


def _literal(code: str) -> object:
    return code if code.isdecimal() else ast.literal_eval(code)


def _move_userinfo(body: dict[str, Any]) -> None:
    """From the seeds to `auth`, if they all have the same."""
    seeds = body.get("seeds", [])
    urls = [seed if isinstance(seed, str) else seed["url"] for seed in seeds]
    infos = {userinfo_of(url) or "" for url in urls}
    if len(infos) != 1 or "auth" in body:
        return
    user, _, password = infos.pop().partition(":")
    if password and "{" not in user + password:  # a parameter is no password
        body["auth"] = {"user": unquote(user), "password": unquote(password)}
        plain = zip(seeds, map(without_userinfo, urls), strict=True)
        body["seeds"] = [url if isinstance(seed, str) else seed | {"url": url} for seed, url in plain]
