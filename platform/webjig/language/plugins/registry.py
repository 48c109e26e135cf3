"""Loading plug-ins, and the parts that they register."""

import importlib
import importlib.util
import pkgutil
import sys
import threading
import traceback
from collections.abc import Iterable
from hashlib import sha256
from importlib.metadata import entry_points
from pathlib import Path
from typing import Generic, TypeVar

from webjig.errors import UsageError

T = TypeVar("T")
BUILT_IN_PACKAGES = ("webjig", "webjig_processors", "webjig_models")
_FROM_FILE = "webjig_plugin_"


def is_built_in(module: str) -> bool:
    return module.partition(".")[0] in BUILT_IN_PACKAGES


class Registry(Generic[T]):
    """Parts of one kind, by name. A user's part takes the place of a built-in one of the same name."""

    def __init__(self) -> None:
        self._parts: dict[str, T] = {}
        self.modules: dict[str, str] = {}

    def add(self, name: str, part: T, module: str) -> None:
        """`module` is where the part is defined."""
        if name not in self._parts or not is_built_in(module):
            self._parts[name] = part
            self.modules[name] = module

    def all(self) -> dict[str, T]:
        _installed.load()
        return self._parts


class _InstalledPlugins:
    """The modules that the entry point group "webjig.plugins" names."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._begun = False

    def load(self) -> None:
        with self._lock:
            if self._begun:
                return
            self._begun = True
            try:
                for point in entry_points(group="webjig.plugins"):
                    _load(point.module)
            except BaseException:
                self._begun = False
                raise


_installed = _InstalledPlugins()


def load_plugins(plugins: Iterable[str]) -> None:
    """Imports Python files, folders of them, or packages by name. Each is imported once."""
    for plugin in plugins:
        _load(plugin)


def loaded_as(module: str) -> str:
    """What `load_plugins` must be given, in another process, to load that module."""
    root = module.partition(".")[0]
    if not root.startswith(_FROM_FILE):
        return module
    file = Path(str(sys.modules[root].__file__))
    return str(file.parent if file.name == "__init__.py" else file)


def _load(plugin: str) -> None:
    path = Path(plugin)
    try:
        if plugin.endswith(".py"):
            _import_file(path)
        elif "/" in plugin and path.is_dir():
            _import_folder(path)
        else:
            _import_package(plugin)
    except UsageError:
        raise
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith("<")]
        theirs = [f for f in frames if not Path(f.filename).is_relative_to(Path(__file__).parents[2])]
        place = f" ({theirs[-1].filename}, line {theirs[-1].lineno})" if theirs else ""
        raise UsageError(
            f"the plug-in {plugin} can't be loaded: {type(error).__name__}: {error}{place}"
        ) from error


def _import_package(name: str) -> None:
    module = importlib.import_module(name)
    for inner in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not inner.name.startswith(("_", "test")):
            _import_package(f"{name}.{inner.name}")


def _import_folder(folder: Path) -> None:
    if (folder / "__init__.py").exists():
        _import_package(_import_file(folder / "__init__.py"))
    else:
        for file in sorted(folder.glob("[!_]*.py")):
            _import_file(file)


def _import_file(file: Path) -> str:
    name = f"{_FROM_FILE}{sha256(str(file.resolve()).encode()).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file.resolve())
        if not file.is_file() or spec is None or spec.loader is None:
            raise UsageError(f"there is no plug-in file {file}")
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return name
