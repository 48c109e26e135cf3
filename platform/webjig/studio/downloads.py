"""Answering with a file that is written for the request."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

_MEDIA_TYPE = "application/octet-stream"
DOWNLOAD_ROUTE: dict[str, Any] = {
    "response_class": FileResponse,
    "responses": {200: {"content": {_MEDIA_TYPE: {}}}},
}


def download(write: Callable[[Path], Path]) -> FileResponse:
    """`write` makes the file in a temporary folder, which is removed once it is sent."""
    folder = Path(tempfile.mkdtemp(prefix="webjig-download-"))
    try:
        file = write(folder)
    except BaseException:
        shutil.rmtree(folder)
        raise
    removal = BackgroundTask(shutil.rmtree, folder)
    return FileResponse(file, media_type=_MEDIA_TYPE, filename=file.name, background=removal)
