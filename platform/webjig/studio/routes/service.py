"""Schedules, notifications, secrets, syncing, backups and monitoring."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse, PlainTextResponse
from pydantic import BaseModel, ConfigDict, Field

from webjig.errors import UsageError, WebjigError
from webjig.manager.editing.sync import SyncReport
from webjig.manager.service.notifications import NotificationStatus
from webjig.manager.service.schedules import ScheduleStatus
from webjig.manager.service.secrets import SecretStatus
from webjig.sinks.delivery import SinkReport
from webjig.studio.context import Done, Here, Name, Number, Text
from webjig.studio.downloads import DOWNLOAD_ROUTE, download
from webjig.studio.guard import LIVENESS_PATH

router = APIRouter(tags=["service"])
monitoring = APIRouter(tags=["service"])
RelativePath = Annotated[str, Field(pattern=r"^[^./\x00][^/\x00]*(/[^./\x00][^/\x00]*)*$", max_length=200)]


class ScheduleRequest(BaseModel):
    """Settings that name files, programs or other servers can be given only on the command line."""

    model_config = ConfigDict(extra="forbid")
    names: list[Text] = Field([], description="Sets or templates; none means all.")
    every: Text | float | None = None
    cron: Text | None = None
    timezone: Text | None = None
    params: dict[Text, Text] = {}
    seeds: list[Text] | None = None
    delay: float | None = None
    per_host: Number | None = None
    concurrency: Number | None = None
    timeout: float | None = None
    retries: Number | None = None
    max_pages: Number | None = None
    max_time: Text | float | None = None
    user_agent: Text | None = None
    archive: bool | None = None


class NotificationRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    url: Text
    on: list[Text] | Text = Field([], description="new, changed, gone, back or alarm; none means all.")
    templates: list[Text] = []
    fields: list[Text] = []
    when: Text | None = None
    edits: bool = False


class SecretValue(BaseModel):
    value: str


class SyncRequest(BaseModel):
    name: Text = Field(min_length=1, description="Identifies the folder from one sync to the next.")
    files: dict[RelativePath, str] = Field(description="The text of each file, by its path in the folder.")
    dry_run: bool = False
    accept: bool = False


@monitoring.get(LIVENESS_PATH)
async def liveness() -> dict[str, str]:
    """It needs no token and does not use the database, since a restart would not cure an outage of that."""
    return {"status": "ok"}


@monitoring.get("/metrics", response_class=PlainTextResponse)
def metrics(studio: Here) -> str:
    """For Prometheus."""
    return studio.manager.metrics()


@router.get("/schedules")
def list_schedules(studio: Here) -> list[ScheduleStatus]:
    return studio.manager.schedules.list()


@router.post("/schedules")
def add_schedule(studio: Here, schedule: ScheduleRequest) -> ScheduleStatus:
    """It replaces a schedule that has the same names, parameters and seeds."""
    return studio.manager.schedules.add(*schedule.names, **schedule.model_dump(exclude={"names"}))


@router.post("/schedules/{schedule}/{action}")
def steer_schedule(studio: Here, schedule: Name, action: Literal["pause", "resume"]) -> ScheduleStatus:
    schedules = studio.manager.schedules
    return (schedules.pause if action == "pause" else schedules.resume)(schedule)[0]


@router.delete("/schedules/{schedule}")
def remove_schedule(studio: Here, schedule: Name) -> Done:
    return Done(f"Removed schedule {studio.manager.schedules.remove(schedule)[0]}.")


@router.get("/notifications")
def list_notifications(studio: Here) -> list[NotificationStatus]:
    return studio.manager.notifications.list()


@router.post("/notifications")
def add_notification(studio: Here, notification: NotificationRequest) -> NotificationStatus:
    return studio.manager.notifications.add(**notification.model_dump())


@router.post("/notifications/{number}/test")
def test_notification(studio: Here, number: Number) -> SinkReport:
    return studio.manager.notifications.test(number)[0]


@router.delete("/notifications/{number}")
def remove_notification(studio: Here, number: Number) -> Done:
    studio.manager.notifications.remove(number)
    return Done(f"Removed notification {number}.")


@router.post("/deliver")
def deliver(studio: Here) -> list[SinkReport]:
    """Sends the sinks and the notifications what they have not had yet."""
    return studio.manager.sinks.deliver()


@router.get("/secrets")
def list_secrets(studio: Here) -> list[SecretStatus]:
    """No route gives their values."""
    return studio.manager.secrets.list()


@router.put("/secrets/{name}")
def set_secret(studio: Here, name: Name, secret: SecretValue) -> SecretStatus:
    return studio.manager.secrets.set(name, secret.value)


@router.delete("/secrets/{name}")
def remove_secret(studio: Here, name: Name) -> Done:
    studio.manager.secrets.remove(name)
    return Done(f"Removed {name}.")


@router.post("/sync")
def sync_templates(studio: Here, sync: SyncRequest) -> SyncReport:
    """Makes the templates, models and lookup tables match those files."""
    with tempfile.TemporaryDirectory(prefix="webjig-sync-") as folder:
        for path, text in sync.files.items():
            try:
                (file := Path(folder, path)).parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text, encoding="utf-8")
            except (OSError, UnicodeError):
                raise UsageError(f"{path} can't be a file of a folder") from None
        try:
            return studio.manager.templates.sync(
                folder, dry_run=sync.dry_run, accept=sync.accept, name=sync.name
            )
        except WebjigError as error:
            raise type(error)(str(error).replace(f"{folder}/", "")) from None


@router.get("/backup", **DOWNLOAD_ROUTE)
def backup(studio: Here) -> FileResponse:
    """A copy of a SQLite database."""
    return download(studio.manager.backup)
