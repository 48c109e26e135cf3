"""Finding Playwright and a Chromium, without starting either."""

import importlib.util
import json
import os
import shutil
import sys
from pathlib import Path

from webjig.errors import MissingPartError

_COMMANDS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_IN_PLAYWRIGHT_FOLDER = ("chrome-linux*/chrome", "chrome-mac*/*.app/Contents/MacOS/*")


def check_installed(browser_path: str | None) -> None:
    """Raises MissingPartError unless a browser can be started."""
    find_browser(browser_path)


def find_browser(browser_path: str | None) -> str:
    """The program that the user named, else Playwright's own Chromium, else one on PATH."""
    spec = importlib.util.find_spec("playwright")
    if spec is None or spec.origin is None:
        raise MissingPartError.extra("a browser template", "browser")
    if browser_path:
        if named := shutil.which(os.path.expanduser(browser_path)):
            return named
        raise MissingPartError(f"there is no browser at {browser_path}: name Chromium's or Chrome's program")
    found = _playwrights_own(Path(spec.origin).parent) or next(filter(None, map(shutil.which, _COMMANDS)), "")
    if not found:
        raise MissingPartError(
            "a browser template needs Chromium: run 'playwright install chromium' or 'apt install chromium'"
        )
    return found


def _playwrights_own(package: Path) -> str | None:
    cache = os.environ.get("XDG_CACHE_HOME") or (
        "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    )
    folder = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or f"{cache}/ms-playwright").expanduser()
    try:
        browsers = json.loads((package / "driver/package/browsers.json").read_bytes())["browsers"]
    except OSError:
        return None
    builds = (folder / f"chromium-{entry['revision']}" for entry in browsers if entry["name"] == "chromium")
    programs = (path for build in builds for pattern in _IN_PLAYWRIGHT_FOLDER for path in build.glob(pattern))
    return next(map(str, programs), None)
