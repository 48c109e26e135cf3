"""Schedules and notifications."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from webjig.manager.notifications import NotificationStatus
from webjig.manager.schedules import ScheduleStatus
from webjig.sinks.delivery import SinkReport
from webjig.studio.context import Done, Here, Name, Number, Text

router = APIRouter(tags=["service"])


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
