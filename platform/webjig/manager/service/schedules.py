"""Schedules: crawls that `serve` or `schedule run` repeats."""

import builtins
import os
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from webjig.crawl.run.seeds import Seeds
from webjig.crawl.run.selection import compile_stored, select_templates
from webjig.crawl.settings import Settings
from webjig.errors import UsageError, suggestion, without_passwords
from webjig.language.plugins.registry import load_plugins
from webjig.language.records.values import time_text
from webjig.language.template.seeds import read_duration
from webjig.manager.service.scheduler import ScheduleRunner, TemplateIndex, settings_of
from webjig.monitor.cron_and_intervals import next_due
from webjig.monitor.health.verdict import TemplateVerdict, read_verdicts
from webjig.store.database import Database
from webjig.store.definitions import schedules
from webjig.store.definitions.catalog import read_catalog
from webjig.store.definitions.schedules import Schedule, ScheduleDefinition

LONGEST_INTERVAL = 10 * 365 * 86_400
_PATHS = ("ca_file", "downloads", "archive_folder", "log")


@dataclass(frozen=True)
class ScheduleStatus:
    number: int
    names: tuple[str, ...]
    every: float | None  # seconds
    cron: str | None
    timezone: str
    params: dict[str, str]
    seeds: str | list[str] | None
    settings: dict[str, Any]  # with passwords hidden
    state: str  # "waiting", "due", "running" or "paused"
    next_time: str | None  # None while it is paused
    last_success: str | None  # when a pass last ended with no alarm
    last_error: str | None
    last_error_at: str | None
    alarms: int  # that its templates have now


class Schedules:
    """Where a method takes a schedule, it is its number, or a name that only it has."""

    def __init__(self, database: Database, settings: Mapping[str, Any]) -> None:
        self._database, self._settings = database, settings

    def add(
        self,
        *names: str,
        every: str | float | None = None,
        cron: str | None = None,
        timezone: str | None = None,
        params: Mapping[str, object] | None = None,
        seeds: str | os.PathLike[str] | Sequence[str] | None = None,
        **settings: Any,
    ) -> ScheduleStatus:
        """Stores a schedule for those sets and templates, or for all, with any of a crawl's settings.

        It replaces a schedule that has the same names, parameters and seeds.
        """
        if (every is None) == (cron is None):
            raise UsageError("say when to crawl, with either --every 6h or --cron '0 6 * * *'")
        if timezone is not None and cron is None:
            raise UsageError("--timezone goes with --cron")
        definition = ScheduleDefinition(
            names=tuple(dict.fromkeys(names)),
            added_at=time.time(),
            every=None if every is None else _interval(every),
            cron=cron and " ".join(cron.split()),
            timezone="UTC" if timezone is None else timezone,
            params={name: str(value) for name, value in (params or {}).items()},
            seeds=_stored_seeds(seeds),
            settings=self._stored_settings(settings),
        )
        due_at = next_due(definition, 0)
        load_plugins(settings_of(definition, self._settings).plugins)
        with self._database.read() as connection:
            chosen, index = select_templates(connection, names), TemplateIndex(connection)
        catalog = read_catalog(self._database)
        Seeds([compile_stored(each, catalog) for each in chosen], definition.params, definition.seeds).sites()
        with self._database.write() as connection:
            saved = schedules.save_schedule(connection, definition, due_at, index.digest(names))
        return self._statuses([saved])[0]

    def list(self) -> builtins.list[ScheduleStatus]:
        return self._statuses(self._all())

    def pause(self, *which: str | int) -> builtins.list[ScheduleStatus]:
        """A crawl in progress stops, and goes on after `resume`."""
        return self._set_paused(which, True)

    def resume(self, *which: str | int) -> builtins.list[ScheduleStatus]:
        """If its time has passed meanwhile, it runs once at once."""
        return self._set_paused(which, False)

    def remove(self, *which: str | int) -> builtins.list[int]:
        """Gives their numbers. Their records stay."""
        numbers = self._numbers(which)
        with self._database.write() as connection:
            for number in numbers:
                schedules.remove_schedule(connection, number)
        return numbers

    def run(self, stop: threading.Event | None = None, *, once: bool = False) -> bool:
        """Runs the schedules and sends the notifications until `stop` is set.

        With `once` it runs those that are due and returns. Gives whether no pass has failed.
        """
        return ScheduleRunner(self._database, self._settings).run(stop or threading.Event(), once)

    def _stored_settings(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """With absolute paths, since the service may run in another folder."""
        given = {name: value for name, value in settings.items() if value is not None}
        if "db" in given:
            raise UsageError("a schedule crawls into its own database: give db to ScraperManager")
        if "secrets_folder" in given:
            raise UsageError(
                "all schedules share the service's secrets: give secrets_folder to ScraperManager"
            )
        stored = Settings.load({**self._settings, **given}).model_dump(mode="json", include=set(given))
        stored |= {name: str(Path(stored[name]).expanduser().absolute()) for name in _PATHS if name in stored}
        if "plugins" in stored:
            stored["plugins"] = [os.path.abspath(p) if os.path.exists(p) else p for p in stored["plugins"]]
        return stored

    def _all(self) -> builtins.list[Schedule]:
        with self._database.read() as connection:
            return schedules.read_schedules(connection)

    def _numbers(self, which: Sequence[str | int]) -> builtins.list[int]:
        stored, numbers = self._all(), []
        if not which:
            raise UsageError("give a schedule's number or name; `webjig schedule list` shows them")
        for wanted in map(str, which):
            found = (
                [each for each in stored if str(each.number) == wanted]
                or [each for each in stored if each.definition.names == (wanted,)]
                or [each for each in stored if wanted in each.definition.names]
            )
            if not found:
                hint = suggestion(wanted, (name for each in stored for name in each.definition.names))
                raise UsageError(f"there is no schedule {wanted!r}{hint or '; see `webjig schedule list`'}")
            if len(found) > 1:
                listed = ", ".join(str(each.number) for each in found)
                raise UsageError(f"the schedules {listed} all crawl {wanted}: give one's number")
            numbers.append(found[0].number)
        return builtins.list(dict.fromkeys(numbers))

    def _set_paused(self, which: Sequence[str | int], is_paused: bool) -> builtins.list[ScheduleStatus]:
        numbers = self._numbers(which)
        with self._database.write() as connection:
            for number in numbers:
                schedules.update_schedule(connection, number, is_paused=is_paused)
        return self._statuses([each for each in self._all() if each.number in numbers])

    def _statuses(self, stored: Sequence[Schedule]) -> builtins.list[ScheduleStatus]:
        if not stored:
            return []
        with self._database.read() as connection:
            index = TemplateIndex(connection)
            verdicts = read_verdicts(connection, index.members(()))
        return [
            self._status(each, [verdicts[n] for n in index.members(each.definition.names) if n in verdicts])
            for each in stored
        ]

    def _status(self, schedule: Schedule, verdicts: Sequence[TemplateVerdict]) -> ScheduleStatus:
        own = schedule.definition
        if schedule.is_paused:
            state = "paused"
        elif schedule.is_unfinished and self._database.is_locked(schedule.lock):
            state = "running"
        else:
            state = "due" if schedule.is_unfinished or schedule.due_at <= time.time() else "waiting"
        return ScheduleStatus(
            schedule.number,
            own.names,
            own.every,
            own.cron,
            own.timezone,
            own.params,
            own.seeds,
            {name: "***" if name == "webhook" else _hidden(value) for name, value in own.settings.items()},
            state,
            next_time=None if schedule.is_paused else time_text(schedule.due_at),
            last_success=time_text(schedule.succeeded_at) if schedule.succeeded_at else None,
            last_error=schedule.error,
            last_error_at=time_text(schedule.failed_at) if schedule.failed_at else None,
            alarms=sum(len(verdict.alarms) for verdict in verdicts),
        )


def _interval(every: str | float) -> float:
    try:
        seconds = read_duration(every if isinstance(every, str) else f"{every:f}")
    except ValueError as error:
        raise UsageError(f"every: {error}") from None
    if seconds > LONGEST_INTERVAL:
        raise UsageError("every: must be at most ten years")
    return seconds


def _stored_seeds(seeds: str | os.PathLike[str] | Sequence[str] | None) -> str | list[str] | None:
    if isinstance(seeds, str) and seeds.startswith(("http://", "https://")):
        return [seeds]
    if isinstance(seeds, str | os.PathLike):
        return os.path.abspath(seeds)
    return None if seeds is None else list(seeds)


def _hidden(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _hidden(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_hidden, value))
    return without_passwords(value) if isinstance(value, str) else value
