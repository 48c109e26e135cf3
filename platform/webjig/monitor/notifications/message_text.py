"""One message: the changes and alarms that have gathered, as JSON and as text."""

import json
import re
from collections import Counter
from typing import Any

import msgspec

from webjig.language.records.values import time_text
from webjig.monitor.health.alarms import Alarm
from webjig.page.urls import origin_of
from webjig.store.results.change_log import ALARM_STARTED, BACK, CHANGED, GONE, NEW, TEMPLATE
from webjig.store.results.changes import Change, LogEntry

MOST_LINES = 300
VALUE_LENGTH = 100
FIELDS_IN_A_LINE = 6
_CUT_LENGTH, _CUT_ITEMS = 200, 50  # for a change that is too large to send whole
# What chat services would take for a mention or for a link with its own label.
_ACTIVE = re.compile(r"(?<!\w)@(?=\S)|@(?=everyone|here|channel|all\b)|\](?=\()", re.IGNORECASE)


class Digest:
    """With `most_bytes` it also holds each event as JSON, and is full at that size."""

    def __init__(self, most_bytes: int | None = None, after: int = 0) -> None:
        self.changes: list[msgspec.Raw] = []
        self.alarms: list[msgspec.Raw] = []
        self.counts = Counter[str]()
        self.size = 0
        self._most_bytes, self._after = most_bytes, after
        self._alarm_lines: list[str] = []
        self._change_lines: list[str] = []

    def __len__(self) -> int:
        return self.counts.total()

    def add_change(self, change: Change) -> bool:
        """False if there is no room for it."""
        if not self._store(vars(change), self.changes):
            return False
        self.counts[change.change] += 1
        if len(self._change_lines) < MOST_LINES:
            self._change_lines.append(_change_line(change))
        return True

    def add_alarm(self, alarm: Alarm, entry: LogEntry) -> bool:
        state = "started" if entry.change == ALARM_STARTED else "ended"
        event = vars(alarm) | {"state": state, "cursor": entry.id, "at": time_text(entry.at)}
        if not self._store(event, self.alarms):
            return False
        self.counts[state] += 1
        if len(self._alarm_lines) < MOST_LINES:
            self._alarm_lines.append(_inert(f"Alarm {state}: {alarm}"[:600]))
        return True

    def _store(self, event: dict[str, Any], events: list[msgspec.Raw]) -> bool:
        if self._most_bytes is None:
            return True
        encoded = msgspec.json.encode(event)
        if len(encoded) > self._most_bytes:
            encoded = msgspec.json.encode(_cut(event) | {"truncated": True})
        if self.size and self.size + len(encoded) > self._most_bytes:
            return False
        events.append(msgspec.Raw(encoded))
        self.size += len(encoded)
        return True

    @property
    def title(self) -> str:
        """It has no scraped text, since it may become a mail header."""
        counts = self.counts
        parts = [
            f"{n:,} alarm{'s' * (n != 1)} {state}" for state in ("started", "ended") if (n := counts[state])
        ]
        parts += [f"{counts[kind]:,} {kind}" for kind in (NEW, CHANGED, GONE, BACK) if counts[kind]]
        return f"webjig: {', '.join(parts) or 'this is a test'}"

    def body(self, most_characters: int) -> str:
        """A line for each event, alarms first, as far as there is room."""
        lines, room = list[str](), most_characters - 70
        for line in (*self._alarm_lines, *self._change_lines):
            if lines and len(line) >= room:
                break
            lines.append(line[: max(room, 40)])
            room -= len(line) + 1
        if more := len(self) - len(lines):
            lines.append(f"And {more:,} more: see webjig changes --after {self._after}")
        return "\n".join(lines) or "Changes and alarms will arrive here."


def _change_line(change: Change) -> str:
    record = change.record
    own = {name: value for name, value in record.items() if name[:1] != "_" and value not in (None, "", [])}
    label = next((name for name in ("title", "name") if name in own), next(iter(own), None))
    if change.fields:
        details = [f"{name}: {_contrast(each['old'], each['new'])}" for name, each in change.fields.items()]
    else:
        details = [f"{name}: {_short(_written(value))}" for name, value in own.items() if name != label]
    if more := details[FIELDS_IN_A_LINE:]:
        details[FIELDS_IN_A_LINE:] = [f"{len(more)} more fields"]
    kind = change.change.capitalize() + " by a template edit" * (change.cause == TEMPLATE)
    heading = f"{kind} in {record['_template']}: {_short(str(own[label])) if label else record['_id']}"
    return _inert(f"{heading}{' (' + '; '.join(details) + ')' if details else ''} {_link_to(record)[:500]}")


def _link_to(record: dict[str, Any]) -> str:
    """For a row of a list, the item's own page. A scraped link to another site is not passed on."""
    own, page = record.get("url"), str(record["_url"])
    return own if isinstance(own, str) and own.startswith(f"{origin_of(page)}/") else page


def _written(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _short(text: str, start: int = 0) -> str:
    return "…" * bool(start) + text[start : start + VALUE_LENGTH] + "…" * (len(text) > start + VALUE_LENGTH)


def _contrast(old: Any, new: Any) -> str:
    """Long values are shown from shortly before their first difference."""
    texts = [_written(old), _written(new)]
    is_long = max(map(len, texts)) > VALUE_LENGTH
    same = next((at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0)
    start = max(0, same - VALUE_LENGTH // 3) * is_long
    return " → ".join(_short(text, start) for text in texts)


def _inert(text: str) -> str:
    """One line, in which a zero-width space breaks each mention and each labelled link."""
    line = "".join(each if each.isprintable() else " " for each in text)
    return _ACTIVE.sub("\\g<0>\u200b", " ".join(line.split()))


def _cut(value: Any, depth: int = 0) -> Any:
    if isinstance(value, dict):
        items = list(value.items())[: None if depth < 2 else _CUT_ITEMS]
        return {name: each if name == "_url" else _cut(each, depth + 1) for name, each in items}
    if isinstance(value, list):
        return [_cut(each, depth + 1) for each in value[:_CUT_ITEMS]]
    return f"{value[:_CUT_LENGTH]}…" if isinstance(value, str) and len(value) > _CUT_LENGTH else value
