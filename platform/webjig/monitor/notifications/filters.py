"""The part of a notification's rule that needs the records: its fields and its expression."""

from typing import Any, cast

from webjig.errors import StepError, TemplateError, UsageError
from webjig.language.expressions import Expression, compile_expression
from webjig.language.runtime.context import BUILT_IN_VARIABLES, Context
from webjig.language.runtime.tab import Tab
from webjig.store.definitions.notifications import NotificationRule
from webjig.store.results.change_log import CHANGED, GONE, NEW
from webjig.store.results.changes import Change


class _NoTab:
    def __getattr__(self, name: str) -> Any:
        raise StepError("a notification has no page to read, only the records old and new")


class EventFilter:
    def __init__(self, rule: NotificationRule) -> None:
        self._rule = rule
        self._condition = None if rule.when is None else _compiled(rule.when)
        self.warning: str | None = None  # why the expression last failed on a changed record

    def takes_alarm(self, field: str | None) -> bool:
        return not self._rule.fields or field is None or field in self._rule.fields

    def takes(self, change: Change) -> bool:
        rule = self._rule
        # A new or gone record has no changed field, so with `fields` it is sent only if its kind was asked for.
        needs_field = rule.fields and (change.change == CHANGED or not rule.kinds)
        if needs_field and change.fields.keys().isdisjoint(rule.fields):
            return False
        if self._condition is None:
            return True
        old = change.record | {name: values["old"] for name, values in change.fields.items()}
        records = {
            "old": None if change.change == NEW else old,
            "new": None if change.change == GONE else change.record,
        }
        try:
            return bool(self._condition(Context(cast(Tab, _NoTab()), template_locale="en", scopes=[records])))
        except StepError as error:
            if None not in records.values():
                self.warning = f"--when failed on {change.record['_url']}, which was not sent: {error}"
            return False


def _compiled(source: str) -> Expression:
    try:
        expression = compile_expression(source, ("old", "new"))
    except TemplateError as error:
        raise UsageError(f"when: {error}") from None
    if expression.secrets or expression.variables & {*BUILT_IN_VARIABLES}:
        raise UsageError("when: it can read only the records old and new, as in new['price'] < old['price']")
    return expression
