"""All that programs may rely on, a line for each thing."""

import inspect
import tempfile

import typer

import webjig
from webjig import ScraperManager, plugin, sinks
from webjig.authoring.reference.json_schema import template_schema
from webjig.cli.main import app
from webjig.crawl.settings import Settings
from webjig.language.plugins.function import FUNCTIONS
from webjig.language.plugins.registry import is_built_in
from webjig.studio.app import create_app
from webjig.studio.context import INTERNAL


def public_surface():
    with tempfile.TemporaryDirectory() as folder, ScraperManager(f"{folder}/webjig.db") as manager:
        parts = {name: getattr(manager, name) for name in dir(manager) if name[0] != "_"}
        owners = {"": manager} | {
            f".{name}": part for name, part in parts.items() if not callable(part) and name != "settings"
        }
        lines = {line for name, owner in owners.items() for line in _methods(f"ScraperManager{name}", owner)}
        routes = create_app(manager).openapi()["paths"]
    lines |= {f"{module.__name__}.{name}" for module in (webjig, plugin, sinks) for name in module.__all__}
    for path, methods in routes.items():
        lines |= {
            f"{method.upper()} {path}" for method, own in methods.items() if INTERNAL not in own["tags"]
        }
    lines |= {f"setting {name}" for name in Settings.model_fields}
    lines |= {f"function {name}" for name in FUNCTIONS.all() if is_built_in(FUNCTIONS.modules[name])}
    return lines | set(_commands("webjig", typer.main.get_command(app))) | set(_keys(template_schema()))


def _methods(prefix, owner):
    for name, method in inspect.getmembers(owner, inspect.ismethod):
        if name[0] != "_":
            yield f"{prefix}.{name}"
            yield from (f"{prefix}.{name}({argument})" for argument in inspect.signature(method).parameters)


def _commands(prefix, command):
    yield prefix
    yield from (f"{prefix} {flag}" for option in command.params for flag in option.opts if flag[0] == "-")
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{prefix} {name}", inner)


def _keys(schema):
    shapes = {"template": schema, **schema["definitions"]}
    for kind in ("step", "processor"):
        shapes |= {own["then"]["properties"]["do"]["const"]: own["then"] for own in shapes.pop(kind)["allOf"]}
    return (f"key {name}.{key}" for name, shape in shapes.items() for key in shape.get("properties", ()))
